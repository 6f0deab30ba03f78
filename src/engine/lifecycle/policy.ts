// When a lease may end without being asked to.

import type { HasState } from "../platform/layout";
import type { Occupant } from "../platform/occupants";
import { livenessOf } from "../platform/process";
import { formatDuration, isPast } from "../platform/units";
import type { Lease } from "../state/lease";
import { hasResources } from "../tree/setup/pending-teardown";

const PERSONAL_IDLE_MS = 7 * 86_400_000;
/** A client starts a sub-agent within moments of asking for its tree, or of the message that renewed it. */
const START_GRACE_MS = 120_000;

/** "gc" is a person's command; a "sweep" runs unasked, and so is gentler with a person's trees. */
type Trigger = "gc" | "sweep";

export function whyDue(state: HasState, lease: Lease, trigger: Trigger): string | undefined {
  if (lease.due) return lease.due;
  const expired = isPast(lease.expiresAt) ? "it expired" : undefined;
  if (lease.tenure === "agent")
    return lease.owner && livenessOf(lease.owner) === "dead" ? "its owner is dead" : expired;
  if (trigger === "gc") return expired;
  const isForgotten = expired && idleMs(lease) >= PERSONAL_IDLE_MS && !hasResources(state, lease.leaseId);
  return isForgotten ? `it was idle for ${formatDuration(idleMs(lease))}` : undefined;
}

/** Since when an agent's tree has had nobody in it, as far as we know. Such a tree may go early to make room. */
export function spareSince(lease: Lease): string | undefined {
  const { tenure, idleSince, hookName, working, createdAt } = lease;
  if (tenure !== "agent" || working.length > 0) return undefined;
  const neverStarted = hookName !== null && idleMs(lease) > START_GRACE_MS;
  return idleSince ?? (neverStarted ? createdAt : undefined);
}

/** Who is working in the tree, in words. */
export function whoWorksIn(lease: Lease, occupantsOf: (folder: string) => Occupant[]): string[] {
  return [...(hasWorkingAgent(lease) ? lease.working : []), ...occupantsOf(lease.path).map(describeOccupant)];
}

export function hasWorkingAgent(lease: Lease): boolean {
  if (lease.working.length === 0) return false;
  const liveness = lease.owner ? livenessOf(lease.owner) : "unknown";
  // An owner we cannot see gets the benefit of the doubt, but not for ever.
  return liveness === "alive" || (liveness === "unknown" && idleMs(lease) < PERSONAL_IDLE_MS);
}

function describeOccupant({ pid, name }: Occupant): string {
  return `${name} (pid ${pid})`;
}

function idleMs({ expiresAt, ttlMs }: Lease): number {
  return Date.now() - (Date.parse(expiresAt) - ttlMs);
}
