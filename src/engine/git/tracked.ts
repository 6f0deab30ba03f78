// What the index knows and `git status` does not say.

import { join } from "node:path";
import { entryAt } from "../store/files";
import { git, gitRecords } from "./run";
import { PLAINLY, withScratchIndex } from "./scratch-index";

export interface Tracked {
  /** Every folder that holds a tracked file. */
  folders: Set<string>;
  submodules: string[];
  /** Edited files that `assume-unchanged` or `skip-worktree` hides. */
  hiddenEdits: string[];
}

/** In a sparse checkout, a `skip-worktree` file that is absent has not been deleted. */
export async function readTracked(tree: string, isSparse = true): Promise<Tracked> {
  const folders = new Set<string>();
  const submodules: string[] = [];
  const unwatched: string[] = [];
  for (const record of await gitRecords(tree, ["ls-files", "-z", "--stage", "-v"])) {
    const tag = record.charAt(0);
    const path = record.slice(record.indexOf("\t") + 1);
    addFoldersOf(path, folders);
    if (record.startsWith("160000", 2)) submodules.push(path);
    else if (tag === "h" || (/s/i.test(tag) && (!isSparse || entryAt(join(tree, path)))))
      unwatched.push(record.slice(2));
  }
  return { folders, submodules, hiddenEdits: await editedAmong(tree, unwatched) };
}

export function addFoldersOf(path: string, folders: Set<string>): void {
  for (let end = path.lastIndexOf("/"); end > 0; end = path.lastIndexOf("/", end - 1)) {
    const folder = path.slice(0, end);
    if (folders.has(folder)) return;
    folders.add(folder);
  }
}

/** Asks again through a scratch index that holds the same entries without their flags. */
async function editedAmong(tree: string, entries: string[]): Promise<string[]> {
  if (entries.length === 0) return [];
  return withScratchIndex(async (env) => {
    await git(tree, [...PLAINLY, "update-index", "-z", "--index-info"], { env, input: `${entries.join("\0")}\0` });
    return gitRecords(tree, [...PLAINLY, "ls-files", "-z", "--modified"], { env });
  });
}
