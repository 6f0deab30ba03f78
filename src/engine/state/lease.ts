import * as z from "zod/mini";
import type { Origin } from "./origin";
import { ORIGIN_FIELDS, withOpened } from "./origin";

export const ISOLATIONS = ["worktree", "container"] as const;

const KEPT_CODES = ["IN_USE", "HOLDS_WORK", "NOT_REMOVABLE", "UNSEEN", "FAILED"] as const;

export const time = z.string().check(z.refine((text) => !Number.isNaN(Date.parse(text))));
const id = z.string().check(z.regex(/^[\w-]+$/));

export const processIdSchema = z.object({ pid: z.number(), started: z.string(), scope: z.string() });

export const turnEndSchema = z.object({
  /** The id of its client's adapter. */
  client: z.string(),
  since: time,
  /** What it said last or, while it waits, what for. */
  message: z.nullable(z.string()),
  /** It was interrupted, or its client met an error. */
  isCutShort: z.optional(z.boolean()),
});
export type TurnEnd = z.infer<typeof turnEndSchema>;

const setupSchema = z.looseObject({
  /** The titles of the steps that finished, and are not repeated. */
  done: z.array(z.string()),
  warnings: z.array(z.string()),
  failure: z.optional(z.string()),
  /** Those of the warnings that are about trust, which the next setup gives afresh. */
  aboutTrust: z.optional(z.array(z.string())),
  /** Teardown has begun, so it is not begun again, and a later setup starts over. */
  tornDown: z.optional(z.boolean()),
  /** A sync has changed what `prepare` read, and it has yet to run again. */
  isOutdated: z.optional(z.boolean()),
});

const endingSchema = z.looseObject({
  kind: z.enum(["release", "gc", "autoRelease"]),
  reason: z.string(),
  at: time,
  /** What the tree had checked out when it went. */
  tip: z.nullable(z.string()),
  branch: z.nullable(z.string()),
  /** Where the lease's own branch stood, which may not be the one checked out. */
  branchTip: z.nullable(z.string()),
  /** The uncommitted work that its rescue holds, in words. */
  rescued: z.array(z.string()),
  savedFiles: z.number(),
  /** Its folder was not seen, so those files are its latest checkpoint's. */
  isFromCheckpoint: z.optional(z.boolean()),
  /** Ignored files and folders that were written in the tree, of which the rescue has the only copy. */
  savedIgnored: z.optional(z.array(z.string())),
  /** Where the files of a folder that git no longer knew were moved. */
  huskPath: z.optional(z.string()),
});

/** Loose, so that fields from a later release of the same format survive a rewrite. */
const leaseFields = z.looseObject({
  leaseId: id,
  rid: z.string(),
  role: z.string(),
  purpose: z.string(),
  /** What its parent called the sub-agent that it was made for. Absent until that call has been read. */
  name: z.optional(z.nullable(z.string())),
  /** The parent gave no name, so that one was made from its task. */
  isNamedByTask: z.optional(z.boolean()),
  /** It stands in for a purpose on the board. It was not written for others to read, so it is never published. */
  firstPrompt: z.optional(z.string()),
  /** The session that spawned it, whose stream gets its events. */
  sessionId: z.string(),
  path: z.string().check(z.minLength(2)),
  branch: z.nullable(z.string()),
  ...ORIGIN_FIELDS,
  /** The files that `--with-changes` gave it, and the checkout that they came from, if that was live. */
  copied: z.optional(z.object({ from: z.nullable(z.string()), paths: z.array(z.string()) })),
  /** Why the base may not be the one that was wanted. */
  baseWarning: z.nullable(z.string()),
  isolation: z.enum(ISOLATIONS),
  status: z.enum(["creating", "active", "releasing", "restoring", "released"]),
  createdAt: time,
  expiresAt: time,
  ttlMs: z.number(),

  /** A person's lease outlives sessions; an agent's ends with its work. */
  tenure: z.enum(["person", "agent"]),
  owner: z.nullable(processIdSchema),
  /** The session it now belongs to, which differs from `sessionId` after `/clear` or a resume. */
  currentSession: z.string(),
  /** Who works in it, as keys made by holders.ts. */
  holders: z.array(z.string()),
  /** The holders that are between their start and their stop. */
  working: z.array(z.string()),
  /** When its last working holder stopped; null while one works or has yet to start. */
  idleSince: z.nullable(time),
  /** The treeward process that is creating, releasing or restoring it. */
  operator: z.nullable(processIdSchema),
  /** Set when its session or dispatch is over: why it should go as soon as it can. */
  due: z.nullable(z.string()),
  /** Why the last automatic release did not end it. */
  kept: z.nullable(z.string()),
  /** The same as a code. Meaningful only beside `kept`. */
  keptCode: z.catch(z.optional(z.enum(KEPT_CODES)), undefined),

  /** How its agent's last turn ended. */
  lastTurn: z.optional(turnEndSchema),
  /** A sync that waits for the end of its agent's turn. */
  deferredSync: z.optional(z.object({ actor: z.string(), strategy: z.optional(z.enum(["merge", "rebase"])) })),
  /** What its agent has been told of, by topic, and when its target was last looked at for that. */
  told: z.optional(z.record(z.string(), z.string())),
  lookedAt: z.optional(time),

  /** The name the create hook was given. */
  hookName: z.nullable(z.string()),
  dispatchId: z.nullable(z.string()),
  /** The client has yet to confirm which dispatch it serves, if any. */
  awaitsDispatch: z.boolean(),
  /** Only a branch we made is ever deleted. */
  ownsBranch: z.boolean(),
  /** Git's folder for this worktree, under `<git-common-dir>/worktrees/`. */
  gitDir: z.nullable(z.string()),
  checkedOutAt: z.nullable(time),
  /** Tells the folder that holds its tree from a stand-in of the same name, such as an empty mount point. */
  rootId: z.optional(z.string()),
  /** The process that made its tree. If that ran in another container or machine, so may the tree's users. */
  madeBy: z.optional(processIdSchema),
  /** Where its tree was prepared, as a spare. A link at each leads to the tree while the lease lives. */
  formerPaths: z.optional(z.array(z.string())),
  sparsePaths: z.array(z.string()),
  symlinks: z.array(z.string()),
  image: z.nullable(z.string()),
  ports: z.record(z.string(), z.number()),
  setup: setupSchema,
  /** Set once its rescue has been saved, which is before its tree goes. */
  ending: z.nullable(endingSchema),
});

