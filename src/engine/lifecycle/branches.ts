// What becomes of a lease's branches. Only one that we made is deleted, and only when its work is somewhere else.

import { join } from "node:path";
import type { Project } from "../config/project";
import { Lineage } from "../lineage/borrowed";
import type { Taker } from "../lineage/target";
import { asTaker, type Started, targetCommitsOf, targetOf } from "../lineage/target";
import { bestEffort } from "../platform/failures";
import { readText } from "../platform/files";
import { distanceOf, isContained } from "../platform/git/history";
import { checkMerged } from "../platform/git/merged";
import {
  branchIn,
  checkoutOf,
  HEADS,
  listBranches,
  localTrunk,
  type Ref,
  tipOf,
  trunkNames,
  upstreamOf,
} from "../platform/git/refs";
import type { Repository } from "../platform/git/repository";
import { tryGit } from "../platform/git/run";
import { fileNameFor } from "../platform/ids";
import type { HasState } from "../platform/layout";
import type { Locked } from "../platform/lock";
import { standsFor } from "../platform/naming";
import { mapLimited } from "../platform/parallel";
import { plural } from "../platform/text";
import { timestamp } from "../platform/units";
import type { KeptBranch } from "../state/kept-branches";
import { keptBranch, keptBranches, shortNameOfKept } from "../state/kept-branches";
import type { EndedLease, Lease } from "../state/lease";
import { isEnded, lastBranchOf } from "../state/lease";
import type { LeaseName } from "../state/lookup";
import { findAttempt, matchLive, requireOneAttempt } from "../state/lookup";
import { originOf } from "../state/origin";
import { liveLeases } from "../state/store";
import { activityIn, hasLiveSession } from "./activity";
import { findSideBranches } from "./side-branches";

type Keeper = Started &
  Pick<Lease, "leaseId" | "rid" | "hookName" | "name"> &
  Partial<Pick<Lease, "purpose" | "isNamedByTask" | "firstPrompt" | "lastTurn">>;

export function keepBranch(state: HasState, branch: string, lease: Keeper, isSideBranch?: true): void {
  const { leaseId, rid, purpose, isNamedByTask, firstPrompt, lastTurn } = lease;
  // Asking for the same name again continues only the lease's own branch.
  const [hookName, name] = isSideBranch ? [null, null] : [lease.hookName, lease.name];
  const record = {
    branch,
    leaseId,
    rid,
    name,
    isNamedByTask,
    purpose,
    firstPrompt,
    lastTurn,
    hookName,
    ...originOf(lease),
    keptAt: timestamp(),
    isSideBranch,
  };
  keptBranches(state).put(fileNameFor(branch), record);
}

export function forgetBranch(state: HasState, branch: string): void {
  keptBranches(state).delete(fileNameFor(branch));
}

/** Also finds a kept branch, which may outlive the record of its lease, or be one of several that the lease left. */
export function findLeaseOrBranch(state: HasState, wanted: LeaseName): Lease | KeptBranch {
  const { name } = wanted;
  requireOneAttempt(state, wanted);
  const exact = matchLive(state, wanted) ?? (name === undefined ? undefined : keptBranch(state, name));
  if (exact) return exact;
  try {
    return findAttempt(state, wanted);
  } catch (error) {
    const [only, ...others] = keptBranches(state).where(
      (kept) =>
        standsFor(name, shortNameOfKept(kept)) || (!kept.isSideBranch && (name === kept.leaseId || name === kept.rid)),
    );
    if (only && others.length === 0) return only;
    throw error;
  }
}

/** Where an ended lease's work stands now. A branch of ours that has gone was merged, and brings nothing. */
export function tipOfEnded(state: HasState, refs: Ref[], lease: EndedLease): string | undefined {
  const { ending, branch, ownsBranch } = lease;
  const name = lastBranchOf(lease);
  return (
    branchTipOf(state, refs, lease, name) ?? (ownsBranch && name === branch ? undefined : (ending.tip ?? undefined))
  );
}

