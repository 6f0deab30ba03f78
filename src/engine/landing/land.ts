// Brings leases' work to their targets. Until step 4 no target and no checkout has changed:
//   1. fix each lease's tip (submit.ts), and wait for this landing's turn (queue.ts);
//   2. have git combine the tips with the target, in a tree of our own (combine.ts, workbench.ts);
//   3. check the result, and leave out the leases that break it (plan.ts, check.ts);
//   4. look at the leases again, and move the target and its checkout (move.ts). After any change, go back to step 2;
//   5. release the leases and delete their branches (settle.ts).

import { dirname } from "node:path";
import type { Project } from "../config/project";
import { requireRoomForTree } from "../config/root";
import type { Strategy } from "../config/schema";
import type { Move, Submission } from "../lineage/landings";
import { landingUnderWay } from "../lineage/landings";
import { targetOf } from "../lineage/target";
import { bookkeepingOf, requireWritable } from "../platform/access";
import { explain, type TreewardError } from "../platform/errors";
import { bestEffort } from "../platform/failures";
import { entryAt } from "../platform/files";
import type { Ref } from "../platform/git/refs";
import { listBranches, localTrunk, onRemotes, tipOf } from "../platform/git/refs";
import { randomId } from "../platform/ids";
import type { Locked } from "../platform/lock";
import { program, treeward } from "../platform/next-action";
import { label } from "../state/lease";
import { liveLeases } from "../state/store";
import { Checker } from "./check";
import { rememberFailure } from "./check-leases";
import type { Checks } from "./check-source";
import { checksFor } from "./check-source";
import { GitHabits, runLaterHooks } from "./git-habits";
import { moveTarget } from "./move";
import { tellOfConflicts } from "./news";
import { Planner } from "./plan";
import { inLandingQueue } from "./queue";
import { openRequestOf, type Source } from "./ready";
import { fetchIfPublished, reloaded } from "./remote/fetch";
import type { Failure } from "./setback";
import { divergenceOf, Setback, withoutTarget } from "./setback";
import type { Settled } from "./settle";
import { settle } from "./settle";
import type { Queued } from "./stacks";
import { followMergedLeases, queuesByTarget } from "./stacks";
import type { SubmitOptions, Submitted } from "./submit";
import { submit, withdrawnAmong } from "./submit";
import { followSubmodules } from "./submodules";
import { Workbench } from "./workbench";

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

/** The options of one landing, and what it has gathered so far. */
interface Job extends LandOptions, Pick<Landing, "checks" | "checkRuns" | "warnings"> {
  project: Project;
  /** Absent in a dry run, which takes no place in the queue. */
  locked?: Locked<"landing", Project>;
  strategy: Strategy;
  landingId: string;
  /** After Ctrl-C, no other target is begun. */
  interruption?: TreewardError;
}

