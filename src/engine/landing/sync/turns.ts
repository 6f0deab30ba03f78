// A sync waits for the end of an agent's turn, since the agent would otherwise edit files as it last read them.

import { isLiveIn, workersIn } from "../../lifecycle/activity";
import type { Repository } from "../../platform/git/repository";
import { startInBackground } from "../../platform/git/repository";
import type { HasState } from "../../platform/layout";
import { holdersOf, sessionKey } from "../../state/holders";
import type { Lease } from "../../state/lease";
import { liveLeases } from "../../state/store";
import { turnOf } from "../../state/turns";

/** `caller` has the holder keys of whoever asks, whose own turn is no reason to wait. */
export function isInTurn(state: HasState, lease: Lease, caller: string[] = []): boolean {
  if (workersIn(state, lease).some((key) => !caller.includes(key))) return true;
  const isCallersOwn = lease.working.some((key) => caller.includes(key));
  return holdersOf(lease).some((holder) => {
    if (holder.kind !== "session" && (holder.kind !== "spawner" || isCallersOwn)) return false;
    const key = sessionKey(holder.sessionId);
    if (caller.includes(key)) return false;
    const turn = turnOf(state, key);
    // If a live session in the tree reports no turns, assume that it is in one.
    return turn ? turn.status !== "idle" : holder.kind === "session" && isLiveIn(lease, holder.sessionId);
  });
}

export function dueForSync(state: HasState): Lease[] {
  return liveLeases(state).where((lease) => lease.deferredSync && lease.status === "active" && !isInTurn(state, lease));
}

export function syncLater(repository: Repository): void {
  if (dueForSync(repository).length > 0) startInBackground(repository, "sync");
}
