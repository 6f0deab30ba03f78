// `git worktree add` in two halves: the quick one that needs our lock, and the slow one that must not hold it.

import { TreewardError } from "../base/errors";
import { gitDirOf } from "../git/locate";
import type { Repository } from "../git/repository";
import { git } from "../git/run";
import { canonical } from "../store/files";
import type { Lease } from "./lease";
import { lockReason, markAsLeased } from "./site";

export interface Head {
  /** Null for a detached HEAD. */
  branch: string | null;
  /** Where to make the branch, or to detach. Undefined for a branch that exists, which is never moved. */
  commit: string | undefined;
}

/** Returns git's folder for the new, still empty, tree. Hold the "leases" lock. */
export async function register(repository: Repository, lease: Lease, { branch, commit }: Head): Promise<string> {
  const how = branch === null ? ["--detach"] : commit ? ["--no-track", "-b", branch] : [];
  const add = ["worktree", "add", "--quiet", "--no-checkout", "--lock", "--reason", lockReason(lease), ...how];
  await git(repository.mainDir, [...add, "--", lease.path, commit ?? branch ?? "HEAD"]);
  const link = await gitDirOf(lease.path);
  if (!link) throw new TreewardError("GIT_FAILED", `git made no worktree at ${lease.path}.`);
  const gitDir = canonical(link);
  markAsLeased(gitDir, lease);
  // Here, because the first sparse worktree writes to the config that all of them share.
  if (lease.sparsePaths.length > 0) {
    await git(lease.path, ["sparse-checkout", "set", "--cone", "--stdin"], { input: lease.sparsePaths.join("\n") });
  }
  return gitDir;
}

export async function checkOut(tree: string, commit: string, deadline: number): Promise<void> {
  const inTime = () => ({ timeoutMs: Math.max(1, deadline - Date.now()) });
  const workers = `checkout.workers=${Math.min(8, navigator.hardwareConcurrency * 2)}`;
  await git(tree, ["-c", workers, "read-tree", "-u", "--reset", "--no-recurse-submodules", "HEAD"], inTime());
  const hook = ["hook", "run", "--ignore-missing", "post-checkout", "--", "0".repeat(commit.length), commit, "1"];
  await git(tree, hook, inTime());
}
