// One process's part of a copy: copy-on-write where the file system can, modes kept.

import * as fs from "node:fs";
import { dirname, resolve } from "node:path";
import { errnoOf, isMissing } from "../../platform/errors";
import { onDisk } from "../../platform/file-names";
import { isWithin } from "../../platform/paths";

const { COPYFILE_EXCL, COPYFILE_FICLONE, COPYFILE_FICLONE_FORCE } = fs.constants;
const SMALL_FILE_BYTES = 64 * 1024;

export interface Route {
  from: string;
  to: string;
}

export interface Share extends Route {
  /** Their folders exist in the target. */
  paths: string[];
}

/** An error, in a form that can pass between processes. */
export interface CopyFailure {
  message: string;
  code?: string;
}

export function copyShare({ from, to, paths }: Share): CopyFailure | undefined {
  const umask = process.umask();
  let canClone: boolean | undefined;
  for (const path of paths) {
    const [source, target] = [onDisk(`${from}/${path}`), onDisk(`${to}/${path}`)];
    try {
      const entry = fs.lstatSync(source);
      if (entry.isSymbolicLink()) {
        fs.symlinkSync(linkText(from, path), target);
        continue;
      }
      if (canClone === undefined) {
        canClone = tryClone(source, target);
        if (canClone) continue;
      }
      const needsOnlyBytes = !canClone && entry.size <= SMALL_FILE_BYTES && (entry.mode & umask) === 0;
      if (needsOnlyBytes) copyBytes(source, target, entry.mode);
      else fs.copyFileSync(source, target, COPYFILE_EXCL | COPYFILE_FICLONE);
    } catch (error) {
      if (errnoOf(error) === "EEXIST" || isMissing(error)) continue;
      return { message: (error as Error).message, code: errnoOf(error) };
    }
  }
  return undefined;
}

function tryClone(source: fs.PathLike, target: fs.PathLike): boolean {
  try {
    fs.copyFileSync(source, target, COPYFILE_EXCL | COPYFILE_FICLONE_FORCE);
    return true;
  } catch (error) {
    if (errnoOf(error) === "EEXIST" || isMissing(error)) throw error;
    return false;
  }
}

/** For a small file this is a quarter faster than `copyFile`, which also truncates the copy and sets its mode. */
function copyBytes(source: fs.PathLike, target: fs.PathLike, mode: number): void {
  const bytes = fs.readFileSync(source);
  const fd = fs.openSync(target, "wx", mode & 0o777);
  try {
    for (let written = 0; written < bytes.length; ) written += fs.writeSync(fd, bytes, written);
  } catch (error) {
    // Half a file would pass for a whole one when setup resumes.
    fs.rmSync(target, { force: true });
    throw error;
  } finally {
    fs.closeSync(fd);
  }
}

/** A relative link out of the checkout would lead somewhere else from the target. */
function linkText(checkout: string, path: string): string {
  const text = fs.readlinkSync(onDisk(`${checkout}/${path}`));
  const destination = resolve(checkout, dirname(path), text);
  return isWithin(checkout, destination) ? text : destination;
}
