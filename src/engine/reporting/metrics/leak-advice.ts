// Only a look into a leaked tree tells whether gc would take it.

import { projectOf } from "../../config/project";
import { judge } from "../../lifecycle/collect";
import type { Repository } from "../../platform/git/repository";
import { liveLeases } from "../../state/store";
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
