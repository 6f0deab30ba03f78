// Only a look into a leaked tree tells whether gc would take it.

import { judge } from "../cleanup/collect";
import type { Repository } from "../git/repository";
import { liveLeases } from "../leases/store";
import { projectOf } from "../project";
import type { Leak } from "./cross-check";

/** If the trees cannot be looked at, as beside a broken configuration, the advice from the lease files stands. */
export async function withObstacles(repository: Repository, leaks: Leak[]): Promise<Leak[]> {
  const verdicts = await verdictsOn(repository, leaks).catch(() => []);
  return leaks.map((leak) => {
    const { obstacle, busy } = verdicts.find(({ lease }) => lease.leaseId === leak.leaseId) ?? {};
    if (!obstacle) return leak;
    const clearWith = `treeward worktree release ${leak.leaseId}${busy ? "" : " --force"}`;
    return { ...leak, reason: obstacle, clearWith };
  });
}

async function verdictsOn(repository: Repository, leaks: Leak[]) {
  const { records } = liveLeases(repository).scan(leaks.map(({ leaseId }) => leaseId));
  const candidates = records.filter(({ status }) => status === "active").map((lease) => ({ lease, reason: "leaked" }));
  return candidates.length > 0 ? judge(projectOf(repository), candidates) : [];
}
