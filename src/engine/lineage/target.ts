// A lease's target is the local branch that its work is meant for. Every count is measured against it.

import type { Span } from "../platform/git/history";
import type { Ref } from "../platform/git/refs";
import { localTrunk, onRemotes, REMOTES, remoteTrunks, tipOf } from "../platform/git/refs";
import type { Repository } from "../platform/git/repository";
import type { Lease } from "../state/lease";

export type Started = Pick<Lease, "branch" | "baseRef" | "baseCommit" | "target" | "builtOn">;

/** Once the branch that it started from has gone, that is the trunk. */
export function targetOf(repository: Repository, refs: Ref[], lease: Started): string | null {
  const named = namedTarget(refs, lease);
  return named && commitsOf(refs, named, lease.baseRef).length > 0 ? named : localTrunk(repository, refs);
}

/** Commits that the target's remote already has are not the lease's to bring, however stale the local branch is. */
export function spanOf(repository: Repository, refs: Ref[], lease: Started, tip: Span["tip"]): Span {
  const against = targetCommitsOf(repository, refs, lease);
  // Nor are those that it was built on, even once their own branch has been rebased, squashed or discarded.
  const wasGiven = against.length === 0 || lease.builtOn || isOrphaned(repository, refs, lease);
  return { tip, against: [...new Set(wasGiven ? [...against, lease.baseCommit] : against)] };
}

/** The tip of its target, and then those of the target's remote branches. */
export function targetCommitsOf(repository: Repository, refs: Ref[], lease: Started): string[] {
  const target = targetOf(repository, refs, lease);
  return target ? commitsOf(refs, target, lease.baseRef) : [];
}

/** Whether the branch that it started from has gone. */
export function isOrphaned(repository: Repository, refs: Ref[], lease: Started): boolean {
  const named = namedTarget(refs, lease);
  return named !== null && named !== targetOf(repository, refs, lease);
}

function namedTarget(refs: Ref[], { target, baseRef, branch }: Started): string | null {
  if (target !== undefined) return target;
  const isRemote = refs.some(({ name }) => name === REMOTES + baseRef) && !/^[^/]+\/pull\/\d+$/.test(baseRef);
  const derived = tipOf(refs, baseRef) ? baseRef : isRemote ? baseRef.slice(baseRef.indexOf("/") + 1) : null;
  return derived === branch || derived === "HEAD" ? null : derived;
}

/** The local branch's first, if it exists. */
function commitsOf(refs: Ref[], target: string, baseRef: string): string[] {
  // In a fork, the branch that it started from may have another name than the local one that tracks it.
  const source = remoteTrunks(refs).filter(({ name }) => name === REMOTES + baseRef);
  const remotes = [...onRemotes(refs, target), ...source].map(({ commit }) => commit);
  return [tipOf(refs, target), ...remotes].filter((commit) => commit !== undefined);
}
