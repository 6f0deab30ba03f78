// The refs that history puts back: HEAD, branches, stash entries and those of a paused operation.

import { join } from "node:path";
import { deleteTree } from "../platform/delete";
import { HEADS, listBranches, tipOf } from "../platform/git/refs";
import type { Repository } from "../platform/git/repository";
import { git, gitLines, tryGit } from "../platform/git/run";
import { applyEntries } from "../tree/entries";
import type { Paused } from "../tree/paused";
import { pausedIn } from "../tree/paused";
import { listStash, STASH } from "../tree/stashes";
import type { Checkout } from "./checkout";
import type { BranchMove } from "./log";
import type { Snapshot } from "./snapshot";
import { storeOf } from "./store";

export interface SavedStashEntry {
  commit: string;
  message: string;
  isDropped: boolean;
}

export interface RefChanges {
  /** Undefined if HEAD stays as it is. */
  head?: Pick<Snapshot, "branch" | "tip">;
  branches: BranchMove[];
  /** A whole stash, of which the dropped entries return. */
  stash: SavedStashEntry[];
  /** Undefined if that stays as it is. */
  paused?: Paused;
}

/** Each is given as a move from where it stands. An undefined name could not be read, and may be any branch. */
export async function branchesAmong({ mainDir }: Repository, names: (string | undefined)[]): Promise<BranchMove[]> {
  if (names.length === 0) return [];
  const format = "--format=%(refname:lstrip=2) %(objectname) %(upstream:short)";
  return (await gitLines(mainDir, ["for-each-ref", format, HEADS]))
    .map((line) => line.split(" "))
    .map(([name = "", tip = "", upstream]) => ({ name, from: tip, to: tip, upstream }))
    .filter(({ name }) => names.includes(name) || names.includes(undefined));
}

/** It can be run again after a kill. A branch that someone has moved meanwhile stays, and is returned. */
export async function applyRefs(
  repository: Repository,
  checkout: Checkout,
  changes: RefChanges,
  reason: string,
): Promise<string[]> {
  const { head, branches, stash, paused } = changes;
  // Killed halfway, git would leave a lock that stops the next attempt.
  const run = (...args: string[]) => git(checkout.path, args, { outlivesUs: true });
  const logged = ["-m", `treeward: ${reason}`];
  const refs = branches.length > 0 ? await listBranches(repository) : [];
  const { due = [], moved = [] } = Object.groupBy(branches, ({ name, from, to }) => {
    const tip = tipOf(refs, name) ?? null;
    return tip === to ? "done" : tip === from ? "due" : "moved";
  });
  for (const { name, from, to, upstream } of due) {
    await run("update-ref", ...logged, ...(to ? [HEADS + name, to] : ["-d", HEADS + name]), from ?? "");
    if (!from && upstream) await tryGit(checkout.path, ["branch", `--set-upstream-to=${upstream}`, "--", name]);
  }
  if (head?.branch) await run("symbolic-ref", ...logged, "HEAD", HEADS + head.branch);
  else if (head?.tip) await run("update-ref", ...logged, "--no-deref", "HEAD", head.tip);

  if (paused) {
    const current = await pausedIn(checkout.gitDir);
    for (const { path } of current.files) deleteTree(join(checkout.gitDir, path));
    applyEntries(storeOf(repository), paused.files, checkout.gitDir);
    for (const { name } of current.refs) await run("update-ref", "--no-deref", "-d", name);
    for (const { name, id } of paused.refs) await run("update-ref", "--no-deref", name, id);
  }
  if ((await missingFromStash(repository, stash)).length > 0) await putBackInStash(repository, stash);
  return moved.map(({ name }) => name);
}

export async function missingFromStash(
  repository: Repository,
  saved: SavedStashEntry[] = [],
): Promise<SavedStashEntry[]> {
  const current = saved.length > 0 ? await listStash(repository) : [];
  return saved.filter(({ isDropped, commit }) => isDropped && !current.some((entry) => entry.commit === commit));
}

/**
 * Each dropped entry returns to its old place, since whoever has stashed meanwhile expects their entry on top.
 * Git can add only at the top, so the entries above that place are lifted over it: copied first, and dropped after.
 */
async function putBackInStash(repository: Repository, saved: SavedStashEntry[]): Promise<void> {
  const current = await listStash(repository);
  const wanted = current.toReversed();
  let place = 0;
  for (const entry of saved.toReversed()) {
    const found = wanted.findIndex(({ commit }) => commit === entry.commit);
    if (found >= 0) place = found + 1;
    else if (entry.isDropped) wanted.splice(place++, 0, entry);
  }
  const run = (...args: string[]) => git(repository.mainDir, args, { outlivesUs: true });
  // An expired reflog leaves the ref behind, and git logs no update that changes nothing.
  if (current.length === 0) await run("update-ref", "-d", STASH);
  for (const entry of wanted.slice(wanted.findIndex((one) => !current.includes(one)))) {
    await run("update-ref", "--create-reflog", "-m", entry.message || "Put back by treeward", STASH, entry.commit);
    const commits = (await listStash(repository)).map(({ commit }) => commit);
    const lower = commits.lastIndexOf(entry.commit);
    if (lower > commits.indexOf(entry.commit)) await run("reflog", "delete", "--rewrite", `${STASH}@{${lower}}`);
  }
}
