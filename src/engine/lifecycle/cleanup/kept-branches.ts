// The branches that ended leases left behind: which still await merge, and which can go.

import type { Project } from "../../config/project";
import { explain } from "../../platform/errors";
import { listBranches, tipOf } from "../../platform/git/refs";
import { withLock } from "../../platform/lock";
import { mapLimited } from "../../platform/parallel";
import { keptBranches } from "../../state/kept-branches";
import { branchesOfLeases, deleteBranch, forgetBranch, mergeJudge } from "../branches";
import type { CleanupAction } from "./action";

/** A merged branch goes if we made it. One that we did not make, or that someone deleted, only loses its record. */
export async function keptBranchActions(project: Project, onlySideBranches = false): Promise<CleanupAction[]> {
  const kept = keptBranches(project).where(({ isSideBranch }) => isSideBranch || !onlySideBranches);
  if (kept.length === 0) return [];
  const refs = await listBranches(project);
  const { isMerged, remember } = mergeJudge(project, refs, branchesOfLeases(project));
  return mapLimited(kept, async (record): Promise<CleanupAction> => {
    const { branch, leaseId, isSideBranch } = record;
    const facts = { kind: "branch", name: branch, leaseId } as const;
    const forget = async () => void forgetBranch(project, branch);
    const tip = tipOf(refs, branch);
    if (!tip) return { ...facts, reason: "it was deleted by hand", perform: forget };
    try {
      if (!(await isMerged(tip, record))) return { ...facts, reason: "it awaits merge", remember };
    } catch (error) {
      return { ...facts, reason: `it could not be checked: ${explain(error).message}` };
    }
    if (isSideBranch) {
      const reason = "it was merged; the branch stays, since treeward did not make it";
      return { ...facts, kind: "record", reason, perform: forget };
    }
    return {
      ...facts,
      reason: `it was merged, at ${tip.slice(0, 10)}`,
      async perform() {
        const deleted = await withLock(project, "leases", (locked) => deleteBranch(locked, branch, tip));
        return deleted ? undefined : { outcome: "kept", reason: "it is checked out, or has just moved" };
      },
    };
  });
}

/** Those that were made or renamed in a tree and still await merge. Nothing else would remind anyone of them. */
export async function unmergedSideBranches(project: Project): Promise<CleanupAction[]> {
  return (await keptBranchActions(project, true))
    .filter(({ perform }) => !perform)
    .map(({ remember: _, ...facts }) => facts);
}
