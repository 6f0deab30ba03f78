// Brings leases' work to their targets. Until step 4 no target and no checkout has changed:
//   1. fix each lease's tip (submit.ts), and wait for this landing's turn (queue.ts);
//   2. combine the tips with the target, away from every checkout (combine.ts);
//   3. check the result, and leave out the leases that break it (plan.ts, check.ts);
//   4. move the target and its checkout (move.ts). If someone else has moved it, go back to step 2;
//   5. release the leases and delete their branches (settle.ts).

import { dirname } from "node:path";
import type { Project } from "../config/project";
import { requireRoomForTree } from "../config/root";
import type { Strategy } from "../config/schema";
import type { Move, Submission } from "../lineage/landings";
import { targetOf } from "../lineage/target";
import { bookkeepingOf, requireWritable } from "../platform/access";
import { explain } from "../platform/errors";
import { entryAt } from "../platform/files";
import type { Ref } from "../platform/git/refs";
import { listBranches, localTrunk, onRemotes, tipOf } from "../platform/git/refs";
import { randomId } from "../platform/ids";
import { program } from "../platform/next-action";
import { label } from "../state/lease";
import { liveLeases } from "../state/store";
import { Checker, trustedChecks } from "./check";
import type { Recipe } from "./combine";
import { wantsSignature } from "./combine";
import { moveTarget } from "./move";
import { Planner } from "./plan";
import { inLandingQueue } from "./queue";
import type { Failure } from "./setback";
import { Setback, withoutTarget } from "./setback";
import type { Settled } from "./settle";
import { settle } from "./settle";
import type { Queued } from "./stacks";
import { queuesByTarget } from "./stacks";
import type { Source, SubmitOptions, Submitted } from "./submit";
import { submit } from "./submit";
import { checkoutsWith } from "./target-checkout";

/** Only a program that commits without pause could outrun this many attempts. */
const MOST_ATTEMPTS = 10;

export interface LandOptions extends SubmitOptions {
  /** Instead of each lease's own target. */
  into?: string;
  strategy?: Strategy;
  keep?: boolean;
  skipChecks?: boolean;
}

export interface Landing extends Outcome, Pick<Submitted, "skipped" | "warnings"> {
  strategy: Strategy;
  checks: string[];
  checkRuns: number;
}

interface Outcome {
  /** In a dry run, what would land if the checks pass. */
  landed: Settled[];
  failures: Failure[];
}

/** Without a move, the target is where it was. */
type Advance = { move?: Move; failures: Failure[] };

/** What stays the same throughout one landing. */
interface Job extends LandOptions, Pick<Recipe, "signs"> {
  project: Project;
  strategy: Strategy;
  checker: Checker;
  landingId: string;
}

export async function land(project: Project, wanted: Source[] | "all", options: LandOptions): Promise<Landing> {
  const { into, dryRun, strategy = project.config.land.strategy } = options;
  const checks = options.skipChecks ? [] : trustedChecks(project);
  if (!dryRun) requireAccess(project, wanted, options, checks.length > 0);
  if (into !== undefined) {
    const [refs, first] = [await listBranches(project), wanted === "all" ? undefined : wanted[0]];
    const start = first ? targetOf(project, refs, first) : localTrunk(project, refs);
    requireBranch(refs, into, (tipOf(refs, start) && start) ?? first?.baseCommit);
  }
  const [{ submissions, skipped, ...submitted }, signs] = await Promise.all([
    submit(project, wanted, options),
    !dryRun && wantsSignature(project.mainDir),
  ]);
  const checker = new Checker(project, dryRun ? [] : checks);
  const run = () =>
    landOnEachTarget({ ...options, project, strategy, signs, checker, landingId: randomId() }, submissions);
  const outcomes = await (dryRun || submissions.length === 0 ? run() : inLandingQueue(project, run));
  const landed = outcomes.flatMap((outcome) => outcome.landed);
  return {
    landed,
    failures: [submitted, ...outcomes].flatMap(({ failures }) => failures),
    skipped,
    strategy,
    checks,
    checkRuns: checker.runs,
    warnings: [...submitted.warnings, ...landed.flatMap(aboutLeftOut), ...checker.warnings],
  };
}

