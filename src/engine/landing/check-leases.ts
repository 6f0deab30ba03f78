// Runs the checks on what leases would bring, combined with their targets, and lands nothing.

import type { Project } from "../config/project";
import { requireRoomForTree } from "../config/root";
import type { Submission } from "../lineage/landings";
import { submissionOf } from "../lineage/landings";
import { requireWritable } from "../platform/access";
import { explain, TreewardError } from "../platform/errors";
import { bestEffort } from "../platform/failures";
import { listBranches } from "../platform/git/refs";
import { realObjects } from "../platform/git/trial-merge";
import { someOf } from "../platform/text";
import { keptBranch } from "../state/kept-branches";
import { titleOf } from "../state/lease";
import { liveLeases, requireActive } from "../state/store";
import { Checker } from "./check";
import type { CheckRun } from "./check-results";
import { recipeOfChecks, rememberCheck } from "./check-results";
import { checksFor } from "./check-source";
import { tellOfFailedCheck } from "./news";
import { inLandingQueue } from "./queue";
import type { Source } from "./ready";
import type { Candidate } from "./review/candidates";
import { candidateOf, openCandidates } from "./review/candidates";
import { Contribution, IN_FULL, mayBringAnything } from "./review/contribution";
import type { Outlook } from "./review/review";
import { Review } from "./review/review";
import { entangledWith, Setback, syncing } from "./setback";
import { followMergedLeases } from "./stacks";

export interface Checked {
  candidate: Candidate;
  /** Absent if the checks could not be run. */
  run?: CheckRun;
  isReused?: boolean;
  /** Why it has not passed. */
  error?: TreewardError;
}

interface CheckOptions {
  /** Run them even on content that has passed. */
  again?: boolean;
  /** Their output goes only to the log. */
  isQuiet?: boolean;
  warn(warning: string): void;
}

export async function checkLeases(project: Project, wanted: Source[] | "all", options: CheckOptions) {
  requireWritable(project.commonDir, project.stateDir);
  requireRoomForTree(project);
  const refs = await listBranches(project);
  await followMergedLeases(project, refs);
  const open = await openCandidates(project, refs);
  const candidates = wanted === "all" ? open.filter(mayBringAnything) : [];
  for (const source of wanted === "all" ? [] : wanted) {
    const candidate = await candidateOf(project, refs, source);
    const isSame = ({ lease, branch }: Candidate) => lease.leaseId === source.leaseId && branch === candidate.branch;
    if (!candidates.some(isSame)) candidates.push(open.find(isSame) ?? candidate);
  }

  const review = await Review.of(project, [...new Set([...open, ...candidates])], IN_FULL);
  for (const gap of review.gaps) options.warn(gap);
  const checked: (Checked & Outlook & { name: string; rivals: string[] })[] = [];
  for (const candidate of candidates) {
    const result = await checkCandidate(project, candidate, { ...options, isQuiet: candidates.length > 1 });
    if (!result) throw noChecks();
    const outlook = review.outlookFor(candidate);
    const rivals = review.rivalsOf(candidate).map((rival) => rival.with);
    checked.push({ ...result, ...outlook, name: review.boardNameOf(candidate), rivals });
  }
  return checked;
}

/** Undefined where no checks are configured. It throws only where no other lease could be checked either. */
export async function checkCandidate(
  project: Project,
  candidate: Candidate,
  { again, isQuiet = false, warn }: CheckOptions,
): Promise<Checked | undefined> {
  const { lease, branch, standing, fronts } = candidate;
  const checks = await checksFor(project, standing.target ?? "");
  if (checks.commands.length === 0) return undefined;
  const checker = new Checker(checks.project, checks.commands, { isQuiet, again });
  try {
    const commit = await combinedCommitOf(project, candidate, warn);
    const what = `${titleOf(lease)} with ${standing.target ?? "its target"}`;
    const { run, fault, isReused } = await inLandingQueue(project, () =>
      checker.judge(commit, what, fronts[0] ?? lease.baseCommit),
    );
    await rememberCheck(project, { ...run, leaseId: lease.leaseId, branch });
    await tellOfFailedCheck(project, lease.leaseId, run);
    if (!fault) return { candidate, run, isReused };
    const { summary, log, lastLines } = fault;
    const problem = `Combined with ${standing.target}, it fails. ${summary}`;
    const next = standing.behind > 0 ? syncing(project, candidate) : [];
    return { candidate, run, error: new Setback("CHECK_FAILED", problem, next, { log, lastLines }) };
  } catch (error) {
    if (checker.interruption) throw checker.interruption;
    return { candidate, error: explain(error) };
  } finally {
    for (const warning of [...checker.warnings, checks.warning ?? []].flat()) warn(warning);
  }
}

async function combinedCommitOf(project: Project, candidate: Candidate, warn: CheckOptions["warn"]): Promise<string> {
  const { lease, tip, branch, borrowed, standing } = candidate;
  if (candidate.kind === "live") requireActive(project, candidate.lease);
  if (borrowed.entangled?.length)
    throw entangledWith(project, submissionOf(lease, tip ?? lease.baseCommit, branch), borrowed.entangled);
  const contribution = await Contribution.of(project, realObjects(project), candidate, IN_FULL);
  const nested = contribution.uncommitted?.nestedRepositories ?? [];
  if (nested.length > 0)
    warn(`In ${titleOf(lease)}, the work in ${someOf(nested)} is not checked: each is a repository of its own.`);
  const { commit, conflicted } = await contribution.combined();
  if (commit) return commit;
  const problem = `It conflicts with ${standing.target} in ${someOf(conflicted, 10)}, so there is nothing to check.`;
  throw new Setback("CONFLICT", problem, syncing(project, candidate), { paths: conflicted });
}

/**
 * Remembers that a lease failed the checks during a landing. The failure is filed under the target as it is after that
 * landing, because the leases that did land would otherwise make it stale at once.
 */
export async function rememberFailure(project: Project, failed: Pick<Submission, "leaseId" | "branch">, run: CheckRun) {
  const { leaseId, branch } = failed;
  const source = liveLeases(project).get(leaseId) ?? (branch && keptBranch(project, branch));
  if (!source) return;
  await bestEffort(project, "remembering a failed check", async () => {
    const candidate = await candidateOf(project, await listBranches(project), source);
    const contribution = await Contribution.of(project, realObjects(project), candidate, IN_FULL);
    const { tree = run.tree } = await contribution.combined();
    const recipe = recipeOfChecks((await checksFor(project, candidate.standing.target ?? "")).project);
    await rememberCheck(project, { ...run, tree, recipe, leaseId, branch });
    await tellOfFailedCheck(project, leaseId, run);
  });
}

function noChecks(): TreewardError {
  const problem = 'No checks are configured. Add them to treeward.toml, as check = ["npm test"] under [land].';
  return new TreewardError("CONFIG_INVALID", problem);
}
