// A worktree's submodules have repositories of their own, which go when the worktree goes.

import { join } from "node:path";
import { entryAt, walk } from "../platform/files";
import { registrations } from "../platform/git/repository";
import { askGit, gitLines } from "../platform/git/run";

/** The checkout that a submodule's config names may be gone. */
const IN_GIT_DIR = ["--git-dir=.", "--work-tree=."];

/** The repositories under a worktree's git folder, those of removed submodules too. */
export function moduleDirsIn(gitDir: string): string[] {
  const found: string[] = [];
  walk(gitDir, "modules", (path, isFolder) => {
    const isRepository = isFolder && entryAt(join(gitDir, path, "HEAD"))?.isFile();
    if (isRepository) found.push(join(gitDir, path));
    return !isRepository;
  });
  return found;
}

/** Worktrees elsewhere whose repository is one of these. */
export function worktreesOfModules(gitDir: string): string[] {
  return moduleDirsIn(gitDir)
    .flatMap((commonDir) => registrations({ commonDir }))
    .flatMap(({ path }) => (entryAt(path) ? path : []));
}

/** The commit that `parent`'s `commit` records for a submodule. */
export async function recordedCommit(parent: string, commit: string | undefined, path: string) {
  return commit === undefined ? undefined : askGit(parent, ["rev-parse", "--quiet", "--verify", `${commit}:${path}`]);
}

/** "live" ones are on HEAD, a branch or the stash; "abandoned" ones only in a reflog. `given` came with the base. */
export async function ownCommits(gitDir: string, given: string | undefined): Promise<"live" | "abandoned" | "none"> {
  const any = async (...starts: string[]) => {
    const args = [...IN_GIT_DIR, "rev-list", "--max-count=1", "--ignore-missing", ...starts, "--not", "--remotes"];
    return (await gitLines(gitDir, [...args, ...(given ? [given] : []), "--"])).length > 0;
  };
  if (!(await any("HEAD", "--branches", "--reflog"))) return "none";
  return (await any("HEAD", "--branches", "refs/stash")) ? "live" : "abandoned";
}
