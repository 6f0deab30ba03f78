// `git worktree add` in two halves: the quick one that needs our lock, and the slow one that must not hold it.

import { mkdirSync, rmdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { timeUntil } from "../platform/children";
import { errnoOf, TreewardError } from "../platform/errors";
import { canonical, entryAt, listFolder } from "../platform/files";
import type { IndexCopy } from "../platform/git/index-lock";
import { gitDirOf } from "../platform/git/locate";
import type { Repository } from "../platform/git/repository";
import { git, tryGit } from "../platform/git/run";
import { treeward } from "../platform/next-action";
import { working } from "../platform/progress";
import type { Lease } from "../state/lease";
import { lockReason, markAsLeased } from "../state/marker";
import { noteCheckedOut, noteRegistered } from "../state/transitions";
import { callingFolder } from "./checkout-hook";
import { checkSharedConfig, linkKeys, makeSparse } from "./git-settings";

export interface Head {
  /** Null for a detached HEAD. */
  branch: string | null;
  commit: string;
  /** A branch that exists is checked out as it stands, and never moved. */
  exists: boolean;
  /** The commit may yet change, so HEAD is detached, and neither a reflog nor a hook hears of it. */
  isProvisional?: boolean;
}

/** What git copies to a new tree from the checkout that adds it. */
export const INHERITED = ["config.worktree", "info/sparse-checkout"];

type RegisteredLease = Lease & { gitDir: string };

/** Gives the lease a locked, still empty, tree. */
export async function register(repository: Repository, lease: Lease, head: Head): Promise<RegisteredLease> {
  const { branch, commit, exists, isProvisional } = head;
  const how = branch === null || isProvisional ? ["--detach"] : exists ? [] : ["--no-track", "-b", branch];
  const add = ["worktree", "add", "--quiet", "--no-checkout", "--lock", "--reason", lockReason(lease), ...how];
  const unnoticed = isProvisional ? ["-c", "core.logAllRefUpdates=false", "-c", "core.hooksPath=/dev/null"] : [];
  await checkSharedConfig(repository);
  let gitDir = "";
  const registered = await noteRegistered(repository, lease.leaseId, async (locked) => {
    claimFolder(lease);
    const from = callingFolder(repository);
    await git(from, [...unnoticed, ...add, "--", lease.path, exists && branch ? branch : commit]).catch((error) => {
      if (entryAt(lease.path) && listFolder(lease.path).length === 0) rmdirSync(lease.path);
      throw error;
    });
    const link = await gitDirOf(lease.path);
    if (!link) throw new TreewardError("GIT_FAILED", `git made no worktree at ${lease.path}.`);
    gitDir = canonical(link);
    markAsLeased(gitDir, lease);
    // A restored tree gets back those that it had.
    if (lease.status === "restoring") for (const name of INHERITED) rmSync(join(gitDir, name), { force: true });
    linkKeys(repository, gitDir);
    if (lease.sparsePaths.length > 0) await makeSparse(locked, lease.path, gitDir, lease.sparsePaths);
    return gitDir;
  });
  return { ...registered, gitDir };
}

/** Clones that share a root share no lock, and git would let both into one empty folder. Only one can make it. */
function claimFolder(lease: Lease): void {
  const { path, leaseId, status } = lease;
  try {
    mkdirSync(path);
  } catch (error) {
    if (errnoOf(error) !== "EEXIST") throw error;
    const next = status === "restoring" ? [treeward("restore", lease, "--as", leaseId)] : [];
    throw new TreewardError("PATH_TAKEN", `${path} has just been taken by someone else.`, next);
  }
}

export async function checkOut(repository: Repository, lease: Lease, deadline: number): Promise<Lease> {
  await writeFiles(lease.path, deadline);
  return noteCheckedOut(repository, lease.leaseId);
}

export async function writeFiles(tree: string, deadline: number): Promise<void> {
  using _ = working("Checking out the files");
  await git(tree, withWorkers(["read-tree", "-u", "--reset", "--no-recurse-submodules", "HEAD"]), timeUntil(deadline));
}

/** Git refuses rather than overwrite an edit. */
export async function moveFiles(tree: string, from: string, to: string, deadline: number, env?: IndexCopy) {
  const update = ["read-tree", "-m", "-u", "--no-recurse-submodules", from, to];
  await git(tree, withWorkers(update), { ...timeUntil(deadline), env });
}

function withWorkers(args: string[]): string[] {
  return ["-c", `checkout.workers=${Math.min(8, navigator.hardwareConcurrency * 2)}`, ...args];
}

/** Fills in what a killed checkout left out, overwriting nothing, so that what remains different is someone's work. */
export async function completeCheckout({ path, gitDir }: { path: string; gitDir: string }): Promise<void> {
  rmSync(join(gitDir, "index.lock"), { force: true });
  if (entryAt(join(gitDir, "index"))) return;
  await tryGit(path, ["read-tree", "HEAD"], { timeoutMs: 120_000 });
  await tryGit(path, ["checkout-index", "--all", "--quiet"], { timeoutMs: 120_000 });
}