export const leaseSchema = leaseFields.check(z.overwrite(withCodes), z.overwrite(withOpened));
export const endedLeaseSchema = z
  .extend(leaseFields, { ending: endingSchema })
  .check(z.overwrite(withCodes), z.overwrite(withOpened));

export type Lease = z.infer<typeof leaseFields>;
export type Ending = z.infer<typeof endingSchema>;
export type EndedLease = z.infer<typeof endedLeaseSchema>;

/** Why a lease that should end stays. `text` continues a sentence that starts with "it". */
export interface Obstacle {
  code: (typeof KEPT_CODES)[number];
  text: string;
}

/** Who answers for a lease. */
export type Ownership = Pick<Lease, "sessionId" | "tenure" | "owner" | "holders" | "working">;

/** The session that is speaking, and its process. */
export interface Client {
  sessionId: string;
  owner: Lease["owner"];
}

/** What a lease is asked for with. */
export type Terms = Ownership &
  Pick<Lease, "rid" | "role" | "purpose"> &
  Partial<Pick<Lease, "leaseId" | "ttlMs" | "hookName" | "dispatchId" | "awaitsDispatch">>;

export const DEFAULT_ROLE = "agent";

/** Version 0.1.0 stored messages where there are now codes and flags, so those are derived from its wording. */
function withCodes<Stored extends Lease>(lease: Stored): Stored {
  const { kept, setup } = lease;
  if (kept?.startsWith("is in use")) lease.keptCode ??= "IN_USE";
  if (kept?.startsWith("holds work")) lease.keptCode ??= "HOLDS_WORK";
  if (kept?.startsWith("could not be released")) lease.keptCode ??= "FAILED";
  if (setup.done.includes("torn down")) setup.tornDown ??= true;
  setup.aboutTrust ??= setup.warnings.filter((warning) =>
    warning.startsWith("The commands in treeward.toml were skipped"),
  );
  return lease;
}

export type Named = Pick<Lease, "leaseId" | "rid"> & Partial<Pick<Lease, "name" | "purpose" | "hookName">>;

/** How messages name a lease. */
export function label(lease: Named): string {
  return `${lease.leaseId} (${titleOf(lease)})`;
}

/** The name that its parent gave to its sub-agent. */
export function givenNameOf({ name, isNamedByTask }: Pick<Lease, "name" | "isNamedByTask">): string | null {
  return isNamedByTask ? null : (name ?? null);
}

/** What the board shows as its task. */
export function taskOf({ purpose, firstPrompt }: Partial<Pick<Lease, "purpose" | "firstPrompt">>): string {
  return purpose || (firstPrompt ?? "");
}

/** What a person knows it by. The rid that a client makes up for a sub-agent's tree says nothing, but its task does. */
export function titleOf({ rid, name, purpose, hookName }: Named): string {
  return name ?? ((rid === hookName && purpose?.split("\n")[0]) || rid);
}

/** The shortest thing to call it by. The rid that a client makes up for a sub-agent's tree is longer than our id. */
export function shortNameOf({ leaseId, rid, name, purpose, hookName, tenure }: Lease): string {
  // A person who restores such a tree takes it over, and then only its task tells what it was.
  return name ?? (rid === hookName && (tenure === "agent" || purpose) ? leaseId : rid);
}

/** A word that no shell would split, expand or need quoted, and that no command would take for a flag or a folder. */
export const PLAIN_WORD = /^[\p{L}\p{N}_][\p{L}\p{N}_./+-]*$/u;

export type Nameable = Pick<Lease, "leaseId" | "rid" | "branch"> & { name?: string | null; head?: string | null };

/** Whether `word` may lead to another of `leases` than this one. */
export function fitsAnother(word: string, { leaseId }: Pick<Lease, "leaseId">, leases: Nameable[]): boolean {
  return leases.some(
    (other) =>
      other.leaseId !== leaseId && [other.leaseId, other.rid, other.name, other.branch, other.head].includes(word),
  );
}

export function warningsOf({ baseWarning, setup }: Lease): string[] {
  const warnings = [baseWarning, ...setup.warnings, setup.failure];
  return warnings.filter((warning) => typeof warning === "string");
}

export function isEnded(lease: Lease): lease is EndedLease {
  return lease.status === "released" && lease.ending !== null;
}

export type Base = Origin & Pick<Lease, "baseWarning">;

export function personalOwnership(sessionId: string): Ownership {
  return { sessionId, tenure: "person", owner: null, holders: [], working: [] };
}

/** Teardown may delete files, so once it has begun, the rescue of an unfinished removal must be kept. */
export function endingToKeep({ setup, ending }: Lease): Ending | null {
  return setup.tornDown ? ending : null;
}

/** The branch that it was on when it ended. Without a tip, git had lost the tree or HEAD had no commit. */
export function lastBranchOf({ ending, branch }: EndedLease): string | null {
  return ending.tip === null ? branch : ending.branch;
}
