// What becomes of a lease's branch. Only one that we made is deleted, and only when its work is somewhere else.

import { join } from "node:path";
import * as z from "zod/mini";
import type { Project } from "../config/project";
import { bestEffort } from "../platform/failures";
import { readText } from "../platform/files";
import { commitsAhead, isContained, isMerged } from "../platform/git/history";
import { checkoutOf, HEADS, type Ref, remoteTrunks, tipOf } from "../platform/git/refs";
import type { Repository } from "../platform/git/repository";
import { tryGit } from "../platform/git/run";
import { fileNameFor } from "../platform/ids";
import type { HasState } from "../platform/layout";
import { recordFolder } from "../platform/records";
import { plural } from "../platform/text";
import { timestamp } from "../platform/units";
import type { Lease } from "../state/lease";
import { liveLeases } from "../state/store";

const keptBranchSchema = z.looseObject({
  branch: z.string(),
  leaseId: z.string(),
  rid: z.string(),
  hookName: z.nullable(z.string()),
  baseRef: z.string(),
  baseCommit: z.string(),
  keptAt: z.string(),
});
export type KeptBranch = z.infer<typeof keptBranchSchema>;

export const keptBranches = recordFolder("keptBranches", keptBranchSchema);

export function keepBranch(state: HasState, branch: string, lease: Lease): void {
  const { leaseId, rid, hookName, baseRef, baseCommit } = lease;
  const record = { branch, leaseId, rid, hookName, baseRef, baseCommit, keptAt: timestamp() };
  keptBranches(state).put(fileNameFor(branch), record);
}

export function forgetBranch(state: HasState, branch: string): void {
  keptBranches(state).delete(fileNameFor(branch));
}

export interface BranchFates {
  /** Null unless the branch is one we made. */
  branch: { name: string; kept: boolean; commits: number } | null;
}

/**
 * Decides what becomes of the branches of a lease whose tree has just gone. `gitDir` is git's folder for that tree,
 * which is still there. The function that it returns carries the decision out, under the "leases" lock.
 */
export async function planBranches(project: Project, lease: Lease, { refs }: { refs: Ref[]; gitDir?: string }) {
  const { baseCommit } = lease;
  const name = lease.ownsBranch ? lease.branch : null;
  const tip = tipOf(refs, name);
  if (!name || !tip) return async (): Promise<BranchFates> => ({ branch: null });
  const isMerged = () => isDisposable(project, refs, { branch: name, baseCommit });
  const disposable = await bestEffort(project, `checking whether ${name} is merged`, isMerged);
  return async (): Promise<BranchFates> => {
    const kept = !(disposable && (await deleteBranch(project, name, tip)));
    if (kept) keepBranch(project, name, lease);
    return {
      branch: { name, kept, commits: kept ? await commitsAhead(project.mainDir, { base: baseCommit, tip }) : 0 },
    };
  };
}

export function describeBranches({ branch }: BranchFates): string[] {
  return branch?.kept ? [`Kept the branch ${branch.name}: ${plural(branch.commits, "commit")} to merge.`] : [];
}

/** Merged means into a remote's trunk, or into a local branch that is not ours. */
export async function isDisposable(
  repository: Repository,
  refs: Ref[],
  { branch, baseCommit }: { branch: string; baseCommit: string },
): Promise<boolean> {
  const tip = tipOf(refs, branch);
  if (!tip) return false;
  const ourLeases = liveLeases(repository).where(({ ownsBranch }) => ownsBranch);
  const ours = new Set([{ branch }, ...ourLeases, ...keptBranches(repository).all()].map((own) => HEADS + own.branch));
  const commitsOf = (some: Ref[]) => [...new Set(some.map(({ commit }) => commit))];
  if (tip === baseCommit) {
    // It has no commits of its own, so any other branch that contains its base will do. Ours at the same commit do
    // not count, or each of two could be deleted because of the other.
    const others = refs.filter(({ name, commit }) => !ours.has(name) || commit !== tip);
    if (await isContained(repository.mainDir, tip, commitsOf(others))) return true;
  }
  const theirs = refs.filter(({ name, target }) => name.startsWith(HEADS) && !ours.has(name) && !ours.has(target));
  return isMerged(repository.mainDir, tip, commitsOf([...remoteTrunks(refs), ...theirs]));
}

/** Only if it still stands at the tip that was checked, and no worktree is on it. Hold the "leases" lock. */
export async function deleteBranch(repository: Repository, branch: string, tip: string): Promise<boolean> {
  const { mainDir, commonDir } = repository;
  if (await checkoutOf(repository, branch)) return false;
  const deletion = ["update-ref", "--no-deref", "-d", HEADS + branch, tip];
  if (!(await tryGit(mainDir, deletion, { outlivesUs: true })).ok) return false;
  // Left behind, its upstream would pass to the next branch of that name.
  if (readText(join(commonDir, "config"))?.includes(`[branch "${branch}"]`)) {
    await tryGit(mainDir, ["config", "--local", "--remove-section", `branch.${branch}`]);
  }
  forgetBranch(repository, branch);
  return true;
}
