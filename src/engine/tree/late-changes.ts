// What was written in a tree after it was inspected. It goes by change times, which no program can set, and asks
// little of git, because the tree has been renamed by then.

import { join, posix } from "node:path";
import { entryAt, walk } from "../platform/files";
import { gitRecords } from "../platform/git/run";
import { isSince } from "./entries";
import type { Holdings } from "./holdings";
import type { Tree } from "./inspect";
import { moduleDirsIn } from "./submodules";

export interface Look {
  /** From `clockOfFiles`, taken before the inspection began. */
  at: number;
  holdings: Holdings;
}

const SIGNS_OF_GIT_WORK = ["index", "HEAD", "logs/HEAD", "reftable"];

/** `paths` were written or deleted. `inGit` says that the index or HEAD was written, and `inSubmodule` that a submodule's was. */
export async function changesSince({ at, holdings }: Look, { path: tree, gitDir }: Tree) {
  const isNewer = (path: string) => isSince(entryAt(path)?.ctimeMs ?? 0, at);
  const skipped = new Set([".git", ...holdings.caches]);
  const paths: string[] = [];
  // The rename has moved the top folder's change time, so its modification time is used.
  const changedFolders = new Set((entryAt(tree)?.mtimeMs ?? 0) >= at ? ["."] : []);
  // A folder that is moved keeps the times of its files. It changes its own time and that of its new parent.
  const perhapsMoved = new Set<string>();
  walk(tree, "", (path, isFolder) => {
    if (skipped.has(path)) return false;
    const parent = posix.dirname(path);
    if (!perhapsMoved.has(parent) && !isNewer(`${tree}/${path}`)) return true;
    if (!isFolder) paths.push(path);
    else if (changedFolders.add(path).has(parent)) perhapsMoved.add(path);
    return true;
  });
  // A deletion shows in its folder's time.
  const deleted =
    changedFolders.size > 0
      ? await gitRecords(tree, ["--git-dir", gitDir, "--work-tree=.", "ls-files", "-z", "--deleted"])
      : [];
  const wasWritten = (folder: string) => SIGNS_OF_GIT_WORK.some((name) => isNewer(join(folder, name)));
  const anyModuleIn = (folder: string): boolean =>
    moduleDirsIn(folder).some((own) => wasWritten(own) || anyModuleIn(own));
  return {
    paths: [...paths, ...new Set(deleted).difference(new Set(holdings.unique))],
    inGit: wasWritten(gitDir),
    inSubmodule: anyModuleIn(gitDir),
  };
}
