// The one store of saved files, for checkpoints and rescues alike. Each is named after its content, so a file that stays
// the same is kept once. Nothing in it is a git object, so no push and no clone can carry it off.

import { rmSync } from "node:fs";
import { join } from "node:path";
import { listFolder } from "../platform/files";
import { randomId } from "../platform/ids";
import type { HasState } from "../platform/layout";
import { statePath } from "../platform/layout";
import type { Locked } from "../platform/lock";
import { withSharedLock } from "../platform/lock";
import { mapLimited } from "../platform/parallel";
import { groupBitsOf, makePrivate } from "../platform/sharing";
import type { Entry, FileEntry, Store } from "../tree/entries";
import { copier, copying, PARALLEL_COPIES, syncToDisk } from "../tree/entries";

export function storeOf(state: HasState): Store {
  const folder = statePath(state, "history", "files");
  return ({ hash, owner }) => join(folder, hash ? nameInStore({ hash, owner }) : `${randomId()}.draft`);
}

export function nameInStore({ hash, owner }: Pick<FileEntry, "hash" | "owner">): string {
  return owner === undefined ? hash : `${hash}.${owner}`;
}

/** Holds off the store's clean-up, which would delete the files that `task` has added and nothing lists yet. */
export function usingStore<Result>(state: HasState, task: () => Promise<Result>): Promise<Result> {
  return withSharedLock(state, "store", async () => {
    makePrivate(state, "history", "files");
    return task();
  });
}

/** Returns the function that copies one of `entries` into the store. */
export function saverOf(state: HasState, entries: Entry[], from: Store) {
  return copier(entries, from, storeOf(state), groupBitsOf(state));
}

/** Returns once each copy has been checked against its source, and would survive a power cut. */
export async function saveEntries(state: HasState, entries: Entry[], from: Store): Promise<Entry[]> {
  using progress = copying("Saving work", entries);
  const save = saverOf(state, entries, from);
  const saved = await mapLimited(
    entries,
    (entry) => save(entry).finally(() => progress?.copied(entry)),
    PARALLEL_COPIES,
  );
  if (saved.some(({ type }) => type === "file")) await syncStore(state);
  return saved;
}

export function syncStore(state: HasState): Promise<void> {
  return syncToDisk(statePath(state, "history", "files"));
}

export function deleteAllBut(state: Locked<"store">, needed: Set<string>): void {
  const folder = statePath(state, "history", "files");
  for (const name of listFolder(folder)) if (!needed.has(name)) rmSync(join(folder, name), { force: true });
}
