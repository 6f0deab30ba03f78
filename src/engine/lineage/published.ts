// The branch on a remote under which a lease's work is published.

import { Containment, isContained } from "../platform/git/history";
import type { Ref } from "../platform/git/refs";
import { HEADS, onRemotes, REMOTES, reflogOf, remoteBranchOf, tipOf, trunkNames } from "../platform/git/refs";
import type { Repository } from "../platform/git/repository";
import { askGit } from "../platform/git/run";
import type { Publication } from "../state/origin";
import type { Started } from "./target";
import { targetCommitsOf, targetOf } from "./target";

export interface Published extends Publication {
  /** As last fetched. Undefined if the branch has gone from the remote, even if a stranger has its name by now. */
  tip: string | undefined;
}

/** What `push` has on record for the lease's branch, or else what a plain `git push` has left. */
export async function publishedAs(repository: Repository, refs: Ref[], lease: Started): Promise<Published | undefined> {
  const publication = (await onRecord(repository, refs, lease)) ?? (await pushedByHand(repository, refs, lease));
  if (!publication) return undefined;
  const { seen, commit } = publication;
  const tip = refs.find(({ name }) => name === trackingRefOf(publication))?.commit;
  if (!tip || !seen) return { ...publication, tip };
  const containment = new Containment(repository.mainDir);
  const isBack =
    (await containment.isWithin(commit ?? seen, [tip])) ||
    (await containment.isWithin(seen, [tip])) ||
    (await wasPushedFromHere(repository, refs, lease, publication));
  return { ...publication, tip: isBack ? tip : undefined };
}

export function trackingRefOf(publication: Pick<Publication, "remote" | "branch">): string {
  return REMOTES + nameOnRemote(publication);
}

export function nameOnRemote({ remote, branch }: Pick<Publication, "remote" | "branch">): string {
  return `${remote}/${branch}`;
}

/** Git may have renamed the branch here since, or the remote. */
async function onRecord({ mainDir, commonDir }: Repository, refs: Ref[], { pushed, branch: local }: Started) {
  if (!pushed || !local) return undefined;
  if (pushed.local !== local) {
    const reflog = await reflogOf(commonDir, HEADS + local);
    if (!reflog.some(({ message }) => message.startsWith(`Branch: renamed ${HEADS}${pushed.local} to `)))
      return undefined;
  }
  const hasRemote =
    refs.some(({ name }) => name.startsWith(`${REMOTES}${pushed.remote}/`)) ||
    (await askGit(mainDir, ["remote", "get-url", "--", pushed.remote])) !== undefined;
  if (hasRemote) return { ...pushed, local };
  for (const { remote, commit } of onRemotes(refs, pushed.branch))
    if (pushed.commit && (await new Containment(mainDir).isWithin(pushed.commit, [commit])))
      return { ...pushed, local, remote };
  return undefined;
}

/** A name alone proves nothing, since a colleague's agent may have chosen the same one. */
async function pushedByHand(repository: Repository, refs: Ref[], lease: Started): Promise<Publication | undefined> {
  const { branch, pushingTo } = lease;
  const tip = tipOf(refs, branch);
  if (!branch || !tip) return undefined;
  const tracked = refs.find(({ name }) => name === HEADS + branch)?.upstream ?? "";
  const on = (remote: string, name: string) => ({ local: branch, remote, branch: name, commit: null });
  if (pushingTo && (await hasArrived(repository, refs, branch, pushingTo)))
    return on(pushingTo.remote, pushingTo.branch);
  const namesakes = onRemotes(refs, branch);
  if (!tracked && namesakes.length === 0) return undefined;
  const target = targetOf(repository, refs, lease);
  if (branch === target) return undefined;

  const remote = tracked.split("/")[2] ?? "";
  if (tracked === trackingRefOf(on(remote, branch))) return on(remote, branch);
  for (const namesake of namesakes) {
    const { commit } = namesake;
    const shared = commit === tip ? tip : await askGit(repository.mainDir, ["merge-base", commit, tip]);
    const isOwn =
      shared &&
      shared !== lease.baseCommit &&
      (commit === tip || !(await isContained(repository.mainDir, shared, targetCommitsOf(repository, refs, lease))));
    if (isOwn || (await wasPushedFromHere(repository, refs, lease, namesake)))
      return on(namesake.remote, namesake.branch);
  }

  // As after `git push -u origin HEAD:another-name`.
  const upstream = tracked.startsWith(REMOTES) ? remoteBranchOf(refs, branch) : undefined;
  const targetNames = [target, remoteBranchOf(refs, target)?.branch, ...trunkNames(repository, refs)];
  if (!upstream || targetNames.includes(upstream.branch)) return undefined;
  const isOwn = await wasPushedFromHere(repository, refs, lease, upstream);
  return isOwn ? on(upstream.remote, upstream.branch) : undefined;
}

/** Whether a push of `local` got through before it was killed. */
async function hasArrived(
  { commonDir, mainDir }: Repository,
  refs: Ref[],
  local: string,
  push: NonNullable<Started["pushingTo"]>,
) {
  const there = refs.find(({ name }) => name === trackingRefOf(push))?.commit;
  if (!there || !(await new Containment(mainDir).isWithin(push.commit, [there]))) return false;
  return (await reflogOf(commonDir, HEADS + local)).some(({ commit }) => commit === push.commit);
}

/** The reflogs tell, even once an amend or a rebase has left the two with no commit in common. */
async function wasPushedFromHere(
  repository: Repository,
  refs: Ref[],
  lease: Started,
  place: Pick<Publication, "remote" | "branch">,
): Promise<boolean> {
  const { commonDir, mainDir } = repository;
  const last = (await reflogOf(commonDir, trackingRefOf(place))).find(({ message }) => message === "update by push");
  if (!last || last.commit === lease.baseCommit) return false;
  const wasItsTip = (await reflogOf(commonDir, HEADS + lease.branch)).some(({ commit }) => commit === last.commit);
  return wasItsTip && !(await isContained(mainDir, last.commit, targetCommitsOf(repository, refs, lease)));
}
