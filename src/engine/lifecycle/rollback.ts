// Undoes a lease whose tree was never handed to anyone.

import type { Project } from "../config/project";
import { explain, TreewardError } from "../platform/errors";
import { listBranches, tipOf } from "../platform/git/refs";
import { startInBackground } from "../platform/git/repository";
import { withLock } from "../platform/lock";
import type { Lease } from "../state/lease";
import { rollBackLease } from "../state/transitions";
import { baselines } from "../tree/baseline";
import { describeStep, runPendingTeardown } from "../tree/setup/teardown";
import { moveToTrash } from "../tree/trash";
import { treeStateOf } from "../tree/tree-state";
import { deleteBranch, keepBranch } from "./branches";

/** Runs `task`. If it fails, the lease is rolled back and the error says so. */
export async function rollingBack<Result>(project: Project, lease: Lease, task: () => Promise<Result>) {
  try {
    return await task();
  } catch (error) {
    const { code, message, nextActions } = explain(error);
    const left = await rollBack(project, lease).catch((failure) => [explain(failure).message]);
    if (left.length === 0) throw new TreewardError(code, `${message}\nThe lease was rolled back.`, nextActions);
    const summary = `${message}\nThe rollback is not complete: ${left.join("; ")}`;
    throw new TreewardError(code, summary, ["treeward worktree prune"]);
  }
}

/** Returns the teardown steps that are still owed. */
export async function rollBack(project: Project, lease: Lease): Promise<string[]> {
  const folder = await treeStateOf(project, lease);
  const { owed } = await runPendingTeardown(project, lease.leaseId, folder.state === "tree" ? folder.path : undefined);
  await withLock(project, "leases", async () => {
    // A folder that git never linked to us is not ours to delete.
    if (folder.state === "tree") moveToTrash(project, folder.path);
    if (folder.gitDir) moveToTrash(project, folder.gitDir);
    const { branch, ownsBranch, baseCommit } = lease;
    const tip = ownsBranch ? tipOf(await listBranches(project), branch) : undefined;
    if (branch && tip && !(tip === baseCommit && (await deleteBranch(project, branch, tip)))) {
      keepBranch(project, branch, lease);
    }
    baselines(project).delete(lease.leaseId);
    rollBackLease(project, lease.leaseId);
  });
  startInBackground(project, "empty-trash");
  return owed.map(describeStep);
}
