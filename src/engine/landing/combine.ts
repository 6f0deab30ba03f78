// Makes the commits by which a lease's work joins its target. It writes only objects: no ref, index or file changes.

import type { Strategy } from "../config/schema";
import { type Borrowed, borrowedTips, mergeBasesOf, NOTHING_BORROWED } from "../lineage/borrowed";
import type { Arrival, Submission } from "../lineage/landings";
import { throwawayCommit, withBases } from "../lineage/throwaway";
import { isContained } from "../platform/git/history";
import { askGit, git, gitFailure, gitRecords, tryGit } from "../platform/git/run";

export class Conflict extends Error {
  constructor(readonly paths: string[]) {
    super("The two sides conflict.");
  }
}

export interface Recipe {
  /** Git reads the attributes that name merge drivers from the checkout in which it runs. */
  cwd: string;
  target: string;
  strategy: Strategy;
  /** The tips of the target's remote branches. */
  upstreams: string[];
  /** For a squashed commit. */
  message?: string;
  signs: boolean;
}

interface Original {
  id: string;
  parents: string[];
  /** The variables that give a new commit the same author. */
  author: Record<string, string>;
  message: string;
  /** The target has a commit with the same patch. */
  hasTwin: boolean;
}

export class Combiner {
  constructor(private readonly recipe: Recipe) {}

  async add(onto: string, submission: Submission, borrowed: Borrowed): Promise<Pick<Arrival, "base" | "commit">> {
    const { cwd, upstreams } = this.recipe;
    const { tip } = submission;
    const unchanged = { base: onto, commit: onto };
    const [hasLanded, isAhead] = await Promise.all([
      isContained(cwd, tip, [onto, ...upstreams, ...borrowedTips(borrowed)]),
      isContained(cwd, onto, [tip]),
    ]);
    if (hasLanded) return unchanged;
    const base = await this.withUpstream(onto, tip);
    const commit = await this.join(base, submission, borrowed, isAhead);
    return commit === base ? unchanged : { base, commit };
  }

  private async join(onto: string, submission: Submission, borrowed: Borrowed, isAhead: boolean): Promise<string> {
    const { strategy, target } = this.recipe;
    const { tip, branch, rid, purpose } = submission;
    if (strategy === "rebase") return this.rebase(onto, tip, borrowed);
    if (strategy === "squash") return this.squash(onto, submission, borrowed);
    if (borrowed.leftOut.length > 0) {
      // A merge would put what is left out into the target's history, and git would take it for landed ever after.
      await this.mergedTree(onto, tip, borrowed);
      return this.rebase(onto, tip, borrowed).catch(onConflict(() => this.squash(onto, submission, borrowed)));
    }
    const subject = `Merge ${branch ? `branch '${branch}'` : `lease '${rid}'`} into ${target}`;
    return isAhead ? tip : this.merge(onto, tip, purpose ? `${subject}\n\n${purpose}` : subject, borrowed);
  }

  /** A lease may start from a remote that is ahead of the target. Those commits are not its own to squash or rewrite. */
  private async withUpstream(onto: string, tip: string): Promise<string> {
    const { cwd, target, upstreams } = this.recipe;
    const others = upstreams.filter((commit) => commit !== onto);
    const start = others.length > 0 ? await askGit(cwd, ["merge-base", tip, ...others]) : undefined;
    if (!start || (await isContained(cwd, start, [onto]))) return onto;
    // The lease may have resolved that conflict. If not, it is about to meet it too.
    return this.merge(onto, start, `Merge the remote's ${target} into ${target}`).catch(onConflict(() => onto));
  }

  private async merge(onto: string, tip: string, message: string, borrowed = NOTHING_BORROWED): Promise<string> {
    if (await isContained(this.recipe.cwd, onto, [tip])) return tip;
    return this.commit(await this.mergedTree(onto, tip, borrowed), [onto, tip], `${message}\n`);
  }

  private async squash(onto: string, { tip, rid, purpose }: Submission, borrowed: Borrowed): Promise<string> {
    const tree = await this.mergedTree(onto, tip, borrowed);
    if (tree === (await this.treeOf(onto))) return onto;
    const own = (await this.originals(onto, tip, borrowed)).filter(({ parents }) => parents.length < 2);
    const only = own.length === 1 ? own[0] : undefined;
    const list = own.map(({ message }) => `* ${message.trim()}\n`).join("\n");
    const given = this.recipe.message && `${this.recipe.message.trim()}\n`;
    return this.commit(tree, [onto], given ?? only?.message ?? `${purpose || `Land ${rid}`}\n\n${list}`, only?.author);
  }

