// A step is what changed in a checkout between two snapshots. It is written down as its call begins, and completed by the
// next snapshot. One that has changed nothing is dropped.

import type { Repository } from "../platform/git/repository";
import type { HasState } from "../platform/layout";
import { liveLeases } from "../state/store";
import { listStash } from "../tree/stashes";
import type { Checkout } from "./checkout";
import { openLog } from "./database";
import type { BranchMove, LogEntry, LoggedLease } from "./log";
import { entriesWhere, entryById, loggedLease, STEP } from "./log";
import type { SavedStashEntry } from "./refs";
import { branchesAmong } from "./refs";
import type { Snapshot } from "./snapshot";
import type { Timeline } from "./timeline";

/** The shell line or edit tool that a snapshot comes before. */
export interface Call {
  actor: string;
  summary: string;
  /** It writes nothing that git lacks, so any such content afterwards is somebody's later work. */
  onlyRemoves?: boolean;
  /** The branches that it may delete or reset. An undefined name could not be read. */
  branches?: (string | undefined)[];
  dropsStash?: boolean;
  /** The key of the checkout that it runs in, if that is another. */
  origin?: string;
}

export interface StepDetail extends Pick<Call, "onlyRemoves" | "origin"> {
  by?: "command" | "edit" | "nobody";
  /** See `StepChanges`. */
  unwritten?: string[];
  /** The whole stash from before, the top first, if any of it may go. Afterwards, only if any has gone. */
  stash?: SavedStashEntry[];
  /** Another actor in the same checkout, whose call may have yet to drop some of the step's refs. */
  watchedFor?: string;
  /** See loss.ts. It is worked out when it is first needed. */
  loss?: Loss;
  /** Of a plain rewind: the step whose loss it gave back. */
  gaveBack?: number;
}

/** "minor" is what git or a build can give back, and "edits" are changes to earlier work that leave most of it. */
export type Severity = "nothing" | "edits" | "minor" | "work";

export interface Loss {
  severity: Severity;
  /** The paths that have lost work or something minor. */
  work: string[];
  minor: string[];
  /** Those of `work` in which something new has taken its place. */
  rewritten: string[];
  /** From the checkout's own branch or its detached HEAD. */
  dropsCommits: boolean;
}

export type Step = LogEntry<StepDetail>;

export const NO_CALL = "changes outside any call of an agent";

export interface StepRefs {
  refs: BranchMove[];
  stash: SavedStashEntry[] | undefined;
}

export function openStepIn(timeline: Timeline): Step | undefined {
  return entriesWhere<StepDetail>(timeline, "NOT isDone AND checkout = ? AND kind = ?", [timeline.key, STEP])[0];
}

/** The keys of the checkouts in which this actor's last call has yet to be seen to its end. */
export function keysWithStepsOf(state: HasState, actor: string): string[] {
  return entriesWhere(state, "NOT isDone AND kind = ? AND actor = ?", [STEP, actor]).flatMap(
    ({ checkout }) => checkout ?? [],
  );
}

/** The refs that a call may drop, as they are before it. */
export async function refsAtRisk(repository: Repository, { branches = [], dropsStash }: Call): Promise<StepRefs> {
  const [refs, stash] = await Promise.all([
    branchesAmong(repository, branches),
    dropsStash ? listStash(repository) : [],
  ]);
  return { refs, stash: stash.map((entry) => ({ ...entry, isDropped: false })) };
}

/** Those of them that the step has really moved or dropped. */
export async function refsChangedBy(repository: Repository, step: Step | undefined): Promise<StepRefs> {
  const [watched, stash] = [step?.refs ?? [], step?.detail.stash ?? []];
  const [branches, left] = await Promise.all([
    branchesAmong(
      repository,
      watched.map(({ name }) => name),
    ),
    stash.length > 0 ? listStash(repository) : [],
  ]);
  const moves = watched.map((before) => ({
    ...before,
    to: branches.find(({ name }) => name === before.name)?.from ?? null,
  }));
  const marked = stash.map((entry) => ({ ...entry, isDropped: !left.some(({ commit }) => commit === entry.commit) }));
  return {
    refs: moves.filter(({ from, to }) => from !== to),
    stash: marked.some(({ isDropped }) => isDropped) ? marked : undefined,
  };
}

/** The branch that the checkout was on both before and after a step, if any. */
export function ownBranchOf(before: Snapshot, after: Snapshot): string | null {
  return before.branch === after.branch ? before.branch : null;
}

/** The lease that a checkout's entries are filed under, if any. */
export function leasesOf(state: HasState, { leaseId }: Pick<Checkout, "leaseId">): LoggedLease[] {
  return liveLeases(state)
    .scan(leaseId ? [leaseId] : [])
    .records.map((lease) => loggedLease(lease));
}

/** A checkout's steps and operations, the newest first. Each is read only when it is reached. */
export function* changesBackwards(timeline: Timeline): Generator<Step> {
  const ids = openLog(timeline)
    .query("SELECT id FROM entries WHERE checkout = ? AND isDone ORDER BY before DESC, id DESC")
    .values(timeline.key);
  for (const [id] of ids) {
    const step = entryById<StepDetail>(timeline, Number(id));
    if (step) yield step;
  }
}
