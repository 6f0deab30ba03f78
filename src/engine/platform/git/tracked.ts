// What the index knows and `git status` does not say.

import { join } from "node:path";
import { entryAt } from "../files";
import { FIELD, GITLINK, type IndexFile } from "./index-file";
import { git, gitRecords } from "./run";
import { PLAINLY, withScratchIndex } from "./scratch-index";

interface Tracked {
  /** Every folder that holds a tracked file. */
  folders: Set<string>;
  submodules: string[];
  /** Edited files that `assume-unchanged` or `skip-worktree` hides. */
  hiddenEdits: string[];
}

/** In a sparse checkout, a `skip-worktree` file that is absent has not been deleted. */
export async function readTracked(tree: string, isSparse = true, index?: IndexFile): Promise<Tracked> {
  const { paths, submodules, assumed, skipped } = index ? listFrom(index) : await listByGit(tree);
  const folders = new Set<string>();
  for (const path of paths) addFoldersOf(path, folders);
  const present = skipped.filter((record) => !isSparse || entryAt(join(tree, pathIn(record))));
  return { folders, submodules, hiddenEdits: await editedAmong(tree, [...assumed, ...present]) };
}

/** The last two hold lines of `git ls-files --stage`. */
type Listing = Record<"paths" | "submodules" | "assumed" | "skipped", string[]>;

function listFrom(index: IndexFile): Listing {
  const listing: Listing = { paths: [], submodules: [], assumed: [], skipped: [] };
  for (const entry of index.entries) {
    listing.paths.push(entry.path);
    if (index.number(entry, FIELD.mode) === GITLINK) listing.submodules.push(entry.path);
    else if (index.skipsWorktree(entry)) listing.skipped.push(index.describe(entry));
    else if (index.assumesUnchanged(entry)) listing.assumed.push(index.describe(entry));
  }
  return listing;
}

async function listByGit(tree: string): Promise<Listing> {
  const listing: Listing = { paths: [], submodules: [], assumed: [], skipped: [] };
  for (const line of await gitRecords(tree, ["ls-files", "-z", "--stage", "-v"])) {
    const [tag, record] = [line.charAt(0), line.slice(2)];
    listing.paths.push(pathIn(record));
    if (record.startsWith("160000")) listing.submodules.push(pathIn(record));
    else if (/s/i.test(tag)) listing.skipped.push(record);
    else if (tag === "h") listing.assumed.push(record);
  }
  return listing;
}

function pathIn(record: string): string {
  return record.slice(record.indexOf("\t") + 1);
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
