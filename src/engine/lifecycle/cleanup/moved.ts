// Leases whose tree, or whose repository, is no longer where the record says.

import type { Project } from "../../config/project";
import { git } from "../../platform/git/run";
import type { Lease } from "../../state/lease";
import { updateLease } from "../../state/store";
import type { Site } from "../../tree/site";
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
