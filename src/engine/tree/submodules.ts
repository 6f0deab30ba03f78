// A worktree's submodules have repositories of their own, which go when the worktree goes.

import { writeFileSync } from "node:fs";
import { join, parse, relative } from "node:path";
import { entryAt, isDirectFolder, readText, walk } from "../platform/files";
import { registrations } from "../platform/git/repository";
import { askGit, git, gitLines } from "../platform/git/run";
import { readTracked } from "../platform/git/status";
import { withForwardSlashes } from "../platform/paths";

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

/** The two halves of a submodule point at each other, and either may have a new name. */
export async function linkSubmodule(folder: string, gitDir: string): Promise<void> {
  const route = (from: string, to: string) => withForwardSlashes(relative(from, to));
  writeFileSync(join(folder, ".git"), `gitdir: ${route(folder, gitDir)}\n`);
  await git(parse(gitDir).root, ["config", "--file", join(gitDir, "config"), "core.worktree", route(gitDir, folder)]);
}

/** For a tree whose git folder was made anew: links each submodule whose repository is in that folder. */
export async function relinkSubmodules(checkout: string, treeGitDir: string): Promise<void> {
  for (const path of (await readTracked(checkout)).submodules) {
    const [folder, link] = [join(checkout, path), join(checkout, path, ".git")];
    const name = entryAt(link)?.isFile() && /\/worktrees\/[^/]+\/(modules\/.+?)\s*$/.exec(readText(link) ?? "")?.[1];
    if (!name || !isDirectFolder(checkout, folder) || !entryAt(join(treeGitDir, name, "HEAD"))) continue;
    await linkSubmodule(folder, join(treeGitDir, name));
    await relinkSubmodules(folder, treeGitDir);
  }
}
