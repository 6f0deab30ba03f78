// Has git make the commits by which a lease takes in what it lacks: first its reviewers' commits, and then its target.
// No branch and no checkout changes.

import type { Project } from "../../config/project";
import type { SyncStrategy } from "../../config/schema";
import { type Borrowed, borrowedTips, Lineage, mergeBasesOf, NOTHING_BORROWED } from "../../lineage/borrowed";
import { type RefEdit, submissionOf } from "../../lineage/landings";
import type { Published } from "../../lineage/published";
import { nameOnRemote, publishedAs } from "../../lineage/published";
import { asTaker, targetCommitsOf, targetOf } from "../../lineage/target";
import type { Ref, ReflogEntry } from "../../platform/git/refs";
import { nameOfLine } from "../../platform/git/refs";
import { askGit, gitLines } from "../../platform/git/run";
import { treeward } from "../../platform/next-action";
import type { Lease } from "../../state/lease";
import { Combiner } from "../combine";
import { othersWorkOn } from "../remote/reviewers";
import { Conflict, divergenceOf, entangledWith, Setback, withoutTarget } from "../setback";
import type { Workbench } from "../workbench";

/** One thing that git is asked to do. */
export interface Stride {
  /** What it takes in, as people call it. */
  name: string;
  commit: string;
  /** The same by hand, in the lease's tree. */
  byHand: string[];
}

export class StrideConflict extends Conflict {
  constructor(
    paths: string[],
    /** Those up to the one that conflicts, which is the last. */
    readonly strides: Stride[],
  ) {
    super(paths);
  }
}

export interface CaughtUp {
  commit: string;
  strides: Stride[];
  /** What the tree's reflog would say of its target, had git done this there. */
  moves: ReflogEntry[];
  /** The tip of its branch on the remote, if that had commits to take in. */
  taken?: Published;
  hasMerged: boolean;
  refEdits?: RefEdit[];
}

export class CatchUp {
  private readonly combiner: Combiner;
  private readonly lineage: Lineage;
  private readonly result: CaughtUp;

  constructor(
    private readonly project: Project,
    private readonly refs: Ref[],
    private readonly lease: Lease & { branch: string; tip: string },
    private readonly bench: Workbench,
    private readonly strategy: SyncStrategy,
  ) {
    this.combiner = new Combiner(project, { target: lease.branch, strategy }, bench);
    this.lineage = new Lineage(project, refs);
    this.result = { commit: lease.tip, strides: [], moves: [], hasMerged: false };
  }

  /** Undefined if it has been merged, and has no uncommitted work to go on with. */
  async run(hasWork: () => Promise<boolean>): Promise<CaughtUp | undefined> {
    const { project, refs, lease, lineage } = this;
    const [target, targets] = [targetOf(project, refs, lease), targetCommitsOf(project, refs, lease)];
    if (target === null) throw withoutTarget(lease.baseCommit);
    const taker = { ...asTaker(lease), tip: lease.tip };
    if ((await lineage.isMergedRemotely(taker)) && !(await hasWork())) return undefined;

    const borrowed = await lineage.borrowedBy(taker, targets);
    if (borrowed.entangled?.length)
      throw entangledWith(project, submissionOf(lease, lease.tip, lease.branch), borrowed.entangled);
    const published = await publishedAs(project, refs, lease);
    if (published?.tip && !borrowed.copies.some(({ tip }) => tip === published.commit || tip === lease.tip))
      await this.takeReviewersIn({ ...published, tip: published.tip }, targets);

    const fronts = await lineage.containment.foremostOf(targets.filter((commit) => commit !== lease.tip));
    const divergence = fronts.length > 1 && this.rebases(borrowed) && (await divergenceOf(project, refs, target));
    if (divergence) throw divergence;
    for (const front of fronts) await this.takeIn(nameOfLine(refs, target, front), front, borrowed, true);
    return { ...this.result, refEdits: await this.bench.hookRefs.leadingTo(this.result.commit) };
  }

