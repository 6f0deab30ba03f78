// Brings an ended lease back. Its rescue is discarded last, so a restore that fails can be run again.

import { basename, dirname, join } from "node:path";
import type { Project } from "../config/project";
import { ensureRoot } from "../config/root";
import { explain, TreewardError } from "../platform/errors";
import { bestEffort } from "../platform/failures";
import { entryAt } from "../platform/files";
import { isContained } from "../platform/git/history";
import { checkoutOf, HEADS, listBranches, tipOf } from "../platform/git/refs";
import { tryGit } from "../platform/git/run";
import { withLock } from "../platform/lock";
import { unarchive } from "../state/ended";
import { type EndedLease, type Lease, label, type Ownership } from "../state/lease";
import { liveLeases, requireActive } from "../state/store";
import { activate, beginRestore } from "../state/transitions";
import { checkOut, type Head, register, runCheckoutHook } from "../tree/checkout";
import { applySparseSettings, applySubmodules, applyWork, discardRescue, openRescue } from "../tree/rescue/apply";
import { hasIndex } from "../tree/rescue/save";
import { setUp } from "../tree/setup/setup";
import { runPendingTeardown } from "../tree/setup/teardown";
import { forgetBranch } from "./branches";
import { branchChecker, firstFree, flatten, pathChecker } from "./placement";
import { rollingBack } from "./rollback";

interface RestoreOptions {
  ownership: Ownership;
  /** A name under the root to use instead of the old path. */
  as?: string;
}

export async function restoreLease(project: Project, ended: EndedLease, options: RestoreOptions): Promise<Lease> {
  const deadline = Date.now() + project.config.setupTimeoutMs;
  const rescue = await openRescue(project, ended);
  const { lease, head } = await withLock(project, "leases", () => reserve(project, ended, options, hasIndex(rescue)));
  if (!head) return requireActive(project, lease);

  // Setup is about to make the same resources again.
  await bestEffort(project, `tearing down ${label(lease)}`, () => runPendingTeardown(project, lease.leaseId));
  const restored = await rollingBack(project, lease, async () => {
    const tree = await register(project, lease, head);
    await bringBackOwnBranch(project, lease, ended);
    applySparseSettings(rescue, tree);
    const checkedOut = await checkOut(project, tree, deadline);
    await leaveForUnbornBranch(tree, ended);
    await applySubmodules(rescue, tree);
    // A hook or a setup that fails is left as a warning: it must not stand between a person and their work.
    await runCheckoutHook(tree, head.commit, deadline).catch((error) => {
      checkedOut.setup.warnings.push(explain(error).message);
    });
    await setUp(project, checkedOut, { pristine: true, deadline, preferredPorts: ended.ports });
    await applyWork(rescue, tree, head.branch === ended.ending.branch);
    return activate(project, lease.leaseId, "restore");
  });
  await withLock(project, "leases", () => {
    unarchive(project, ended);
    if (restored.ownsBranch && restored.branch) forgetBranch(project, restored.branch);
    discardRescue(project, restored.leaseId);
  });

  return restored;
}

async function reserve(project: Project, ended: EndedLease, { ownership, as }: RestoreOptions, withIndex: boolean) {
  const live = liveLeases(project).all();
  const already = live.find(({ leaseId }) => leaseId === ended.leaseId);
  if (already) return { lease: already };

  const root = ensureRoot(project);
  // The folder that held it is gone when the whole project has moved.
  const oldPath = entryAt(dirname(ended.path)) ? ended.path : join(root, basename(ended.path));
  const path = as === undefined ? oldPath : join(root, flatten(as));
  if (!pathChecker(project, live)(path)) {
    throw new TreewardError("PATH_TAKEN", `${path} is in use, so lease ${label(ended)} was not restored.`, [
      `treeward worktree restore ${ended.leaseId} --as ${flatten(ended.rid)}-restored`,
    ]);
  }
  const head = await headFor(project, ended, live, withIndex);
  const wanted = branchWanted(ended);
  const isRenamed = head.branch !== wanted;
  const lease = beginRestore(project, ended, {
    ...{ ownership, path, branch: isRenamed ? head.branch : ended.branch, ownsBranch: isRenamed || ended.ownsBranch },
    hookName: live.some(({ hookName }) => hookName === ended.hookName) ? null : ended.hookName,
    warnings: isRenamed ? [`${wanted} has moved or is in use, so this is on ${head.branch}.`] : [],
  });
  return { lease, head };
}

/** Without a tip, git had lost the tree or HEAD had no commit, and only the lease's branch is known. */
function branchWanted({ ending, branch }: EndedLease): string | null {
  return ending.tip === null ? branch : ending.branch;
}

/** A branch is never reset. One that has gone ahead is used as it stands, unless saved work depends on the old tip. */
async function headFor(project: Project, ended: EndedLease, live: Lease[], withIndex: boolean): Promise<Head> {
  const refs = await listBranches(project);
  const commit = ended.ending.tip ?? ended.ending.branchTip ?? ended.baseCommit;
  const branch = branchWanted(ended);
  if (branch === null) return { branch, commit, exists: false };

  const tip = tipOf(refs, branch);
  const isFree = branchChecker(refs, live);
  if (!tip && isFree(branch)) return { branch, commit, exists: false };
  const fits = tip && (tip === commit || (!withIndex && (await isContained(project.mainDir, commit, [tip]))));
  if (fits && !(await checkoutOf(project, branch))) return { branch, commit: tip, exists: true };
  const stem = isFree(`${branch}-restored`) || tip ? branch : flatten(branch);
  return { branch: firstFree(`${stem}-restored`, isFree), commit, exists: false };
}

/** A tree on an orphan branch before its first commit. Git refuses if that branch has been born since. */
async function leaveForUnbornBranch({ path }: Lease, { ending }: EndedLease): Promise<void> {
  if (ending.tip === null && ending.branch !== null) await tryGit(path, ["switch", "--orphan", ending.branch]);
}

/** A paused rebase returns to the lease's branch, which was not the one checked out. */
async function bringBackOwnBranch({ mainDir }: Project, lease: Lease, { ending }: EndedLease): Promise<void> {
  if (!lease.ownsBranch || !ending.branchTip || lease.branch === ending.branch) return;
  // The empty old value makes git refuse if the branch exists.
  await tryGit(mainDir, ["update-ref", HEADS + lease.branch, ending.branchTip, ""]);
}
