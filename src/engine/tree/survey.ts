// What a lease's tree holds, whatever has become of its folder.

import type { Project } from "../config/project";
import { headIn } from "../platform/git/refs";
import { type Registration, registrations } from "../platform/git/worktrees";
import type { Lease } from "../state/lease";
import { type Holdings, noHoldings, unknownHoldings } from "./holdings";
import { inspect, nestedWorktrees } from "./inspect";
import { moduleDirsIn } from "./submodules";
import { type TreeState, treeStateOf } from "./tree-state";

export interface Survey {
  folder: TreeState;
  holdings: Holdings;
}

export async function survey(project: Project, lease: Lease, known?: Registration[]): Promise<Survey> {
  const folder = await treeStateOf(project, lease);
  const { leaseId, baseCommit } = lease;
  if (folder.state === "tree")
    return { folder, holdings: await inspect(project, { ...folder, leaseId, baseCommit }, known) };
  const holdings = folder.gitDir ? await leftIn(folder.gitDir).catch(unknownHoldings) : noHoldings();
  if (folder.state === "husk") holdings.work.push(...nestedWorktrees(folder.path, known ?? registrations(project)));
  if (folder.state === "unlinked")
    holdings.work.push({ kind: "unknown", summary: "its repository has moved", paths: [] });
  return { folder, holdings };
}

/** Git's folder outlives a deleted tree, and still knows its HEAD and its submodules' commits. */
async function leftIn(gitDir: string): Promise<Holdings> {
  const { tip, branch } = await headIn(gitDir);
  return { ...noHoldings(), tip, branch: tip && branch, uniqueModules: moduleDirsIn(gitDir).length > 0 };
}
