import type { Released } from "../../engine/lifecycle/release";
import { explain } from "../../engine/platform/errors";
import type { Repository } from "../../engine/platform/git/repository";
import { program, treeward } from "../../engine/platform/next-action";
import { isWithin, workingFolder } from "../../engine/platform/paths";
import type { Lease } from "../../engine/state/lease";
import type { Context } from "../framework/context";
import type { CommandResult } from "../framework/result";

export interface Whereabouts {
  /** Where the caller stood before any tree was removed, unless their shell will leave a removed tree by itself. */
  cwd: string | undefined;
  home: string;
}

export function whereaboutsIn({ home }: Repository, { isInShellFunction }: Context): Whereabouts {
  return { cwd: isInShellFunction ? undefined : workingFolder(), home };
}

/** What removals leave for their caller to do. */
export function aftermathOf(removals: Released[], { cwd, home }: Whereabouts) {
  const wasInside = cwd !== undefined && removals.some(({ lease }) => isWithin(lease.path, cwd));
  const owing = removals.filter(({ owed }) => owed.length > 0);
  return {
    notes: wasInside ? ["The folder that you stand in is gone."] : [],
    warnings: owing.map(({ owed }) => `The tree is gone, but this failed and stays owed: ${owed.join("; ")}`),
    nextActions: [...(wasInside ? [program("cd", home)] : []), ...(owing.length > 0 ? [treeward("prune")] : [])],
  };
}

/** One of several leases that a command could not deal with. */
export type FailedLease = ReturnType<typeof failureOf>;

export function failureOf({ leaseId, rid }: Pick<Lease, "leaseId" | "rid">, error: unknown) {
  const { code, message, nextActions } = explain(error);
  return { leaseId, rid, code, message, nextActions };
}

/** Joins failures into the command's one error, which has the first one's code. Several become a list. */
export function asOneFailure(
  failed: Pick<FailedLease, "code" | "message">[],
  outcome: string,
  problems = failed.map(({ message }) => message),
): CommandResult["failure"] {
  const items = problems.map((problem) => `- ${problem.replaceAll("\n", "\n  ")}`);
  const lines = problems.length > 1 ? [`${failed.length} leases ${outcome}.`, ...items] : problems;
  return failed[0] && { code: failed[0].code, message: lines.join("\n") };
}
