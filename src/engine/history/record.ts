// Files a new snapshot on its timeline, and finds out what each step since the last one has changed.
//
// An edit tool's call has seen only its own files. Its snapshot is completed here: a change to a path is dated just after
// that path was last seen, since an edit tool touches no other.

import type { IndexState } from "../platform/git/status";
import { foldersAbove } from "../platform/paths";
import type { Entry, FileEntry } from "../tree/entries";
import { FILE_CLOCK_TICK_MS, isSince } from "../tree/entries";
import type { Paused } from "../tree/paused";
import type { EditCall } from "./edits";
import type { Checkpoint, SavedPath, Snapshot } from "./snapshot";
import { emptySnapshot, essenceOf, hasBytes, isSameHead } from "./snapshot";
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
  /** The paths that have left the snapshot without changing, as a file does when it is committed. */
  unchanged: Set<string>;
  /** Whether the step after `last` was a command, as opposed to a person's doing. */
  isAfterCommand: boolean;
}

/** The changes of one step. */
export interface StepChanges {
  paths: Set<string>;
  /** Those whose file has not been written, although git sees it otherwise or it has moved there. */
  unwritten: Set<string>;
}

/**
 * Call it inside `changeLog`. `first` is the number of the snapshot after `last`. It returns the changes of the step
 * after `last` and then those of each edit, and whether the snapshot holds anything new.
 */
export function recordVersions(timeline: Timeline, first: number, recording: Recording) {
  const { last, edits, snapshot } = recording;
  const before = last?.snapshot ?? emptySnapshot();
  const recorder = new Recorder(timeline, first, recording, before);
  for (const [place, { files }] of edits.entries()) {
    for (const saved of files) recorder.observe(saved.path, saved, place + 1);
  }
  for (const path of new Set([...before.files.keys(), ...recorder.seen.keys(), ...snapshot.files.keys()])) {
    recorder.observe(path, snapshot.files.get(path), edits.length + 1);
  }

  const filesOf = ({ paused }: Snapshot) => new Map(paused.files.map((entry) => [entry.path, entry]));
  const refsOf = ({ paused }: Snapshot) => new Map(paused.refs.map((ref) => [ref.name, ref]));
  const { steps } = recorder;
  for (const path of recorder.compare("index", before.index, snapshot.index)) steps[0]?.paths.add(path);
  recorder.compare("paused", filesOf(before), filesOf(snapshot));
  recorder.compare("ref", refsOf(before), refsOf(snapshot));
  return { steps, hasNews: recorder.hasNews || !last || edits.length > 0 || !isSameHead(before, snapshot) };
}

class Recorder {
  readonly steps: StepChanges[];
  /** Each path as it was last seen, with the step that began then. */
  readonly seen = new Map<string, { step: number; saved: SavedPath | undefined }>();
  hasNews = false;

  constructor(
    private readonly timeline: Timeline,
    private readonly first: number,
    private readonly recording: Recording,
    private readonly before: Snapshot,
  ) {
    this.steps = [before, ...recording.edits].map(() => ({ paths: new Set(), unwritten: new Set() }));
  }

  /** The path was as in `saved` when the step `nextStep` began. */
  observe(path: string, saved: SavedPath | undefined, nextStep: number): void {
    const { last, edits, unchanged, isAfterCommand } = this.recording;
    const { step, saved: earlier } = this.seen.get(path) ?? { step: 0, saved: this.before.files.get(path) };
    const isWritten = earlier ? differs(earlier, saved, unchanged) : isFresh(saved, last?.checkpoint);
    const isOutput = isWritten ? step === 0 && isAfterCommand : earlier?.isOutput;
    const version = saved?.role === "ignored" && isOutput ? { ...saved, isOutput } : saved;
    this.seen.set(path, { step: nextStep, saved: version });
    if (!earlier && !version) return;

    const isOfFullLook = nextStep > edits.length;
    if (isWritten || (last && isOfFullLook && !earlier && this.mayHaveMovedIn(version)))
      this.steps[step]?.paths.add(path);
    if (earlier && version && essenceOf(earlier) === essenceOf(version) && earlier.role === version.role) {
      const isTouched = earlier.type === "file" && version.type === "file" && earlier.stamp !== version.stamp;
      if (isTouched) this.timeline.restamp(version);
      return;
    }
    if (!isWritten && hasBytes(earlier ?? version)) this.steps[step]?.unwritten.add(path);
    this.timeline.set("file", path, version, this.first + step);
    this.hasNews = true;
  }

  /** Records whatever differs, and returns its names. */
  compare<Kept extends IndexState | Entry | Paused["refs"][number]>(
    area: "index" | "paused" | "ref",
    was: Map<string, Kept>,
    is: Map<string, Kept>,
  ): string[] {
    const names = [...new Set([...was.keys(), ...is.keys()])];
    const changed = names.filter((name) => !Bun.deepEquals(was.get(name), is.get(name)));
    for (const name of changed) this.timeline.set(area, name, is.get(name), this.first);
    this.hasNews ||= changed.length > 0;
    return changed;
  }

  /** A file keeps its times when its folder is renamed. */
  private mayHaveMovedIn(saved: SavedPath | undefined): boolean {
    if (saved?.type !== "file" || saved.role === "clean") return false;
    return !foldersAbove(saved.path).some((folder) => this.before.files.get(folder)?.type === "unsaved");
  }
}

/** Whether the file itself has changed. For one that was not saved, only a deletion can be seen. */
function differs(earlier: SavedPath, saved: SavedPath | undefined, unchanged: Set<string>): boolean {
  if (!saved) return earlier.type !== "folder" && earlier.role !== "parent" && !unchanged.has(earlier.path);
  if (saved.type === "unsaved") return earlier.type === "absent" || (hasBytes(earlier) && !unchanged.has(earlier.path));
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
