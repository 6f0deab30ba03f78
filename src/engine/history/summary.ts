// What a checkpoint holds, as `checkpoints` lists it.

import { plural, someOf } from "../platform/text";
import { sizeOf } from "../tree/entries";
import { summariesOfPaused } from "../tree/paused";
import { entriesWhere, STEP } from "./log";
import type { Checkpoint, Role } from "./snapshot";
import { entriesOf, hasBytes } from "./snapshot";
import type { StepDetail } from "./steps";
import type { Timeline } from "./timeline";

/** With more, a list names only those ignored files of a checkpoint that the next one does not have. */
const MOST_IGNORED_LISTED = 200;

export type CheckpointSummary = ReturnType<typeof summarize>;

/** The newest `most`, the oldest first. */
export function summariesOf(timeline: Timeline, most: number): CheckpointSummary[] {
  const briefly = timeline.countIgnored() > MOST_IGNORED_LISTED;
  return timeline
    .readEach(timeline.checkpoints(most).reverse(), briefly)
    .map(([checkpoint, snapshot]) => summarize(timeline, checkpoint, snapshot))
    .toArray();
}

export function summarize(timeline: Timeline, checkpoint: Checkpoint, snapshot = timeline.read(checkpoint)) {
  const { number, at, cause, reason, tip, branch } = checkpoint;
  const { files, index, paused } = snapshot;
  const saved = [...files.values()].sort((a, b) => (a.path < b.path ? -1 : 1));
  const after = entriesWhere<StepDetail>(timeline, "checkout = ? AND before = ? AND kind = ?", [
    timeline.key,
    number,
    STEP,
  ]);
  const branches = after.flatMap(({ refs, isDone }) =>
    refs.flatMap(({ name }) => (isDone && name === branch ? [] : name)),
  );
  const stashEntries = after
    .flatMap(({ detail }) => detail.stash ?? [])
    .flatMap(({ isDropped, message }) => (isDropped ? message : []));

  const withRole = (wanted: Role) =>
    saved.filter((one) => one.role === wanted && (hasBytes(one) || (wanted === "edited" && one.type === "absent")));
  const counts = {
    "edited file": withRole("edited").length,
    "staged change": [...index.values()].filter(({ flag }) => !flag).length,
    "untracked file": withRole("untracked").length,
    "ignored file": withRole("ignored").length,
  };
  const holds = [
    ...Object.entries(counts).flatMap(([noun, count]) => (count > 0 ? plural(count, noun) : [])),
    ...summariesOfPaused([...paused.files.map(({ path }) => path), ...paused.refs.map(({ name }) => name)]),
    ...(branches.length > 0 ? [`branch ${someOf(branches)}`] : []),
    ...(stashEntries.length > 0 ? [`${stashEntries.length} of the stash`] : []),
  ];
  return {
    number,
    at,
    cause,
    reason,
    tip,
    branch,
    holds,
    leftOut: saved.flatMap((one) => (one.type === "unsaved" && one.why ? one.path : [])),
    bytes: sizeOf(entriesOf(saved)),
    files: saved.flatMap((one) => (hasBytes(one) && one.role !== "clean" ? one.path : [])),
    branches,
    stashEntries,
  };
}
