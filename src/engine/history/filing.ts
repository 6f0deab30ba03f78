// Gives a snapshot its number, completes the steps that led to it, and writes down the call that comes next.

import { PERSON } from "./actors";
import type { Checkout } from "./checkout";
import { addEntry, changeEntry, dropEntry, STEP } from "./log";
import type { Recording, StepChanges } from "./record";
import { recordVersions } from "./record";
import type { Checkpoint } from "./snapshot";
import { isSameHead, isSamePaused } from "./snapshot";
import type { Call, Step, StepDetail, StepRefs } from "./steps";
import { leasesOf, NO_CALL } from "./steps";
import type { HeldTimeline } from "./timeline";

const MOST_REASON_LENGTH = 500;

export interface Label extends Pick<Checkpoint, "cause" | "reason"> {
  call?: Call;
  /** One of treeward's own operations made the changes, so they are not logged as a step. */
  isOwnDoing?: boolean;
  /** Taken to show the log or a dry run. A call that has changed nothing yet may be running, so its step stays open. */
  isOnlyForReading?: boolean;
  /** Taken for a call in another checkout. The call here may be running still, so it gets a further step. */
  isInPassing?: boolean;
  /** It gets this number even if nothing has changed. */
  number?: number;
}

interface Findings extends Omit<Recording, "isAfterCommand"> {
  at: string;
  /** The call that has run since the last snapshot. */
  open: Step | undefined;
  commits: string[];
  /** The paths in which its commit differs from that of the last snapshot. */
  committed: string[];
  /** The refs that the last call has changed, and those that the next one may. */
  moved: StepRefs;
  atRisk: StepRefs | undefined;
}

export interface Filed {
  checkpoint: Checkpoint;
  /** False if the last one holds it all already. */
  isNew: boolean;
}

type Where = Pick<Checkout, "path" | "leaseId">;

/** Call it inside `changeLog`. */
export function fileSnapshot(timeline: HeldTimeline, checkout: Where, findings: Findings, label: Label): Filed {
  const { at, last, open, edits } = findings;
  const first = label.number ?? timeline.lastNumber + 1;
  const { steps, hasNews } = recordVersions(timeline, first, { ...findings, isAfterCommand: open !== undefined });
  const [sinceLast, ...ofEdits] = steps;
  const standIn = hasNews || label.number ? undefined : last?.checkpoint;
  const checkpoint = standIn
    ? { ...standIn, usedAt: at, ...(isRenamedBy(label, standIn) && nameOf(label)) }
    : newCheckpoint(findings, first + edits.length, at, label);
  for (const [place, { call }] of edits.entries()) {
    const ofEdit = newCheckpoint(findings, first + place, call.at, { cause: "command", reason: call.summary });
    timeline.put(ofEdit, checkout.path);
  }
  timeline.put(checkpoint, checkout.path);

  const step = { kind: STEP, checkout: timeline.key, leases: leasesOf(timeline, checkout) };
  const changes = sinceLast && changesSinceLast(findings, sinceLast);
  if (changes) {
    const completed = { ...changes, isDone: true, before: last?.checkpoint.number, after: standIn?.number ?? first };
    const byPerson = { at: edits[0]?.call.at ?? at, actor: PERSON, summary: NO_CALL };
    if (open) changeEntry(timeline, open.id, completed);
    else if (!label.isOwnDoing) addEntry(timeline, { ...step, ...completed, ...byPerson });
  } else if (open && !(label.isOnlyForReading && standIn)) dropEntry(timeline, open.id);

  for (const [place, { call }] of edits.entries()) {
    const paths = [...(ofEdits[place]?.paths ?? [])].sort();
    if (paths.length === 0) continue;
    const edit = { at: call.at, actor: call.actor, summary: call.summary, paths, isDone: true };
    const [before, after] = [first + place, first + place + 1];
    addEntry<StepDetail>(timeline, { ...step, ...edit, before, after, detail: { by: "edit" } });
  }
  const next = label.isInPassing ? open && { ...open.detail, actor: open.actor, summary: open.summary } : label.call;
  if (next) {
    const { actor, summary, onlyRemoves, origin } = next;
    const { refs, ...watched } = refsToWatch(findings, label.call?.actor);
    const detail: StepDetail = { by: "command", onlyRemoves, origin, ...watched };
    addEntry(timeline, { ...step, at, actor, summary, before: checkpoint.number, refs, detail });
  }
  return { checkpoint, isNew: !standIn };
}

function newCheckpoint({ snapshot, commits }: Findings, number: number, at: string, label: Label): Checkpoint {
  return { number, at, usedAt: at, ...nameOf(label), tip: snapshot.tip, branch: snapshot.branch, commits };
}

function nameOf({ cause, reason }: Label) {
  return { cause, reason: reason.slice(0, MOST_REASON_LENGTH) };
}

/** Another agent's call in the same checkout may not have run yet, so its refs are watched until that agent is heard again. */
function refsToWatch({ open, moved, atRisk }: Findings, actor?: string): StepRefs & Pick<StepDetail, "watchedFor"> {
  const { refs = [], stash } = atRisk ?? {};
  const other = open?.detail.watchedFor ?? open?.actor;
  if (!open || other === actor) return { refs, stash };
  const known = new Set([...refs, ...moved.refs].map(({ name }) => name));
  const theirRefs = open.refs.filter(({ name }) => !known.has(name));
  const theirStash = stash?.length || moved.stash ? [] : (open.detail.stash ?? []);
  if (theirRefs.length + theirStash.length === 0) return { refs, stash };
  return { refs: [...refs, ...theirRefs], stash: [...(stash ?? []), ...theirStash], watchedFor: other };
}

/** Undefined if there are none, or if this is the first snapshot. */
function changesSinceLast({ last, snapshot, open, committed, moved }: Findings, changes: StepChanges) {
  if (!last) return undefined;
  const [before, { tip, branch }] = [last.snapshot, snapshot];
  const paths = [...new Set([...changes.paths, ...committed])].sort();
  const hasHeadMoved = !isSameHead(before, snapshot);
  const hasRefs = hasHeadMoved || moved.refs.length > 0 || moved.stash !== undefined;
  if (paths.length === 0 && !hasRefs && isSamePaused(before.paused, snapshot.paused)) return undefined;

  const own = branch && branch === before.branch && hasHeadMoved ? [{ name: branch, from: before.tip, to: tip }] : [];
  const refs = [...own, ...moved.refs.filter(({ name }) => name !== own[0]?.name)];
  const unwritten = paths.filter((path) => changes.unwritten.has(path));
  const detail: StepDetail = { by: "nobody", ...open?.detail, stash: moved.stash, unwritten };
  return { paths, refs, detail };
}

/** A checkpoint that is reused takes the name of the latest call or note, unless a person has named it. */
function isRenamedBy({ cause }: Label, { cause: earlier }: Checkpoint): boolean {
  return earlier !== "manual" && (cause === "command" || cause === "manual");
}
