// Takes a snapshot of a checkout. The order is what lets a kill at any point do no harm:
//   1. copy its files, and those that edit tools have set aside, into the store;
//   2. pin what git must keep for it;
//   3. in one transaction, file it, complete the steps that led to it, and write down the call that comes next.

import { join } from "node:path";
import type { Project } from "../config/project";
import { entryAt } from "../platform/files";
import { gitRecords } from "../platform/git/run";
import type { HasState } from "../platform/layout";
import { mapLimited } from "../platform/parallel";
import type { Entry, FileEntry } from "../tree/entries";
import { changedAmong } from "../tree/entries";
import { isCacheName } from "../tree/loose";
import type { Captured } from "./capture";
import { capture } from "./capture";
import type { Checkout } from "./checkout";
import { changeLog } from "./database";
import type { NotedEdit } from "./edits";
import { forgetEdits, keysWithEdits, notedEdits } from "./edits";
import type { Filed, Label } from "./filing";
import { fileSnapshot } from "./filing";
import { noteGrowth } from "./growth";
import { isCurrent, lookAt } from "./look";
import { blobsIn, commitsOfPaused, pinObjects } from "./pins";
import type { PartialSnapshot, Recording } from "./record";
import { isWrittenSince } from "./record";
import type { Selection, Wishes } from "./selection";
import type { SavedPath, Snapshot } from "./snapshot";
import { emptySnapshot, entriesOf } from "./snapshot";
import type { StepRefs } from "./steps";
import { openStepIn, refsAtRisk, refsChangedBy } from "./steps";
import { saveEntries } from "./store";
import type { HeldTimeline } from "./timeline";
import { Timeline } from "./timeline";

export interface Occasion extends Label, Wishes {
  /** When to stop copying. Default: never. */
  deadline?: number;
}

export interface Taken extends Filed, Pick<Captured, "snapshot" | "doomed"> {}

/** An edit tool's call, with its files in the store. */
interface StoredEdit {
  call: NotedEdit;
  entries: Entry[];
}

export function takeSnapshot(project: Project, checkout: Checkout, occasion: Occasion): Promise<Taken> {
  return new Timeline(project, checkout.key).hold((timeline) => snapshotOn(timeline, project, checkout, occasion));
}

/** Whether a call has begun there whose changes no snapshot has seen yet. */
export function hasUnseenSteps(state: HasState, key: string): boolean {
  return openStepIn(new Timeline(state, key)) !== undefined || keysWithEdits(state).includes(key);
}

export async function snapshotOn(
  timeline: HeldTimeline,
  project: Project,
  checkout: Checkout,
  occasion: Occasion,
): Promise<Taken> {
  const { call, deadline = Number.POSITIVE_INFINITY } = occasion;
  const [checkpoint, noted] = [timeline.latest(), notedEdits(project, checkout.key)];
  const known = [checkpoint?.usedAt ?? "", ...noted.map(({ at }) => at)];
  const look =
    occasion.look?.path === checkout.path && isCurrent(occasion.look, known) ? occasion.look : lookAt(checkout);
  const last = checkpoint && { checkpoint, snapshot: timeline.read(checkpoint) };
  const before = last?.snapshot ?? emptySnapshot();
  const open = openStepIn(timeline);
  // A kill can leave a note that is filed already. An old time does not prove that, since a slow copy writes its note late.
  const fresh = noted.filter((edit) => edit.at > (checkpoint?.usedAt ?? "") || !timeline.hasFiled(edit));
  const paths = [...(occasion.paths ?? []), ...fresh.flatMap(({ targets }) => targets.map(({ path }) => path))];

  const [{ snapshot, selection, doomed, addedBytes }, stored, atRisk, moved] = await Promise.all([
    capture(project, checkout, before, { ...occasion, paths, look }, deadline),
    mapLimited(fresh, (edit) => storeEdit(project, edit)),
    call && refsAtRisk(project, call),
    refsChangedBy(project, open),
  ]);
  const edits = stored.map((edit) => withRoles(edit, selection, last));
  const [commits, unchanged, committed] = await Promise.all([
    pinSnapshot(project, snapshot, last, atRisk),
    unchangedAmong(checkout, [...before.files.values(), ...edits.flatMap(({ files }) => files)], snapshot),
    last ? pathsBetween(checkout.path, before.tip, snapshot.tip) : [],
  ]);

  const findings = { at: look.at, last, open, edits, snapshot, commits, unchanged, committed, moved, atRisk };
  const filed = changeLog(project, () => {
    noteGrowth(project, addedBytes);
    return fileSnapshot(timeline, checkout, findings, occasion);
  });
  forgetEdits(noted);
  return { ...filed, snapshot, doomed };
}

