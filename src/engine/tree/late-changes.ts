// What was written in a tree after it was inspected. It goes by change times, which no program can set, and asks
// little of git, because the tree has been renamed by then.

import { join } from "node:path";
import { entryAt, walk } from "../platform/files";
import { gitRecords } from "../platform/git/run";
import type { Holdings } from "./holdings";
import type { Tree } from "./inspect";

export interface Look {
  /** From `clockOfFiles`, taken before the inspection began. */
  at: number;
  holdings: Holdings;
}

const COARSEST_CLOCK_MS = 2000;

/** `paths` were written or deleted. `inGit` says that the index or HEAD was written. */
export async function changesSince({ at, holdings }: Look, { path: tree, gitDir }: Tree) {
  const isNewer = (path: string) => {
    const time = entryAt(path)?.ctimeMs ?? 0;
    return time >= (time % 1000 === 0 ? at - COARSEST_CLOCK_MS : at);
  };
  const skipped = new Set([".git", ...holdings.caches]);
  const paths: string[] = [];
  // A deletion shows in its folder's time, and the rename has changed that of the top folder.
  let mayLackFiles = (entryAt(tree)?.mtimeMs ?? 0) >= at;
  walk(tree, "", (path, isFolder) => {
    if (skipped.has(path)) return false;
    if (!isNewer(`${tree}/${path}`)) return true;
    if (isFolder) mayLackFiles = true;
    else paths.push(path);
    return true;
  });
  const deleted = mayLackFiles
    ? await gitRecords(tree, ["--git-dir", gitDir, "--work-tree=.", "ls-files", "-z", "--deleted"])
    : [];
  const inGit = ["index", "HEAD", "logs/HEAD", "reftable"].some((name) => isNewer(join(gitDir, name)));
  return { paths: [...paths, ...new Set(deleted).difference(new Set(holdings.unique))], inGit };
}
