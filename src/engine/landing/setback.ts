// Why a lease did not land, and the commands that get it there.

import type { Submission } from "../lineage/landings";
import type { ErrorCode } from "../platform/errors";
import { TreewardError } from "../platform/errors";
import type { HasState } from "../platform/layout";
import { type CommandLine, gitIn, program, treeward } from "../platform/next-action";
import { someOf } from "../platform/text";
import { endedLeases } from "../state/ended";
import type { Named } from "../state/lease";
import { label, lastBranchOf } from "../state/lease";
import { liveLeases } from "../state/store";
import type { Fault } from "./check";

/** `nextActions` removes the cause. The landing adds the command that tries again. */
export class Setback extends TreewardError {
  constructor(
    code: ErrorCode,
    message: string,
    nextActions: CommandLine[],
    readonly details: {
      paths?: string[];
      /** The file that has the output of a failed check. */
      log?: string;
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

export interface Failure {
  lease: Named & Pick<Submission, "branch"> & { wasLive?: boolean };
  error: TreewardError;
  /** The failure at the bottom of its stack, which is all that keeps it from landing. */
  cause?: Failure;
}

/** Where a lease's work can be changed, and the commands that must first bring a tree back. */
function workplaceOf(state: HasState, { leaseId, rid, branch }: Submission) {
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

export interface Aim {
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
  const lines = [
    `Combined with ${aim.target}, it fails. ${fault.summary}`,
    ...fault.lastLines,
    `The log is ${fault.log}. Mend it in ${where}, commit, and land it again.`,
  ];
  return new Setback("CHECK_FAILED", lines.join("\n"), commands, { log: fault.log });
}

export function failingAlready(target: string, { summary, lastLines, log }: Fault): Setback {
  const lines = [
    `${target} fails the checks by itself. ${summary}`,
    ...lastLines,
    `The log is ${log}. Mend ${target} first.`,
  ];
  return new Setback("CHECK_FAILED", lines.join("\n"), [], { log });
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
export function heldBackBy(below: Failure, lease: Failure["lease"]): Failure {
  const error = new Setback(below.error.code, `It is stacked on ${label(below.lease)}, which did not land.`, []);
  return { lease, error, cause: below.cause ?? below };
}
