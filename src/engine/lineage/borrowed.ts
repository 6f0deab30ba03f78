// A lease brings the commits that its target lacks, except for two kinds that ancestry cannot show: those whose work the
// target has by a squash or a rebase, and those that it was given by a lease or a branch that has let go of them.
// `diff`, `conflicts` and `land` all take their answer from here.

import type { Project } from "../config/project";
import { isContained } from "../platform/git/history";
import type { Ref } from "../platform/git/refs";
import { askGit, tryGit } from "../platform/git/run";
import { withScratchObjects } from "../platform/git/trial-merge";
import type { Arrival } from "./landings";
import { isOrphaned, type Started, targetCommitsOf } from "./target";
import { mergeAside, throwawayCommit } from "./throwaway";

/** All are commits in the lease's own history. */
export interface Borrowed {
  /** The work up to `tip` came to the target as `commit`. A lease that has merged that commit needs no help from us. */
  copies: { tip: string; commit: string; isMergedBack: boolean }[];
  /** The work up to these is not on the target, and must not get there. */
  leftOut: string[];
}

export const NOTHING_BORROWED: Borrowed = { copies: [], leftOut: [] };

type Borrower = Started & { leaseId: string; tip: string };

/** The lease's own commits are those that come after these. */
export function borrowedTips({ copies, leftOut }: Borrowed): string[] {
  return [...new Set([...copies.map(({ tip }) => tip), ...leftOut])];
}

/** What a merge with the target must be told to start from. */
export function mergeBasesOf({ copies, leftOut }: Borrowed): string[] {
  return borrowedTips({ copies: copies.filter(({ isMergedBack }) => !isMergedBack), leftOut });
}

/** `destination` holds the commit that it would land on, and then those of that branch's remotes. `arrivals` are the oldest first. */
export async function borrowedBy(
  project: Project,
  refs: Ref[],
  lease: Borrower,
  destination: string[],
  arrivals: Arrival[],
): Promise<Borrowed> {
  const [cwd, onto] = [project.mainDir, destination[0]];
  if (!onto) return NOTHING_BORROWED;
  const { copies, leftOut }: Borrowed = { copies: [], leftOut: [] };
  /** The last commit that the lease shares with `commit`, unless `holders` have it. Git may have collected `commit`. */
  const sharedWith = async (commit: string, holders: string[]) => {
    const shared = holders.includes(commit) ? undefined : await askGit(cwd, ["merge-base", lease.tip, commit]);
    return shared && !(await isContained(cwd, shared, holders)) ? shared : undefined;
  };

  // A branch's last landing includes those before it, and whatever had landed on that branch.
  const [landed, accounted] = [[...destination], new Set<string>()];
  for (const arrival of arrivals.filter((one) => isKin(lease, one)).reverse()) {
    const route = `${arrival.branch ?? arrival.leaseId} ${arrival.into}`;
    if (accounted.has(route)) continue;
    const tip = await sharedWith(arrival.tip, destination);
    if (!tip) accounted.add(route);
    if (!tip || !(await isAncestor(cwd, arrival.commit, landed)) || (await wasReverted(project, arrival, onto)))
      continue;
    accounted.add(route);
    landed.push(arrival.tip);
    copies.push({ tip, commit: arrival.commit, isMergedBack: await isAncestor(cwd, arrival.commit, [lease.tip]) });
    for (const commit of arrival.leftOut ?? []) {
      const shared = await sharedWith(commit, destination);
      if (shared) leftOut.push(shared);
    }
  }

  // What its own target has comes along to any other branch, as in a merge. So does a pull request.
  const wasGiven = lease.builtOn?.length || isOrphaned(project, refs, lease);
  const given = wasGiven && (await sharedWith(lease.baseCommit, [...landed, ...targetCommitsOf(project, refs, lease)]));
  return { copies, leftOut: [...new Set([...leftOut, ...(given ? [given] : [])])] };
}

/** Whether that was a landing of this lease, or of one that it was built on. */
function isKin({ leaseId, builtOn = [], branch }: Borrower, other: Arrival): boolean {
  const isSameBranch = branch !== null && other.branch === branch;
  return isSameBranch || [leaseId, ...builtOn].includes(other.leaseId) || other.stacked.includes(leaseId);
}

async function isAncestor(cwd: string, commit: string, tips: string[]): Promise<boolean> {
  const input = [commit, ...tips.map((tip) => `^${tip}`), ""].join("\n");
  const { ok, stdout } = await tryGit(cwd, ["rev-list", "--max-count=1", "--stdin"], { input });
  return ok && stdout === "";
}

/** A landing has been taken back if reverting it now would change nothing. */
async function wasReverted(project: Project, { base, commit }: Arrival, onto: string): Promise<boolean> {
  const cwd = project.mainDir;
  if (commit === onto) return false;
  const [revert] = await withScratchObjects(project, async (objects) => {
    const after = (files: string) => throwawayCommit(cwd, `${files}^{tree}`, [commit], { objects });
    return mergeAside(project, objects, [await Promise.all([after(onto), after(base)])]);
  });
  if (revert?.isClean) return revert.tree === (await askGit(cwd, ["rev-parse", `${onto}^{tree}`]));
  // Its lines have changed since, so only the message that `git revert` writes can tell.
  const naming = ["rev-list", "--max-count=1", `--grep=This reverts commit ${commit}`, `${commit}..${onto}`, "--"];
  return Boolean(await askGit(cwd, naming));
}
