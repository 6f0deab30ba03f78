// The marks that tie git's folder for a tree to its lease, or to a spare.

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { readText } from "../platform/files";
import { printable } from "../platform/text";
import { LEASE_MARKER } from "./holders";
import type { Lease } from "./lease";

const LOCK_PREFIX = "treeward lease ";
const SPARE_LOCK_PREFIX = "treeward spare ";

export function lockReason({ leaseId, rid, owner, sessionId }: Lease): string {
  const who = owner ? `pid ${owner.pid}` : "a person";
  return printable(`${LOCK_PREFIX}${leaseId} (${rid}), owned by ${who}, session ${sessionId}`);
}

export function leaseIdInLock(lock: string | undefined): string | undefined {
  return lock?.startsWith(LOCK_PREFIX) ? lock.slice(LOCK_PREFIX.length).split(" ")[0] : undefined;
}

/** The lease that git's folder for a tree names. Git writes the lock before we can add the marker. */
export function leaseIdAt(gitDir: string): string | undefined {
  return readText(join(gitDir, LEASE_MARKER)) || leaseIdInLock(readText(join(gitDir, "locked")));
}

/** Marks the tree as the lease's, and locks it unless someone else has. */
export function markAsLeased(gitDir: string, lease: Lease): void {
  const lock = readText(join(gitDir, "locked"));
  writeFileSync(join(gitDir, LEASE_MARKER), lease.leaseId);
  if (lock === undefined || leaseIdInLock(lock) || spareIdInLock(lock))
    writeFileSync(join(gitDir, "locked"), `${lockReason(lease)}\n`);
}

export function spareLockReason(id: string): string {
  return SPARE_LOCK_PREFIX + id;
}

export function spareIdInLock(lock: string | undefined): string | undefined {
  return lock?.startsWith(SPARE_LOCK_PREFIX) ? lock.slice(SPARE_LOCK_PREFIX.length).trim() : undefined;
}

export function spareIdAt(gitDir: string): string | undefined {
  return spareIdInLock(readText(join(gitDir, "locked")));
}
