// Deletion, which follows no link and crosses no mount point.

import * as fs from "node:fs";
import { join } from "node:path";
import { errnoOf, TreewardError } from "./errors";
import { decodeLossless, onDisk } from "./file-names";
import { canonical, entryAt, listFolder, unlessMissing } from "./files";
import { isWithin } from "./paths";

/** Deletes `path` and all below it, read-only folders too. With anything mounted there, it deletes nothing. */
export function deleteTree(path: string): void {
  const [mount] = entryAt(path)?.isDirectory() ? mountsWithin(canonical(path)) : [];
  if (mount) throw new TreewardError("NOT_REMOVABLE", `Something is mounted at ${mount}, so ${path} was not deleted.`);
  const remove = () => unlessMissing(() => fs.rmSync(onDisk(path), { recursive: true, force: true, maxRetries: 2 }));
  try {
    remove();
  } catch (error) {
    if (!["EACCES", "EPERM", "ENOTEMPTY"].includes(errnoOf(error) ?? "")) throw error;
    openFolders(path);
    remove();
  }
}

function openFolders(path: string): void {
  if (!entryAt(path)?.isDirectory()) return;
  // Another process may be deleting the same folder.
  unlessMissing(() => fs.chmodSync(onDisk(path), 0o700));
  for (const name of listFolder(path)) openFolders(join(path, name));
}

/** The mount points at or below a real path. On Windows they are links, which are not followed. */
export function mountsWithin(folder: string): string[] {
  return mountPoints().filter((point) => point.startsWith(folder) && isWithin(folder, point));
}

/** From the system's table, because a bind mount has the device number of what lies around it. */
function mountPoints(): string[] {
  if (process.platform === "darwin") {
    return [
      ...Bun.spawnSync(["/sbin/mount"])
        .stdout.toString()
        .matchAll(/ on (\/.*) \(/g),
    ].map(([, point = ""]) => point);
  }
  const table = unlessMissing(() => decodeLossless(fs.readFileSync("/proc/self/mountinfo"))) ?? "";
  const unescaped = (_: string, octal: string) => String.fromCharCode(Number.parseInt(octal, 8));
  return table.split("\n").flatMap((line) => line.split(" ")[4]?.replace(/\\([0-7]{3})/g, unescaped) ?? []);
}