  private async takeReviewersIn(published: Published & { tip: string }, targets: string[]): Promise<void> {
    const { project, lease, bench, result } = this;
    const { missing, hasOutdated } = await othersWorkOn(project, published, lease.tip, targets);
    if (missing.length === 0) return;
    result.taken = published;
    const name = nameOnRemote(published);
    if (!hasOutdated || missing.some(({ isMerge }) => isMerge))
      return this.takeIn(name, published.tip, NOTHING_BORROWED, false);

    // The lease has been rewritten since it was pushed, so the rest of that branch would come in twice.
    const commits = missing.map(({ id }) => id).reverse();
    await this.stride({ name, commit: published.tip, byHand: ["cherry-pick", ...commits] }, async () => {
      await bench.standAt(result.commit, "rebase");
      return bench.run("rebase", ["cherry-pick", "--keep-redundant-commits", ...commits]);
    });
  }

  private async takeIn(name: string, commit: string, borrowed: Borrowed, isTarget: boolean): Promise<void> {
    const { project, combiner, result, bench } = this;
    const tip = result.commit;
    if (mergeBasesOf(borrowed).length === 0 && (await this.lineage.containment.isWithin(commit, [tip]))) return;
    const note = (at: string, message: string) =>
      isTarget && result.moves.push({ commit: at, at: Date.now() / 1000, message });

    if (!this.rebases(borrowed)) {
      const options = await this.fastForwarding(name, commit);
      await this.stride({ name, commit, byHand: ["merge", "--no-edit", ...options, name] }, () =>
        combiner.merge(tip, { tip: commit, branch: name }, ...options),
      );
      result.hasMerged = true;
      note(result.commit, `merge ${name}: ${result.commit === commit ? "Fast-forward" : "Merge made"}`);
      return;
    }
    const tips = borrowedTips(borrowed);
    const ownAfter = tips.length > 0 ? await askGit(project.mainDir, ["merge-base", tip, ...tips]) : undefined;
    const options = bench.habits.pullsBy === "merges" ? ["--rebase-merges"] : [];
    const byHand = ["rebase", ...options, ...(ownAfter ? ["--onto", name, ownAfter] : [name])];
    await this.stride({ name, commit, byHand }, () => combiner.replayWhole(commit, tip, borrowed, ...options));
    note(commit, `rebase (start): checkout ${name}`);
    for (const pick of await gitLines(project.mainDir, ["rev-list", "--reverse", `${commit}..${result.commit}`]))
      note(pick, "rebase (pick): ");
  }

  /** As in a pull, `pull.ff` overrules `merge.ff`. Its "only" is ignored, since a sync asks for the merge. */
  private async fastForwarding(name: string, commit: string): Promise<string[]> {
    const { bench, lease, lineage, result } = this;
    const setting = bench.habits.setting("pull.ff");
    if (setting !== undefined && /^(|false|no|off|0)$/i.test(setting)) return ["--no-ff"];
    if (setting !== undefined) return bench.habits.mindsFastForwards ? ["--ff"] : [];
    if (bench.habits.setting("merge.ff") !== "only" || (await lineage.containment.isWithin(result.commit, [commit])))
      return [];
    const problem = `Taking ${name} in needs a merge commit, which your merge.ff setting forbids.`;
    throw new Setback("GIT_FAILED", problem, [treeward("sync", lease, "--strategy", "rebase")], { isFinal: true });
  }

  private async stride(stride: Stride, make: () => Promise<string>): Promise<void> {
    this.result.commit = await make().catch((error) => {
      throw error instanceof Conflict ? new StrideConflict(error.paths, [...this.result.strides, stride]) : error;
    });
    this.result.strides.push(stride);
  }

  /** A merge would keep in its history the commits that are not the lease's to bring. */
  private rebases(borrowed: Borrowed): boolean {
    return this.strategy === "rebase" || mergeBasesOf(borrowed).length > 0;
  }
}
