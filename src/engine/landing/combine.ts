// Has git make the commits by which a lease's work joins its target. No branch and no checkout of the person's changes.

import type { Project } from "../config/project";
import type { Strategy } from "../config/schema";
import type { Borrowed } from "../lineage/borrowed";
import { borrowedTips, mergeBasesOf } from "../lineage/borrowed";
import type { Arrival, Submission } from "../lineage/landings";
import { withBases } from "../lineage/throwaway";
import { isContained } from "../platform/git/history";
import { resolveCommit } from "../platform/git/refs";
import { askGit, gitFailure, gitLines, gitRecords, tryGit } from "../platform/git/run";
import { titleOf } from "../state/lease";
import { Conflict } from "./setback";
import type { Workbench } from "./workbench";

export interface Recipe {
  target: string;
  strategy: Strategy;
  /** For a squashed commit. */
  message?: string;
}

/** Git's format for a commit's author and co-authors. */
const PEOPLE = "%an <%ae>%n%(trailers:key=Co-authored-by,valueonly,unfold)";

export class Combiner {
  constructor(
    private readonly project: Project,
    private readonly recipe: Recipe,
    private readonly bench: Workbench,
  ) {}

  /** `upstreams` are what the target has on a remote. */
  async add(
    onto: string,
    submission: Submission,
    borrowed: Borrowed,
    upstreams: string[],
  ): Promise<Pick<Arrival, "base" | "commit">> {
    const unchanged = { base: onto, commit: onto };
    if (await this.contains([onto, ...upstreams, ...borrowedTips(borrowed)], submission.tip)) return unchanged;
    const base = await this.withUpstream(onto, submission.tip, upstreams);
    const commit = await this.join(base, submission, borrowed);
    return commit === base ? unchanged : { base, commit };
  }

  private async join(onto: string, submission: Submission, borrowed: Borrowed): Promise<string> {
    const { strategy } = this.recipe;
    if (strategy === "rebase") return this.rebase(onto, submission.tip, borrowed);
    if (strategy === "squash") return this.squash(onto, submission, borrowed);
    if (mergeBasesOf(borrowed).length === 0) return this.merge(onto, submission);
    // A merge would put what is not the lease's own into the target's history, and git would take it for landed ever
    // after.
    return this.rebase(onto, submission.tip, borrowed).catch(onConflict(() => this.squash(onto, submission, borrowed)));
  }

  /**
   * A target that is only behind its remote is brought up first. If the two have diverged, a lease may have started from
   * the remote's commits, which are not its own to squash or rewrite.
   */
  private async withUpstream(onto: string, tip: string, upstreams: string[]): Promise<string> {
    const { bench, project, recipe } = this;
    const others = upstreams.filter((commit) => commit !== onto);
    for (const upstream of others) if (await this.contains([upstream], onto)) return upstream;
    const start = others.length > 0 ? await askGit(project.mainDir, ["merge-base", tip, ...others]) : undefined;
    if (!start || (await this.contains([onto], start))) return onto;
    if (await this.contains([start], onto)) return start;
    await bench.standAt(onto, "merge");
    const message = `Merge the remote's ${recipe.target} into ${recipe.target}`;
    // The lease may have resolved that conflict. If not, it is about to meet it too.
    return bench.run("merge", ["merge", "--quiet", "-m", message, start]).catch(onConflict(() => onto));
  }

  async merge(
    onto: string,
    { tip, branch }: Pick<Submission, "tip" | "branch">,
    ...options: string[]
  ): Promise<string> {
    const { bench, recipe } = this;
    if (!bench.habits.mindsFastForwards && options.length === 0 && (await this.contains([tip], onto))) return tip;
    await bench.standAt(onto, "merge");
    // By its name, which git puts into the message.
    const how = ["--quiet", "--no-edit", "--no-squash", "--commit", "--into-name", recipe.target];
    const commit = await bench.run("merge", [...this.asOnTarget, "merge", ...how, ...options, branch ?? tip]);
    const isAsOffered = !branch || commit === tip || (await resolveCommit(this.project.mainDir, `${commit}^2`)) === tip;
    return isAsOffered ? commit : this.merge(onto, { tip, branch: null }, ...options);
  }

  private async squash(onto: string, submission: Submission, borrowed: Borrowed): Promise<string> {
    const { bench, project } = this;
    const start = await withBases(project.mainDir, onto, mergeBasesOf(borrowed));
    await bench.standAt(start, "squash");
    await bench.run("squash", [...this.asOnTarget, "merge", "--quiet", "--squash", "--ff", submission.tip]);
    if (start !== onto) await bench.ask(["reset", "--quiet", "--soft", onto]);
    if (!(await bench.ask(["diff-index", "--cached", "--name-only", "--ignore-submodules=none", onto, "--"])))
      return onto;
    const { args, message } = await this.describeSquash(onto, submission, borrowed);
    return bench.run("squash", args, message);
  }

