import type { Released } from "../../engine/lifecycle/release";
import { explain } from "../../engine/platform/errors";
import { isWithin } from "../../engine/platform/paths";
import { quote } from "../../engine/platform/text";
import type { Lease } from "../../engine/state/lease";
import type { CommandResult } from "../framework/command";

export interface Whereabouts {
  /** Where the caller stood before any tree was removed. */
  cwd: string;
  home: string;
}

/** What removals leave for their caller to do. */
export function aftermathOf(removals: Released[], { cwd, home }: Whereabouts) {
  // The function from `shell-init` takes its shell out of the tree by itself.
  const wasInside = !process.env.TREEWARD_SHELL && removals.some(({ lease }) => isWithin(lease.path, cwd));
  const owing = removals.filter(({ owed }) => owed.length > 0);
  return {
    notes: wasInside ? ["The folder that you stand in is gone."] : [],
    warnings: owing.map(({ owed }) => `The tree is gone, but this failed and stays owed: ${owed.join("; ")}`),
    nextActions: [
      ...(wasInside ? [`cd ${quote(home)}`] : []),
      ...(owing.length > 0 ? ["treeward worktree prune"] : []),
    ],
  };
}

/** One of several leases that a command could not deal with. */
export type FailedLease = ReturnType<typeof failureOf>;

export function failureOf({ leaseId, rid }: Pick<Lease, "leaseId" | "rid">, error: unknown) {
  const { code, message, nextActions } = explain(error);
  return { leaseId, rid, code, message, nextActions };
}

/** A command has one error, with the first one's code. Several are its items, so that none reads as part of another. */
export function asOneFailure(
  failed: Pick<FailedLease, "code" | "message">[],
  outcome: string,
  problems = failed.map(({ message }) => message),
): CommandResult["failure"] {
  const items = problems.map((problem) => `- ${problem.replaceAll("\n", "\n  ")}`);
  const lines = problems.length > 1 ? [`${failed.length} leases ${outcome}.`, ...items] : problems;
  return failed[0] && { code: failed[0].code, message: lines.join("\n") };
}
