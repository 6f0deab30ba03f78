// A folder is cut off when its lease was ended while it was out of sight: its `.git` names a git folder that has gone.

import { basename, dirname, join, resolve } from "node:path";
import { deleteTree } from "../platform/delete";
import { canonical, entryAt, readText, writeAtomically } from "../platform/files";
import { gitDirOf } from "../platform/git/locate";
import type { Repository } from "../platform/git/repository";
import { registrationAt, registrations } from "../platform/git/repository";
import { git } from "../platform/git/run";
import { statePath } from "../platform/layout";
import type { Locked } from "../platform/lock";
import { isWithin, withForwardSlashes } from "../platform/paths";
import type { EndedLease } from "../state/lease";
import type { Head } from "./checkout";
import { linkKeys } from "./git-settings";
import { relinkSubmodules } from "./submodules";

/** The git folder that it names, if `path` is such a folder of this repository. */
export async function lostGitDirOf({ commonDir }: Repository, path: string): Promise<string | undefined> {
  const dotGit = join(path, ".git");
  const link = entryAt(dotGit)?.isFile() && /^gitdir: (.+?)\r?$/m.exec(readText(dotGit) ?? "")?.[1];
  const gitDir = link && canonical(resolve(path, link));
  if (!gitDir || dirname(gitDir) !== join(commonDir, "worktrees")) return undefined;
  // Git may have given that name to another tree since.
  const current = registrationAt(gitDir)?.path;
  return !current || (current !== path && (await gitDirOf(current))) ? gitDir : undefined;
}

/** If the rescue's files were copied from the tree, that tree was seen and removed, and this folder is another copy. */
export async function isCutOffFrom(
  repository: Repository,
  { gitDir, ending }: EndedLease,
  path: string,
): Promise<boolean> {
  const wasSeen = ending.savedFiles > 0 && !ending.isFromCheckpoint;
  return !wasSeen && gitDir !== null && (await lostGitDirOf(repository, path)) === gitDir;
}

/**
 * Makes `path` a worktree on `head` without touching its files, and returns git's new folder for it. `prepare` may put
 * back what the old one held.
 */
export async function attach(
  repository: Locked<"leases", Repository>,
  path: string,
  head: Head,
  prepare?: (gitDir: string) => void,
) {
  const { branch, commit, exists } = head;
  const how = branch === null ? ["--detach"] : exists ? [] : ["--no-track", "-b", branch];
  // Git adds only into an empty folder, and names its own folder after that one.
  const scratch = statePath(repository, "attaching", basename(path));
  // What a killed attempt left.
  for (const left of registrations(repository)) if (isWithin(dirname(scratch), left.path)) deleteTree(left.gitDir);
  deleteTree(dirname(scratch));
  await git(repository.mainDir, [
    "worktree",
    "add",
    "--quiet",
    "--no-checkout",
    ...how,
    "--",
    scratch,
    exists && branch ? branch : commit,
  ]);
  const gitDir = canonical((await git(scratch, ["rev-parse", "--absolute-git-dir"])).trim());
  prepare?.(gitDir);
  linkKeys(repository, gitDir);
  if (!entryAt(join(gitDir, "index"))) await git(scratch, ["read-tree", "HEAD"]);
  writeAtomically(join(gitDir, "gitdir"), `${withForwardSlashes(join(path, ".git"))}\n`);
  writeAtomically(join(path, ".git"), `gitdir: ${withForwardSlashes(gitDir)}\n`);
  deleteTree(dirname(scratch));
  await relinkSubmodules(path, gitDir);
  return gitDir;
}
