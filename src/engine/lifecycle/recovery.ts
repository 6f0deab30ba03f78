// Finishes or undoes what a killed treeward left half done.

import { rmdirSync, rmSync } from "node:fs";
import { basename, join } from "node:path";
import type { Project } from "../config/project";
import { worktreeRoot } from "../config/root";
import { deleteTree } from "../platform/delete";
import { TreewardError } from "../platform/errors";
import { entryAt, listFolder } from "../platform/files";
import { HEADS } from "../platform/git/refs";
import { gitDirsOf } from "../platform/git/repository";
import { withLock } from "../platform/lock";
import { type Lease, label } from "../state/lease";
import { isAbandoned, liveLeases } from "../state/store";
import { activate, takeOverAbandoned } from "../state/transitions";
import { completeCheckout } from "../tree/checkout";
import { inspect, type Tree } from "../tree/inspect";
import { mismatches } from "../tree/rescue/entries";
import { PINS } from "../tree/rescue/pin";
import { readManifest } from "../tree/rescue/save";
import { moveAside } from "../tree/trash";
import { treeStateOf } from "../tree/tree-state";
import { aboutLease, type CleanupAction, type CleanupResult } from "./cleanup/action";
import { describeRelease, Refusal, type Removal, releaseLease } from "./release";
import { rollBack } from "./rollback";

type Result = Partial<CleanupResult> | undefined;

export function recoveryActions(project: Project): CleanupAction[] {
  const abandoned = liveLeases(project).where((lease) => isAbandoned(project, lease));
  return abandoned.map((lease) => recoveryAction(project, lease));
}

export function recoveryAction(project: Project, lease: Lease): CleanupAction {
  return { ...aboutLease(lease, `it was interrupted while ${lease.status}`), perform: () => recover(project, lease) };
}

export async function recover(project: Project, lease: Lease): Promise<Result> {
  switch (lease.status) {
    case "creating":
      return recoverCreation(project, lease);
    case "restoring":
      return recoverRestore(project, lease);
    case "releasing":
      if (isAbandoned(project, lease)) removeRefLocks(project, lease);
      // Never by force: the tree may have gained work since, and whoever asked is no longer there to be told.
      return release(project, lease, { kind: lease.ending?.kind ?? "gc", reason: "its release was interrupted" });
    case "active":
    case "released":
      throw new TreewardError("STATE_CORRUPT", `Lease ${label(lease)} is ${lease.status}, and cannot be recovered.`);
    default:
      return lease.status satisfies never;
  }
}

/** What a killed setup wrote cannot be told from what a person did since, so all of it is rescued. */
function recoverCreation(project: Project, lease: Lease): Promise<Result> {
  return withHalfMadeTree(project, lease, async () => {
    const made = await activate(project, lease.leaseId, "interrupted");
    return release(project, made, { kind: "gc", reason: "its creation was interrupted", force: true });
  });
}

function recoverRestore(project: Project, lease: Lease): Promise<Result> {
  return withHalfMadeTree(project, lease, async (tree) => {
    const isUntouched = await holdsOnlyTheRescue(project, lease, tree);
    return undo(project, lease, isUntouched ? [] : [setAside(project, lease)]);
  });
}

/** Runs `task` once the tree's checkout is complete. A lease that never got a tree is simply undone. */
async function withHalfMadeTree(project: Project, lease: Lease, task: (tree: Tree) => Promise<Result>) {
  await takeOverAbandoned(project, lease.leaseId);
  removeRefLocks(project, lease);
  const folder = await treeStateOf(project, lease);
  if (lease.gitDir === null) {
    // Git may not have finished the add, and nothing was checked out.
    await withLock(project, "leases", () => removeUnnamedGitDirs(project, lease));
    return undo(project, lease, folder.state === "missing" ? [] : clearHusk(project, lease));
  }
  if (folder.state !== "tree") return undo(project, lease, folder.state === "husk" ? clearHusk(project, lease) : []);
  await completeCheckout(folder);
  return task(folder);
}

/** Left by a git that died with us. Nobody else writes these refs. */
function removeRefLocks({ commonDir }: Project, { leaseId, branch, ownsBranch }: Lease): void {
  const refs = [PINS + leaseId, ...(ownsBranch ? [HEADS + branch] : [])];
  for (const ref of refs) deleteTree(join(commonDir, `${ref}.lock`));
}

/** Git makes its folder for a tree before it writes the lock that says whose it is. */
function removeUnnamedGitDirs(project: Project, { path }: Lease): void {
  for (const gitDir of gitDirsOf(project).filter((dir) => basename(dir).startsWith(basename(path)))) {
    if (listFolder(gitDir).every((name) => entryAt(join(gitDir, name))?.size === 0)) deleteTree(gitDir);
  }
}

async function release(project: Project, lease: Lease, removal: Removal): Promise<Result> {
  try {
    return { notes: describeRelease(await releaseLease(project, lease, removal)) };
  } catch (error) {
    if (error instanceof Refusal) return { outcome: "kept", reason: `it is active again, and ${error.reason}` };
    throw error;
  }
}

async function undo(project: Project, lease: Lease, notes: string[]): Promise<Result> {
  const owed = await rollBack(project, lease);
  return owed.length > 0 ? { notes, outcome: "failed", reason: `this is owed: ${owed.join("; ")}` } : { notes };
}

/** Git makes the folder and its `.git` file before it can use either. */
function clearHusk(project: Project, lease: Lease): string[] {
  if (listFolder(lease.path).some((name) => name !== ".git")) return [setAside(project, lease)];
  rmSync(join(lease.path, ".git"), { force: true });
  rmdirSync(lease.path);
  return [];
}

function setAside(project: Project, { path, leaseId }: Lease): string {
  return `Moved its files to ${moveAside(path, worktreeRoot(project), leaseId)}.`;
}

async function holdsOnlyTheRescue(project: Project, lease: Lease, tree: Tree) {
  const { work, unique } = await inspect(project, { ...tree, leaseId: lease.leaseId, baseCommit: lease.baseCommit });
  const saved = new Map(readManifest(project, lease.leaseId).files.map((entry) => [entry.path, entry]));
  const present = unique.filter((path) => entryAt(join(tree.path, path)));
  if (work.some(({ kind }) => kind === "unknown") || present.some((path) => !saved.has(path))) return false;
  const entries = present.flatMap((path) => saved.get(path) ?? []);
  return (await mismatches(tree.path, entries)).length === 0;
}