  /** A sole author stays the author. Of several, each is named in a trailer. */
  private async describeSquash(onto: string, submission: Submission, borrowed: Borrowed) {
    const { tip, purpose } = submission;
    const listing = [
      "rev-list",
      "--reverse",
      "--no-merges",
      "--no-commit-header",
      "--encoding=UTF-8",
      `--format=%x00%H%x01%B%x01${PEOPLE}`,
    ];
    const records = await gitRecords(this.project.mainDir, [...listing, ...ownRange(onto, tip, borrowed)]);
    const own = records.map((record) => {
      const [id = "", message = "", people = ""] = record.split("\x01");
      return { id, message: message.trim(), people: people.split("\n").filter(Boolean) };
    });
    const [only, ...more] = own;
    const given = this.recipe.message;
    if (only && more.length === 0 && !given) return { args: ["commit", "--quiet", "--reuse-message", only.id] };

    const [author, ...otherAuthors] = new Set(own.flatMap(({ people }) => people.slice(0, 1)));
    const sole = otherAuthors.length === 0 ? author : undefined;
    const credited = [...new Set(own.flatMap(({ people }) => people))].filter((person) => person !== sole);
    const credits = [
      ...(sole ? [`--author=${sole}`] : []),
      ...credited.map((person) => `--trailer=Co-authored-by: ${person}`),
    ];
    const message =
      given ?? [purpose || `Land ${titleOf(submission)}`, ...own.map(({ message }) => `* ${message}`)].join("\n\n");
    const settings = ["-c", "i18n.commitEncoding=UTF-8", "-c", "trailer.ifExists=addIfDifferent"];
    return { args: [...settings, "commit", "--quiet", "--file=-", ...credits], message };
  }

  private async rebase(onto: string, tip: string, borrowed: Borrowed): Promise<string> {
    const { bench } = this;
    const head = await this.replayWhole(onto, tip, borrowed);
    if (!bench.habits.mindsFastForwards) return head;
    await bench.standAt(onto, "rebase");
    return bench.run("rebase", [...this.asOnTarget, "merge", "--quiet", "--no-squash", "--ff-only", head]);
  }

  /**
   * Git leaves out merges, and commits whose change the target once had. Neither may cost the lease any of its work.
   */
  async replayWhole(onto: string, tip: string, borrowed: Borrowed, ...options: string[]): Promise<string> {
    const { bench, project } = this;
    const count = async (range: string[]) => (await gitLines(project.mainDir, ["rev-list", ...range])).length;
    const [all, merges] = await Promise.all([
      count(ownRange(onto, tip, borrowed)),
      count(["--merges", ...ownRange(onto, tip, borrowed)]),
    ]);
    const isInLine = merges === 0 && borrowedTips(borrowed).length === 0 && (await this.contains([tip], onto));
    let head = isInLine && !bench.habits.isSteered("rebase") ? tip : await this.replay(onto, tip, borrowed, ...options);

    if ((await count([`${onto}..${head}`])) < all) {
      await bench.standAt(onto, "rebase");
      const lost = (commit: string) => this.missingFrom(commit, onto, tip, borrowed, merges > 0);
      // A commit that git has skipped as a twin may have been reverted since.
      if ((await lost(head)).length > 0)
        head = await this.replay(onto, tip, borrowed, ...options, "--reapply-cherry-picks");
      const paths = merges > 0 ? await lost(head) : [];
      if (paths.length > 0) throw new Conflict(paths);
    }
    return head;
  }

  private async replay(onto: string, tip: string, borrowed: Borrowed, ...options: string[]): Promise<string> {
    const { bench, project } = this;
    const upstream = await withBases(project.mainDir, onto, borrowedTips(borrowed));
    await bench.standAt(onto, "rebase");
    return bench.run("rebase", ["rebase", "--quiet", "--no-fork-point", ...options, "--onto", onto, upstream, tip]);
  }

  /**
   * The paths in which `head` differs from a merge of the whole lease. If that merge conflicts, it throws only with
   * `mustMerge`.
   */
  private async missingFrom(
    head: string,
    onto: string,
    tip: string,
    borrowed: Borrowed,
    mustMerge: boolean,
  ): Promise<string[]> {
    const { bench, project } = this;
    const ours = await withBases(project.mainDir, onto, mergeBasesOf(borrowed));
    const args = ["merge-tree", "--write-tree", "-z", "--name-only", "--no-messages", ours, tip];
    const result = await tryGit(bench.folder, args);
    const [tree, ...conflicted] = result.stdout.split("\0").filter(Boolean);
    if (!tree) throw gitFailure(bench.folder, args, result);
    if (!result.ok && mustMerge) throw new Conflict(conflicted);
    return result.ok ? gitRecords(project.mainDir, ["diff-tree", "-r", "-z", "--name-only", head, tree]) : [];
  }

  /** On a detached HEAD, git looks for the options of a branch that is called HEAD. */
  private get asOnTarget(): string[] {
    const options = this.bench.habits.mergeOptions;
    return options ? ["-c", `branch.HEAD.mergeOptions=${options}`] : [];
  }

  private contains(tips: string[], commit: string): Promise<boolean> {
    return isContained(this.project.mainDir, commit, tips);
  }
}

function ownRange(onto: string, tip: string, borrowed: Borrowed): string[] {
  return [tip, ...[onto, ...borrowedTips(borrowed)].map((commit) => `^${commit}`), "--"];
}

function onConflict(instead: () => string | Promise<string>) {
  return (error: unknown) => (error instanceof Conflict ? instead() : Promise.reject(error));
}
