// A repository with `core.sharedRepository` has several users, and each must be able to take the locks, change the
// records and remove a tree. Like git, we go by that setting and not by the user's umask.

import { chmodSync, chownSync, mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { bestEffort } from "./failures";
import { entryAt, listFolder, readText } from "./files";
import type { HasState, StatePart } from "./layout";
import { statePath } from "./layout";

const [GROUP_ALL, OTHERS_READ, SET_GROUP_ID] = [0o070, 0o005, 0o2000];

const granted = new Map<string, number>();
let usersUmask: number | undefined;

/** The permission bits that the repository gives to users other than a file's owner. The first call opens the umask. */
export function sharedBits({ stateDir }: HasState): number {
  return granted.getOrInsertComputed(stateDir, () => {
    const setting = /^\s*sharedrepository\s*=\s*"?(\w+)/im.exec(readText(join(dirname(stateDir), "config")) ?? "")?.[1];
    const bits = bitsOf(setting?.toLowerCase() ?? "");
    if (bits) {
      usersUmask ??= process.umask();
      process.umask(process.umask() & ~bits);
    }
    return bits;
  });
}

/** For starting a command of the user's, which may write anywhere. */
export function withUsersUmask<Result>(start: () => Result): Result {
  if (usersUmask === undefined) return start();
  const open = process.umask(usersUmask);
  try {
    return start();
  } finally {
    process.umask(open);
  }
}

/** Opens what this user made before the repository was shared, or outside the git folder, to its group. */
export function share(state: HasState, path: string): void {
  const entry = sharedBits(state) ? entryAt(path) : undefined;
  if (!entry || entry.uid !== process.getuid?.() || entry.isSymbolicLink()) return;
  const gid = entryAt(dirname(state.stateDir))?.gid ?? entry.gid;
  const mode =
    (entry.mode & 0o7777) | (entry.isDirectory() ? sharedBits(state) | SET_GROUP_ID : sharedBits(state) & 0o066);
  void bestEffort(state, `sharing ${path}`, () => {
    if (entry.gid !== gid) chownSync(path, entry.uid, gid);
    if (mode !== (entry.mode & 0o7777)) chmodSync(path, mode);
  });
}

function bitsOf(setting: string): number {
  if (/^(group|true|yes|on|1)$/.test(setting)) return GROUP_ALL;
  if (/^(all|world|everybody|2)$/.test(setting)) return GROUP_ALL | OTHERS_READ;
  // A mode for files. Who may read a file may also enter a folder.
  const mode = /^0[0-7]{3}$/.test(setting) ? Number.parseInt(setting, 8) & 0o066 : 0;
  return mode | ((mode & 0o044) >> 2);
}

const opened = new Set<string>();

/** Once for each process: the state folder, and the folders and files in it that every command writes. */
export function shareState(state: HasState): void {
  if (opened.has(state.stateDir)) return;
  opened.add(state.stateDir);
  const inside = (folder: string) => listFolder(folder).map((name) => join(folder, name));
  const indexes = (["locks", "endedByName", "endedByDay"] as const).flatMap((part) => inside(statePath(state, part)));
  for (const path of [state.stateDir, ...inside(state.stateDir), ...indexes]) share(state, path);
}

/** For a folder whose files can hold secrets. Only its owner may enter, and the group of a shared repository. */
export function makePrivate(state: HasState, part: StatePart, ...below: string[]): string {
  const [top, mode] = [statePath(state, part), 0o700 | groupBitsOf(state)];
  mkdirSync(state.stateDir, { recursive: true });
  mkdirSync(join(top, ...below), { recursive: true, mode });
  // The state folder is closed too, since events, notices and failures quote the same tasks and output.
  for (const folder of [state.stateDir, top]) {
    const entry = entryAt(folder);
    if (entry && entry.mode & 0o077 & ~mode && entry.uid === process.getuid?.())
      chmodSync(folder, (entry.mode & SET_GROUP_ID) | mode);
  }
  return join(top, ...below);
}

export function groupBitsOf(state: HasState): number {
  return sharedBits(state) & GROUP_ALL;
}
