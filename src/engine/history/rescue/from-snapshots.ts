// What a rescue takes over from a lease's snapshots.

import { bestEffort } from "../../platform/failures";
import type { HasState } from "../../platform/layout";
import { isUnder } from "../../platform/paths";
import { mismatches } from "../../tree/entries";
import { notedEdits } from "../edits";
import type { SavedPath } from "../snapshot";
import { entriesOf, hasBytes } from "../snapshot";
import { storeOf } from "../store";
import { Timeline } from "../timeline";

/** The files that an edit tool has written in these caches, which no tool would make again. */
export async function editedInCaches(state: HasState, leaseId: string, caches: string[]): Promise<string[]> {
  if (caches.length === 0) return [];
  // No snapshot looks into a cache unless an edit tool has led it there, and the later ones follow that file on.
  const noted = notedEdits(state, leaseId).flatMap(({ targets }) => targets.map(({ path }) => path));
  const followed = await bestEffort(state, "reading the log", () => new Timeline(state, leaseId).readLatest());
  const saved = [...(followed?.snapshot.files.values() ?? [])].flatMap((one) => (hasBytes(one) ? one.path : []));
  return [...new Set([...noted, ...saved])].filter(isUnder(caches));
}

/** What the latest snapshot has of a lease whose folder is gone. After a commit, its edits would be out of date. */
export async function lastSeenOf(state: HasState, leaseId: string, tip: string | null) {
  const latest = await bestEffort(state, "reading the log", () => new Timeline(state, leaseId).readLatest());
  if (latest?.checkpoint.tip !== tip || !latest) return undefined;
  const entries = entriesOf([...latest.snapshot.files.values()]).sort((a, b) => (a.path < b.path ? -1 : 1));
  const damaged = new Set(await mismatches(storeOf(state), entries));
  const summary = `the files of checkpoint ${latest.checkpoint.number}, from ${latest.checkpoint.at}`;
  const isWork = ({ role, type }: SavedPath) => type !== "unsaved" && role !== "parent" && role !== "clean";
  return latest.snapshot.files.values().some(isWork)
    ? { entries: entries.filter(({ path }) => !damaged.has(path)), summary }
    : undefined;
}