export async function land(project: Project, named: Source[] | "all", options: LandOptions): Promise<Landing> {
  const { into, dryRun, strategy = project.config.land.strategy } = options;
  const known = await listBranches(project);
  const aboutRemotes = await fetchIfPublished(project, known, named);
  const wanted = aboutRemotes && named !== "all" ? named.map((source) => reloaded(project, source)) : named;
  // What would stop the whole landing is found before `-m` commits anything.
  const refs = aboutRemotes ? await listBranches(project) : known;
  if (!dryRun) await followMergedLeases(project, refs);
  const first = wanted === "all" ? undefined : wanted[0];
  const likely = first ? targetOf(project, refs, first) : localTrunk(project, refs);
  if (into !== undefined) requireBranch(refs, into, (tipOf(refs, likely) && likely) ?? first?.baseCommit);
  const checks = options.skipChecks ? undefined : await checksFor(project, into ?? likely ?? "");
  if (!dryRun) requireAccess(project, wanted, options, Boolean(checks?.commands.length));
  const { submissions, skipped, failures, warnings } = await submit(project, refs, wanted, options);
  const job: Job = { ...options, project, strategy, landingId: randomId(), checks: [], checkRuns: 0, warnings };
  const run = (locked?: Job["locked"]) => landOnEachTarget(Object.assign(job, { locked }), submissions);
  const outcomes = await (dryRun || submissions.length === 0 ? run() : inLandingQueue(project, run));
  const landed = outcomes.flatMap((outcome) => outcome.landed);
  failures.push(...outcomes.flatMap((outcome) => outcome.failures));
  for (const { lease, error } of failures)
    if (error instanceof Setback && error.details.run) await rememberFailure(project, lease, error.details.run);
  warnings.push(...landed.flatMap(aboutLeftOut), ...landed.flatMap(aboutRequest));
  if (landed.length > 0 && !dryRun) await tellOfConflicts(project);
  return {
    landed,
    failures,
    skipped,
    strategy,
    checks: [...new Set(job.checks)],
    checkRuns: job.checkRuns,
    warnings: [...new Set([...(aboutRemotes ?? []), ...warnings])],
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
  const { project, into, locked } = job;
  const refs = await listBranches(project);
  const outcomes: Outcome[] = [];
  for (const [target, queue] of queuesByTarget(project, refs, submissions, into)) {
    const leases = queue.map(({ submission }) => submission);
    const allFail = (error: unknown): Advance => ({ failures: failing(leases, error) });
    const { move, failures } = await landOn(job, target, queue, refs).catch(allFail);
    const landed = move && locked ? await settle(locked, move) : (move?.arrivals ?? []);
    outcomes.push({ landed, failures });
  }
  return outcomes;
}

/** Steps 2 to 4, for one target. */
async function landOn(job: Job, target: string | null, queue: Queued[], refs: Ref[]): Promise<Advance> {
  const { project, dryRun = false } = job;
  if (job.interruption) throw job.interruption;
  if (target === null) throw withoutTarget(queue[0]?.submission.baseCommit ?? "HEAD");
  if (!dryRun && landingUnderWay(project))
    throw new Setback("TARGET_DIRTY", "The landing on another target has to be finished first.", [treeward("prune")]);
  requireBranch(refs, target);
  const checks: Checks = job.skipChecks ? { project, commands: [] } : await checksFor(project, target);
  // Quiet for several leases, since a bisection would print the same failure again and again.
  const checker = new Checker(checks.project, dryRun ? [] : checks.commands, { isQuiet: queue.length > 1 });
  const bench = new Workbench(checks.project, await GitHabits.of(project, target), dryRun);
  job.checks.push(...checks.commands);
  const divergence = await divergenceOf(project, refs, target);
  if (divergence) job.warnings.push(divergence.message);
  try {
    const advanced = await advance(job, queue, refs, bench, checker);
    const { move } = advanced;
    if (move && move.from !== move.to && !dryRun) {
      job.warnings.push(...(await followSubmodules(project, move)));
      // The person may have switched branches during the checks.
      const said = await bestEffort(project, "running git's hooks after a landing", async () =>
        runLaterHooks(await GitHabits.of(project, target), move, job.strategy),
      );
      if (said) project.narrate(said);
    }
    return advanced;
  } finally {
    job.interruption = checker.interruption;
    job.checkRuns += checker.runs;
    job.warnings.push(...bench.warnings, ...checker.warnings, ...(checks.warning ? [checks.warning] : []));
  }
}

async function advance(job: Job, queue: Queued[], known: Ref[], bench: Workbench, checker: Checker): Promise<Advance> {
  const { project, keep, locked, strategy, message, landingId } = job;
  const { target } = bench.habits;
  const plannerFor = (refs: Ref[]) =>
    new Planner(project, refs, { target, strategy, message }, bench, checker, landingId);
  const withdrawn: Failure[] = [];
  let refs = known;
  for (let attempt = 1; attempt <= MOST_ATTEMPTS + withdrawn.length; attempt++) {
    const from = requireBranch(refs, target);
    const { arrivals, failures } = await plannerFor(refs).plan(from, queue, withdrawn);
    const to = arrivals.at(-1)?.commit ?? from;
    const refEdits = await bench.hookRefs.leadingTo(to);
    const move: Move = { target, from, to, arrivals, purpose: keep ? "keep" : "land", refEdits };
    if (!locked) return { move, failures };

    // Checks and hooks may have taken minutes.
    refs = await listBranches(project);
    const gone = await withdrawnAmong(project, refs, arrivals);
    withdrawn.push(...gone);
    if (gone.length > 0 || !(await plannerFor(refs).stillHolds(from, arrivals))) continue;
    try {
      if (await moveTarget(locked, move)) return { move, failures };
    } catch (error) {
      return { failures: [...failures, ...failing(arrivals, error)] };
    }
    project.narrate(`${target} has moved meanwhile, so the work is combined with it again.`);
    refs = await listBranches(project);
  }
  throw new Setback("TARGET_MOVED", `${target} moved during each of ${MOST_ATTEMPTS} attempts.`, []);
}

function failing(leases: Submission[], error: unknown): Failure[] {
  return leases.map((lease) => ({ lease, error: explain(error) }));
}

function aboutLeftOut({ leftOut = [], ...arrival }: Settled): string[] {
  return leftOut.map(
    (commit) =>
      `Only the own commits of ${label(arrival)} are landed, and not those up to ${commit.slice(0, 10)}, which it only took in and which are gone from where it took them.`,
  );
}

function aboutRequest(arrival: Settled): string[] {
  const request = openRequestOf(arrival);
  if (!request) return [];
  return [
    `${label(arrival)} is under review as #${request.number}. A landing moves only your own ${arrival.into}, and leaves that request open: ${request.url}`,
  ];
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
