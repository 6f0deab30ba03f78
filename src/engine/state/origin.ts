// Where a lease started, and what it has taken in since. Leases, kept branches and landings all carry these fields.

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

export const ORIGIN_FIELDS = {
  baseRef: z.string(),
  baseCommit: z.string(),
  /** The local branch that its work is meant for. Version 0.1.0 wrote none; lineage/target.ts derives that. */
  target: z.optional(z.nullable(z.string())),
  /** The ids of the leases whose work its base is. */
  builtOn: z.optional(z.array(z.string())),
  /** What it was opened on, if its base is its own to bring. Null if it was only given that, and absent if nobody knows. */
  opened: z.optional(z.nullable(z.enum(["branch", "request", "commit"]))),
  /** As of its last release or landing. A live tree's reflog tells the rest. */
  tookIn: z.optional(z.array(intakeSchema)),
};

export type Origin = z.infer<z.ZodMiniObject<typeof ORIGIN_FIELDS>>;

export function originOf({ baseRef, baseCommit, target, builtOn, opened, tookIn }: Origin): Origin {
  return { baseRef, baseCommit, target, builtOn, opened, tookIn };
}

/** Records from 0.2.0 and before do not say what a lease was opened on, but mostly show it. */
export function withOpened<Stored extends Origin & { branch: string | null }>(record: Stored): Stored {
  const { baseRef, target, builtOn, branch } = record;
  const isBase = (name: string | null | undefined) => name && (baseRef === name || baseRef.endsWith(`/${name}`));
  if (record.opened !== undefined) return record;
  if (builtOn?.length === 0) return { ...record, builtOn: undefined, opened: "request" };
  if (builtOn || isBase(target)) return { ...record, opened: null };
  return isBase(branch) ? { ...record, opened: "branch" } : record;
}
