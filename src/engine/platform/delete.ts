import * as fs from "node:fs";
import { join } from "node:path";
import { errnoOf } from "./errors";
import { onDisk } from "./file-names";
import { entryAt, listFolder, unlessMissing } from "./files";

/** Deletes `path` and all below it, read-only folders too. Links are removed, never followed. */
export function deleteTree(path: string): void {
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
