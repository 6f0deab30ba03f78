// Brings an ended lease back. Its rescue is discarded last, so a restore that fails can be run again.

import { rmSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import type { Project } from "../config/project";
import { allRoots, ensureRoot, requireRoomForTree, worktreeRoot } from "../config/root";
import { returnLfsObjects } from "../history/lfs";
import { loggedLease } from "../history/log";
import { entryThatEnded, logged } from "../history/operations";
import { applyGitFiles, applySparseSettings, applySubmodules, applyWork, openRescue } from "../history/rescue/apply";
import { discardRescue, hasIndex } from "../history/rescue/manifest";
import { PINS } from "../history/rescue/pin";
import { bookkeepingOf, requireWritable } from "../platform/access";
import { explain, TreewardError } from "../platform/errors";
import { bestEffort } from "../platform/failures";
import { entryAt } from "../platform/files";
import { isContained } from "../platform/git/history";
import { branchChecker, checkoutOf, HEADS, listBranches, tipOf } from "../platform/git/refs";
import { startInBackground } from "../platform/git/repository";
import { askGit, git, tryGit } from "../platform/git/run";
import type { Locked } from "../platform/lock";
import { withLock } from "../platform/lock";
import { firstFree, flatten } from "../platform/naming";
import { forReader, spell, treeward } from "../platform/next-action";
import { printable } from "../platform/text";
import type { NewLife } from "../state/draft";
import { unarchive } from "../state/ended";
import { type EndedLease, type Lease, label, lastBranchOf, type Ownership, titleOf } from "../state/lease";
import { liveLeases, requireActive } from "../state/store";
import { activate, beginRestore, noteCheckedOut, noteSetup, reattachLease, reservePorts } from "../state/transitions";
import { extendBaseline } from "../tree/baseline";
import { checkOut, type Head, register } from "../tree/checkout";
import { runCheckoutHook } from "../tree/checkout-hook";
import { attach, isCutOffFrom } from "../tree/cut-off";
import { linkFormerPaths } from "../tree/former-paths";
import type { Tree } from "../tree/inspect";
import { writeEnvFile } from "../tree/setup/placed-files";
import { setUp } from "../tree/setup/setup";
import { runPendingTeardown } from "../tree/setup/teardown";
import { choosePorts } from "../tree/setup/variables";
import { isPassingStandIn, treeStateOf } from "../tree/tree-state";
import { lossOf } from "./assess";
import { forgetBranch } from "./branches";
import { pathChecker } from "./placement";
import { releaseLease } from "./release";
import { rollingBack } from "./rollback";
import { claimSpare } from "./spares/claim";
import { refillLater } from "./spares/later";

interface RestoreOptions {
  ownership: Ownership;
  /** A name under the root to use instead of the old path. */
  as?: string;
}

export async function restoreLease(project: Project, ended: EndedLease, options: RestoreOptions): Promise<Lease> {
  requireWritable(...bookkeepingOf(project));
  const undoes = await bestEffort(project, "reading the log", () => entryThatEnded(project, ended.leaseId));
  const entry = {
    kind: "restore",
    summary: `Restored ${titleOf(ended)}`,
    leases: [loggedLease(ended, "began", ended.ending.tip)],
    undoes,
  };
  return logged(project, entry, (within) => restore(within, ended, options));
}

/** Adds the former holders, since the agent that worked there may still be resumed. */
export function sharedWithFormer({ holders }: Lease, ownership: Ownership): Ownership {
  return { ...ownership, holders: [...new Set([...holders, ...ownership.holders])] };
}

async function restore(project: Project, ended: EndedLease, options: RestoreOptions): Promise<Lease> {
  const deadline = Date.now() + project.config.setupTimeoutMs;
  const rescue = await openRescue(project, ended);
  if (options.as === undefined && (await isCutOffFrom(project, ended, ended.path)))
    return reattach(project, ended, ended.path, options.ownership);
  const { lease, head } = await withLock(project, "leases", (locked) =>
    reserve(locked, ended, options, hasIndex(rescue)),
  );
  if (!head) return requireActive(project, lease);

  // Setup is about to make the same resources again.
  await bestEffort(project, `tearing down ${label(lease)}`, () => runPendingTeardown(project, lease.leaseId));
  const restored = await rollingBack(project, lease, async () => {
    const tree = await register(project, lease, head);
    await bringBackOwnBranch(project, lease, ended);
    applySparseSettings(rescue, tree);
    await returnLfsObjects(project, [PINS + ended.leaseId]);
    // Saved submodules, and a branch without a commit, need a tree in which nothing has run.
    const isPlain = ended.ending.tip !== null && !rescue.git.some(({ path }) => path.startsWith("modules"));
    const claimed = isPlain ? await claimSpare(project, tree, { commit: head.commit, deadline }) : undefined;
    // A checkout, a hook or a setup that fails leaves a warning: it must not stand between a person and their work.
    const checkedOut =
      claimed?.lease ??
      (await checkOut(project, tree, deadline).catch((error) => checkOutWhatCan(project, tree, error)));
    linkFormerPaths(checkedOut);
    await leaveForUnbornBranch(tree, ended);
    await applySubmodules(rescue, tree);

    const hookWarnings = await runCheckoutHook(project, tree, head.commit, deadline).catch((error) => [
      explain(error).message,
    ]);
    checkedOut.setup.warnings.push(...hookWarnings);
    const given = { headStart: claimed?.headStart, preferredPorts: ended.ports };
    await setUp(project, checkedOut, { pristine: true, ...given, deadline });
    await applyWork(rescue, tree, head.branch === ended.ending.branch);
    await updateEnvFile(project, ended, (file) => rescue.files.some(({ path }) => join(tree.path, path) === file));
    if (rescue.untouched) extendBaseline(project, lease.leaseId, tree.path, rescue.untouched);
    return activate(project, lease.leaseId, "restore");
  });
  await withLock(project, "leases", (locked) => forgetEnding(locked, ended, restored));
  if (rescue.files.length > 0) startInBackground(project, "expire-history");
  refillLater(project, "spawn");
  return restored;
}

/** A live lease whose folder someone has deleted ends first, so that it can be restored like any other. */
export async function endIfDeleted(project: Project, lease: Lease): Promise<Lease> {
  const folder = lease.status === "active" ? await treeStateOf(project, lease) : undefined;
  const reason = folder?.state === "missing" && lossOf(folder);
  return reason ? (await releaseLease(project, lease, { kind: "gc", reason })).lease : lease;
}

async function reserve(
  project: Locked<"leases", Project>,
  ended: EndedLease,
  { ownership, as }: RestoreOptions,
  withIndex: boolean,
) {
  const live = liveLeases(project).all();
  const already = live.find(({ leaseId }) => leaseId === ended.leaseId);
  if (already) return { lease: already };

  const oldRoot = dirname(ended.path);
  const root = allRoots(project).includes(oldRoot) ? oldRoot : worktreeRoot(project);
  // The folder that held it is gone when the whole project has moved.
  const oldPath = entryAt(oldRoot) ? ended.path : join(root, basename(ended.path));
  const path = as === undefined ? oldPath : join(root, flatten(as));
  if (!pathChecker(project, live)(path)) {
    throw new TreewardError("PATH_TAKEN", `${path} is in use, so lease ${label(ended)} was not restored.`, [
      treeward("restore", ended, "--as", `${flatten(ended.rid)}-restored`),
    ]);
  }
  requireRoomForTree(project, dirname(path));
  ensureRoot(project, root);
  if (as === undefined && ended.ending.savedFiles > 0 && isPassingStandIn(project, dirname(path), ended.rootId)) {
    throw new TreewardError(
      "PATH_TAKEN",
      `${dirname(path)} is covered by a folder in memory, as in a sandbox, and the saved files would vanish with it. ` +
        `Restore lease ${label(ended)} outside the sandbox, or give --as to restore it here all the same.`,
    );
  }
  const head = await headFor(project, ended, live, withIndex);
  return { lease: beginRestore(project, ended, lifeOn(head, ended, live, { ownership, path })), head };
}

function lifeOn(
  { branch }: Head,
  ended: EndedLease,
  live: Lease[],
  rest: Pick<NewLife, "ownership" | "path">,
): NewLife {
  const wanted = lastBranchOf(ended);
  const isRenamed = branch !== wanted;
  return {
    ...rest,
    branch: isRenamed ? branch : ended.branch,
    ownsBranch: isRenamed || ended.ownsBranch,
    hookName: live.some(({ hookName }) => hookName === ended.hookName) ? null : ended.hookName,
    warnings: isRenamed ? [`${wanted} has moved or is in use, so this is on ${branch}.`] : [],
  };
}

function forgetEnding(state: Locked<"leases">, ended: EndedLease, { leaseId, ownsBranch, branch }: Lease): void {
  unarchive(state, ended);
  if (ownsBranch && branch) forgetBranch(state, branch);
  discardRescue(state, leaseId);
}

/** Gives an ended lease the folder that it was cut off from. Setup is left to the person: it might overwrite their files. */
export async function reattach(
  project: Project,
  ended: EndedLease,
  path: string,
  ownership: Ownership,
): Promise<Lease> {
  const rescue = await openRescue(project, ended);
  await returnLfsObjects(project, [PINS + ended.leaseId]);
  const lease = await withLock(project, "leases", async (locked) => {
    const live = liveLeases(project).all();
    const already = live.find(({ leaseId }) => leaseId === ended.leaseId);
    if (already) return already;
    const head = await headFor(project, ended, live, true);
    const gitDir = await attach(locked, path, head, (fresh) =>
      applyGitFiles(rescue, fresh, head.branch === ended.ending.branch),
    );
    const life = lifeOn(head, ended, live, { ownership, path });
    // By its id, since the lease keeps this warning while other leases of the same name come and go.
    const setUpAgain = spell(forReader(project, treeward("setup", ended)));
    if (ended.setup.done.length > 0)
      life.warnings.push(`Setup did not run, since it may overwrite files. To run it: ${setUpAgain}`);
    const attached = reattachLease(locked, ended, life, gitDir);
    linkFormerPaths(attached);
    forgetEnding(locked, ended, attached);
    return attached;
  });
  return (lease.status === "active" && (await updateEnvFile(project, ended, () => true))) || lease;
}

/**
 * An `env_file` that is left from the lease's last life may name ports that another lease has by now. Returns the lease
 * if there was such a file. A failure is only a warning.
 */
async function updateEnvFile(project: Project, ended: EndedLease, isOld: (file: string) => boolean) {
  const { envFile } = project.config;
  let lease = liveLeases(project).get(ended.leaseId);
  if (!envFile || !lease) return undefined;
  const file = resolve(lease.path, envFile);
  if (!isOld(file) || !entryAt(file)?.isFile()) return undefined;
  let warning: string | undefined;
  try {
    // Setup may have stopped before the ports, or not have run.
    lease = await reservePorts(project, lease.leaseId, (locked, current) => choosePorts(locked, current, ended.ports));
    warning = await writeEnvFile(project, lease, envFile, ended);
  } catch (error) {
    warning = `${printable(envFile)} still has the values from before the lease ended: ${explain(error).message}`;
  }
  const { setup } = lease;
  if (!warning || setup.warnings.includes(warning)) return lease;
  return noteSetup(project, lease.leaseId, { ...setup, warnings: [...setup.warnings, warning] });
}

/** A filter that fails, or a file that cannot be fetched, costs only the files concerned. */
async function checkOutWhatCan(project: Project, tree: Lease & Tree, failure: unknown): Promise<Lease> {
  const required = await askGit(tree.path, ["config", "--name-only", "--get-regexp", "^filter\\..*\\.required$"]);
  const leniently = (required?.split("\n") ?? []).flatMap((key) => ["-c", `${key}=false`]);
  rmSync(join(tree.gitDir, "index.lock"), { force: true });
  await git(tree.path, ["read-tree", "HEAD"]);
  const options = { env: { GIT_LFS_SKIP_SMUDGE: "1" }, timeoutMs: project.config.setupTimeoutMs };
  await tryGit(tree.path, [...leniently, "checkout-index", "--all", "--force", "--index", "--quiet"], options);
  const lease = await noteCheckedOut(project, tree.leaseId);
  const advice = "Your saved files are back, but committed ones may be missing or unfiltered";
  lease.setup.warnings.push(`${advice}, because the checkout failed: ${explain(failure).message}`);
  return lease;
}

/** A branch is never reset. One that has gone ahead is used as it stands, unless saved work depends on the old tip. */
async function headFor(project: Project, ended: EndedLease, live: Lease[], withIndex: boolean): Promise<Head> {
  const refs = await listBranches(project);
  const commit = ended.ending.tip ?? ended.ending.branchTip ?? ended.baseCommit;
  const branch = lastBranchOf(ended);
  if (branch === null) return { branch, commit, exists: false };

  const tip = tipOf(refs, branch);
  const isFree = branchChecker(refs, live);
  if (!tip && isFree(branch)) return { branch, commit, exists: false };
  const fits = tip && (tip === commit || (!withIndex && (await isContained(project.mainDir, commit, [tip]))));
  if (fits && !checkoutOf(project, branch)) return { branch, commit: tip, exists: true };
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
