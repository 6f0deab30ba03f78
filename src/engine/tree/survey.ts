// What a lease's site holds, whatever has become of its folder.

import type { Project } from "../config/project";
import { headIn } from "../platform/git/refs";
import { type Registration, registrations } from "../platform/git/worktrees";
import type { Lease } from "../state/lease";
import { type Holdings, noHoldings, unknownHoldings } from "./holdings";
import { inspect, nestedWorktrees } from "./inspect";
import { type Site, siteOf } from "./site";
import { moduleDirsIn } from "./submodules";

export interface Survey {
  site: Site;
  holdings: Holdings;
}

export async function survey(project: Project, lease: Lease, known?: Registration[]): Promise<Survey> {
  const site = await siteOf(project, lease);
  const { leaseId, baseCommit } = lease;
  if (site.state === "tree") return { site, holdings: await inspect(project, { ...site, leaseId, baseCommit }, known) };
  const holdings = site.gitDir ? await leftIn(site.gitDir).catch(unknownHoldings) : noHoldings();
  if (site.state === "husk") holdings.work.push(...nestedWorktrees(site.path, known ?? registrations(project)));
  if (site.state === "unlinked")
    holdings.work.push({ kind: "unknown", summary: "its repository has moved", paths: [] });
  return { site, holdings };
}

/** Git's folder outlives a deleted tree, and still knows its HEAD and its submodules' commits. */
async function leftIn(gitDir: string): Promise<Holdings> {
  const { tip, branch } = await headIn(gitDir);
  return { ...noHoldings(), tip, branch: tip && branch, uniqueModules: moduleDirsIn(gitDir).length > 0 };
}
