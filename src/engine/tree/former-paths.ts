// A tree that began as a spare was prepared under another name, which scripts and shims in it still spell out.
// A link under that name keeps them working for as long as the lease lives.

import { symlinkSync, unlinkSync } from "node:fs";
import { dirname, relative } from "node:path";
import { entryAt } from "../platform/files";
import type { Lease } from "../state/lease";

export function linkFormerPaths(lease: Lease): void {
  unlinkFormerPaths(lease);
  for (const former of lease.formerPaths ?? []) {
    const folder = dirname(former);
    if (entryAt(folder) && !entryAt(former)) symlinkSync(relative(folder, lease.path), former, "junction");
  }
}

export function unlinkFormerPaths({ formerPaths = [] }: Lease): void {
  for (const former of formerPaths) if (entryAt(former)?.isSymbolicLink()) unlinkSync(former);
}
