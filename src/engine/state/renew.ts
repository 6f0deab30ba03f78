import type { HasState } from "../platform/layout";
import { livenessOf } from "../platform/process";
import { timestamp } from "../platform/units";
import { recordLeaseEvent } from "./events";
import { isRunningLow } from "./holders";
import type { Lease } from "./lease";
import { requireActive } from "./operator";
import { liveLeases, updateLease } from "./store";

/** Gives the lease its whole TTL again, and takes back any decision to end it. `change` rides along in the same write. */
export async function renewLease(
  state: HasState,
  leaseId: string,
  reason: string,
  change: (current: Lease) => Partial<Lease> = () => ({}),
): Promise<Lease> {
  const renewed = await updateLease(state, leaseId, (current) => {
    const changed = { ...requireActive(state, current), due: null, kept: null, ...change(current) };
    // Whoever renews an orphan wants it to stay, and a dead owner would have it collected.
    const owner = changed.owner && livenessOf(changed.owner) === "dead" ? null : changed.owner;
    return { ...changed, owner, expiresAt: timestamp(Date.now() + changed.ttlMs) };
  });
  recordLeaseEvent(state, renewed, "renew", reason);
  return renewed;
}

/** Activity is no reason to keep a lease whose work has been declared over. */
export async function renewForActivity(state: HasState, leaseId: string, reason: string): Promise<void> {
  const [lease] = liveLeases(state).scan([leaseId]).records;
  if (lease && isRunningLow(lease)) await renewLease(state, leaseId, reason, ({ due }) => ({ due }));
}
