// What git's folder for a worktree tells about a `git worktree add` that is under way.

import { join } from "node:path";
import { entryAt, readText } from "../platform/files";
import { branchOf } from "../platform/git/refs";
import { askGit } from "../platform/git/run";
import { registrationAt } from "../platform/git/worktrees";

interface PendingAdd {
  path: string;
  /** Undefined on a detached HEAD. */
  branch: string | undefined;
}

export async function pendingAdd(gitDir: string): Promise<PendingAdd | undefined> {
  const path = registrationAt(gitDir)?.path;
  if (!path || !isBeingAdded(gitDir)) return undefined;
  const head = await askGit(path, ["symbolic-ref", "--quiet", "HEAD"]);
  return { path, branch: branchOf(head) };
}

/** An add locks the tree before all else. Its reason is no guide: git translates it, and `--lock` replaces it. */
function isBeingAdded(gitDir: string): boolean {
  const [lock, lastWritten] = ["locked", "commondir"].map((name) => entryAt(join(gitDir, name)));
  if (!lock || !lastWritten || readText(join(gitDir, "locked"))?.includes("treeward")) return false;
  return lock.mtimeMs <= lastWritten.mtimeMs;
}
