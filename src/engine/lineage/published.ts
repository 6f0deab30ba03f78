// The branch on a remote under which a lease's work is published.

import { isContained } from "../platform/git/history";
import type { Ref } from "../platform/git/refs";
import { HEADS, onRemotes, REMOTES, tipOf } from "../platform/git/refs";
import type { Repository } from "../platform/git/repository";
import { askGit } from "../platform/git/run";
import type { Publication } from "../state/origin";
import type { Started } from "./target";
import { targetCommitsOf, targetOf } from "./target";

export interface Published extends Publication {
  /** As last fetched. Undefined if the branch has gone from the remote. */
  tip: string | undefined;
}

/** What `push` has on record for the lease's branch, or else what a plain `git push` has left. */
export async function publishedAs(repository: Repository, refs: Ref[], lease: Started): Promise<Published | undefined> {
  const isOnRecord = lease.pushed && lease.pushed.local === lease.branch;
  const publication = isOnRecord ? lease.pushed : await pushedByHand(repository, refs, lease);
  return publication && { ...publication, tip: refs.find(({ name }) => name === trackingRefOf(publication))?.commit };
}

export function trackingRefOf(publication: Pick<Publication, "remote" | "branch">): string {
  return REMOTES + nameOnRemote(publication);
}

export function nameOnRemote({ remote, branch }: Pick<Publication, "remote" | "branch">): string {
  return `${remote}/${branch}`;
}

/** A name alone proves nothing, since a colleague's agent may have chosen the same one. */
async function pushedByHand(repository: Repository, refs: Ref[], lease: Started): Promise<Publication | undefined> {
  const { branch } = lease;
  const tip = tipOf(refs, branch);
  if (!branch || !tip) return undefined;
  const tracked = refs.find(({ name }) => name === HEADS + branch)?.upstream ?? "";
  const namesakes = onRemotes(refs, branch);
  if ((!tracked && namesakes.length === 0) || branch === targetOf(repository, refs, lease)) return undefined;

  const on = (remote: string) => ({ local: branch, remote, branch, commit: null });
  const remote = tracked.split("/")[2] ?? "";
  if (tracked === trackingRefOf(on(remote))) return on(remote);
  for (const { remote, commit } of namesakes) {
    const shared = commit === tip ? tip : await askGit(repository.mainDir, ["merge-base", commit, tip]);
    if (!shared || shared === lease.baseCommit) continue;
    const isOwn =
      commit === tip || !(await isContained(repository.mainDir, shared, targetCommitsOf(repository, refs, lease)));
    if (isOwn) return on(remote);
  }
  return undefined;
}
