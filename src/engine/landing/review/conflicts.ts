// Predicts conflicts by making the merges, as git would with the user's own drivers: each contribution with a target
// that has moved on, and each with the others that may touch one of its files.

import { type Borrowed, borrowedTips, mergeBasesOf } from "../../lineage/borrowed";
import { mergeAside, withBases } from "../../lineage/throwaway";
import { explain } from "../../platform/errors";
import { isContained } from "../../platform/git/history";
import type { Repository } from "../../platform/git/repository";
import { gitRecords } from "../../platform/git/run";
import type { ScratchObjects } from "../../platform/git/trial-merge";
import { conflictsIn } from "../../platform/git/trial-merge";
import { mapLimited } from "../../platform/parallel";
import { foldersAbove } from "../../platform/paths";
import type { Memory } from "./answers";
import type { Candidate } from "./candidates";
import type { Contribution, Measure } from "./contribution";

/** Large enough to need few processes, and small enough that a deadline loses few results. */
const MERGES_PER_PROCESS = 50;

export interface Measured extends Measure {
  contribution: Contribution;
}

export interface Clash {
  one: Candidate;
  /** A name stands for the target of `one`, or for its upstream. */
  other: Candidate | string;
  paths: string[];
}

interface Context {
  repository: Repository;
  objects: ScratchObjects;
  memory: Memory<string[]>;
  deadline: number;
  withTargetsOnly: boolean;
}

interface Trial {
  ours: Side;
  /** Another contribution, or the commit of the target. */
  theirs: Side | string;
  /** Those in conflict, once they are known. */
  paths?: string[];
}

/** `everyone` also holds the candidates that bring nothing. `failure` says why some merges were not made. */
export async function findClashes(context: Context, measured: Measured[], everyone: Candidate[]) {
  const sides = measured.map((one) => new Side(one, everyone));
  if (!context.withTargetsOnly) await markLostPaths(context, sides);
  const withTargets = sides.flatMap((ours) => ours.movedTargets.map((theirs): Trial => ({ ours, theirs })));
  const withOthers = (context.withTargetsOnly ? [] : sides).flatMap((ours, at) =>
    sides.slice(at + 1).flatMap((theirs): Trial | [] => (ours.mayClashWith(theirs) ? { ours, theirs } : [])),
  );
  const trials = [...withTargets, ...withOthers];
  const failure = await resolveTrials(context, trials);

  // The newer of two leases has more of the target, so their merge also shows the older one's conflicts with that. Drop
  // those.
  const againstTarget = Map.groupBy(withTargets, ({ ours }) => ours);
  const isOnlyWithTarget = (path: string, side: Side, other: Side) =>
    !other.touches(path) && againstTarget.get(side)?.some(({ paths }) => paths?.includes(path));
  const clashes = trials.map(({ ours, theirs, paths = [] }): Clash => {
    const { fronts, frontNames } = ours.candidate;
    if (typeof theirs === "string")
      return { one: ours.candidate, other: frontNames[fronts.indexOf(theirs)] ?? "", paths };
    const shared = paths.filter(
      (path) => !isOnlyWithTarget(path, ours, theirs) && !isOnlyWithTarget(path, theirs, ours),
    );
    return { one: ours.candidate, other: theirs.candidate, paths: shared };
  });
  return { clashes: clashes.filter(({ paths }) => paths.length > 0), failure };
}

class Side {
  readonly candidate: Candidate;
  readonly folders: Set<string>;
  private readonly paths: Set<string>;
  private readonly destination: string | null;
  /** What it, and each lease that it is stacked on, will not bring there. */
  readonly borrowed: Borrowed;
  /** Whether its target has lost a path that it changes. A newer lease may have that file under another name. */
  hasLostPath = false;

  constructor(
    readonly measured: Measured,
    everyone: Candidate[],
  ) {
    this.candidate = measured.contribution.candidate;
    this.paths = new Set(measured.paths);
    this.folders = new Set(measured.paths.flatMap(foldersAbove));
    const stack = stackUnder(this.candidate, everyone);
    this.destination = stack.at(-1)?.standing.target ?? null;
    this.borrowed = {
      copies: stack.flatMap(({ borrowed }) => borrowed.copies),
      leftOut: stack.flatMap(({ borrowed }) => borrowed.leftOut),
    };
  }

  /** The fronts of its target, if that has anything that this side lacks, or lacks what this side was built on. */
  get movedTargets(): string[] {
    const { fronts, standing, borrowed } = this.candidate;
    return standing.behind > 0 || mergeBasesOf(borrowed).length > 0 ? fronts : [];
  }

  /** A file also collides with a folder of its name, and a folder that has moved with what is added to it. */
  touches(path: string): boolean {
    return this.paths.has(path) || this.folders.has(path) || foldersAbove(path).some((above) => this.paths.has(above));
  }

