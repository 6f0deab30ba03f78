// Undoes a lease whose tree was never handed to anyone. Someone may have written in it all the same, so only a tree
// that holds nothing simply goes: a new lease's is otherwise released by force, and a half-restored one is moved aside.

import { join } from "node:path";
import type { Project } from "../config/project";
import { worktreeRoot } from "../config/root";
import { readManifest } from "../history/rescue/manifest";
import { explain, TreewardError } from "../platform/errors";
import { bestEffort } from "../platform/failures";
import { entryAt } from "../platform/files";
import { listBranches, tipOf } from "../platform/git/refs";
import { startInBackground } from "../platform/git/repository";
import { askGit, git } from "../platform/git/run";
import type { HasState } from "../platform/layout";
import { withLock } from "../platform/lock";
import { mountsWithin } from "../platform/mounts";
import { treeward } from "../platform/next-action";
import { printable } from "../platform/text";
import type { Lease } from "../state/lease";
import { currentLease } from "../state/store";
import { activate, noteTornDown, rollBackLease } from "../state/transitions";
import { baselines, changeDetector } from "../tree/baseline";
import { byPath, clockOfFiles, FILE_CLOCK_TICK_MS, mismatches } from "../tree/entries";
import { unlinkFormerPaths } from "../tree/former-paths";
import type { Holdings, Work } from "../tree/holdings";
import type { Tree } from "../tree/inspect";
import { inspect } from "../tree/inspect";
import { changesSince } from "../tree/late-changes";
import { prepareReads } from "../tree/setup/inputs";
import { describeStep, runPendingTeardown } from "../tree/setup/teardown";
import { freeSharedHooks } from "../tree/shared-hooks";
import { moveAside, moveToTrash } from "../tree/trash";
import { treeStateOf } from "../tree/tree-state";
import { deleteBranch, keepBranch } from "./branches";
import { releaseLease } from "./release";
import { describeRelease, howToUndo } from "./release-notes";
import { finishClaim } from "./spares/claim";
import { takeAway } from "./take-away";

interface RolledBack {
  notes: string[];
  /** Teardown steps that failed. */
  owed: string[];
}

/** Runs `task`. If it fails, the lease is rolled back and the error says so. */
export async function rollingBack<Result>(project: Project, lease: Lease, task: () => Promise<Result>) {
  try {
    return await task();
  } catch (error) {
    const { code, message, nextActions } = explain(error);
    const failed = (failure: unknown): RolledBack => ({ notes: [], owed: [explain(failure).message] });
    const { notes, owed } = await rollBack(project, lease, "failed").catch(failed);
    const outcome = owed.length > 0 ? `The rollback is not complete: ${owed.join("; ")}` : "The lease was rolled back.";
    const summary = [message, outcome, ...notes.map(printable)].join("\n");
    throw new TreewardError(code, summary, owed.length > 0 ? [treeward("prune")] : nextActions);
  }
}

export async function rollBack(
  project: Project,
  { leaseId }: Lease,
  why: "failed" | "interrupted",
): Promise<RolledBack> {
  const lease = currentLease(project, leaseId);
  await finishClaim(project, lease);
  const folder = await treeStateOf(project, lease);
  const result: RolledBack = { notes: [], owed: [] };
  const tearDownIn = async (tree?: string) => {
    const { done, owed } = await runPendingTeardown(project, leaseId, tree);
    result.owed = owed.map(describeStep);
    if (lease.status === "creating" && done.length + owed.length > 0) await noteTornDown(project, leaseId);
  };

  // A folder that git never linked to us is not ours to delete.
  if (folder.state !== "tree") await tearDownIn();
  else if (!(await discardIfUntouched(project, lease, folder, tearDownIn))) {
    if (lease.status === "creating") return releaseHalfMade(project, lease, why);
    await tearDownIn(folder.path);
    result.notes.push(setAside(project, lease));
  }
  await withLock(project, "leases", async (locked) => {
    if (folder.gitDir) moveToTrash(project, folder.gitDir);
    const { branch, ownsBranch, baseCommit } = lease;
    const tip = ownsBranch ? tipOf(await listBranches(project), branch) : undefined;
    if (branch && tip && !(tip === baseCommit && (await deleteBranch(locked, branch, tip)))) {
      keepBranch(project, branch, lease);
    }
    unlinkFormerPaths(lease);
    baselines(project).delete(leaseId);
    prepareReads(project).delete(leaseId);
    rollBackLease(locked, leaseId);
  });
  const paths = [lease.path, ...(lease.formerPaths ?? [])];
  result.notes.push(
    ...((await bestEffort(project, "freeing git's hooks", () => freeSharedHooks(project, paths))) ?? []),
  );
  startInBackground(project, "empty-trash");
  return result;
}

