// A worktree made under a grant becomes a lease the next time treeward looks at the repository.

import { join } from "node:path";
import type { Project } from "../config/project";
import { adoptTree, unmanagedTrees } from "../lifecycle/adopt";
import { bestEffort } from "../platform/failures";
import { entryAt } from "../platform/files";
import type { Registration } from "../platform/git/worktrees";
import { withLock } from "../platform/lock";
import { spawnerKey } from "../state/holders";
import { DEFAULT_ROLE, personalOwnership } from "../state/lease";
import { pendingAdd } from "./add-under-way";
import { APPROVAL_MS, type Approval, approvals, hasLapsed } from "./approvals";

/** File times come from a coarser clock than ours. */
const CLOCK_SLACK_MS = 50;

/** Never fails: a tree that is not leased now stays on show as unmanaged. */
export function leaseGrantedTrees(project: Project): Promise<void> {
  return bestEffort(project, "leasing a tree made under a grant", () => adoptApproved(project));
}

async function adoptApproved(project: Project): Promise<void> {
  const open = approvals(project).read();
  const settled = new Set(open.filter(hasLapsed).map(({ id }) => id));
  for (const approval of open.filter(({ operation }) => operation === "git-worktree")) {
    const tree = unmanagedTrees(project).find((candidate) => wasMadeUnder(approval, candidate));
    if (!tree || (tree.lock !== undefined && !isCheckedOut(tree) && (await pendingAdd(tree.gitDir)))) continue;
    const { sessionId, rid, reason } = approval;
    const ownership = { ...personalOwnership(sessionId), holders: [spawnerKey(sessionId)] };
    await adoptTree(
      project,
      tree.path,
      { ...ownership, rid: rid ?? undefined, role: DEFAULT_ROLE, purpose: reason },
      "grant",
    );
    settled.add(approval.id);
  }
  if (settled.size === 0) return;
  await withLock(project, "grants", () => {
    const current = approvals(project).read();
    approvals(project).write(current.filter(({ id }) => !settled.has(id)));
  });
}

function wasMadeUnder({ path, issuedAt, redeemed }: Approval, tree: Registration): boolean {
  const addedAt = entryAt(join(tree.gitDir, "commondir"))?.mtimeMs ?? 0;
  // Git's own hook sees an add only after it has begun.
  const earliest = redeemed && path ? issuedAt - APPROVAL_MS : issuedAt - CLOCK_SLACK_MS;
  return (path ?? tree.path) === tree.path && addedAt >= earliest && addedAt <= issuedAt + APPROVAL_MS;
}

/** With `--lock` a finished add stays locked; while it runs, git would take our lock for its own and lift it. */
function isCheckedOut({ gitDir, lock }: Registration): boolean {
  return lock !== "initializing" && entryAt(join(gitDir, "ORIG_HEAD")) !== undefined;
}
