// Leases whose tree, or whose repository, is no longer where the record says.

import { git } from "../git/run";
import type { Lease } from "../leases/lease";
import type { Site } from "../leases/site";
import { updateLease } from "../leases/store";
import type { Project } from "../project";
import { aboutLease, type Chore } from "./chore";

export function moveChore(project: Project, lease: Lease, { state, path, gitDir }: Site): Chore | undefined {
  const isThere = state === "tree" || state === "unlinked";
  if (!isThere || (path === lease.path && gitDir === lease.gitDir)) return undefined;
  const relink = async () => {
    await git(project.mainDir, ["worktree", "repair", path]);
    return { path, gitDir };
  };
  return {
    ...aboutLease(lease, path === lease.path ? "its repository has moved" : `it has moved to ${path}`),
    kind: "link",
    perform: async () => void (await updateLease(project, lease.leaseId, relink)),
  };
}
