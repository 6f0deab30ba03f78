// Fills a new tree while the trunk is still being fetched, since most fetches bring little or nothing:
//   1. git registers the tree at the last known commit, detached and without a reflog;
//   2. its files are written, or come from a spare;
//   3. when the fetch has ended, the lease records its real start and gets its branch there;
//   4. files that were written for another commit are brought up to date.
// The branch and both reflogs thus begin at the fetched commit. Hooks and setup come afterwards, as in any spawn.

import { statSync, utimesSync } from "node:fs";
import { join } from "node:path";
import type { Project } from "../config/project";
import { prepareCommands } from "../config/trust";
import { timeUntil } from "../platform/children";
import { TreewardError } from "../platform/errors";
import { entryAt } from "../platform/files";
import { IndexFile, withExactTimes } from "../platform/git/index-file";
import { holdingIndex } from "../platform/git/index-lock";
import { HEADS } from "../platform/git/refs";
import { git, gitRecords, tryGit } from "../platform/git/run";
import { emptyTree } from "../platform/git/tree-diff";
import { quote } from "../platform/text";
import type { Lease } from "../state/lease";
import { ownSpares } from "../state/spares";
import { noteCheckedOut, noteStart } from "../state/transitions";
import type { FetchWait } from "../tree/baseline";
import { checkOut, moveFiles, writeFiles } from "../tree/checkout";
import { callingFolder } from "../tree/checkout-hook";
import { isTouchedSinceCheckout } from "../tree/hidden-changes";
import type { Tree } from "../tree/inspect";
import { differencesBetween } from "../tree/setup/inputs";
import type { HeadStart } from "../tree/setup/setup";
import { claimSpare } from "./spares/claim";
import type { Start } from "./start";

export interface Filled {
  lease: Lease;
  /** Set if the files came from a spare. */
  headStart?: HeadStart;
  wait?: FetchWait;
}

/** Settings that depend on the branch may decide how files are written, and the tree has no branch yet. */
export async function mayFillDuringFetch({ mainDir }: Project): Promise<boolean> {
  return !(await tryGit(mainDir, ["config", "--get-regexp", "^includeif\\.onbranch:"])).ok;
}

/** Steps 2 to 4. The lease's `baseCommit` is the last known commit. */
export async function fillDuringFetch(
  project: Project,
  lease: Lease & Tree,
  fetching: Promise<Start>,
  deadline: number,
): Promise<Filled> {
  const ready = ownSpares(project).filter(({ status }) => status === "ready");
  // A spare's submodules and prepared files may not fit the fetched commit, and a claim cannot be taken back.
  if (ready.some(({ path }) => prepareCommands(project).length > 0 || entryAt(join(path, ".gitmodules")))) {
    return fillTree(project, await startBranch(project, lease, await fetching), deadline);
  }
  const [early] = await Promise.allSettled([(ready.length > 0 ? fillTree : fillCold)(project, lease, deadline)]);
  const filledAt = Date.now();
  const start = await fetching;
  // Change times are finer than these milliseconds.
  const wait = { from: filledAt + 1, until: Date.now() };
  if (start.baseCommit === lease.baseCommit) {
    const started = await startBranch(project, lease, start);
    if (early.status === "rejected") throw early.reason;
    return { ...early.value, lease: started, wait };
  }

  // After a failure too, since the fetch may have brought the cure for a commit that cannot be checked out.
  const filled = early.status === "fulfilled" ? early.value : undefined;
  const { paths, changesCheckout } = await differencesBetween(lease.path, lease.baseCommit, start.baseCommit);
  // Git does not rewrite an unchanged file when its attributes change.
  const rewritesAll =
    !filled || changesCheckout || (await looksEdited({ ...filled.lease, gitDir: lease.gitDir }, paths));
  if (filled) requireUnwritten(filled.lease, rewritesAll ? await differingFrom(lease, start.baseCommit) : paths);
  await startBranch(project, lease, start);
  if (rewritesAll) await rewriteFiles(lease.path, lease.baseCommit, Boolean(filled), deadline);
  else await updateFiles(lease, start.baseCommit, deadline);
  return {
    lease: await noteCheckedOut(project, lease.leaseId),
    headStart: filled?.headStart && { hasBaseline: false },
    wait,
  };
}

