// Where a new lease's folder and branch go. Hold the "leases" lock.

import type { Project } from "../config/project";
import { TreewardError } from "../platform/errors";
import { checkoutOf, listBranches, tipOf } from "../platform/git/refs";
import { tryGit } from "../platform/git/run";
import { quote } from "../platform/text";
import type { Base, Lease } from "../state/lease";
import type { Head } from "../tree/checkout";
import { type KeptBranch, keptBranches } from "./branches";
import { branchChecker, choosePath, choosePlace } from "./naming";

export interface PlacementRequest {
  root: string;
  name: string;
  base: Base;
  /** A branch asked for by name. One that exists is checked out as it stands. */
  branch: string | undefined;
  /** The caller chose the base, so an existing branch would contradict it. */
  insistsOnBase: boolean;
  hookName: string | null | undefined;
}

interface Placement {
  place: Base & Pick<Lease, "path" | "branch" | "ownsBranch">;
  head: Head;
}

export async function placeLease(project: Project, placement: PlacementRequest, live: Lease[]): Promise<Placement> {
  const { root, name, base, hookName } = placement;
  const refs = await listBranches(project);
  const onNewBranch = (place: { path: string; branch: string }) => ({
    place: { ...place, ...base, ownsBranch: true },
    head: { branch: place.branch, commit: base.baseCommit, exists: false },
  });
  const onOldBranch = (branch: string, from: Pick<Base, "baseRef" | "baseCommit">, kept: KeptBranch | undefined) => {
    const { baseRef, baseCommit } = kept ?? from;
    const path = choosePath(project, root, name, live);
    const place = { path, branch, baseRef, baseCommit, baseWarning: null, ownsBranch: kept !== undefined };
    return { place, head: { branch, commit: tipOf(refs, branch) ?? baseCommit, exists: true } };
  };

  if (placement.branch === undefined) {
    // Asking a client for the same name again continues its work.
    const kept = hookName
      ? keptBranches(project)
          .all()
          .find((record) => record.hookName === hookName)
      : undefined;
    const isFree = kept && tipOf(refs, kept.branch) && !(await checkoutOf(project, kept.branch));
    return isFree
      ? onOldBranch(kept.branch, kept, kept)
      : onNewBranch(choosePlace(project, { root, name, refs, live }));
  }

  const { branch } = placement;
  const tip = tipOf(refs, branch);
  if (!tip) {
    if (!branchChecker(refs, live)(branch)) throw inUse(branch, "clashes with the name of another branch");
    return onNewBranch({ path: choosePath(project, root, name, live), branch });
  }
  if (placement.insistsOnBase) throw inUse(branch, "exists already, and --base would reset it");
  const checkout = await checkoutOf(project, branch);
  if (checkout) throw inUse(branch, `is checked out in ${checkout}`);
  const kept = keptBranches(project)
    .all()
    .find((record) => record.branch === branch);
  return onOldBranch(branch, { baseRef: branch, baseCommit: tip }, kept);
}

export async function checkBranchName({ mainDir }: Project, branch: string): Promise<void> {
  const { stdout } = await tryGit(mainDir, ["check-ref-format", "--branch", branch]);
  if (stdout === `${branch}\n`) return;
  throw new TreewardError("USAGE", `${quote(branch)} is not a valid branch name. Nothing was made.`);
}

function inUse(branch: string, problem: string): TreewardError {
  return new TreewardError("BRANCH_IN_USE", `The branch ${branch} ${problem}. Nothing was made.`, [
    "treeward worktree list",
  ]);
}
