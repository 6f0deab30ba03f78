// A record names the process that is changing it, so that others can tell work under way from work left by a crash.

import { explain, TreewardError } from "../platform/errors";
import { entryAt } from "../platform/files";
import type { HasState } from "../platform/layout";
import { livenessOf, type ProcessId } from "../platform/process";
import { type Lease, label } from "./lease";
import { liveLeases } from "./store";

const UNSEEN_OPERATOR_MS = 3_600_000;

export function isUnderWay(operator: ProcessId | null, record: string): boolean {
  const liveness = operator ? livenessOf(operator) : "dead";
  if (liveness !== "unknown") return liveness === "alive";
  return Date.now() - (entryAt(record)?.mtimeMs ?? 0) < UNSEEN_OPERATOR_MS;
}

export function isInFlight(state: HasState, { operator, leaseId }: Lease): boolean {
  return isUnderWay(operator, liveLeases(state).fileOf(leaseId));
}

export function isAbandoned(state: HasState, lease: Lease): boolean {
  return lease.status !== "active" && !isInFlight(state, lease);
}

export function requireActive(state: HasState, lease: Lease): Lease {
  if (lease.status === "active") return lease;
  throw wrongStatus(state, lease);
}

export function wrongStatus(state: HasState, lease: Lease): TreewardError {
  const [why, next] = isAbandoned(state, lease)
    ? [`was interrupted while ${lease.status}`, "treeward worktree prune"]
    : [`is ${lease.status} (pid ${lease.operator?.pid})`, `treeward worktree status ${lease.leaseId}`];
  return new TreewardError("LEASE_IN_FLIGHT", `Lease ${label(lease)} ${why}. Nothing was changed.`, [next]);
}

/** Active, and with no setup or teardown under way. */
export function requireIdle(state: HasState, lease: Lease): void {
  if (!isInFlight(state, requireActive(state, lease))) return;
  const problem = `Lease ${label(lease)} is being set up or torn down (pid ${lease.operator?.pid})`;
  throw new TreewardError("LEASE_IN_FLIGHT", `${problem}. Nothing was changed.`);
}

/** For a change that no longer matters once the lease is ending. */
export function ignoreIfEnded(error: unknown): undefined {
  if (!wasOvertaken(error)) throw error;
}

/** Another process got to the lease first. */
export function wasOvertaken(error: unknown): boolean {
  return ["LEASE_NOT_FOUND", "LEASE_IN_FLIGHT"].includes(explain(error).code);
}
