// Predicts conflicts by making the merges, as git would with the user's own drivers: each contribution with a target
// that has moved on, and each with the others that touch one of its paths.

import { cpSync } from "node:fs";
import { join } from "node:path";
import { timeUntil } from "../../platform/children";
import { explain } from "../../platform/errors";
import { entryAt } from "../../platform/files";
import type { Repository } from "../../platform/git/repository";
import { git } from "../../platform/git/run";
import { mergeEach, type ScratchObjects, type TrialMerge } from "../../platform/git/trial-merge";
import { mapLimited } from "../../platform/parallel";
import { foldersAbove } from "../../platform/paths";
import { withScratchFolder } from "../../platform/scratch-folder";
import type { Memory } from "./answers";
import type { Candidate } from "./candidates";
import type { Contribution, Measure } from "./contribution";

/** Enough to spare most processes, and few enough that a deadline loses little. */
const MERGES_PER_PROCESS = 50;

export interface Measured extends Measure {
  contribution: Contribution;
}

export interface Clash {
  one: Candidate;
  /** Undefined for the target of `one`. */
  other: Candidate | undefined;
  paths: string[];
}

interface Means {
  repository: Repository;
  objects: ScratchObjects;
  memory: Memory<string[]>;
  deadline: number;
}

interface Trial {
  ours: Side;
  /** Another contribution, or the commit of the target. */
  theirs: Side | string;
  /** Those in conflict, once they are known. */
  paths?: string[];
}

/** `everyone` also holds the candidates that bring nothing. `failure` says why some merges were not made. */
export async function findClashes(means: Means, measured: Measured[], everyone: Candidate[]) {
  const sides = measured.map((one) => new Side(one, everyone));
  const withTargets = sides.flatMap((ours): Trial | [] => (ours.movedTarget ? { ours, theirs: ours.movedTarget } : []));
  const withOthers = sides.flatMap((ours, at) =>
    sides.slice(at + 1).flatMap((theirs): Trial | [] => (ours.mayClashWith(theirs) ? { ours, theirs } : [])),
  );
  const trials = [...withTargets, ...withOthers];
  const failure = await settle(means, trials);

  // The newer of two contains more of the target. What the older has against the target is no matter between them.
  const againstTarget = new Map(withTargets.map(({ ours, paths }) => [ours, new Set(paths)]));
  const isOwnMatter = (path: string, side: Side, other: Side) =>
    againstTarget.get(side)?.has(path) && !other.touches(path);
  const clashes = trials.map(({ ours, theirs, paths = [] }): Clash => {
    if (typeof theirs === "string") return { one: ours.candidate, other: undefined, paths };
    const shared = paths.filter((path) => !isOwnMatter(path, ours, theirs) && !isOwnMatter(path, theirs, ours));
    return { one: ours.candidate, other: theirs.candidate, paths: shared };
  });
  return { clashes: clashes.filter(({ paths }) => paths.length > 0), failure };
}

class Side {
  readonly candidate: Candidate;
  readonly folders: Set<string>;
  private readonly paths: Set<string>;
  private readonly destination: string | null;

  constructor(
    readonly measured: Measured,
    everyone: Candidate[],
  ) {
    this.candidate = measured.contribution.candidate;
    this.paths = new Set(measured.paths);
    this.folders = new Set(measured.paths.flatMap(foldersAbove));
    this.destination = destinationOf(this.candidate, everyone);
  }

  /** The commit of its target, if that has anything that this side lacks. */
  get movedTarget(): string | undefined {
    const { against, standing } = this.candidate;
    return standing.behind > 0 ? against[0] : undefined;
  }

  /** A file also collides with a folder of its name, and a folder that has moved with what is added to it. */
  touches(path: string): boolean {
    return this.paths.has(path) || this.folders.has(path) || foldersAbove(path).some((above) => this.paths.has(above));
  }

  mayClashWith(other: Side): boolean {
    if (this.destination !== other.destination || this.isTargetOf(other) || other.isTargetOf(this)) return false;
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

/** The branch where its work ends up, by way of any leases that it is stacked on. */
function destinationOf({ standing }: Candidate, everyone: Candidate[]): string | null {
  const route = new Set([standing.target]);
  for (const step of route) {
    const below = everyone.find(({ branch }) => branch !== null && branch === step);
    if (below) route.add(below.standing.target);
  }
  return [...route].at(-1) ?? null;
}

/** Gives each trial its `paths`, from memory or by merging. Returns the first failure. */
async function settle(means: Means, trials: Trial[]): Promise<string | undefined> {
  const knownCommit = (side: Side | string) => (typeof side === "string" ? side : side.measured.commit);
  for (const trial of trials) trial.paths = means.memory.get(keyOf([trial.ours, trial.theirs].map(knownCommit)));
  const open = trials.filter(({ paths }) => !paths);
  const batches = [...Map.groupBy(open, (_, at) => Math.floor(at / MERGES_PER_PROCESS)).values()];
  const failures: string[] = [];
  await mapLimited(
    batches,
    (batch) => merge(means, batch).catch((error) => failures.push(explain(error).message)),
    navigator.hardwareConcurrency,
  );
  return failures[0];
}

/** Git starts a merge driver in the checkout, where it may write, so the merges get a folder with only the attributes. */
async function merge({ repository, objects, memory, deadline }: Means, trials: Trial[]): Promise<void> {
  if (Date.now() >= deadline) throw new Error("the time for it ran out");
  // A measure may come from memory, and then its commit has yet to be written again.
  const commitOf = (side: Side | string) => (typeof side === "string" ? side : side.measured.contribution.commit());
  const pairs = await mapLimited(trials, ({ ours, theirs }) => Promise.all([commitOf(ours), commitOf(theirs)]));
  const merges = await withScratchFolder("merge", (folder) => {
    copyAttributes(repository.mainDir, folder, new Set(trials.flatMap(({ ours }) => [".", ...ours.folders])));
    const env = { ...objects, GIT_DIR: repository.commonDir, GIT_WORK_TREE: folder };
    return mergeEach(pairs, (args, input) => git(folder, args, { input, env, ...timeUntil(deadline) }));
  });
  for (const [at, trial] of trials.entries()) {
    const [pair, result] = [pairs[at], merges[at]];
    if (!pair || !result) continue;
    trial.paths = pathsIn(result);
    memory.put(keyOf(pair), trial.paths);
  }
}

/** The same whichever comes first. */
function keyOf(commits: string[]): string {
  return commits.toSorted().join(" ");
}

function copyAttributes(from: string, to: string, folders: Set<string>): void {
  for (const folder of folders) {
    const file = join(folder, ".gitattributes");
    if (entryAt(join(from, file))?.isFile()) cpSync(join(from, file), join(to, file));
  }
}

function pathsIn({ isClean, conflicted }: TrialMerge): string[] {
  // Git sets a file that is in a folder's way aside, under a name that ends in its commit.
  const paths = new Set(conflicted.map((path) => path.replace(/~[0-9a-f]{40,64}$/, "")));
  // A folder that was split in two can be a conflict in no one file.
  return isClean || paths.size > 0 ? [...paths] : ["."];
}
