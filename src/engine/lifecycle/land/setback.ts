// Why a lease did not land, and the commands that get it there.

import { join } from "node:path";
import type { Strategy } from "../../config/schema";
import type { ErrorCode } from "../../platform/errors";
import { TreewardError } from "../../platform/errors";
import type { HasState } from "../../platform/layout";
import { quote, someOf } from "../../platform/text";
import { endedLeases } from "../../state/ended";
import { label, lastBranchOf } from "../../state/lease";
import { liveLeases } from "../../state/store";
import type { Fault } from "./check";
import type { Submission } from "./records";

const MOST_PATHS_IN_ADVICE = 20;

/** `nextActions` removes the cause. The landing adds the command that tries again. */
export class Setback extends TreewardError {
  constructor(
    code: ErrorCode,
    message: string,
    nextActions: string[],
    readonly details: {
      paths?: string[];
      /** The file that has the output of a failed check. */
      log?: string;
      /** Words that the next `land` needs besides the lease's name. */
      retryWith?: string[];
      /** The same `land` would fail again. */
      isFinal?: boolean;
    } = {},
  ) {
    super(code, message, nextActions);
  }
}

export interface Failure {
  lease: Pick<Submission, "leaseId" | "rid" | "branch"> & { wasLive?: boolean };
  error: TreewardError;
}

export function gitIn(folder: string, ...args: string[]): string {
  return `git -C ${[folder, ...args].map(quote).join(" ")}`;
}

/** Where a lease's work can be changed, and the commands that must first bring a tree back. */
function workplaceOf(state: HasState, { leaseId, rid, branch }: Submission) {
  const [live, ended] = [liveLeases(state).get(leaseId), endedLeases(state).get(leaseId)];
  const lease = live ?? (ended && lastBranchOf(ended) === branch ? ended : undefined);
  if (!lease) {
    const name = quote(branch ?? rid);
    return {
      where: `a tree for ${branch}`,
      first: [`treeward worktree spawn --rid ${quote(rid)} --branch ${name}`],
      git: (...args: string[]) => `treeward worktree exec ${name} -- git ${args.map(quote).join(" ")}`,
    };
  }
  const first = live ? [] : [`treeward worktree restore ${leaseId}`];
  return { where: lease.path, first, git: (...args: string[]) => gitIn(lease.path, ...args) };
}

interface Aim {
  target: string;
  strategy: Strategy;
}

/** The commands that give a lease's tree what its target has, so that it shows the fault. */
function takingInTarget(state: HasState, submission: Submission, { target, strategy }: Aim) {
  const { where, first, git } = workplaceOf(state, submission);
  return {
    where,
    commands: [...first, strategy === "rebase" ? git("rebase", target) : git("merge", "--no-edit", target)],
  };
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
  const finish = aim.strategy === "rebase" ? "finish the rebase" : "commit";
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

export function onItsOwnTarget({ branch }: Submission): Setback {
  return new Setback("BASE_NOT_FOUND", `It is on ${branch} itself. Name another target with --into.`, ["git branch"], {
    isFinal: true,
  });
}

/** Landing it would bring along the commits of a lease that could not land. */
export function heldBackBy({ lease, error }: Failure): Setback {
  const message = `It is stacked on ${label(lease)}, which did not land.`;
  return new Setback(error.code, message, [], { retryWith: [lease.leaseId] });
}

/** `loose` files are untracked or ignored. The stash is shared by every worktree, so it is never the advice. */
export function overlapIn(checkout: string, edited: string[], loose: string[]): Setback {
  const paths = [...edited, ...loose];
  const which = edited.length > MOST_PATHS_IN_ADVICE ? ["--all"] : ["--", ...edited];
  const commit = gitIn(checkout, "--literal-pathspecs", "commit", "-m", "Work in progress", ...which);
  const moves = loose
    .slice(0, MOST_PATHS_IN_ADVICE)
    .map((path) => `mv -n ${quote(join(checkout, path))} ${quote(join(checkout, `${path}.mine`))}`);
  const message = `That would overwrite what is not committed in ${checkout}: ${someOf(paths, 10)}.`;
  return new Setback("TARGET_DIRTY", message, [...(edited.length > 0 ? [commit] : []), ...moves], { paths });
}
