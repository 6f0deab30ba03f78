// One record for each task given to a sub-agent. Their lock is always taken before the "leases" lock.

import * as z from "zod/mini";
import { TreewardError } from "../../platform/errors";
import type { HasState } from "../../platform/layout";
import type { Locked } from "../../platform/lock";
import { withLock } from "../../platform/lock";
import { treeward } from "../../platform/next-action";
import { livenessOf } from "../../platform/process";
import { recordFolder } from "../../platform/records";
import { isPast, timestamp } from "../../platform/units";
import { endedNamed } from "../../state/ended";
import { recordEvent } from "../../state/events";
import { processIdSchema, time } from "../../state/lease";
import { matchLive } from "../../state/lookup";
import { liveLeases } from "../../state/store";

export const DISPATCH_ISOLATIONS = ["none", "worktree", "container"] as const;
export const OUTCOMES = ["done", "failed", "cancelled"] as const;
export type Outcome = (typeof OUTCOMES)[number];

/** A resumed session may still finalize it. */
const ORPHAN_MS = 86_400_000;

const dispatchSchema = z.looseObject({
  dispatchId: z.string(),
  sessionId: z.string(),
  rid: z.string(),
  role: z.string(),
  purpose: z.string(),
  isolation: z.enum(DISPATCH_ISOLATIONS),
  ttlMs: z.number(),
  owner: z.nullable(processIdSchema),
  leaseId: z.nullable(z.string()),
  /**
   * For a lease that the client's create hook will make: whether the call that starts the sub-agent is still awaited,
   * has been seen, was passed over for another call, or has been matched with a tree. Otherwise null.
   */
  launch: z.nullable(z.enum(["awaited", "seen", "passed-over", "matched"])),
  seenAt: z.optional(time),
  reportPath: z.string(),
  createdAt: time,
  heartbeatAt: z.nullable(time),
  note: z.nullable(z.string()),
  outcome: z.nullable(z.enum(OUTCOMES)),
  finalizedAt: z.nullable(time),
});
export type Dispatch = z.infer<typeof dispatchSchema>;

export const openDispatches = recordFolder("dispatches", dispatchSchema);

export const endedDispatches = recordFolder("endedDispatches", dispatchSchema);

export function saveDispatch(state: Locked<"dispatches">, dispatch: Dispatch): Dispatch {
  const { dispatchId, outcome } = dispatch;
  (outcome ? endedDispatches : openDispatches)(state).put(dispatchId, dispatch);
  if (outcome) openDispatches(state).delete(dispatchId);
  return dispatch;
}

export function recordDispatchEvent(state: HasState, dispatch: Dispatch, kind: "dispatch" | "heartbeat" | "finalize") {
  const { dispatchId, sessionId, rid, role, leaseId, outcome, note } = dispatch;
  const detail = {
    kind,
    dispatchId,
    leaseId: leaseId ?? undefined,
    outcome: outcome ?? undefined,
    note: note ?? undefined,
  };
  recordEvent(state, { sessionId, category: "dispatch", sliceRid: rid, role, detail });
}

/** Cancels the dispatches that nobody is left to finalize. */
export async function closeOrphanedDispatches(state: HasState): Promise<void> {
  const isOrphan = ({ owner, leaseId, heartbeatAt, createdAt }: Dispatch) =>
    isPast(heartbeatAt ?? createdAt, Date.now() - ORPHAN_MS) &&
    (!owner || livenessOf(owner) !== "alive") &&
    !liveLeases(state)
      .ids()
      .includes(leaseId ?? "");
  await withLock(state, "dispatches", (locked) => {
    for (const orphan of openDispatches(state).where(isOrphan)) {
      const closed = { ...orphan, outcome: "cancelled", note: "its owner is gone", finalizedAt: timestamp() } as const;
      recordDispatchEvent(state, saveDispatch(locked, closed), "finalize");
    }
  });
}

/** Both the title and the prompt carry it, because a client tells us one early and the other late. */
export function markOf({ dispatchId }: Dispatch): string {
  return `[dispatch ${dispatchId}]`;
}