async function storeEdit(project: Project, call: NotedEdit): Promise<StoredEdit> {
  const entries = await mapLimited([...call.targets.entries()], async ([place, { path, file }]): Promise<Entry> => {
    if (!file) return { path, type: "absent" };
    const { mode, size, mtimeMs, ino, ctimeMs } = file;
    const entry: FileEntry = { path, type: "file", mode, size, mtimeMs, hash: "", stamp: `${ino} ${ctimeMs}` };
    const [saved = entry] = await saveEntries(project, [entry], () => `${call.stem}.${place}`);
    return saved;
  });
  return { call, entries };
}

function withRoles(
  { call, entries }: StoredEdit,
  { wanted, contents }: Selection,
  last: Recording["last"],
): PartialSnapshot {
  const files = entries.map((entry): SavedPath => {
    const { path } = entry;
    const role =
      wanted.get(path)?.role === "ignored" ? "ignored" : contents.tracked.includes(path) ? "edited" : "untracked";
    const isNewToUs = role === "edited" && last && !last.snapshot.files.has(path);
    const wasClean = isNewToUs && entry.type === "file" && !isWrittenSince(entry, last.checkpoint.usedAt);
    return { ...entry, role: wasClean ? "clean" : role };
  });
  return { call, files };
}

/** Returns the commits that the snapshot itself needs. */
export async function pinSnapshot(project: Project, snapshot: Snapshot, last: Recording["last"], atRisk?: StepRefs) {
  const { tip, paused, index } = snapshot;
  const commits = [...new Set([...(tip ? [tip] : []), ...(await commitsOfPaused(project, paused))])];
  const ofRefs = [
    ...(atRisk?.refs ?? []).flatMap(({ from }) => from ?? []),
    ...(atRisk?.stash ?? []).map(({ commit }) => commit),
  ];
  const known = last?.checkpoint.commits ?? [];
  const blobs = new Set(blobsIn(index.values())).difference(new Set(blobsIn(last?.snapshot.index.values() ?? [])));
  await pinObjects(
    project,
    [...commits, ...ofRefs].filter((id) => !known.includes(id)),
    [...blobs],
    known,
  );
  return commits;
}

/** The paths that have left the snapshot with their bytes as they were. */
async function unchangedAmong(
  { path: top }: Checkout,
  earlier: SavedPath[],
  { files }: Snapshot,
): Promise<Set<string>> {
  const hasLeft = (saved: SavedPath) =>
    !files.has(saved.path) || (saved.type === "file" && files.get(saved.path)?.type === "unsaved");
  const left = [...new Map(earlier.filter(hasLeft).map((saved) => [saved.path, saved])).values()];
  const changed = new Set((await changedAmong(top, entriesOf(left))).map(({ path }) => path));
  const isUnchanged = ({ type, path }: SavedPath) =>
    type === "unsaved" ? entryAt(join(top, path)) || isCacheName(path) : !changed.has(path);
  return new Set(left.filter(isUnchanged).map(({ path }) => path));
}

/** The files that differ between two commits, of which either may be none. */
export async function pathsBetween(cwd: string, one: string | null, other: string | null): Promise<string[]> {
  if (one === other) return [];
  const listing =
    one && other ? ["diff-tree", "--no-renames", one, other] : ["ls-tree", "--full-tree", one ?? other ?? ""];
  return gitRecords(cwd, listing.toSpliced(1, 0, "-r", "-z", "--name-only"));
}
