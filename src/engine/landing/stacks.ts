// A lease whose target is another lease's branch is stacked on it. Landed together, both go where the lower one goes.

import type { Project } from "../config/project";
import { branchesOfLeases } from "../lifecycle/branches";
import { Lineage } from "../lineage/borrowed";
import type { Submission } from "../lineage/landings";
import { submissionOf } from "../lineage/landings";
import { asTaker, leasesBelow, type Started, targetOf } from "../lineage/target";
import { graphOf } from "../platform/git/history";
import type { Ref } from "../platform/git/refs";
import { realBranch, tipOf } from "../platform/git/refs";
import type { HasState } from "../platform/layout";
import { keptBranch, keptBranches } from "../state/kept-branches";
import { liveLeases } from "../state/store";
import { amendOrigin } from "../state/transitions";
import { checkoutsWith } from "./target-checkout";

export interface Queued {
  submission: Submission;
  target: string | null;
  /** The lease in this landing that it is stacked on. */
  parent?: Submission;
}

/** Each lease comes after the one that it is stacked on, and otherwise in the order given. */
export function queuesByTarget(project: Project, refs: Ref[], submissions: Submission[], into: string | undefined) {
  // Another landing may have given it a new target while this one waited.
  const ownTarget = (one: Submission) => {
    const current = liveLeases(project).get(one.leaseId) ?? (one.branch && keptBranch(project, one.branch));
    return targetOf(project, refs, current || one);
  };
  const targets = new Map<Submission, string | null>();
  const queue: Queued[] = [];
  const enqueue = (submission: Submission): void => {
    if (targets.has(submission)) return;
    const own = ownTarget(submission);
    targets.set(submission, own);
    const parent = submissions.find((other) => other !== submission && own !== null && other.branch === own);
    if (parent) enqueue(parent);
    const target = (into && realBranch(refs, into)) ?? (parent && targets.get(parent)) ?? own;
    targets.set(submission, target);
    queue.push({ submission, parent, target });
  };
  submissions.forEach(enqueue);
  return Map.groupBy(queue, ({ target }) => target);
}

/**
 * Maps each of `leases` that is stacked, directly or not, on one of `stays` to the lease right below it. The lowest
 * first.
 */
export function stackedAbove<Upper extends Started, Lower extends { branch: string | null; path?: unknown }>(
  project: Project,
  refs: Ref[],
  leases: Upper[],
  stays: Lower[],
): Map<Upper, Upper | Lower> {
  // An agent may have switched branches, so a lower lease is also known by the tree that has the target.
  const homes = new Map(
    leases.map((lease) => {
      const target = targetOf(project, refs, lease);
      const paths: unknown[] = target ? checkoutsWith(project, target).map(({ path }) => path) : [];
      return [lease, { target, paths }];
    }),
  );
  const above = new Map<Upper, Upper | Lower>();
  const lowers: (Upper | Lower)[] = [...stays];
  for (const lower of lowers) {
    for (const [lease, { target, paths }] of homes) {
      if (target === null || (lower.branch !== target && !("path" in lower && paths.includes(lower.path)))) continue;
      homes.delete(lease);
      above.set(lease, lower);
      lowers.push(lease);
    }
  }
  return above;
}

/**
 * The ids of the live leases and kept branches that aim at this lease's branch, unless that is one of the person's own.
 */
export function leasesStackedOn(
  project: Project,
  refs: Ref[],
  lower: Pick<Submission, "leaseId" | "branch">,
): string[] {
  const { leaseId, branch } = lower;
  if (branch === null) return [];
  const stacked = [...liveLeases(project).all(), ...keptBranches(project).all()]
    .filter((other) => other.leaseId !== leaseId && targetOf(project, refs, other) === branch)
    .filter(({ builtOn }) => builtOn?.includes(leaseId) || branchesOfLeases(project).has(branch));
  return [...new Set(stacked.map((other) => other.leaseId))];
}

/** The branches of other leases that a tip contains and the commit `before` does not. */
export async function branchesBroughtBy(
  project: Project,
  refs: Ref[],
  { tip, branch }: Submission,
  before: string,
): Promise<Submission[]> {
  const live = liveLeases(project).where(({ ownsBranch }) => ownsBranch);
  const owners = [...live, ...keptBranches(project).where(({ isSideBranch }) => !isSideBranch)].filter(
    (owner) => owner.branch !== branch,
  );
  const brought = owners.length > 0 ? await graphOf(project.mainDir, [tip], [before]) : new Map();
  return owners.flatMap((owner) => {
    const own = tipOf(refs, owner.branch);
    return own && own !== owner.baseCommit && brought.has(own)
      ? { ...submissionOf(owner, own, owner.branch), wasLive: false }
      : [];
  });
}

/** Gives these leases a new target. */
export async function restack(state: HasState, leaseIds: string[], target: string): Promise<void> {
  for (const leaseId of leaseIds) await amendOrigin(state, leaseId, () => ({ target }));
}

/** A lease that stands on one that was merged on a remote moves on to that one's target. */
export async function followMergedLeases(project: Project, refs: Ref[]): Promise<void> {
  const lineage = new Lineage(project, refs);
  for (const upper of [...liveLeases(project).all(), ...keptBranches(project).all()].filter(({ builtOn }) => builtOn)) {
    const first = targetOf(project, refs, upper);
    let target = first;
    for (const lower of leasesBelow(project, upper)) {
      const tip = lower.branch === target ? tipOf(refs, target) : undefined;
      if (tip && (await lineage.isMergedRemotely({ ...asTaker(lower), tip }))) target = targetOf(project, refs, lower);
    }
    if (target && target !== first) await restack(project, [upper.leaseId], target);
  }
}