export function dispatchIdIn(text: string): string | undefined {
  return /\[dispatch ([0-9a-f]+)\]/.exec(text)?.[1];
}

interface DispatchName {
  /** A dispatch's id or its prefix, a rid, or a lease's id. */
  name: string | undefined;
  rid: string | undefined;
  role: string | undefined;
  sessionId: string;
  dir: string;
}

/** With no name, it is that of the lease around `dir`. */
export function findDispatch(state: HasState, wanted: DispatchName): Dispatch {
  const { rid, role, sessionId, dir } = wanted;
  const name = wanted.name ?? (rid ? undefined : matchLive(state, { name: undefined, dir })?.dispatchId);
  if (!name && !rid) throw notFound("This folder belongs to no dispatch, so name one by --dispatch-id or --rid");

  const [open, ended] = [openDispatches(state), endedDispatches(state)];
  const fits = (dispatch: Dispatch) =>
    dispatch.rid === (rid ?? dispatch.rid) && dispatch.role === (role ?? dispatch.role);
  const isNamed = (dispatch: Dispatch) => !name || [dispatch.rid, dispatch.leaseId].includes(name);
  const isOwn = (dispatch: Dispatch) => isNamed(dispatch) && dispatch.sessionId === sessionId;
  // One that is being finalized is in both folders for a moment.
  const byId = (matches: (id: string) => boolean) =>
    [...new Set([...open.ids(), ...ended.ids()])].filter(matches).flatMap((id) => open.get(id) ?? ended.get(id) ?? []);
  // The session's own come first, ended ones too: finalizing twice must not end another session's of the same rid.
  const tiers = [
    () => byId((id) => id === name),
    () => open.where(isOwn),
    () => newestOf(ended.where(isOwn).filter(fits)),
    () => open.where(isNamed),
    () => newestOf(ended.where(isNamed).filter(fits)),
    () => (name && !isARid(state, name) ? byId((id) => id.startsWith(name)) : []),
  ];
  for (const tier of tiers) {
    const [found, ...others] = tier().filter(fits);
    if (found && others.length > 0) throw ambiguous([found, ...others]);
    if (found) return found;
  }
  throw notFound(`No dispatch fits "${[name, rid, role].filter(Boolean).join(" ")}"`);
}

/** A rid is never read as the start of an id, even if its dispatch has another role, or its lease has no dispatch. */
function isARid(state: HasState, name: string): boolean {
  const named = [openDispatches, endedDispatches, liveLeases].flatMap((open): { rid: string }[] => open(state).all());
  return [...named, ...endedNamed(state, name)].some(({ rid }) => rid === name);
}

function newestOf(dispatches: Dispatch[]): Dispatch[] {
  return dispatches.sort((a, b) => b.createdAt.localeCompare(a.createdAt)).slice(0, 1);
}

function ambiguous(candidates: Dispatch[]): TreewardError {
  const rows = candidates.map(
    ({ dispatchId, rid, role, createdAt }) => `  ${dispatchId}  ${rid}  ${role}  ${createdAt}`,
  );
  const heading = `${candidates.length} dispatches fit. Nothing was changed. Name one by --dispatch-id:`;
  return new TreewardError("DISPATCH_AMBIGUOUS", [heading, ...rows].join("\n"));
}

function notFound(problem: string): TreewardError {
  return new TreewardError("DISPATCH_NOT_FOUND", `${problem}. Nothing was changed.`, [
    treeward("audit log", "--category", "dispatch"),
  ]);
}

/** The outcome of each lease's last dispatch, where that failed or was cancelled. */
export function unfinishedLeases(state: HasState): Map<string, string> {
  const byAge = endedDispatches(state)
    .all()
    .sort((a, b) => a.createdAt.localeCompare(b.createdAt));
  const outcomes = new Map(byAge.map(({ leaseId, outcome }) => [leaseId ?? "", outcome ?? "done"]));
  return new Map([...outcomes].filter(([, outcome]) => outcome !== "done"));
}
