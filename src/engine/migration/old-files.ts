import { rmdirSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { addObject } from "../history/lfs";
import { storeOf } from "../history/store";
import { deleteTree } from "../platform/delete";
import { explain } from "../platform/errors";
import { bestEffort } from "../platform/failures";
import { entryAt, everythingIn, listFolder, rename } from "../platform/files";
import { randomId } from "../platform/ids";
import type { HasState } from "../platform/layout";
import { statePath } from "../platform/layout";
import { groupBitsOf, makePrivate } from "../platform/sharing";
import type { Entry, Store } from "../tree/entries";

/** By a hard link, so that it takes no room. A copy that only its owner may read is named after them, as in the store. */
export function moveIntoStore(state: HasState, entries: Entry[], from: Store): Entry[] {
  return entries.map((entry) => {
    if (entry.type !== "file") return entry;
    const copy = entryAt(from(entry));
    const isPrivate = groupBitsOf(state) && copy && !(copy.mode & 0o040);
    const stored = isPrivate ? { ...entry, owner: copy.uid } : entry;
    addObject(from(entry), storeOf(state)(stored));
    return stored;
  });
}

export function moveLfsIntoStore(state: HasState, folder: string): void {
  for (const path of everythingIn(folder).filter((path) => entryAt(join(folder, path))?.isFile())) {
    addObject(join(folder, path), statePath(state, "history", "files", basename(path)));
  }
}

/** Runs `task` for one old file or folder, and then deletes that. What is damaged is kept where `doctor` names it. */
export async function replaceOld(state: HasState, path: string, task: () => unknown): Promise<void> {
  await bestEffort(state, `migrating ${path}`, async () => {
    try {
      await task();
      deleteTree(path);
    } catch (error) {
      if (explain(error).code !== "STATE_CORRUPT" || !explain(error).message.startsWith(path)) throw error;
      rename(
        path,
        join(makePrivate(state, "history", UNREADABLE), `${basename(dirname(path))}-${basename(path)}-${randomId()}`),
      );
    }
  });
}

export const UNREADABLE = "unreadable";

export function removeIfEmpty(folder: string): void {
  if (entryAt(folder) && listFolder(folder).length === 0) rmdirSync(folder);
}
