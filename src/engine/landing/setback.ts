// Why a lease was not landed, synced or pushed, and the commands that get it there.

import { branchesOfLeases } from "../lifecycle/branches";
import type { Submission } from "../lineage/landings";
import { submissionOf } from "../lineage/landings";
import type { ErrorCode } from "../platform/errors";
import { explain, TreewardError } from "../platform/errors";
import { Containment } from "../platform/git/history";
import type { Ref } from "../platform/git/refs";
import { checkoutOf, commitsOfBranch, nameOfLine } from "../platform/git/refs";
import type { Repository } from "../platform/git/repository";
import type { HasState } from "../platform/layout";
import { type CommandLine, gitIn, program, spell, treeward } from "../platform/next-action";
import { someOf } from "../platform/text";
import { endedLeases } from "../state/ended";
import type { Named } from "../state/lease";
import { label, lastBranchOf } from "../state/lease";
import { liveLeases } from "../state/store";
import type { Fault } from "./check";
import type { CheckRun } from "./check-results";
import type { Candidate } from "./review/candidates";

const MOST_LINES = 20;

/** `nextActions` removes the cause. The view adds the command that tries again. */
export class Setback extends TreewardError {
  constructor(
    code: ErrorCode,
    message: string,
    nextActions: CommandLine[],
    readonly details: {
      paths?: string[];
      /** The file that has the output of a failed check. */
      log?: string;
      /** The end of that output. */
      lastLines?: string[];
      /** The run of the checks that the lease has failed. */
      run?: CheckRun;
      /** Words that the next `land` needs besides the lease's name. */
      retryWith?: string[];
      /** The branch that the next `land` must name instead, or null for the lease's own target. */
      retryInto?: string | null;
      /** The same `land` would fail again. */
      isFinal?: boolean;
    } = {},
  ) {
    super(code, message, nextActions);
  }
}

export class Conflict extends Error {
  constructor(readonly paths: string[]) {
    super("The two sides conflict.");
  }
}

export interface Failure {
  lease: Named & Pick<Submission, "branch"> & { wasLive?: boolean };
  error: TreewardError;
  /** The failure at the bottom of its stack, which is all that keeps it from landing. */
  cause?: Failure;
}

/** Where a lease's work can be changed, and the commands that must first bring a tree back. */
export function workplaceOf(state: HasState, { leaseId, rid, branch }: Submission) {
  const [live, ended] = [liveLeases(state).get(leaseId), endedLeases(state).get(leaseId)];
  const lease = live ?? (ended && lastBranchOf(ended) === branch ? ended : undefined);
  if (!lease) {
    const name = branch ?? rid;
    return {
      where: `a tree for ${branch}`,
      first: [treeward("spawn", "--rid", rid, "--branch", name)],
      git: (...args: string[]) => treeward("exec", name, "--", "git", ...args),
    };
  }
  const first = live ? [] : [treeward("restore", { leaseId })];
  return { where: lease.path, first, git: (...args: string[]) => gitIn(lease.path, ...args) };
}

/** The commands that sync it. A kept branch needs a tree first, and may get a new lease with that. */
export function syncing(state: HasState, { lease, branch }: Pick<Candidate, "lease" | "branch">): CommandLine[] {
  const { first } = workplaceOf(state, submissionOf(lease, lease.baseCommit, branch));
  return [...first, treeward("sync", first.length > 0 && branch ? branch : lease)];
}

export interface Aim {
  /** The branch to take in, which is the target's upstream while the local one is behind that. */
  target: string;
  rebases: boolean;
  /** The last commit that is not the lease's to bring. A plain merge or rebase would bring it all the same. */
  ownAfter?: string;
}

/** The commands that give a lease's tree what its target has, so that it shows the fault. */
function takingInTarget(state: HasState, submission: Submission, { target, rebases, ownAfter }: Aim) {
  const { where, first, git } = workplaceOf(state, submission);
  const rebase = ownAfter ? ["rebase", "--onto", target, ownAfter] : ["rebase", target];
  return { where, commands: [...first, rebases ? git(...rebase) : git("merge", "--no-edit", target)] };
}