  /** As `git rebase` does, it leaves out merges, and commits whose change the target has already. */
  private async rebase(onto: string, tip: string, borrowed: Borrowed): Promise<string> {
    const originals = await this.originals(onto, tip, borrowed);
    const picks = originals.filter(({ parents }) => parents.length < 2);
    let head = onto;
    for (const original of picks) {
      const before = head;
      const picked = original.parents[0] === head ? Promise.resolve(original.id) : this.pick(head, original);
      // A twin may have been reverted since, so it excuses a commit only from a conflict.
      head = await (original.hasTwin ? picked.catch(onConflict(() => before)) : picked);
    }
    if (picks.length === originals.length) return head;
    // A merge may have changes of its own, which must not be dropped with it.
    const whole = await this.mergedTree(onto, tip, borrowed);
    const lost = await gitRecords(this.recipe.cwd, ["diff-tree", "-r", "-z", "--name-only", head, whole]);
    if (lost.length > 0) throw new Conflict(lost);
    return head;
  }

  private async pick(onto: string, { id, parents, author, message }: Original): Promise<string> {
    const before = await this.treeOf(onto);
    // With the same parent on both sides, that parent is the merge base.
    const tree = await this.mergedTree(await throwawayCommit(this.recipe.cwd, before, parents), id);
    const hasBecomeEmpty = tree === before && (await this.treeOf(id)) !== (await this.treeOf(`${id}^`));
    return hasBecomeEmpty ? onto : this.commit(tree, [onto], message, author);
  }

  private async mergedTree(onto: string, tip: string, borrowed = NOTHING_BORROWED): Promise<string> {
    const { cwd } = this.recipe;
    const ours = await withBases(cwd, onto, mergeBasesOf(borrowed));
    const args = ["merge-tree", "--write-tree", "-z", "--name-only", "--no-messages", ours, tip];
    const result = await tryGit(cwd, args);
    const [tree, ...paths] = result.stdout.split("\0").filter(Boolean);
    if (!tree) throw gitFailure(cwd, args, result);
    if (!result.ok) throw new Conflict(paths);
    return tree;
  }

  /** The oldest first. */
  private async originals(onto: string, tip: string, borrowed: Borrowed): Promise<Original[]> {
    const listing = ["rev-list", "--reverse", "--topo-order", "--right-only", "--cherry-mark", "--no-commit-header"];
    const format = ["--date=raw", "--format=%x00%m %H %P%n%an%n%ae%n%ad%n%B"];
    const range = [`${onto}...${tip}`, ...borrowedTips(borrowed).map((commit) => `^${commit}`), "--"];
    return (await gitRecords(this.recipe.cwd, [...listing, ...format, ...range])).map((record) => {
      const [ids = "", name = "", email = "", date = "", ...lines] = record.split("\n");
      const [mark, id = "", ...parents] = ids.trim().split(" ");
      const author = { GIT_AUTHOR_NAME: name, GIT_AUTHOR_EMAIL: email, GIT_AUTHOR_DATE: `@${date}` };
      return { id, parents, author, message: `${lines.join("\n").trimEnd()}\n`, hasTwin: mark === "=" };
    });
  }

  private async treeOf(commit: string): Promise<string> {
    return (await git(this.recipe.cwd, ["rev-parse", `${commit}^{tree}`])).trim();
  }

  private async commit(tree: string, parents: string[], input: string, env?: Original["author"]): Promise<string> {
    const { cwd, signs } = this.recipe;
    const args = ["commit-tree", tree, ...(signs ? ["-S"] : []), ...parents.flatMap((id) => ["-p", id])];
    return (await git(cwd, args, { input, env })).trim();
  }
}

function onConflict(instead: () => string | Promise<string>) {
  return (error: unknown) => (error instanceof Conflict ? instead() : Promise.reject(error));
}

/** `commit-tree` signs with the user's key, but does not read the setting that asks for it. */
export async function wantsSignature(cwd: string): Promise<boolean> {
  return (await askGit(cwd, ["config", "--type=bool", "commit.gpgSign"])) === "true";
}
