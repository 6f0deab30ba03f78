// A lease's target is the local branch that its work is meant for. Every count is measured against it.

import type { Ref } from "../platform/git/refs";
import {
  commitsOfBranch,
  HEADS,
  localTrunk,
  REMOTES,
  realBranch,
  reflogOf,
  tipOf,
  upstreamOf,
} from "../platform/git/refs";
import type { Repository } from "../platform/git/repository";
import type { KeptBranch } from "../state/kept-branches";
import { isKeptBranch } from "../state/kept-branches";
import type { Lease } from "../state/lease";
import { isEnded } from "../state/lease";
import type { Origin } from "../state/origin";
import { originOf } from "../state/origin";

export type Started = Origin & Pick<Lease, "branch">;

/** Once the branch that it started from has gone, that is the trunk. */
export function targetOf(repository: Repository, refs: Ref[], lease: Started): string | null {
  const named = namedTarget(refs, lease);
  const target = named && commitsOf(refs, named, lease).length > 0 ? named : localTrunk(repository, refs);
  return target && realBranch(refs, target);
}

/** The tip of its target, and then what the target has on a remote, however stale the local branch is. */
export function targetCommitsOf(repository: Repository, refs: Ref[], lease: Started): string[] {
  const target = targetOf(repository, refs, lease);
  return target ? commitsOf(refs, target, lease) : [];
}

/** Whether its base came from its target or from another lease, and so is not its own to bring. */
export async function wasGivenItsBase(repository: Repository, refs: Ref[], lease: Started): Promise<boolean> {
  if (lease.opened !== undefined) return lease.opened === null;
  const named = namedTarget(refs, lease);
  if (named === null) return false;
  if (realBranch(refs, named) !== targetOf(repository, refs, lease)) return true;
  // A record from 0.2.0 or before does not say, but the target's reflog may.
  if (tipOf(refs, named) === lease.baseCommit) return true;
  return (await reflogOf(repository.commonDir, HEADS + named)).some(({ commit }) => commit === lease.baseCommit);
}

function namedTarget(refs: Ref[], { target, baseRef, branch }: Started): string | null {
  if (target !== undefined) return target;
  const isRemote = refs.some(({ name }) => name === REMOTES + baseRef) && !/^[^/]+\/pull\/\d+$/.test(baseRef);
  const derived = tipOf(refs, baseRef) ? baseRef : isRemote ? baseRef.slice(baseRef.indexOf("/") + 1) : null;
  return derived === branch || derived === "HEAD" ? null : derived;
}

/** Of a remote that the target does not track, such as one for deploys, only what the lease started from counts. */
function commitsOf(refs: Ref[], target: string, { baseRef, baseCommit, opened }: Started): string[] {
  const source = opened ? undefined : refs.find(({ name }) => name === REMOTES + baseRef);
  const isUntracked = source && source !== upstreamOf(refs, target);
  return [...commitsOfBranch(refs, target), ...(isUntracked ? [baseCommit] : [])];
}

/** With `gitDir`, it has a tree. */
export type Taker = Started & Pick<Lease, "leaseId"> & { gitDir?: string | null };

/** Git's folder for an ended lease's tree may be another tree's by now. */
export function asTaker(source: Lease | KeptBranch): Taker {
  const gitDir = isKeptBranch(source) || isEnded(source) ? null : source.gitDir;
  return { ...originOf(source), leaseId: source.leaseId, branch: source.branch, gitDir };
}
