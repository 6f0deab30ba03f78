// A lease brings the commits that its target lacks, except for two kinds that ancestry cannot show: those whose work the
// target has by a squash or a rebase, here or on a remote, and those that it only took in, from a lease or a branch that
// has let go of them. `diff`, `conflicts`, the board, `land` and the test of what is merged all take their answer from here.

import type { Project } from "../config/project";
import { Containment, type Span } from "../platform/git/history";
import type { Ref } from "../platform/git/refs";
import { askGit } from "../platform/git/run";
import { withScratchObjects } from "../platform/git/trial-merge";
import { abandonedIn } from "./abandoned";
import type { Arrival, Landed, PastArrival } from "./landings";
import { allArrivals } from "./landings";
import { MergeAnswers } from "./merge-answers";
import { RemoteMerges } from "./remote-merges";
import type { Taker } from "./target";
import { targetCommitsOf } from "./target";
import { mergeAside, throwawayCommit } from "./throwaway";

/** All are commits in the lease's own history. */
export interface Borrowed {
  /** The work up to `tip` came to the target as `commit`. A lease that has merged that commit needs no help from us. */
  copies: { tip: string; commit: string; isMergedBack: boolean }[];
  /** The work up to these is not on the target, and must not get there. */
  leftOut: string[];
  /**
   * These must not get there either, but lie between the lease's own commits, so that only its holder can take them
   * out.
   */
  entangled?: string[];
}

export const NOTHING_BORROWED: Borrowed = { copies: [], leftOut: [] };

type Borrower = Taker & { tip: string };

/** The lease's own commits are those that come after these. */
export function borrowedTips({ copies, leftOut }: Borrowed): string[] {
  return [...new Set([...copies.map(({ tip }) => tip), ...leftOut])];
}

/** What a merge with the target must be told to start from. */
export function mergeBasesOf({ copies, leftOut }: Borrowed): string[] {
  return borrowedTips({ copies: copies.filter(({ isMergedBack }) => !isMergedBack), leftOut });
}

/** Answers for any number of leases, from one look at the refs and the log. */
export class Lineage {
  private logged: PastArrival[] | undefined;
  readonly containment: Containment;
  readonly answers: MergeAnswers;
  private readonly remoteMerges: RemoteMerges;

  constructor(
    private readonly project: Project,
    private readonly refs: Ref[],
  ) {
    this.containment = new Containment(project.mainDir);
    this.answers = new MergeAnswers(project);
    this.remoteMerges = new RemoteMerges(project, refs, this.containment, this.answers);
  }

  /** Its own commits are those that `tip` has and none of `against` has. */
  async spanOf(lease: Taker, tip: Span["tip"]): Promise<Span & { borrowed: Borrowed }> {
    const targets = targetCommitsOf(this.project, this.refs, lease);
    const borrowed = tip ? await this.borrowedBy({ ...lease, tip }, targets) : NOTHING_BORROWED;
    const against = [...(targets.length > 0 ? targets : [lease.baseCommit]), ...borrowedTips(borrowed)];
    return { tip, against: [...new Set(against)], borrowed };
  }

  /** Whether it has been merged on a remote, and has gained no commit since. */
  async isMergedRemotely(lease: Borrower): Promise<boolean> {
    if (!(await this.remoteMerges.includes(lease))) return false;
    return this.isWithin(lease.tip, (await this.spanOf(lease, lease.tip)).against);
  }

  /**
   * `destination` holds the commit that it would land on, and then that branch's upstream. `planned` land just before
   * it.
   */
  async borrowedBy(lease: Borrower, destination: string[], planned: Arrival[] = []): Promise<Borrowed> {
    const { project, refs } = this;
    if (destination.length === 0) return NOTHING_BORROWED;
    const { copies, leftOut, landed } = await this.landedBefore(lease, destination, planned);

    const known = { project, refs, arrivals: this.arrivals, isWithin: this.isWithin.bind(this) };
    const abandoned = await abandonedIn(known, lease, landed);
    return { copies, leftOut: [...new Set([...leftOut, ...abandoned.leftOut])], entangled: abandoned.entangled };
  }

