// Whether this process may write somewhere. A command asks before its first change, since a sandbox opens only a part
// of a repository, and would otherwise stop it halfway.

import { accessSync, constants, existsSync, statSync } from "node:fs";
import { join } from "node:path";
import { TreewardError } from "./errors";
import type { Repository } from "./git/repository";
import { mountsWithin } from "./mounts";
import { treeward } from "./next-action";
import { isWithin, upwardsFrom } from "./paths";

export function isWritable(folder: string): boolean {
  try {
    accessSync(folder, constants.W_OK | constants.X_OK);
    // A sandbox reserves a name by mounting /dev/null on it.
    return !statSync(folder).isCharacterDevice();
  } catch {
    return false;
  }
}

export function nearestExisting(path: string): string {
  return upwardsFrom(path).find(existsSync) ?? path;
}

/** The first of `folders` that can be neither written in nor made. A file in its place is another fault. */
export function firstClosed(folders: string[]): string | undefined {
  return folders.map(nearestExisting).find((folder) => !isWritable(folder) && !statSync(folder).isFile());
}

export function requireWritable(...folders: string[]): void {
  const closed = firstClosed(folders);
  if (closed) throw notWritable(closed);
}

/** What adding or removing any worktree writes, besides the folder that holds it. */
export function bookkeepingOf(repository: Repository): string[] {
  return [...gitFoldersOf(repository), repository.stateDir];
}

export function gitFoldersOf({ commonDir }: Repository): string[] {
  return [commonDir, join(commonDir, "worktrees")];
}

/** For files of a checkout. A sandbox guards a few of them, such as a client's settings, each by a mount. */
export function requireReplaceable(checkout: string, files: string[]): void {
  const mounts = mountsWithin(checkout).filter((mount) => mount !== checkout);
  if (mounts.length === 0) return;
  const closed = [...new Set(mounts)].filter((mount) => existsSync(mount) && !isOpenFolder(mount));
  const guarded = files.map((file) => join(checkout, file)).find((path) => closed.some((at) => isWithin(at, path)));
  if (guarded) throw notWritable(guarded);
}

function isOpenFolder(path: string): boolean {
  return statSync(path).isDirectory() && isWritable(path);
}

function notWritable(path: string): TreewardError {
  return new TreewardError("NOT_WRITABLE", `${path} is read-only here. Nothing was changed.`, [treeward("doctor")]);
}
