// Brings over from the main checkout what git does not: the ignored files that `.worktreeinclude` names.

import * as fs from "node:fs";
import { copyFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { errnoOf, isMissing } from "../base/errors";
import { mapLimited } from "../base/parallel";
import { gitRecords } from "../git/run";
import { addFoldersOf } from "../git/tracked";
import { entryAt, readLines } from "../store/files";

const PARALLEL_COPIES = 64;

export function includePatterns(mainCheckout: string): string[] {
  const lines = readLines(join(mainCheckout, ".worktreeinclude")).map((line) => line.replace(/(?<!\\)\s+$/, ""));
  return lines.filter((line) => line !== "" && !line.startsWith("#"));
}

/** Overwrites nothing, and never writes through a link. */
export async function copyIncluded(mainCheckout: string, tree: string, patterns: string[]): Promise<void> {
  const others = (...options: string[]) => gitRecords(mainCheckout, ["ls-files", "-z", "--others", ...options]);
  const [named, notIgnored] = await Promise.all([
    others("--ignored", ...patterns.map((pattern) => `--exclude=${pattern}`)),
    others("--exclude-standard").then((paths) => new Set(paths)),
  ]);
  // A trailing slash marks a repository of its own, such as another worktree.
  const paths = named.filter((path) => !notIgnored.has(path) && !path.endsWith("/"));
  const folders = makeFolders(mainCheckout, tree, paths);
  const reachable = paths.filter((path) => folders.has(dirname(path)));
  await mapLimited(reachable, (path) => copyOne(join(mainCheckout, path), join(tree, path)), PARALLEL_COPIES);
}

/** Returns those that are real folders in the tree. */
function makeFolders(mainCheckout: string, tree: string, paths: string[]): Set<string> {
  const wanted = new Set<string>();
  for (const path of paths) addFoldersOf(path, wanted);
  const real = new Set(["."]);
  for (const folder of [...wanted].sort()) {
    if (!real.has(dirname(folder))) continue;
    const existing = entryAt(join(tree, folder));
    if (!existing) fs.mkdirSync(join(tree, folder), (entryAt(join(mainCheckout, folder))?.mode ?? 0o777) | 0o700);
    if (!existing || existing.isDirectory()) real.add(folder);
  }
  return real;
}

async function copyOne(source: string, target: string): Promise<void> {
  try {
    if (fs.lstatSync(source).isSymbolicLink()) fs.symlinkSync(fs.readlinkSync(source), target);
    else await copyFile(source, target, fs.constants.COPYFILE_EXCL | fs.constants.COPYFILE_FICLONE);
  } catch (error) {
    if (errnoOf(error) !== "EEXIST" && !isMissing(error)) throw error;
  }
}
