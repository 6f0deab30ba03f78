// A lease's target is the local branch that its work is meant for. Every count is measured against that branch together
// with its upstream, as last fetched.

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
import type { HasState } from "../platform/layout";
import { endedLeases } from "../state/ended";
import type { KeptBranch } from "../state/kept-branches";
import { isKeptBranch, keptBranches } from "../state/kept-branches";
import type { Lease } from "../state/lease";
import { isEnded } from "../state/lease";
import type { Origin } from "../state/origin";
import { originOf } from "../state/origin";
import { liveLeases } from "../state/store";

export type Started = Origin & Pick<Lease, "branch">;

/** Once the branch that it started from has gone, that is the target of the lease below it, or else the trunk. */
export function targetOf(repository: Repository, refs: Ref[], lease: Started): string | null {
  const existing = (one: Started) => {
    const named = namedTarget(refs, one);
    return named && commitsOf(repository, refs, named, one).length > 0 ? named : undefined;
  };
  const target =
    existing(lease) ?? leasesBelow(repository, lease).map(existing).find(Boolean) ?? localTrunk(repository, refs);
  return target && realBranch(refs, target);
}

/** The tip of its target, and then what the target has on a remote, however stale the local branch is. */
export function targetCommitsOf(repository: Repository, refs: Ref[], lease: Started): string[] {
  const target = targetOf(repository, refs, lease);
  return target ? commitsOf(repository, refs, target, lease) : [];
}

/** Those that it was built on and that are still on record, the nearest first. */
export function leasesBelow(state: HasState, { builtOn = [] }: Origin): (Lease | KeptBranch)[] {
  return builtOn.flatMap((id) => {
    const [live] = liveLeases(state).scan([id]).records;
    const kept = () => keptBranches(state).find(({ leaseId, isSideBranch }) => leaseId === id && !isSideBranch);
    return live ?? kept() ?? endedLeases(state).scan([id]).records;
  });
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
function commitsOf(state: HasState, refs: Ref[], target: string, lease: Started): string[] {
  const { baseRef, baseCommit, opened } = lease;
  // A lower lease's branch on a remote is only a copy, which may be out of date or have outlived it.
  if (upstreamOf(refs, target) && leasesBelow(state, lease).some((lower) => hasOwnBranch(lower, target)))
    return [tipOf(refs, target) ?? []].flat();
  const source = opened ? undefined : refs.find(({ name }) => name === REMOTES + baseRef);
  const isUntracked = source && source !== upstreamOf(refs, target);
  return [...commitsOfBranch(refs, target), ...(isUntracked ? [baseCommit] : [])];
}

function hasOwnBranch(source: Lease | KeptBranch, branch: string): boolean {
  return source.branch === branch && (isKeptBranch(source) || source.ownsBranch);
}

/** A lease or a kept branch, as far as finding its intakes needs. Only one with a tree has `gitDir`. */
export type Taker = Started & Pick<Lease, "leaseId"> & { gitDir?: string | null };

/** Git's folder for an ended lease's tree may be another tree's by now. */
export function asTaker(source: Lease | KeptBranch): Taker {
  const gitDir = isKeptBranch(source) || isEnded(source) ? null : source.gitDir;
  return { ...originOf(source), leaseId: source.leaseId, branch: source.branch, gitDir };
}
