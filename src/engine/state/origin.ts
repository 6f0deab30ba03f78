// Where a lease started, what it has taken in since, and where it is published. Leases, kept branches and landings all
// carry these fields.

import * as z from "zod/mini";

const intakeSchema = z.object({
  commit: z.string(),
  /** The target, the trunk or another lease's branch. */
  from: z.string(),
  /** The lease's own commits that it already contained, as after a landing that kept the lease. */
  over: z.array(z.string()),
  /** The commit that a rebase made it from. Then it stands for itself alone, and not for what lies beneath it. */
  copyOf: z.optional(z.string()),
  /** It is a copy of one of the lease's own commits, and has taken that one's place. */
  isOwn: z.optional(z.boolean()),
});
/** A commit that a lease has merged, or has been rebased or reset onto. */
export type Intake = z.infer<typeof intakeSchema>;

/** As its forge last told of it. See `ForgeRequest`. */
const requestSchema = z.object({
  number: z.number(),
  url: z.string(),
  state: z.enum(["open", "draft", "merged", "closed"]),
  head: z.string(),
  base: z.string(),
  mergeCommit: z.nullable(z.string()),
  checks: z.nullable(z.enum(["passed", "failed", "pending"])),
  ownFailures: z.array(z.string()),
  review: z.nullable(z.enum(["approved", "changes-requested", "required"])),
  /** The command that shows why its CI has failed. */
  showChecks: z.array(z.string()),
});
export type KnownRequest = z.infer<typeof requestSchema>;

const publicationSchema = z.object({
  /** The branch here that is published as `branch` on `remote`. */
  local: z.string(),
  remote: z.string(),
  branch: z.string(),
  /** What `push` last put there. Null if it was only ever pushed by hand. */
  commit: z.nullable(z.string()),
  /** The branch that `push` last meant it for. */
  base: z.optional(z.string()),
  /** The remote branch's last known tip, noted when that branch was deleted. */
  seen: z.optional(z.string()),
  /** Its tip there when a sync last took that in. */
  taken: z.optional(z.string()),
  /** The commits that others have added there, by author, date and subject, because those survive a rebase. */
  theirs: z.optional(z.array(z.string())),
  request: z.optional(requestSchema),
});
export type Publication = z.infer<typeof publicationSchema>;

export const ORIGIN_FIELDS = {
  baseRef: z.string(),
  baseCommit: z.string(),
  /** The local branch that its work is meant for. Version 0.1.0 wrote none; lineage/target.ts derives that. */
  target: z.optional(z.nullable(z.string())),
  /** The ids of the leases whose work its base is. */
  builtOn: z.optional(z.array(z.string())),
  /** What it was opened on, if its base's commits count as its work. Null if they do not, and absent if unknown. */
  opened: z.optional(z.nullable(z.enum(["branch", "request", "commit"]))),
  /** What it had taken in at its last sync, release or landing. Later intakes are read from the tree's reflog. */
  tookIn: z.optional(z.array(intakeSchema)),
  pushed: z.optional(publicationSchema),
  /** Where a push is going. It stays if that is killed before it can record what it did. */
  pushingTo: z.optional(z.object({ remote: z.string(), branch: z.string(), commit: z.string() })),
};

export type Origin = z.infer<z.ZodMiniObject<typeof ORIGIN_FIELDS>>;

export function originOf({ baseRef, baseCommit, target, builtOn, opened, tookIn, pushed, pushingTo }: Origin): Origin {
  return { baseRef, baseCommit, target, builtOn, opened, tookIn, pushed, pushingTo };
}

/** Versions up to 0.2.0 did not store `opened`, so it is derived from their other fields where that is possible. */
export function withOpened<Stored extends Origin & { branch: string | null }>(record: Stored): Stored {
  const { baseRef, target, builtOn, branch } = record;
  const isBase = (name: string | null | undefined) => name && (baseRef === name || baseRef.endsWith(`/${name}`));
  if (record.opened !== undefined) return record;
  if (builtOn?.length === 0) return { ...record, builtOn: undefined, opened: "request" };
  if (builtOn || isBase(target)) return { ...record, opened: null };
  return isBase(branch) ? { ...record, opened: "branch" } : record;
}
