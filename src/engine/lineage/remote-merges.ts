// The work that was merged on a remote, where ancestry may not show it. The forge's word counts, and so does git's proof.

import type { Containment } from "../platform/git/history";
import { checkMerged } from "../platform/git/merged";
import type { Ref } from "../platform/git/refs";
import { localTrunk, tipOf, upstreamOf } from "../platform/git/refs";
import type { Repository } from "../platform/git/repository";
import { askGit } from "../platform/git/run";
import { isKeptBranch } from "../state/kept-branches";
import { isEnded } from "../state/lease";
import type { Landed } from "./landings";
import type { MergeAnswers } from "./merge-answers";
import type { Published } from "./published";
import { publishedAs } from "./published";
import type { Taker } from "./target";
import { asTaker, leasesBelow, targetOf } from "./target";

type Offer = Taker & { tip: string };

/** The work up to `head` came to the remote's target as `commit`. */
interface Merge {
  head: string;
  commit: string;
}

export class RemoteMerges {
  private readonly found = new Map<string, Promise<Landed | undefined>>();

  constructor(
    private readonly repository: Repository,
    private readonly refs: Ref[],
    private readonly containment: Containment,
    private readonly answers: MergeAnswers,
  ) {}

  /** Those of the leases that it was built on, the lowest first, and then its own. */
  async around(lease: Offer): Promise<Landed[]> {
    const below = leasesBelow(this.repository, lease).flatMap((lower) => {
      const ending = isKeptBranch(lower) || !isEnded(lower) ? undefined : lower.ending;
      const tip = ending?.branchTip ?? tipOf(this.refs, lower.branch);
      return tip ? { ...asTaker(lower), tip } : [];
    });
    const merges = await Promise.all([...below.reverse(), lease].map((one) => this.of(one)));
    return merges.filter((merge) => merge !== undefined);
  }

  /** Whether any of its own work has been merged there. A lease that has only caught up with its target has none. */
  async includes(lease: Offer): Promise<boolean> {
    if (await this.of(lease)) return true;
    const published = await publishedAs(this.repository, this.refs, lease);
    const head = published && (published.commit ?? published.tip ?? published.seen ?? lease.tip);
    if (!head || (head === lease.baseCommit && !lease.opened)) return false;
    return published.request?.state === "merged" || this.containment.isWithin(head, this.upstreamsOf(lease));
  }

  private of(lease: Offer): Promise<Landed | undefined> {
    return this.found.getOrInsertComputed(`${lease.leaseId} ${lease.branch} ${lease.tip}`, () => this.find(lease));
  }

  private async find(lease: Offer): Promise<Landed | undefined> {
    const { leaseId, branch, tip, baseCommit, opened } = lease;
    const upstreams = this.upstreamsOf(lease);
    const isUnmoved = upstreams.every((commit) => commit === baseCommit);
    if (isUnmoved || (tip === baseCommit && !opened)) return undefined;

    let most: Merge | undefined;
    for await (const { head, commit } of this.mergesOf(lease, upstreams)) {
      const covered = await this.coveredBy(head, tip, upstreams);
      if (covered && (!most || covered === tip)) most = { head: covered, commit };
      if (covered === tip) break;
    }
    if (!most) return undefined;
    const { head, commit } = most;
    return { leaseId, branch, into: "the remote", tip: head, base: `${commit}^`, commit, stacked: [] };
  }

  /** The lease may have gone on since it was pushed, and a reviewer may have added to what was pushed. */
  private async *mergesOf(lease: Offer, upstreams: string[]): AsyncGenerator<Merge> {
    const published = await publishedAs(this.repository, this.refs, lease);
    const request = published?.request;
    if (request?.state === "merged")
      yield { head: request.head, commit: request.mergeCommit ?? (upstreams[0] as string) };

    // The last commits of a branch that has gone may never have been fetched.
    const question = published && !published.tip ? "added-to" : "on-remote";
    for (const head of new Set([lease.tip, ...headsOf(published)])) {
      if (!(await this.mayAsk(head, lease))) continue;
      const { landing } = await this.answers.ask(question, head, upstreams);
      if (landing) yield { head, commit: landing };
    }
  }

  /** Git may have collected a commit that only a record names. */
  private async mayAsk(head: string, { tip }: Offer): Promise<boolean> {
    if (head === tip || this.refs.some(({ commit }) => commit === head)) return true;
    return (await askGit(this.repository.mainDir, ["cat-file", "-e", head])) !== undefined;
  }

  /** The last of the lease's commits whose work `head` has. A reviewer may have rebased them. */
  private async coveredBy(head: string, tip: string, upstreams: string[]): Promise<string | undefined> {
    const shared = head === tip ? tip : await askGit(this.repository.mainDir, ["merge-base", head, tip]);
    if (!shared) return undefined;
    if (shared !== tip && (await checkMerged(this.repository, tip, [head])).landing) return tip;
    return (await this.containment.isWithin(shared, upstreams)) ? undefined : shared;
  }

  /** A stacked lease's request may have been merged into the lower branch, or have moved on to the trunk. */
  private upstreamsOf(lease: Offer): string[] {
    const { repository, refs } = this;
    const branches = [targetOf(repository, refs, lease), ...(lease.builtOn ? [localTrunk(repository, refs)] : [])];
    return [...new Set(branches.flatMap((branch) => upstreamOf(refs, branch)?.commit ?? []))];
  }
}

function headsOf(published: Published | undefined): string[] {
  return [published?.tip ?? published?.seen, published?.commit].filter((commit) => typeof commit === "string");
}
