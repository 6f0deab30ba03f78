// Puts one submodule on a commit, in such a way that a run which was killed halfway can be finished.

import { rmSync } from "node:fs";
import { join } from "node:path";
import type { Project } from "../config/project";
import { explain } from "../platform/errors";
import { entryAt, readText } from "../platform/files";
import { holdingIndex, type IndexCopy } from "../platform/git/index-lock";
import { gitDirOf } from "../platform/git/locate";
import { branchOf, resolveCommit } from "../platform/git/refs";
import { askGit, git, gitFailure, tryGit } from "../platform/git/run";
import { emptyTree } from "../platform/git/tree-diff";
import { withLock } from "../platform/lock";
import { someOf } from "../platform/text";
import type { Tree } from "../tree/inspect";
import { catchUp } from "./follow";
import { OUR_LOCK, outwaitOurGits } from "./move";
import { changesBetween, looseFilesInTheWay } from "./target-checkout";

const CHECKOUT = ["checkout", "--quiet", "--no-overwrite-ignore", "--no-recurse-submodules"];
const FETCH = ["fetch", "--quiet", "--no-recurse-submodules"];

/** Git's own command for it, to be run in the tree above. */
export function updateOf(path: string, ...flags: string[]): string[] {
  return ["--literal-pathspecs", "submodule", "update", "--init", ...flags, "--", path];
}

/** Without those inside it. */
export async function cloneSubmodule(project: Project, tree: string, path: string, commit: string): Promise<void> {
  // This writes into the config that all trees share, where parallel syncs would collide.
  await withLock(project, "leases", () => tryGit(tree, ["--literal-pathspecs", "submodule", "init", "--", path]));
  await git(tree, updateOf(path), { timeoutMs: project.config.setupTimeoutMs }).catch(async (error) => {
    // Once it has the commit, git's own command would take a checkout that was interrupted for a finished one.
    const submodule = await submoduleAt(join(tree, path));
    if (!submodule || !(await resolveCommit(submodule.path, commit)) || entryAt(join(submodule.gitDir, "index")))
      throw error;
    await finishClone(project, tree, path, commit);
  });
}

/** A clone has no index until its first checkout has ended. */
export async function finishClone(project: Project, tree: string, path: string, commit: string): Promise<void> {
  await outwaitOurGits(project, tree, [updateOf(path)]);
  const submodule = await submoduleAt(join(tree, path));
  if (!submodule) return;
  const { path: folder, gitDir } = submodule;
  const empty = await emptyTree(folder);
  await finishSwitch(project, folder, empty, commit);
  if (entryAt(join(gitDir, "index"))) return;
  rmSync(join(gitDir, "index.lock"), { force: true });
  await requireCommit(project, folder, commit);
  await finishCheckout(project, submodule, empty, commit);
}

/**
 * As `git submodule update` does, except that it overwrites no ignored file, and that an undo returns to the branch. Our
 * lock on the index is what tells recovery that the changed files are not someone's edits.
 */
export async function switchSubmodule(project: Project, folder: string, from: string, to: string): Promise<void> {
  const submodule = await submoduleAt(folder);
  if (!submodule) throw new Error("It is no repository.");
  await requireCommit(project, folder, to);
  const loose = looseFilesInTheWay(folder, await changesBetween(folder, from, to));
  if (loose.length > 0) throw new Error(`It has ${someOf(loose)} in the way.`);
  await withIndexLocked(submodule, (index) =>
    checkOut(project, folder, to, index).catch(async (error) => {
      await catchUp(project, submodule, { target: "HEAD", from: to, to: from }, index);
      throw error;
    }),
  );
}

/** Does nothing unless a switch was cut off. */
export async function finishSwitch(project: Project, folder: string, from: string, to: string): Promise<void> {
  const submodule = await submoduleAt(folder);
  if (!submodule) return;
  await outwaitOurGits(project, folder, [FETCH, CHECKOUT, ["read-tree", "-u"]]);
  if (readText(join(submodule.gitDir, "index.lock")) === OUR_LOCK) await finishCheckout(project, submodule, from, to);
}

function finishCheckout(project: Project, submodule: Tree, from: string, to: string): Promise<void> {
  return withIndexLocked(submodule, async (index) => {
    await catchUp(project, submodule, { target: "HEAD", from, to }, index);
    await checkOut(project, submodule.path, to, index);
  });
}

async function checkOut(project: Project, folder: string, commit: string, env: IndexCopy): Promise<void> {
  const former = await askGit(folder, ["rev-parse", "--quiet", "--verify", "--symbolic-full-name", "@{-1}"]);
  const branch = former && (await resolveCommit(folder, former)) === commit ? branchOf(former) : undefined;
  const args = [...CHECKOUT, ...(branch ? [branch, "--"] : ["--detach", commit])];
  await git(folder, args, { env, timeoutMs: project.config.setupTimeoutMs }).catch(async (error) => {
    // A `post-checkout` hook that fails does so when all is done.
    if ((await resolveCommit(folder, "HEAD")) !== commit) throw error;
    project.narrate(`In the submodule ${folder}, ${explain(error).message}`);
  });
}

async function requireCommit({ config }: Project, folder: string, commit: string): Promise<void> {
  const options = { timeoutMs: config.setupTimeoutMs };
  if (await resolveCommit(folder, commit)) return;
  const fetched = await tryGit(folder, FETCH, options);
  // After Ctrl-C or the deadline, a second try would only wait again.
  if (fetched.stopped) throw gitFailure(folder, FETCH, fetched);
  // It may be on none of the branches that the submodule fetches.
  if (!(await resolveCommit(folder, commit))) await git(folder, [...FETCH, "origin", commit], options);
}

function withIndexLocked(submodule: Tree, task: (index: IndexCopy) => Promise<void>): Promise<void> {
  return holdingIndex(submodule, OUR_LOCK, (problem) => new Error(problem), task);
}

async function submoduleAt(path: string): Promise<Tree | undefined> {
  const gitDir = entryAt(join(path, ".git")) && (await gitDirOf(path));
  return gitDir ? { path, gitDir } : undefined;
}
