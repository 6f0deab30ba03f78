// Copies many files between two checkouts: copy-on-write where the file system can, modes kept.

import * as fs from "node:fs";
import { copyFile } from "node:fs/promises";
import { join, posix, resolve } from "node:path";
import { errnoOf, isMissing } from "../base/errors";
import { mapLimited } from "../base/parallel";
import { isWithin } from "../base/paths";
import { addFoldersOf } from "../git/tracked";
import { entryAt } from "../store/files";

const PARALLEL_FOLDERS = 8;
const PARALLEL_FILES = 16;
const CLONE_IF_NEW = fs.constants.COPYFILE_EXCL | fs.constants.COPYFILE_FICLONE;

export interface Route {
  from: string;
  to: string;
}

/** `paths` are relative, as git lists them. Overwrites nothing, and never writes through a link. */
export async function copyFiles(route: Route, paths: string[]): Promise<void> {
  const byFolder = Map.groupBy(paths, (path) => posix.dirname(path));
  const real = makeFolders(route, [...byFolder.keys()]);
  let failure: unknown;
  const noteFailure = (error: unknown) => {
    if (errnoOf(error) !== "EEXIST" && !isMissing(error)) failure ??= error;
  };
  // The kernel lets one thread at a time add to a folder, so several folders are under way at once.
  const copyFolder = async ([folder, inside]: [string, string[]]) => {
    if (!real.has(folder)) return;
    const links = linksIn(route.from, folder);
    const copyOne = async (path: string) => {
      if (failure) return;
      const copy = links.has(path)
        ? copyLink(route, path)
        : copyFile(`${route.from}/${path}`, `${route.to}/${path}`, CLONE_IF_NEW);
      await copy.catch(noteFailure);
    };
    await mapLimited(inside, copyOne, PARALLEL_FILES);
  };
  // A failure waits for the copies under way, which would otherwise race with the rollback.
  await mapLimited([...byFolder], (entry) => copyFolder(entry).catch(noteFailure), PARALLEL_FOLDERS);
  if (failure) throw failure;
}

/** Returns those that are real folders in the target. */
function makeFolders({ from, to }: Route, folders: string[]): Set<string> {
  const wanted = new Set<string>();
  for (const folder of folders) if (folder !== ".") addFoldersOf(`${folder}/`, wanted);
  const real = new Set(["."]);
  for (const folder of [...wanted].sort()) {
    if (!real.has(posix.dirname(folder))) continue;
    const existing = entryAt(join(to, folder));
    if (!existing) fs.mkdirSync(join(to, folder), (entryAt(join(from, folder))?.mode ?? 0o777) | 0o700);
    if (!existing || existing.isDirectory()) real.add(folder);
  }
  return real;
}

/** One listing is far cheaper than asking about each file. */
function linksIn(checkout: string, folder: string): Set<string> {
  const entries = fs.readdirSync(join(checkout, folder), { withFileTypes: true });
  return new Set(entries.filter((entry) => entry.isSymbolicLink()).map(({ name }) => posix.join(folder, name)));
}

/** A relative link out of the checkout would lead somewhere else from the target. */
async function copyLink({ from, to }: Route, path: string): Promise<void> {
  const text = fs.readlinkSync(join(from, path));
  const destination = resolve(from, posix.dirname(path), text);
  fs.symlinkSync(isWithin(from, destination) ? text : destination, join(to, path));
}
