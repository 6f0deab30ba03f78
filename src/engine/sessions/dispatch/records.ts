// One record for each task given to a sub-agent. Whoever writes one holds the "dispatches" lock,
// which is always taken before the "leases" lock.

import * as z from "zod/mini";
import { type HasState, statePath } from "../../platform/layout";
import { withLock } from "../../platform/lock";
import { livenessOf } from "../../platform/process";
import { RecordFolder } from "../../platform/records";
import { isPast, timestamp } from "../../platform/units";
import { recordEvent } from "../../state/events";
import { processIdSchema, time } from "../../state/lease";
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

export function openDispatches(state: HasState): RecordFolder<typeof dispatchSchema> {
  return new RecordFolder(statePath(state, "dispatches"), dispatchSchema);
}

export function endedDispatches(state: HasState): RecordFolder<typeof dispatchSchema> {
  return new RecordFolder(statePath(state, "endedDispatches"), dispatchSchema);
}

export function saveDispatch(state: HasState, dispatch: Dispatch): Dispatch {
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
  await withLock(state, "dispatches", () => {
    for (const orphan of openDispatches(state).all().filter(isOrphan)) {
      const closed = { ...orphan, outcome: "cancelled", note: "its owner is gone", finalizedAt: timestamp() } as const;
      recordDispatchEvent(state, saveDispatch(state, closed), "finalize");
    }
  });
}
