// What a rescue takes over from a lease's snapshots.

import { bestEffort } from "../../platform/failures";
import type { Repository } from "../../platform/git/repository";
import type { HasState } from "../../platform/layout";
import { foldersAbove, isUnder } from "../../platform/paths";
import { mismatches } from "../../tree/entries";
import { notedEdits } from "../edits";
import type { SavedPath } from "../snapshot";
import { entriesOf, hasBytes } from "../snapshot";
import { storeOf } from "../store";
import { pathsBetween } from "../take";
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

/** What the latest snapshot has of a lease whose folder is gone, less the paths that a commit has changed since. */
export async function lastSeenOf(repository: Repository, leaseId: string, tip: string | null) {
  return bestEffort(repository, "reading the log", async () => {
    const latest = new Timeline(repository, leaseId).readLatest();
    if (!latest) return undefined;
    const { checkpoint, snapshot } = latest;
    const committed = await pathsBetween(repository.mainDir, checkpoint.tip, tip);
    const current = withoutOutdated([...snapshot.files.values()], committed);
    const isWork = ({ role, type }: SavedPath) => type !== "unsaved" && role !== "parent" && role !== "clean";
    if (!current.some(isWork)) return undefined;
    const entries = entriesOf(current).sort((a, b) => (a.path < b.path ? -1 : 1));
    const damaged = new Set(await mismatches(storeOf(repository), entries));
    const summary = `the files of checkpoint ${checkpoint.number}, from ${checkpoint.at}`;
    return { entries: entries.filter(({ path }) => !damaged.has(path)), summary };
  });
}

/** Leaves out whatever would replace a committed path, or a folder above one. */
function withoutOutdated(saved: SavedPath[], committed: string[]): SavedPath[] {
  const [isCommitted, folders] = [isUnder(committed), new Set(committed.flatMap(foldersAbove))];
  return saved.filter(({ path, type }) => !isCommitted(path) && (type === "folder" || !folders.has(path)));
}