export function setAside(project: Project, { path, leaseId }: Lease): string {
  return `Moved its files to ${moveAside(path, worktreeRoot(project), leaseId)}.`;
}

/** The reasons for ending a lease that was never handed to its owner. */
export const HALF_MADE = { failed: "its creation failed", interrupted: "its creation was interrupted" };

/** What setup wrote cannot be told from what a person did meanwhile, so all of it is rescued. */
async function releaseHalfMade(project: Project, lease: Lease, why: "failed" | "interrupted"): Promise<RolledBack> {
  const reason = HALF_MADE[why];
  const released = await releaseLease(project, await activate(project, lease.leaseId, why), {
    kind: "gc",
    reason,
    force: true,
  });
  return { notes: [...describeRelease(released), howToUndo(project, released)], owed: released.owed };
}

/** A lease that is being made or restored, or a spare in the same terms. */
type Unused = Pick<Lease, "leaseId" | "rid" | "status" | "baseCommit">;

/** Returns whether the tree has gone. */
export async function discardIfUntouched(
  project: Project,
  lease: Unused,
  tree: Tree,
  tearDownIn?: (tree: string) => Promise<void>,
) {
  // A checkout that failed has written files but no index, and without one they would all look new.
  if (!entryAt(join(tree.gitDir, "index"))) await git(tree.path, ["read-tree", "HEAD"]).catch(waitForRoom);
  await Bun.sleep(2 * FILE_CLOCK_TICK_MS);
  const look = { at: clockOfFiles(), holdings: await inspect(project, { ...lease, ...tree }) };
  if (mountsWithin(tree.path).length > 0 || !(await holdsNothingNew(project, lease, tree, look.holdings))) return false;
  await tearDownIn?.(tree.path);
  const touched = new Error("It was written in meanwhile.");
  const lastLook = async (moved: Tree) => {
    const { paths, inGit, inSubmodule } = await changesSince(look, moved);
    if (paths.length > 0 || inGit || inSubmodule) throw touched;
    return true;
  };
  return takeAway(project, lease, tree, lastLook).catch((error) => (error === touched ? false : Promise.reject(error)));
}

/** On a full disk the rollback is left to a later `prune`, which will be able to tell what is new. */
function waitForRoom(error: unknown): void {
  if (explain(error).code === "DISK_FULL") throw error;
}

/** Nothing but what the checkout gave it, what its baseline has and, in a restore, what the rescue holds already. */
async function holdsNothingNew(
  state: HasState,
  lease: Unused,
  tree: Tree,
  { work, unique, tip }: Holdings,
): Promise<boolean> {
  const isRestore = lease.status === "restoring";
  const visited = isRestore ? undefined : await askGit(tree.path, ["rev-list", "--walk-reflogs", "HEAD", "--"]);
  if (visited?.split("\n").some((commit) => commit && commit !== tip)) return false;
  const isBeyondFiles = ({ kind }: Work) =>
    isRestore ? kind === "unknown" : kind !== "edited" && kind !== "untracked";
  const saved = new Map(
    (isRestore ? readManifest(state, lease.leaseId).files : []).map((entry) => [entry.path, entry]),
  );
  const isChanged = changeDetector(state, lease.leaseId, tree.path);
  const present = unique.filter((path) => {
    const entry = isChanged(path) && entryAt(join(tree.path, path));
    // A restore that ran out of room leaves empty files, which hold nothing to lose.
    return entry && !(isRestore && entry.isFile() && entry.size === 0);
  });
  if (work.some(isBeyondFiles) || present.some((path) => !saved.has(path))) return false;
  const expected = present.flatMap((path) => saved.get(path) ?? []);
  return (await mismatches(byPath(tree.path), expected)).length === 0;
}