async function fillTree(project: Project, lease: Lease & Tree, deadline: number): Promise<Filled> {
  const claimed = await claimSpare(project, lease, { commit: lease.baseCommit, deadline });
  return claimed ?? fillCold(project, lease, deadline);
}

async function fillCold(project: Project, lease: Lease, deadline: number): Promise<Filled> {
  return { lease: await checkOut(project, lease, deadline) };
}

/** The tree looks ready while the fetch lasts, and catching up would overwrite an edit. A rollback saves it instead. */
function requireUnwritten(lease: Lease, paths: string[]): void {
  const written = paths.find((path) => isTouchedSinceCheckout(join(lease.path, path), lease));
  if (written === undefined) return;
  throw new TreewardError("HOLDS_WORK", `Someone wrote ${quote(written)} in ${lease.path} before the tree was ready.`);
}

/**
 * A file whose attributes disagree with its commit, as with line ends, looks edited from the start. Once an editor's
 * `git status` has noted that in the index, git refuses to update the file.
 */
async function looksEdited(lease: Lease & Tree, paths: string[]): Promise<boolean> {
  if (!isTouchedSinceCheckout(join(lease.gitDir, "index"), lease)) return false;
  return !new Set(await differingFrom(lease, lease.baseCommit)).isDisjointFrom(new Set(paths));
}

/** The edited files, and those that stand where `commit` has a new one. */
function differingFrom({ path, gitDir }: Tree, commit: string): Promise<string[]> {
  const args = ["ls-files", "-z", "--modified", `--with-tree=${commit}`];
  return withExactTimes(path, IndexFile.read(gitDir), (env) => gitRecords(path, args, { env }));
}

/** The record comes first, because a rollback deletes only the lease's own branch, at the recorded base. */
async function startBranch(project: Project, lease: Lease & Tree, start: Start): Promise<Lease & Tree> {
  const { leaseId, branch, path, gitDir } = lease;
  const { upstream: _, ...base } = start;
  const started = await noteStart(project, leaseId, { ...base, ownsBranch: true });
  if (!branch) throw new Error("A tree that is filled during the fetch must have a branch.");
  await git(callingFolder(project), ["branch", "--no-track", "--", branch, base.baseCommit]).catch(async (error) => {
    // Someone may have taken the name during the fetch, and the rollback must leave their branch alone.
    await noteStart(project, leaseId, { ...base, ownsBranch: false });
    throw error;
  });
  await git(path, ["symbolic-ref", "HEAD", HEADS + branch]);
  return { ...started, gitDir };
}

/**
 * Writes only the files that differ. Before git saves an index, it hashes every file from the same second as the old
 * one, which here is most of them. Postdating the index spares that. It gets its old time back afterwards, so that git
 * still notices an edit that was made in that second.
 */
function updateFiles(lease: Lease & Tree, commit: string, deadline: number): Promise<void> {
  const refusal = (problem: string) => new TreewardError("GIT_FAILED", problem);
  return holdingIndex(lease, `The new tree of lease ${lease.leaseId}`, refusal, async (env) => {
    const { atime, mtime } = statSync(env.GIT_INDEX_FILE);
    utimesSync(env.GIT_INDEX_FILE, atime, new Date(Date.now() + 1000));
    await moveFiles(lease.path, lease.baseCommit, commit, deadline, env);
    utimesSync(env.GIT_INDEX_FILE, atime, mtime);
  });
}

/** Removes the files of the commit `from`, and writes those of HEAD. */
async function rewriteFiles(tree: string, from: string, isComplete: boolean, deadline: number): Promise<void> {
  const nothing = await emptyTree(tree);
  // A checkout that failed has left no index, and git removes only what the index names.
  if (!isComplete) await git(tree, ["read-tree", from]);
  await git(tree, ["read-tree", "-u", "--reset", "--no-recurse-submodules", nothing], timeUntil(deadline));
  await writeFiles(tree, deadline);
}
