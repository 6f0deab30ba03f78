// Deletion, which follows no link and crosses no mount point.

import * as fs from "node:fs";
import { join } from "node:path";
import { errnoOf, TreewardError } from "./errors";
import { onDisk } from "./file-names";
import { canonical, entryAt, listFolder, unlessMissing } from "./files";
import { mountsWithin } from "./mounts";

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