/** Undefined if the branch has gone, or if the lease has ended and its branch's name has passed to a later one. */
export function branchTipOf(state: HasState, refs: Ref[], lease: Lease, name: string | null): string | undefined {
  const tip = tipOf(refs, name);
  if (!tip || !name || !isEnded(lease) || !lease.ownsBranch || name !== lease.branch) return tip;
  return keptBranch(state, name)?.leaseId === lease.leaseId ? tip : undefined;
}

export interface BranchFates {
  /** Null unless the branch is one we made. */
  branch: { name: string; kept: boolean; commits: number } | null;
  /** The unmerged branches that were made or renamed in the tree. */
  sideBranches: { name: string; commits: number }[];
}

/**
 * Decides what becomes of the branches of a lease whose tree has just gone. `gitDir` is git's folder for that tree,
 * which is still there. The function that it returns carries the decision out.
 */
export async function planBranches(project: Project, lease: Lease, { refs, gitDir }: { refs: Ref[]; gitDir?: string }) {
  const accounted = branchesOfLeases(project);
  const sides = await findSideBranches(project, lease, { refs, gitDir, accounted });
  const own = lease.ownsBranch ? lease.branch : null;
  const judge = mergeJudge(project, refs, new Set([...accounted, ...sides, ...(own ? [own] : [])]));
  const examine = async (name: string | null) => {
    const tip = tipOf(refs, name);
    if (!name || !tip) return undefined;
    // A branch that is still at a borrowed base has no work of its own, and the rescue has pinned that base.
    const isUnused = (lease.builtOn !== undefined || lease.opened === "request") && tip === lease.baseCommit;
    const isMerged =
      isUnused ||
      (await bestEffort(project, `checking whether ${name} is merged`, () =>
        judge.isMerged(tip, { ...originOf(lease), leaseId: lease.leaseId, branch: name }),
      ));
    const commits = isMerged
      ? 0
      : (await distanceOf(project.mainDir, await judge.lineage.spanOf({ ...lease, gitDir: null }, tip))).ahead;
    return { name, tip, isMerged, commits };
  };
  const [ownBranch, ...others] = await mapLimited([own, ...sides], examine);
  const unmerged = others.flatMap((side) => (side && !side.isMerged ? { name: side.name, commits: side.commits } : []));

  return async (locked: Locked<"leases", Project>): Promise<BranchFates> => {
    for (const { name } of unmerged) keepBranch(project, name, lease, true);
    if (!ownBranch) return { branch: null, sideBranches: unmerged };
    const { name, tip, isMerged, commits } = ownBranch;
    const kept = !(isMerged && (await deleteBranch(locked, name, tip)));
    if (kept) keepBranch(project, name, lease);

    return { branch: { name, kept, commits }, sideBranches: unmerged };
  };
}

export function describeBranches({ branch, sideBranches }: BranchFates): string[] {
  const kept = [...(branch?.kept ? [branch] : []), ...sideBranches];
  return kept.map(({ name, commits }) =>
    commits > 0
      ? `Kept the branch ${name}: ${plural(commits, "commit")} to merge.`
      : `Kept the branch ${name} for now.`,
  );
}

/** The branches that we made for live leases, and those kept from ended ones. */
export function branchesOfLeases(state: HasState): Set<string> {
  const owners = liveLeases(state).where(({ ownsBranch }) => ownsBranch);
  return new Set([...owners, ...keptBranches(state).all()].flatMap(({ branch }) => branch ?? []));
}