/** `other` names the target with the leases that land before this one. */
export function conflictWith(
  state: HasState,
  submission: Submission,
  aim: Aim,
  other: string,
  paths: string[],
): Setback {
  const { where, commands } = takingInTarget(state, submission, aim);
  const finish = aim.rebases ? "finish the rebase" : "commit";
  const message = `It conflicts with ${other} in ${someOf(paths, 10)}. Resolve that in ${where}, ${finish}, and land it again.`;
  return new Setback("CONFLICT", message, commands, { paths });
}

export function failedCheck(state: HasState, submission: Submission, aim: Aim, fault: Fault): Setback {
  const { where, commands } = takingInTarget(state, submission, aim);
  const message = `Combined with ${aim.target}, it fails. ${fault.summary}\nMend it in ${where}, commit, and land it again.`;
  return new Setback("CHECK_FAILED", message, commands, { log: fault.log, lastLines: fault.lastLines, run: fault.run });
}

export function failingAlready(target: string, { summary, lastLines, log }: Fault): Setback {
  return new Setback("CHECK_FAILED", `${target} fails the checks by itself. ${summary}\nMend ${target} first.`, [], {
    log,
    lastLines,
  });
}

export function entangledWith(state: HasState, submission: Submission, commits: string[]): Setback {
  const { where, first, git } = workplaceOf(state, submission);
  const named = someOf(commits.map((commit) => commit.slice(0, 10)));
  const message = `Between its own commits lies work that it only took in, and that has since been undone: ${named}. Take that out in ${where}.`;
  const drops = commits.map((commit) => git("rebase", "--rebase-merges", "--onto", `${commit}^`, commit));
  return new Setback("CONFLICT", message, [...first, ...drops]);
}

/** For a lease that ended, or lost the submitted commit, during its landing. */
export function withdrawn(how: string, isFinal: boolean): Setback {
  return new Setback(isFinal ? "LEASE_NOT_FOUND" : "TARGET_MOVED", `It ${how} while the landing was under way.`, [], {
    isFinal,
  });
}

/** Keeps the first line and the last lines of git's failure, since a hook may have printed a great deal. */
export function asSetback(cause: unknown): TreewardError {
  const error = explain(cause);
  const [first = "", ...rest] = error.message.split("\n");
  return error.code === "GIT_FAILED" && rest.length > 0
    ? new Setback(error.code, first, error.nextActions as CommandLine[], { lastLines: rest.slice(-MOST_LINES) })
    : error;
}

/** `own` is the lease's own target. If that is its branch too, its commits are where they were meant to go. */
export function onItsOwnTarget({ leaseId, branch, wasLive }: Submission, own: string | null): Setback {
  if (own !== branch) return new Setback("BASE_NOT_FOUND", `It is on ${branch} itself.`, [], { retryInto: null });
  const message = `It is on ${branch} itself, which has its commits already. For another branch, give --into.`;
  const next = wasLive ? [treeward("release", { leaseId })] : [];
  return new Setback("BASE_NOT_FOUND", message, next, { isFinal: true });
}

/** The repository has no trunk, and its main checkout is on no branch. */
export function withoutTarget(start: string): Setback {
  const message = "It has no target. Name one with --into, or make one.";
  return new Setback("BASE_NOT_FOUND", message, [program("git", "branch", "main", start)], { retryInto: "main" });
}

/** Landing it would bring along the commits of a lease that could not land, or would change that lease. */
export function heldBackBy(below: Failure, lease: Failure["lease"], outcome = "did not land"): Failure {
  const error = new Setback(below.error.code, `It is stacked on ${label(below.lease)}, which ${outcome}.`, []);
  return { lease, error, cause: below.cause ?? below };
}

/** Undefined unless the target and its upstream each have commits that the other lacks. */
export async function divergenceOf(repository: Repository, refs: Ref[], target: string): Promise<Setback | undefined> {
  const [, upstream] = await new Containment(repository.mainDir).foremostOf(commitsOfBranch(refs, target));
  if (!upstream || branchesOfLeases(repository).has(target)) return undefined;
  const [name, checkout] = [nameOfLine(refs, target, upstream), checkoutOf(repository, target)];
  const rebase = checkout ? gitIn(checkout, "rebase", name) : gitIn(repository.mainDir, "rebase", name, target);
  const message = `${target} has diverged from ${name}: each has commits that the other lacks. To join them: ${spell(rebase)}`;
  return new Setback("TARGET_MOVED", message, [rebase]);
}
