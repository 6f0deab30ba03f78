import { accessSync, constants, existsSync, readlinkSync, rmSync, statSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { canonical, entryAt, writeAtomically } from "../platform/files";

/** What a plan does to one file. Undefined text means no file. */
export interface FileChange {
  file: string;
  before: string | undefined;
  after: string | undefined;
}

export function alters({ before, after }: FileChange): boolean {
  return before !== after;
}

/** Renaming over a file needs no right to write it, and a read-only file is meant to stay as it is. */
export function checkWritable(change: FileChange): void {
  if (alters(change) && existsSync(change.file)) accessSync(change.file, constants.W_OK);
}

/** A symlink stays a link, and a file keeps its mode. */
export function applyChange(change: FileChange): void {
  if (!alters(change)) return;
  const file = followLinks(change.file);
  if (change.after === undefined) rmSync(file, { force: true });
  else writeAtomically(file, change.after, existsSync(file) ? statSync(file).mode & 0o7777 : undefined);
}

/** Unlike `canonical`, this also follows a link whose target is yet to be made. */
function followLinks(path: string): string {
  const real = canonical(path);
  return entryAt(real)?.isSymbolicLink() ? canonical(resolve(dirname(real), readlinkSync(real))) : real;
}