/** Checks run in a tree of their own, and a live lease is released afterwards. */
function requireAccess(project: Project, wanted: Source[] | "all", { keep }: LandOptions, hasChecks: boolean): void {
  requireWritable(project.commonDir, project.stateDir);
  if (hasChecks) requireRoomForTree(project);
  const isWanted = ({ leaseId }: Source) => wanted === "all" || wanted.some((one) => one.leaseId === leaseId);
  const leaving = keep
    ? []
    : liveLeases(project).where((lease) => isWanted(lease) && entryAt(lease.path) !== undefined);
  if (leaving.length > 0) requireWritable(...bookkeepingOf(project), ...leaving.map(({ path }) => dirname(path)));
}

async function landOnEachTarget(job: Job, submissions: Submission[]): Promise<Outcome[]> {
  const { project, into, dryRun } = job;
  const refs = await listBranches(project);
  const outcomes: Outcome[] = [];
  for (const [target, queue] of queuesByTarget(project, refs, submissions, into)) {
    const leases = queue.map(({ submission }) => submission);
    const allFail = (error: unknown): Advance => ({ failures: failing(leases, error) });
    const { move, failures } = await advance(job, target, queue, refs).catch(allFail);
    const landed = move && !dryRun ? await settle(project, move) : (move?.arrivals ?? []);
    outcomes.push({ landed, failures });
  }
  return outcomes;
}

/** Steps 2 to 4, for one target. */
async function advance(job: Job, target: string | null, queue: Queued[], known: Ref[]): Promise<Advance> {
  const { project, checker, keep, dryRun } = job;
  if (target === null) throw withoutTarget(queue[0]?.submission.baseCommit ?? "HEAD");
  let refs = known;
  for (let attempt = 1; attempt <= MOST_ATTEMPTS; attempt++) {
    const from = requireBranch(refs, target);
    const planner = new Planner(project, refs, recipeFor(job, target, refs), checker, job.landingId);
    const { arrivals, failures } = await planner.plan(from, queue);
    const move: Move = { target, from, to: arrivals.at(-1)?.commit ?? from, arrivals, purpose: keep ? "keep" : "land" };
    try {
      if (dryRun || (await moveTarget(project, move))) return { move, failures };
    } catch (error) {
      return { failures: [...failures, ...failing(arrivals, error)] };
    }
    project.narrate(`${target} has moved meanwhile, so the work is combined with it again.`);
    refs = await listBranches(project);
  }
  throw new Setback("TARGET_MOVED", `${target} moved during each of ${MOST_ATTEMPTS} attempts.`, []);
}

function recipeFor({ project, strategy, message, signs }: Job, target: string, refs: Ref[]): Recipe {
  const checkout = checkoutsWith(project, target).find(({ path }) => entryAt(path));
  const upstreams = onRemotes(refs, target).map(({ commit }) => commit);
  return { cwd: checkout?.path ?? project.mainDir, target, upstreams, strategy, message, signs };
}

function failing(leases: Submission[], error: unknown): Failure[] {
  return leases.map((lease) => ({ lease, error: explain(error) }));
}

function aboutLeftOut({ leftOut = [], ...arrival }: Settled): string[] {
  return leftOut.map(
    (commit) =>
      `Only the own commits of ${label(arrival)} are landed, and not those up to ${commit.slice(0, 10)} that it was built on.`,
  );
}

/** Returns its tip. `start` is where the advice makes a branch that no remote has. */
function requireBranch(refs: Ref[], branch: string, start = "HEAD"): string {
  const tip = tipOf(refs, branch);
  if (tip) return tip;
  const [remote] = onRemotes(refs, branch);
  const words = remote ? ["--track", branch, `${remote.remote}/${branch}`] : ["--no-track", branch, start];
  const next = program("git", "branch", ...words);
  throw new Setback("BASE_NOT_FOUND", `There is no local branch ${branch} to land on.`, [next]);
}
