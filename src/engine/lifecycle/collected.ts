// The ended leases that `exec` brings back: those that treeward collected, and that nobody chose to end.

import { entriesWhere, OF_LEASE } from "../history/log";
import { explain } from "../platform/errors";
import type { HasState } from "../platform/layout";
import type { EndedLease, Lease } from "../state/lease";
import { isEnded } from "../state/lease";
import type { LeaseName } from "../state/lookup";
import { findAny, findLive } from "../state/lookup";
import { HALF_MADE } from "./rollback";

export function wasCollected(state: HasState, { leaseId, ending }: EndedLease): boolean {
  if (ending.kind === "release" || Object.values(HALF_MADE).includes(ending.reason)) return false;
  // The branch that it left may have been landed or discarded since.
  const settledSince = `isDone AND NOT isUndone AND kind IN ('land', 'discard') AND at > ? AND ${OF_LEASE}`;
  return entriesWhere(state, settledSince, [ending.at, leaseId], 1).length === 0;
}

export function findLiveOrCollected(state: HasState, wanted: LeaseName): Lease {
  try {
    return findLive(state, wanted);
  } catch (error) {
    if (explain(error).code !== "LEASE_NOT_FOUND") throw error;
    const ended = findAny(state, wanted);
    if (isEnded(ended) && wasCollected(state, ended)) return ended;
    throw error;
  }
}
