// Files a new snapshot on its timeline, and finds out what each step since the last one has changed.
//
// An edit tool's call has seen only its own files. Its snapshot is completed here: a change to a path is dated just after
// that path was last seen, since an edit tool touches no other.

import type { IndexState } from "../platform/git/status";
import type { Entry, FileEntry } from "../tree/entries";
import { FILE_CLOCK_TICK_MS, isSince } from "../tree/entries";
import type { Paused } from "../tree/paused";
import type { EditCall } from "./edits";
import type { Checkpoint, SavedPath, Snapshot } from "./snapshot";
import { emptySnapshot, essenceOf, hasBytes } from "./snapshot";
import type { Timeline } from "./timeline";

/** An edit tool's call, with its files as they were before it. */
export interface PartialSnapshot {
  call: EditCall;
  files: SavedPath[];
}

export interface Recording {
  last: { checkpoint: Checkpoint; snapshot: Snapshot } | undefined;
  edits: PartialSnapshot[];
  snapshot: Snapshot;
  /** The paths that the snapshots before name and this one does not, although their bytes are the same: git has them now. */
  settled: Set<string>;
  /** Whether the step after `last` was a command, as opposed to a person's doing. */
  isAfterCommand: boolean;
}

/** The changes of one step. */
export interface StepChanges {
  paths: Set<string>;
  /** Those whose file is as it was, although git sees it otherwise. */
  unwritten: Set<string>;
}

/**
 * Call it inside `changeLog`. `first` is the number of the snapshot after `last`. It returns the changes of the step
 * after `last` and then those of each edit, and whether the snapshot holds anything new.
 */
export function recordVersions(timeline: Timeline, first: number, recording: Recording) {
  const { last, edits, snapshot, settled, isAfterCommand } = recording;
  const before = last?.snapshot ?? emptySnapshot();
  const steps: StepChanges[] = [last, ...edits].map(() => ({ paths: new Set(), unwritten: new Set() }));
  const seen = new Map<string, { step: number; saved: SavedPath | undefined }>();
  let hasNews = !last || edits.length > 0 || before.tip !== snapshot.tip || before.branch !== snapshot.branch;

  const observe = (path: string, saved: SavedPath | undefined, nextStep: number) => {
    const { step, saved: earlier } = seen.get(path) ?? { step: 0, saved: before.files.get(path) };
    const isWritten = earlier ? differs(earlier, saved, settled) : isFresh(saved, last?.checkpoint);
    const isOutput = isWritten ? step === 0 && isAfterCommand : earlier?.isOutput;
    const version = saved?.role === "ignored" && isOutput ? { ...saved, isOutput } : saved;
    seen.set(path, { step: nextStep, saved: version });
    if (isWritten) steps[step]?.paths.add(path);
    if (earlier && version && essenceOf(earlier) === essenceOf(version) && earlier.role === version.role) {
      if (earlier.type === "file" && version.type === "file" && earlier.stamp !== version.stamp)
        timeline.restamp(version);
    } else if (earlier || version) {
      if (!isWritten && hasBytes(earlier ?? version)) steps[step]?.unwritten.add(path);
      timeline.set("file", path, version, first + step);
      hasNews = true;
    }
  };
  for (const [place, { files }] of edits.entries()) for (const saved of files) observe(saved.path, saved, place + 1);
  for (const path of new Set([...before.files.keys(), ...seen.keys(), ...snapshot.files.keys()])) {
    observe(path, snapshot.files.get(path), edits.length + 1);
  }

  const recordArea = <Kept extends IndexState | Entry | Paused["refs"][number]>(
    area: "index" | "paused" | "ref",
    was: Map<string, Kept>,
    is: Map<string, Kept>,
  ) => {
    const changed = [...new Set([...was.keys(), ...is.keys()])].filter(
      (path) => !Bun.deepEquals(was.get(path), is.get(path)),
    );
    for (const path of changed) timeline.set(area, path, is.get(path), first);
    hasNews ||= changed.length > 0;
    return changed;
  };
  for (const path of recordArea("index", before.index, snapshot.index)) steps[0]?.paths.add(path);
  const filesOf = ({ paused }: Snapshot) => new Map(paused.files.map((entry) => [entry.path, entry]));
  const refsOf = ({ paused }: Snapshot) => new Map(paused.refs.map((ref) => [ref.name, ref]));
  recordArea("paused", filesOf(before), filesOf(snapshot));
  recordArea("ref", refsOf(before), refsOf(snapshot));
  return { steps, hasNews };
}

/** Whether the file itself has changed. What was not saved can be seen to change only by its going. */
function differs(earlier: SavedPath, saved: SavedPath | undefined, settled: Set<string>): boolean {
  if (!saved) return earlier.type !== "folder" && earlier.role !== "parent" && !settled.has(earlier.path);
  if (saved.type === "unsaved") return earlier.type === "absent" || (hasBytes(earlier) && saved.why === undefined);
  if (earlier.type === "unsaved") return saved.type === "absent";
  return (hasBytes(earlier) || hasBytes(saved)) && essenceOf(earlier) !== essenceOf(saved);
}

/** A path can also come into view without being written, as when a commit is taken back or a call reaches a large file. */
function isFresh(saved: SavedPath | undefined, last: Checkpoint | undefined): boolean {
  if (!saved || !last || saved.role === "parent") return false;
  if (saved.type === "file") return saved.role !== "clean" && isWrittenSince(saved, last.usedAt);
  return saved.type === "link" || saved.role === "edited" || (saved.type === "unsaved" && saved.role === "untracked");
}

export function isWrittenSince({ stamp }: Pick<FileEntry, "stamp">, time: string): boolean {
  return stamp === undefined || isSince(Number(stamp.split(" ")[1]), Date.parse(time) - FILE_CLOCK_TICK_MS);
}
