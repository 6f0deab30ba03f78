// The tags, notes and other refs that hooks change on the workbench. They wait with the commit that was being made, and
// reach the repository only once a real branch has that commit.

import type { Project } from "../config/project";
import type { RefEdit } from "../lineage/landings";
import { explain } from "../platform/errors";
import { isContained } from "../platform/git/history";
import { HEADS } from "../platform/git/refs";
import { askGit, git, gitLines } from "../platform/git/run";
import { checkoutsWith } from "./target-checkout";

/** The stash is a reflog, which a stand-in lacks. The others belong to one tree. */
const NOT_CARRIED = /^refs\/(stash$|bisect\/|worktree\/|rewritten\/)/;

/** The object of each ref, by its full name. A symbolic one, such as `origin/HEAD`, has `ref: <its target>` instead. */
export type RefTable = Map<string, string>;

export function isSymbolic(value: string | null): boolean {
  return value?.startsWith("ref: ") ?? false;
}

export async function refTableOf(cwd: string, env?: Record<string, string>): Promise<RefTable> {
  const format = "%(refname)%09%(if)%(symref)%(then)ref: %(symref)%(else)%(objectname)%(end)";
  const lines = await gitLines(cwd, ["for-each-ref", `--format=${format}`], { env });
  return new Map(lines.map((line) => line.split("\t") as [string, string]));
}

export class HookRefs {
  /** By the commit that git was making, the oldest first. */
  private readonly edits = new Map<string, RefEdit[]>();

  constructor(
    private readonly project: Project,
    private readonly target: string,
  ) {}

  note(commit: string, before: RefTable, after: RefTable): void {
    const edits = [...new Set([...before.keys(), ...after.keys()])]
      .filter((name) => name !== HEADS + this.target && !NOT_CARRIED.test(name))
      .map((name) => ({ name, from: before.get(name) ?? null, to: after.get(name) ?? null }))
      .filter(({ from, to }) => from !== to && !isSymbolic(from) && !isSymbolic(to));
    // A fast-forward to a commit that was just made must not displace what came with the making.
    if (edits.length === 0) return;
    this.edits.delete(commit);
    this.edits.set(commit, edits);
  }

  /** Those that came with this commit or its ancestors. An attempt that was given up has no part in them. */
  async leadingTo(tip: string): Promise<RefEdit[]> {
    const found: RefEdit[] = [];
    for (const [commit, edits] of this.edits)
      if (await isContained(this.project.mainDir, commit, [tip])) found.push(...edits);
    return found;
  }

  /** The repository's refs as they would be if the target were at `tip`, so that one hook builds on another's. */
  async tableAt(tip: string, cwd: string): Promise<RefTable> {
    const table = await refTableOf(cwd);
    for (const { name, to } of await this.leadingTo(tip)) {
      if (to) table.set(name, to);
      else table.delete(name);
    }
    return table;
  }
}

/** It can be repeated after a kill. A ref that someone else has changed meanwhile stays, but notes are merged. */
export async function applyRefEdits(project: Project, edits: RefEdit[] = []): Promise<void> {
  for (const [name, ofRef] of Map.groupBy(edits, (edit) => edit.name)) {
    const edit = { name, from: ofRef[0]?.from ?? null, to: ofRef.at(-1)?.to ?? null };
    await applyRefEdit(project, edit).catch((error) => {
      const wish = edit.to ? `set ${name} to ${edit.to}` : `deleted ${name}`;
      project.narrate(`A hook ${wish}, which could not be kept: ${explain(error).message}`);
    });
  }
}

async function applyRefEdit(project: Project, { name, from, to }: RefEdit): Promise<void> {
  const { mainDir } = project;
  const present = (await askGit(mainDir, ["show-ref", "--verify", "--hash", name])) ?? null;
  if (present === to) return;
  if (name.startsWith(HEADS) && checkoutsWith(project, name.slice(HEADS.length)).length > 0)
    throw new Error("That branch is checked out.");
  const args =
    to && present !== from && name.startsWith("refs/notes/")
      ? ["notes", `--ref=${name}`, "merge", "--quiet", "--strategy=union", to]
      : ["update-ref", "--no-deref", "-m", "treeward: for a hook", ...(to ? [name, to] : ["-d", name]), from ?? ""];
  await git(mainDir, args, { outlivesUs: true });
}