/** Merged means into its target, into the trunk's upstream, or into a local branch that is neither in `ofLeases` nor an agent's. */
export function mergeJudge(repository: Project, refs: Ref[], ofLeases: Set<string>) {
  const ours = new Set([...ofLeases, ...switchedTo(repository, refs)].map((branch) => HEADS + branch));
  const commitsOf = (some: Ref[]) => [...new Set(some.map(({ commit }) => commit))];
  const theirs = refs.filter(({ name, target }) => name.startsWith(HEADS) && !ours.has(name) && !ours.has(target));
  const covered = commitsOf([upstreamOf(refs, localTrunk(repository, refs)) ?? [], theirs].flat());
  const lineage = new Lineage(repository, refs);
  const { answers } = lineage;
  return {
    lineage,
    async isMerged(tip: string, started: Taker): Promise<boolean> {
      // A target is older than the branches that aim at it, so no two can be deleted because of each other.
      const target = targetOf(repository, refs, started);
      const areCovered = (commits: string[]) => commits.every((commit) => covered.includes(commit));
      // What is known of a published branch can change while every target stands still.
      const isSettled =
        !started.pushed &&
        answers.isSettled("anywhere", tip, covered) &&
        areCovered(targetCommitsOf(repository, refs, started));
      if (target !== null && target !== started.branch && !isSettled) {
        const { against } = await lineage.spanOf(started, tip);
        if (!areCovered(against) && (await checkMerged(repository, tip, against)).verdict === "merged") return true;
      }
      if (tip === started.baseCommit) {
        // It has no commits of its own, so any other branch that contains its base will do. Ours at the same commit do
        // not count, or each of two could be deleted because of the other.
        const others = refs.filter(({ name, commit }) => !ours.has(name) || commit !== tip);
        if (await isContained(repository.mainDir, tip, commitsOf(others))) return true;
      }
      return (await answers.ask("anywhere", tip, covered)).verdict === "merged";
    },
    remember: () => answers.remember(),
  };
}

/** For each of these whose commits have all been merged on a remote, that as a reason to end it. */
export async function whyMerged(project: Project, leases: Lease[]): Promise<Map<Lease, string>> {
  // A session may work in a tree that it has spawned without standing in it.
  const isAttended = (lease: Lease) =>
    hasLiveSession(lease) || (activityIn(project, lease)?.status ?? "idle") !== "idle";
  const active = leases.filter((lease) => lease.status === "active" && !isAttended(lease));
  const refs = active.length > 0 ? await listBranches(project) : [];
  const lineage = new Lineage(project, refs);
  const merged = await mapLimited(active, async (lease) => {
    const branch = lease.gitDir && branchIn(lease.gitDir);
    const tip = branch && tipOf(refs, branch);
    if (!tip) return [];
    const isMerged = await bestEffort(project, `checking whether ${branch} is merged`, () =>
      lineage.isMergedRemotely({ ...asTaker(lease), branch, tip }),
    );
    return isMerged ? [[lease, "its work was merged"] as const] : [];
  });
  return new Map(merged.flat());
}

/** The branches, other than a trunk, that the agents still at work have left their own for. */
function switchedTo(repository: Repository, refs: Ref[]): string[] {
  const trunks = trunkNames(repository, refs);
  return liveLeases(repository)
    .where(({ status }) => status === "active")
    .flatMap(({ gitDir, branch }) => {
      const current = gitDir && branchIn(gitDir);
      return current && current !== branch && !trunks.includes(current) ? current : [];
    });
}

/** Only if it still stands at the tip that was checked, and no worktree is on it. */
export async function deleteBranch(
  repository: Locked<"leases", Repository>,
  branch: string,
  tip: string,
): Promise<boolean> {
  const { mainDir, commonDir } = repository;
  if (checkoutOf(repository, branch)) return false;
  const deletion = ["update-ref", "--no-deref", "-d", HEADS + branch, tip];
  if (!(await tryGit(mainDir, deletion, { outlivesUs: true })).ok) return false;
  // Left behind, its upstream would pass to the next branch of that name.
  if (readText(join(commonDir, "config"))?.includes(`[branch "${branch}"]`)) {
    await tryGit(mainDir, ["config", "--local", "--remove-section", `branch.${branch}`]);
  }
  forgetBranch(repository, branch);
  return true;
}
