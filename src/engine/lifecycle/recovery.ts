// Finishes or undoes what a killed treeward left half done.

import { rmdirSync, rmSync } from "node:fs";
import { basename, join } from "node:path";
import type { Project } from "../config/project";
import { callOffOperationsOn } from "../history/operations";
import { PINS } from "../history/rescue/pin";
import { deleteTree } from "../platform/delete";
import { TreewardError } from "../platform/errors";
import { bestEffort } from "../platform/failures";
import { entryAt, listFolder } from "../platform/files";
import { HEADS } from "../platform/git/refs";
import { gitDirsOf } from "../platform/git/repository";
import type { Locked } from "../platform/lock";
import { withLock } from "../platform/lock";
import { type Lease, label } from "../state/lease";
import { isAbandoned, liveLeases } from "../state/store";
import { takeOverAbandoned } from "../state/transitions";
import { completeCheckout } from "../tree/checkout";
import { putBack } from "../tree/trash";
import { treeStateOf } from "../tree/tree-state";
import { unseenRoot } from "./assess";
import { aboutLease, type CleanupAction, type CleanupResult } from "./cleanup/action";
import { Refusal } from "./refusal";
import { releaseLease } from "./release";
import { describeRelease, howToUndo } from "./release-notes";
import { rollBack, setAside } from "./rollback";
import { finishClaim } from "./spares/claim";

type Result = Partial<CleanupResult> | undefined;

export function recoveryActions(project: Project): CleanupAction[] {
  const abandoned = liveLeases(project).where((lease) => isAbandoned(project, lease));
  return abandoned.map((lease) => recoveryAction(project, lease));
}

export function recoveryAction(project: Project, lease: Lease): CleanupAction {
  const keep = (error: unknown): Result => {
    if (error instanceof Refusal) return { outcome: "kept", reason: `it ${error.reason}` };
    throw error;
  };
  return {
    ...aboutLease(lease, `it was interrupted while ${lease.status}`),
    perform: () => recover(project, lease).catch(keep),
  };
}

export async function recover(project: Project, lease: Lease): Promise<Result> {
  const { state, path } = await treeStateOf(project, lease);
  // This throws, since a caller that waits for the lease to be repaired would otherwise wait for ever.
  if (state === "unseen") throw new Refusal("NOT_REMOVABLE", lease, unseenRoot(path));
  await bestEffort(project, `calling off what was begun with ${label(lease)}`, () =>
    callOffOperationsOn(project, lease.leaseId),
  );
  switch (lease.status) {
    case "creating":
    case "restoring":
      return undoMaking(project, lease).catch(activeAgain);
    case "releasing":
      return finishRelease(project, lease).catch(activeAgain);
    case "active":
    case "released":
      throw new TreewardError("STATE_CORRUPT", `Lease ${label(lease)} is ${lease.status}, and cannot be recovered.`);
    default:
      return lease.status satisfies never;
  }
}

function activeAgain(error: unknown): Result {
  if (error instanceof Refusal) return { outcome: "kept", reason: `it is active again, and ${error.reason}` };
  throw error;
}

/** Never by force: the tree may have gained work since, and whoever asked is no longer there to be told. */
async function finishRelease(project: Project, lease: Lease): Promise<Result> {
  if (isAbandoned(project, lease)) removeRefLocks(project, lease);
  const released = await releaseLease(project, lease, {
    kind: lease.ending?.kind ?? "gc",
    reason: "its release was interrupted",
  });
  return { notes: [...describeRelease(released), howToUndo(project, released)] };
}

async function undoMaking(project: Project, lease: Lease): Promise<Result> {
  await takeOverAbandoned(project, lease.leaseId);
  removeRefLocks(project, lease);
  putBack(lease.path, lease.leaseId);
  await finishClaim(project, lease);
  // Without `gitDir`, git may not have finished the add, and nothing was checked out.
  if (lease.gitDir === null) await withLock(project, "leases", (locked) => removeUnnamedGitDirs(locked, lease));
  const folder = await treeStateOf(project, lease);
  const isHusk = folder.state === "husk" || (lease.gitDir === null && folder.state === "tree");
  const cleared = isHusk ? clearHusk(project, lease) : [];
  if (folder.state === "tree" && !isHusk) await completeCheckout(folder);

  const { owed, ...rolledBack } = await rollBack(project, lease, "interrupted");
  const notes = [...cleared, ...rolledBack.notes];
  return owed.length > 0 ? { notes, outcome: "failed", reason: `this is owed: ${owed.join("; ")}` } : { notes };
}

/** Left by a git that died with us. Nobody else writes these refs. */
function removeRefLocks({ commonDir }: Project, { leaseId, branch, ownsBranch }: Lease): void {
  const refs = [PINS + leaseId, ...(ownsBranch ? [HEADS + branch] : [])];
  for (const ref of refs) deleteTree(join(commonDir, `${ref}.lock`));
}

/** Git makes its folder for a tree before it writes the lock that says whose it is. */
function removeUnnamedGitDirs(project: Locked<"leases", Project>, { path }: Lease): void {
  for (const gitDir of gitDirsOf(project).filter((dir) => basename(dir).startsWith(basename(path)))) {
    if (listFolder(gitDir).every((name) => entryAt(join(gitDir, name))?.size === 0)) deleteTree(gitDir);
  }
}

/** Git makes the folder and its `.git` file before it can use either. */
function clearHusk(project: Project, lease: Lease): string[] {
  if (listFolder(lease.path).some((name) => name !== ".git")) return [setAside(project, lease)];
  rmSync(join(lease.path, ".git"), { force: true });
  rmdirSync(lease.path);
  return [];
}
