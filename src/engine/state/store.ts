// The live leases, and the gate's indexes of them. Only transitions.ts writes a lease.

import { dirname } from "node:path";
import * as z from "zod/mini";
import { explain, TreewardError } from "../platform/errors";
import { entryAt } from "../platform/files";
import { type HasState, statePath } from "../platform/layout";
import type { Locked } from "../platform/lock";
import { treeward } from "../platform/next-action";
import { livenessOf, type ProcessId } from "../platform/process";
import { recordFolder, ShortList } from "../platform/records";
import { holderFile } from "./holders";
import { type Lease, label, leaseSchema } from "./lease";

const UNSEEN_OPERATOR_MS = 3_600_000;

export const liveLeases = recordFolder("leases", leaseSchema);

/** The gate's indexes are written first and cleared last: they may name too much, never too little. */
export function saveLease(state: Locked<"leases">, lease: Lease, previous?: Lease): void {
  indexLease(state, lease);
  liveLeases(state).put(lease.leaseId, lease);
  for (const key of previous?.holders ?? []) {
    if (!lease.holders.includes(key)) removeFromIndex(holderFile(state, key), lease.leaseId);
  }
}

export function indexLease(state: Locked<"leases">, { leaseId, holders, path }: Lease): void {
  for (const key of holders) addToIndex(holderFile(state, key), leaseId);
  addToIndex(statePath(state, "leaseFolders"), dirname(path));
}

export function deleteLease(state: Locked<"leases">, lease: Lease): void {
  liveLeases(state).delete(lease.leaseId);
  for (const key of lease.holders) removeFromIndex(holderFile(state, key), lease.leaseId);
}

export function currentLease(state: HasState, leaseId: string): Lease {
  const lease = liveLeases(state).get(leaseId);
  if (lease) return lease;
  throw new TreewardError("LEASE_NOT_FOUND", `Lease ${leaseId} has ended.`, [treeward("restore", { leaseId })]);
}

export function leasesHeldBy(state: HasState, key: string): Lease[] {
  const { records } = liveLeases(state).scan(indexAt(holderFile(state, key)).read());
  return records.filter((lease) => lease.holders.includes(key));
}

/** Every folder that has held a leased tree. */
export function leaseFolders(state: HasState): string[] {
  return indexAt(statePath(state, "leaseFolders")).read();
}

function indexAt(file: string): ShortList<z.ZodMiniString> {
  return new ShortList(file, z.string());
}

function addToIndex(file: string, entry: string): void {
  const entries = indexAt(file).read();
  if (!entries.includes(entry)) indexAt(file).write([...entries, entry]);
}

function removeFromIndex(file: string, entry: string): void {
  const entries = indexAt(file).read();
  indexAt(file).write(entries.filter((other) => other !== entry));
}

/** A record names the process that is changing it, so that others can tell work under way from work left by a crash. */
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
    ? [`was interrupted while ${lease.status}`, treeward("prune")]
    : [`is ${lease.status} (pid ${lease.operator?.pid})`, treeward("status", lease)];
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
