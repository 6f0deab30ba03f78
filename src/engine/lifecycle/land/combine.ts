// Makes the commits by which a lease's work joins its target. It writes only objects: no ref, index or file changes.

import type { Strategy } from "../../config/schema";
import { isContained } from "../../platform/git/history";
import { askGit, git, gitFailure, gitRecords, tryGit } from "../../platform/git/run";
import type { Arrival, Submission } from "./records";

const PLUMBER = { NAME: "treeward", EMAIL: "treeward@localhost" };
const AS_PLUMBER = Object.fromEntries(
  ["AUTHOR", "COMMITTER"].flatMap((who) => Object.entries(PLUMBER).map(([key, value]) => [`GIT_${who}_${key}`, value])),
);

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
}

export class Combiner {
  constructor(private readonly recipe: Recipe) {}

  /**
   * `copied` are tips whose work `onto` has by a squash or a rebase. Git cannot see that, and would find conflicts in
   * whatever was built on them.
   */
  async add(onto: string, submission: Submission, copied: string[]): Promise<Pick<Arrival, "base" | "commit">> {
    const { cwd, strategy, target } = this.recipe;
    const { tip, branch, rid } = submission;
    const [hasLanded, isAhead] = await Promise.all([
      isContained(cwd, tip, [onto, ...copied]),
      isContained(cwd, onto, [tip]),
    ]);
    if (hasLanded) return { base: onto, commit: onto };
    const base = await this.withUpstream(onto, tip);
    if (strategy === "rebase") return { base, commit: await this.rebase(base, tip, copied) };
    if (strategy === "squash") return { base, commit: await this.squash(base, submission, copied) };
    const subject = `Merge ${branch ? `branch '${branch}'` : `lease '${rid}'`} into ${target}`;
    return { base, commit: isAhead ? tip : await this.merge(base, tip, subject, copied) };
  }

  /** A lease may start from a remote that is ahead of the target. Those commits are not its own to squash or rewrite. */
  private async withUpstream(onto: string, tip: string): Promise<string> {
    const { cwd, target, upstreams } = this.recipe;
    const others = upstreams.filter((commit) => commit !== onto);
    const start = others.length > 0 ? await askGit(cwd, ["merge-base", tip, ...others]) : undefined;
    if (!start || (await isContained(cwd, start, [onto]))) return onto;
    // The lease may have resolved that conflict. If not, it is about to meet it too.
    const unlessConflict = (error: unknown) => (error instanceof Conflict ? onto : Promise.reject(error));
    return this.merge(onto, start, `Merge the remote's ${target} into ${target}`).catch(unlessConflict);
  }

  private async merge(onto: string, tip: string, subject: string, copied: string[] = []): Promise<string> {
    if (await isContained(this.recipe.cwd, onto, [tip])) return tip;
    return this.commit(await this.mergedTree(onto, tip, copied), [onto, tip], `${subject}\n`);
  }

  private async squash(onto: string, { tip, rid }: Submission, copied: string[]): Promise<string> {
    const tree = await this.mergedTree(onto, tip, copied);
    if (tree === (await this.treeOf(onto))) return onto;
    const own = (await this.originals(onto, tip, copied)).filter(({ parents }) => parents.length < 2);
    const only = own.length === 1 ? own[0] : undefined;
    const list = own.map(({ message }) => `* ${message.trim()}\n`).join("\n");
    const given = this.recipe.message && `${this.recipe.message.trim()}\n`;
    return this.commit(tree, [onto], given ?? only?.message ?? `Land ${rid}\n\n${list}`, only?.author);
  }

  /** As `git rebase` does, it leaves out merges, and commits whose change the target has already. */
  private async rebase(onto: string, tip: string, copied: string[]): Promise<string> {
    const originals = await this.originals(onto, tip, copied);
    const picks = originals.filter(({ parents }) => parents.length < 2);
    let head = onto;
    for (const original of picks) head = original.parents[0] === head ? original.id : await this.pick(head, original);
    if (picks.length === originals.length) return head;
    // A merge may have changes of its own, which must not be dropped with it.
    const whole = await this.mergedTree(onto, tip, copied);
    const lost = await gitRecords(this.recipe.cwd, ["diff-tree", "-r", "-z", "--name-only", head, whole]);
    if (lost.length > 0) throw new Conflict(lost);
    return head;
  }

  private async pick(onto: string, { id, parents, author, message }: Original): Promise<string> {
    const before = await this.treeOf(onto);
    // With the same parent on both sides, that parent is the merge base.
    const tree = await this.mergedTree(await scratchCommit(this.recipe.cwd, before, parents), id);
    const hasBecomeEmpty = tree === before && (await this.treeOf(id)) !== (await this.treeOf(`${id}^`));
    return hasBecomeEmpty ? onto : this.commit(tree, [onto], message, author);
  }

  private async mergedTree(onto: string, tip: string, copied: string[] = []): Promise<string> {
    const { cwd } = this.recipe;
    const ours = copied.length > 0 ? await scratchCommit(cwd, `${onto}^{tree}`, [onto, ...copied]) : onto;
    const args = ["merge-tree", "--write-tree", "-z", "--name-only", "--no-messages", ours, tip];
    const result = await tryGit(cwd, args);
    const [tree, ...paths] = result.stdout.split("\0").filter(Boolean);
    if (!tree) throw gitFailure(cwd, args, result);
    if (!result.ok) throw new Conflict(paths);
    return tree;
  }

  /** The oldest first. */
  private async originals(onto: string, tip: string, copied: string[]): Promise<Original[]> {
    const listing = ["rev-list", "--reverse", "--topo-order", "--right-only", "--cherry-pick", "--no-commit-header"];
    const format = ["--date=raw", "--format=%x00%H %P%n%an%n%ae%n%ad%n%B"];
    const range = [`${onto}...${tip}`, ...copied.map((commit) => `^${commit}`), "--"];
    return (await gitRecords(this.recipe.cwd, [...listing, ...format, ...range])).map((record) => {
      const [ids = "", name = "", email = "", date = "", ...lines] = record.split("\n");
      const [id = "", ...parents] = ids.trim().split(" ");
      const author = { GIT_AUTHOR_NAME: name, GIT_AUTHOR_EMAIL: email, GIT_AUTHOR_DATE: `@${date}` };
      return { id, parents, author, message: `${lines.join("\n").trimEnd()}\n` };
    });
  }

  private async treeOf(commit: string): Promise<string> {
    return (await git(this.recipe.cwd, ["rev-parse", `${commit}^{tree}`])).trim();
  }

  private commit(tree: string, parents: string[], message: string, author?: Original["author"]): Promise<string> {
    return commitTree(this.recipe.cwd, [tree, ...(this.recipe.signs ? ["-S"] : [])], parents, message, author);
  }
}

/** `commit-tree` signs with the user's key, but does not read the setting that asks for it. */
export async function wantsSignature(cwd: string): Promise<boolean> {
  return (await askGit(cwd, ["config", "--type=bool", "commit.gpgSign"])) === "true";
}

/** A commit that no branch will have, and so needs neither an identity nor a signature. */
export function scratchCommit(
  cwd: string,
  tree: string,
  parents: string[],
  message = "Uncommitted work",
): Promise<string> {
  return commitTree(cwd, [tree], parents, message, AS_PLUMBER);
}

async function commitTree(cwd: string, args: string[], parents: string[], input: string, env?: Record<string, string>) {
  return (await git(cwd, ["commit-tree", ...args, ...parents.flatMap((id) => ["-p", id])], { input, env })).trim();
}