  /** A branch's last landing includes those before it, and whatever had landed on that branch. */
  private async landedBefore(lease: Borrower, destination: string[], planned: Arrival[]) {
    const [copies, leftOut]: [Borrowed["copies"], string[]] = [[], []];
    const [landed, accounted] = [[...destination], new Set<string>()];
    const standing = this.arrivals.filter(({ isUndone }) => !isUndone);
    const arrivals: Landed[] = [...(await this.remoteMerges.around(lease)), ...standing, ...planned];
    for (const arrival of arrivals.filter((one) => isKin(lease, one)).reverse()) {
      const route = `${arrival.branch ?? arrival.leaseId} ${arrival.into}`;
      if (accounted.has(route)) continue;
      const tip = await this.sharedWith(lease, arrival.tip, destination);
      if (!tip) accounted.add(route);
      if (!tip || !(await this.isWithin(arrival.commit, landed)) || (await this.isTakenBack(arrival, destination)))
        continue;
      accounted.add(route);
      landed.push(arrival.tip);
      copies.push({ tip, commit: arrival.commit, isMergedBack: await this.isWithin(arrival.commit, [lease.tip]) });
      for (const commit of arrival.leftOut ?? []) {
        const shared = await this.sharedWith(lease, commit, destination);
        if (shared) leftOut.push(shared);
      }
    }
    return { copies, leftOut, landed };
  }

  /** Looks at the upstream if only that has the merge. A local branch that is behind would look like a revert. */
  private async isTakenBack(arrival: Landed, destination: string[]): Promise<boolean> {
    const [first = "", ...others] = await this.containment.foremostOf(destination);
    const onto = others.length > 0 && (await this.isWithin(arrival.commit, others)) ? others[0] : first;
    return wasReverted(this.project, arrival, onto ?? first);
  }

  /** The last commit that the lease shares with `commit`, unless `holders` have it. Git may have collected `commit`. */
  private async sharedWith({ tip }: Borrower, commit: string, holders: string[]): Promise<string | undefined> {
    if (await this.isWithin(commit, holders)) return undefined;
    const shared = await askGit(this.project.mainDir, ["merge-base", tip, commit]);
    return shared && !(await this.isWithin(shared, holders)) ? shared : undefined;
  }

  private isWithin(commit: string, tips: string[]): Promise<boolean> {
    return this.containment.isWithin(commit, tips);
  }

  /** A damaged log stops every landing, but need not stop a look or a release. */
  private get arrivals(): PastArrival[] {
    try {
      this.logged ??= allArrivals(this.project);
    } catch {
      this.logged = [];
    }
    return this.logged;
  }
}

/** Whether that was a landing of this lease, or of one that it was built on. */
function isKin({ leaseId, builtOn = [], branch }: Borrower, other: Landed): boolean {
  const isSameBranch = branch !== null && other.branch === branch;
  return isSameBranch || [leaseId, ...builtOn].includes(other.leaseId) || other.stacked.includes(leaseId);
}

/** A landing has been taken back if reverting it now would change nothing. */
export async function wasReverted(project: Project, { base, commit }: Landed, onto: string): Promise<boolean> {
  const cwd = project.mainDir;
  if (commit === onto) return false;
  const [revert] = await withScratchObjects(project, async (objects) => {
    const after = (files: string) => throwawayCommit(cwd, `${files}^{tree}`, [commit], { objects });
    return mergeAside(project, objects, [await Promise.all([after(onto), after(base)])], { onto });
  });
  if (revert?.isClean) return revert.tree === (await askGit(cwd, ["rev-parse", `${onto}^{tree}`]));
  // Its lines have changed since, so only the message that `git revert` writes can tell.
  const naming = ["rev-list", "--max-count=1", `--grep=This reverts commit ${commit}`, `${commit}..${onto}`, "--"];
  return Boolean(await askGit(cwd, naming));
}
