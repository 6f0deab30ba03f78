// The live leases, and the gate's indexes of them. Only transitions.ts writes a lease.

import { dirname } from "node:path";
import * as z from "zod/mini";
import { TreewardError } from "../platform/errors";
import { type HasState, statePath } from "../platform/layout";
import { RecordFolder, ShortList } from "../platform/records";
import { holderFile } from "./holders";
import { type Lease, leaseSchema } from "./lease";

export function liveLeases(state: HasState): RecordFolder<typeof leaseSchema> {
  return new RecordFolder(statePath(state, "leases"), leaseSchema);
}

/** The gate's indexes are written first and cleared last: they may name too much, never too little. */
export function saveLease(state: HasState, lease: Lease, previous?: Lease): void {
  indexLease(state, lease);
  liveLeases(state).put(lease.leaseId, lease);
  for (const key of previous?.holders ?? []) {
    if (!lease.holders.includes(key)) removeFromIndex(holderFile(state, key), lease.leaseId);
  }
}

/** Hold the "leases" lock. */
export function indexLease(state: HasState, { leaseId, holders, path }: Lease): void {
  for (const key of holders) addToIndex(holderFile(state, key), leaseId);
  addToIndex(statePath(state, "leaseFolders"), dirname(path));
}

export function deleteLease(state: HasState, lease: Lease): void {
  liveLeases(state).delete(lease.leaseId);
  for (const key of lease.holders) removeFromIndex(holderFile(state, key), lease.leaseId);
}

export function currentLease(state: HasState, leaseId: string): Lease {
  const lease = liveLeases(state).get(leaseId);
  if (lease) return lease;
  throw new TreewardError("LEASE_NOT_FOUND", `Lease ${leaseId} has ended.`, [`treeward worktree restore ${leaseId}`]);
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