  mayClashWith(other: Side): boolean {
    if (this.destination !== other.destination || this.isTargetOf(other) || other.isTargetOf(this)) return false;
    if ((this.hasLostPath || other.hasLostPath) && this.measured.base !== other.measured.base) return true;
    const { paths, folders } = this;
    return !(
      paths.isDisjointFrom(other.paths) &&
      paths.isDisjointFrom(other.folders) &&
      folders.isDisjointFrom(other.paths)
    );
  }

  /** Then the two are merged once, as a lease and its target. */
  private isTargetOf(other: Side): boolean {
    return other.candidate.against[0] === this.measured.commit;
  }
}

/** It reads only trees, and leaves it to the merge to find out whether a lost path was renamed. */
async function markLostPaths({ repository, memory }: Context, sides: Side[]): Promise<void> {
  if (new Set(sides.map(({ measured }) => measured.base)).size < 2) return;
  const listing = ["diff-tree", "-r", "-z", "--name-only", "--no-renames", "--diff-filter=D"];
  const deletions = new Map<string, Promise<string[]>>();
  const deletedBetween = (base: string, front: string) =>
    deletions.getOrInsertComputed(`${base} ${front}`, () => gitRecords(repository.mainDir, [...listing, base, front]));
  await mapLimited(sides, async (side) => {
    const { base, commit } = side.measured;
    for (const front of side.movedTargets) {
      const lost = await memory.getOrFind(`lost ${base} ${commit} ${front}`, async () =>
        (await deletedBetween(base, front)).filter((path) => side.touches(path)),
      );
      side.hasLostPath ||= lost.length > 0;
    }
  });
}

/** The candidate, and then the leases through which its work goes on its way to a branch that is no lease's. */
function stackUnder(candidate: Candidate, everyone: Candidate[]): Candidate[] {
  const stack = new Set([candidate]);
  for (const { standing } of stack) {
    const below = everyone.find(({ branch }) => branch !== null && branch === standing.target);
    if (below) stack.add(below);
  }
  return [...stack];
}

/** Gives each trial its `paths`, from memory or by merging. Returns the first failure. */
async function resolveTrials(context: Context, trials: Trial[]): Promise<string | undefined> {
  for (const trial of trials) trial.paths = context.memory.get(keyOf(trial));
  const open = trials.filter(({ paths }) => !paths);
  const batches = [
    ...Map.groupBy(open, (trial, at) => `${ontoOf(trial)} ${Math.floor(at / MERGES_PER_PROCESS)}`).values(),
  ];
  const failures: string[] = [];
  await mapLimited(
    batches,
    (batch) => merge(context, batch).catch((error) => failures.push(explain(error).message)),
    navigator.hardwareConcurrency,
  );
  return failures[0];
}

async function merge(context: Context, trials: Trial[]): Promise<void> {
  const { repository, objects, memory, deadline } = context;
  if (Date.now() >= deadline) throw new Error("the time for it ran out");
  const pairs = await mapLimited(trials, (trial) => commitsToMerge(context, trial));
  const folders = trials.flatMap(({ ours }) => [...ours.folders]);
  const merges = await mergeAside(repository, objects, pairs, { onto: ontoOf(trials[0] as Trial), folders, deadline });
  for (const [at, trial] of trials.entries()) {
    const result = merges[at];
    if (!result) continue;
    trial.paths = conflictsIn(result);
    memory.put(keyOf(trial), trial.paths);
  }
}

/** A measure may come from memory, and then its commit has yet to be written again. */
function commitsToMerge({ repository, objects }: Context, { ours, theirs }: Trial): Promise<[string, string]> {
  const cwd = repository.mainDir;
  if (typeof theirs === "string") {
    const target = withBases(cwd, theirs, mergeBasesOf(ours.candidate.borrowed), objects);
    return Promise.all([ours.measured.contribution.commit(), target]);
  }
  // Of the other's copies, a side has only those that were made before it left the target.
  const facing = async ({ measured, candidate }: Side, { borrowed }: Side) => {
    const tip = candidate.tip ?? candidate.lease.baseCommit;
    const has = await mapLimited(borrowed.copies, ({ commit }) => isContained(cwd, commit, [tip]));
    const bases = mergeBasesOf({ ...borrowed, copies: borrowed.copies.filter((_, at) => has[at]) });
    return withBases(cwd, await measured.contribution.commit(), bases, objects);
  };
  return Promise.all([facing(ours, theirs), facing(theirs, ours)]);
}

/** The commit whose attributes decide how the two merge. */
function ontoOf({ ours: { candidate } }: Trial): string {
  return candidate.fronts[0] ?? candidate.lease.baseCommit;
}

/** The same whichever comes first. */
function keyOf(trial: Trial): string {
  const { ours, theirs } = trial;
  const nameOf = (side: Side | string) =>
    typeof side === "string" ? side : [side.measured.commit, ...borrowedTips(side.borrowed)].join("-");
  return [...[ours, theirs].map(nameOf).sort(), ontoOf(trial)].join(" ");
}
