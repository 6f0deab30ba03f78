// A snapshot is a checkout's state, less what its commit gives back. Any path that it does not name was as in the index,
// and any index entry that it does not name was as in that commit.

import type { IndexState } from "../platform/git/status";
import type { Entry } from "../tree/entries";
import type { Paused } from "../tree/paused";

/** A "parent" is a folder above another path. A "clean" file is unedited, and was copied before an edit tool's call. */
export type Role = "edited" | "untracked" | "ignored" | "clean" | "parent";

/** Nothing is known of what lay at or below it. With `why`, it should have been saved, and is named to the person. */
export interface Unsaved {
  path: string;
  type: "unsaved";
  why?: string;
}

export type SavedPath = (Entry | Unsaved) & {
  role: Role;
  /** An ignored file that a command has written, and can presumably write again. */
  isOutput?: boolean;
};

export interface Snapshot {
  /** Null before the first commit. */
  tip: string | null;
  /** Null on a detached HEAD. */
  branch: string | null;
  files: Map<string, SavedPath>;
  index: Map<string, IndexState>;
  paused: Paused;
}

/** What a person sees of a snapshot in a list, and its number for `rewind --to`. */
export interface Checkpoint extends Pick<Snapshot, "tip" | "branch"> {
  number: number;
  at: string;
  /** When it was last reused because nothing had changed. Its age counts from then. */
  usedAt: string;
  /** "stop" is any moment at which an agent is known to be idle, such as a prompt or the end of a turn. */
  cause: "command" | "stop" | "manual" | "rewind";
  /** The call that it came before, or a note. */
  reason: string;
  /** Those that must stay in git for it. */
  commits: string[];
}

export function emptySnapshot(): Snapshot {
  return { tip: null, branch: null, files: new Map(), index: new Map(), paused: { files: [], refs: [] } };
}

/** Equal for two that would look the same on disk. */
export function essenceOf(saved: Entry | Unsaved): string {
  if (saved.type === "file") return `file ${saved.mode} ${saved.hash}`;
  if (saved.type === "link") return `link ${saved.target}`;
  return saved.type === "folder" ? `folder ${saved.mode}` : saved.type;
}

export function isSameHead(one: Snapshot, other: Snapshot): boolean {
  return one.tip === other.tip && one.branch === other.branch;
}

export function isSamePaused(one: Paused, other: Paused): boolean {
  const essence = ({ files, refs }: Paused) => [files.map((entry) => [entry.path, essenceOf(entry)]).sort(), refs];
  return Bun.deepEquals(essence(one), essence(other));
}

export function hasBytes<Saved extends { type: string }>(
  saved: Saved | undefined,
): saved is Extract<Saved, { type: "file" | "link" }> {
  return saved?.type === "file" || saved?.type === "link";
}

/** Those that were saved, without what a snapshot adds to them. */
export function entriesOf(saved: SavedPath[]): Entry[] {
  return saved.flatMap(({ role: _, isOutput: __, ...entry }) => (entry.type === "unsaved" ? [] : [entry]));
}
