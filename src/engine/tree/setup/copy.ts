// Copies many files between two checkouts: copy-on-write where the file system can, modes kept.

import { constants, lstatSync, mkdirSync, readlinkSync, symlinkSync } from "node:fs";
import { copyFile } from "node:fs/promises";
import { dirname, join, posix, resolve } from "node:path";
import { errnoOf, isMissing } from "../../platform/errors";
import { onDisk } from "../../platform/file-names";
import { entryAt } from "../../platform/files";
import { addFoldersOf } from "../../platform/git/tracked";
import { mapLimited } from "../../platform/parallel";
import { isWithin } from "../../platform/paths";

const PARALLEL_COPIES = 64;

export interface Route {
  from: string;
  to: string;
}

/** `paths` are relative, as git lists them. Overwrites nothing, and never writes through a link. */
export async function copyFiles(route: Route, paths: string[]): Promise<void> {
  const real = makeFolders(route, paths);
  const failures: unknown[] = [];
  const copyOne = async (path: string) => {
    const [source, target] = [onDisk(`${route.from}/${path}`), onDisk(`${route.to}/${path}`)];
    try {
      if (failures.length > 0 || !real.has(posix.dirname(path))) return;
      if (lstatSync(source).isSymbolicLink()) symlinkSync(linkText(route.from, path), target);
      else await copyFile(source, target, constants.COPYFILE_EXCL | constants.COPYFILE_FICLONE);
    } catch (error) {
      if (errnoOf(error) !== "EEXIST" && !isMissing(error)) failures.push(error);
    }
  };
  // Even after a failure all must end, or they would race with the rollback.
  await mapLimited(paths, copyOne, PARALLEL_COPIES);
  if (failures.length > 0) throw failures[0];
}

/** Returns those that are real folders in the target. */
function makeFolders({ from, to }: Route, paths: string[]): Set<string> {
  const wanted = new Set<string>();
  for (const path of paths) addFoldersOf(path, wanted);
  const real = new Set(["."]);
  for (const folder of [...wanted].sort()) {
    if (!real.has(posix.dirname(folder))) continue;
    const existing = entryAt(join(to, folder));
    if (!existing) mkdirSync(onDisk(join(to, folder)), (entryAt(join(from, folder))?.mode ?? 0o777) | 0o700);
    if (!existing || existing.isDirectory()) real.add(folder);
  }
  return real;
}

/** A relative link out of the checkout would lead somewhere else from the target. */
function linkText(checkout: string, path: string): string {
  const text = readlinkSync(onDisk(`${checkout}/${path}`));
  const destination = resolve(checkout, dirname(path), text);
  return isWithin(checkout, destination) ? text : destination;
}
