// The one way a tree is removed. The order is what keeps work safe:
//   1. make sure that all of it may be written, and mark the lease, so that no other process acts on it;
//   2. look at what the tree holds, and refuse if that is not ours to take;
//   3. save and verify the rescue, before any command of the user's can change the tree;
//   4. prove that the tree can be renamed, then stop its processes and run teardown, and look again if any of that ran;
//   5. rename the tree, so that nothing finds it by name any more, and save what was written since the last look;
//   6. only then put it in the trash, settle its branches and archive the lease.
// Until step 6 any failure leaves the lease active and the tree whole.

import type { Project } from "../config/project";
import { worktreeRoot } from "../config/root";
import { UNASKED } from "../history/actors";
import type { BranchMove } from "../history/log";
import { loggedLease } from "../history/log";
import { logged } from "../history/operations";
import { completeSteps } from "../history/pauses";
import { editedInCaches, lastSeenOf } from "../history/rescue/from-snapshots";
import { readManifest } from "../history/rescue/manifest";
import { pinnedCommits } from "../history/rescue/pin";
import { saveRescue } from "../history/rescue/save";
import { intakesOf } from "../lineage/intakes";
import { bestEffort } from "../platform/failures";
import { isContained } from "../platform/git/history";
import type { Ref } from "../platform/git/refs";
import { HEADS, headIn, listBranches, tipOf } from "../platform/git/refs";
import { startInBackground } from "../platform/git/repository";
import { withLock } from "../platform/lock";
import { isStillRunning, occupantFinder, stopOccupants } from "../platform/occupants";
import { timestamp } from "../platform/units";
import type { EndedLease, Ending, Lease } from "../state/lease";
import { endingToKeep, label, titleOf } from "../state/lease";
import { liveLeases } from "../state/store";
import { beginRelease, cancelRelease, endLease, noteRescued } from "../state/transitions";
import { baselines, changeDetector } from "../tree/baseline";
import { workedInClones } from "../tree/cached-clones";
import { clockOfFiles, FILE_CLOCK_TICK_MS, syncToDisk } from "../tree/entries";
import { unlinkFormerPaths } from "../tree/former-paths";
import { hasHiddenChanges } from "../tree/hidden-changes";
import type { Holdings } from "../tree/holdings";
import { describeWork, found } from "../tree/holdings";
import type { Survey, Tree } from "../tree/inspect";
import { survey } from "../tree/inspect";
import type { Look } from "../tree/late-changes";
import { changesSince } from "../tree/late-changes";
import { carryReports } from "../tree/reports";
import { prepareReads } from "../tree/setup/inputs";
import { describeStep, mayTearDown, runPendingTeardown, tearDown } from "../tree/setup/teardown";
import { freeSharedHooks } from "../tree/shared-hooks";
import { stashesMadeIn } from "../tree/stashes";
import { moveAside, moveToTrash, putBack } from "../tree/trash";
import { unseenRoot } from "./assess";
import type { BranchFates } from "./branches";
import { planBranches } from "./branches";
import { Refusal, refusal } from "./refusal";
import { checkRemovable, checkSight, takeAway, tryRenaming } from "./take-away";

const MOST_NOTED = 20;

export interface Removal {
  kind: Ending["kind"];
  reason: string;
  /** Take uncommitted work too, into the rescue. */
  force?: boolean;
  /** Nobody will restore it, so what its baseline has is not saved. */
  dropsOutput?: boolean;
  /** End the processes that work in the tree. */
  stop?: boolean;
  /** Sees the lease under the lock, and throws to call the removal off. */
  confirm?(current: Lease): void;
}

export interface Released extends BranchFates, Leftovers {
  lease: EndedLease;
  restorableUntil: string;
}

/** What a removal did besides removing. */
interface Leftovers {
  /** Reports carried to the main checkout. */
  reports: string[];
  /** Teardown steps that failed. */
  owed: string[];
  /** The files in the rescue, and the caches that went unsaved. */
  saved: string[];
  dropped: string[];
  /** Commits that only the rescue still holds. */
  pinned: { id: string; subject: string }[];
  stashes: { name: string; message: string }[];
  /** The processes that were ended, and those that live on without their folder. */
  stopped: { pid: number; name: string }[];
  processes: { pid: number; name: string }[];
  /** The shared git hooks that could not do without the tree, in sentences. */
  aboutHooks: string[];
  /** Its folder may still exist somewhere that we could not see. */
  wasUnseen: boolean;
}

export async function releaseLease(project: Project, wanted: Lease, removal: Removal): Promise<Released> {
  const { kind, reason } = removal;
  checkRemovable(project, wanted);
  if (kind === "release") checkSight(wanted);
  const entry = {
    kind: kind === "release" ? kind : "gc",
    actor: kind === "autoRelease" ? UNASKED : undefined,
    summary: `${kind === "release" ? "Released" : "Collected"} ${titleOf(wanted)}${reason === "released" ? "" : `: ${reason}`}`,
    leases: [loggedLease(wanted, "ended")],
  };
  return logged(
    project,
    entry,
    (within) => release(within, wanted, removal),
    ({ lease, branch }) => branchDeletionOf(lease, branch?.kept === false),
  );
}

/** As the log shows it. */
export function branchDeletionOf({ branch, ending }: EndedLease, isDeleted: boolean): BranchMove[] {
  return branch && isDeleted ? [{ name: branch, from: ending.branchTip, to: null }] : [];
}

async function release(project: Project, { leaseId }: Lease, removal: Removal): Promise<Released> {
  const { lease, wasInterrupted } = await beginRelease(project, leaseId, removal.confirm);
  const release = new Release(project, lease, removal);
  const removed = await release.removeTree(wasInterrupted).catch(async (error) => {
    await bestEffort(project, `calling off the release of ${label(lease)}`, () => cancelRelease(project, leaseId));
    throw error;
  });
  const released = await release.close(removed);
  startInBackground(project, "empty-trash");
  return released;
}

/** One look at a tree, and the ending that says what was saved of it. */
interface Saved extends Survey, Look {
  refs: Ref[];
  ending: Ending;
}

class Release {
  private readonly leftovers: Leftovers = {
    reports: [],
    owed: [],
    saved: [],
    dropped: [],
    pinned: [],
    stashes: [],
    stopped: [],
    processes: [],
    aboutHooks: [],
    wasUnseen: false,
  };

  constructor(
    private readonly project: Project,
    private readonly lease: Lease,
    private readonly removal: Removal,
  ) {}

  async removeTree(wasInterrupted: boolean): Promise<Saved> {
    const { project, lease, removal, leftovers } = this;
    if (wasInterrupted) putBack(lease.path, lease.leaseId);
    await completeSteps(project, lease.leaseId, "before its release");
    const first = await this.look();
    const { folder } = first;
    leftovers.wasUnseen = folder.state === "unseen";
    if (leftovers.wasUnseen && removal.kind !== "release")
      throw new Refusal("NOT_REMOVABLE", lease, unseenRoot(folder.path));
    // An interrupted release has a rescue already. If it took the tree too, that rescue is all there is.
    if (wasInterrupted && lease.ending && folder.state === "missing") {
      leftovers.owed = (await runPendingTeardown(project, lease.leaseId)).owed.map(describeStep);
      return { ...first, ending: lease.ending };
    }

    let saved = await this.saveUnlessRefused(first, removal.force, endingToKeep(lease));
    if (folder.state !== "tree") {
      if (folder.state === "husk") saved.ending.huskPath = moveAside(folder.path, worktreeRoot(project), lease.leaseId);
      leftovers.owed = (await tearDown(project, lease, undefined)).owed.map(describeStep);
      return saved;
    }
    if (await this.stopAndTearDown(folder)) {
      // So that the last look does not take what teardown has just written for someone's late work.
      await Bun.sleep(2 * FILE_CLOCK_TICK_MS);
      // Someone who asked for the release is not held up by a file that teardown wrote; it is saved instead.
      saved = await this.saveUnlessRefused(
        await this.look(),
        removal.force || removal.kind === "release",
        saved.ending,
      );
    }

    const occupants = occupantFinder()(folder.path) ?? [];
    const last = await takeAway(project, lease, folder, (moved) => this.saveLateChanges(saved, moved));
    leftovers.processes = occupants.filter(isStillRunning).map(({ pid, name }) => ({ pid, name }));
    return last;
  }

  async close({ folder: { gitDir }, ending, refs, holdings }: Saved): Promise<Released> {
    const { project, lease, leftovers } = this;
    const { leaseId, createdAt } = lease;
    // The tree has gone, so nothing that merely reports may fail the release any more.
    await bestEffort(project, `listing what ${label(lease)} leaves`, async () => {
      leftovers.dropped = holdings.caches;
      leftovers.aboutHooks = await freeSharedHooks(project, [lease.path, ...(lease.formerPaths ?? [])]);
      if (gitDir) leftovers.stashes = await stashesMadeIn(project, gitDir, [lease.branch, ending.branch], createdAt);
      leftovers.pinned = await pinnedCommits(project, leaseId);
    });
    const intakes = await bestEffort(project, `noting what ${label(lease)} took in`, () =>
      intakesOf(project, refs, { ...lease, gitDir }),
    );
    const tookIn = intakes?.length ? intakes : lease.tookIn;
    const settleBranches = await planBranches(project, { ...lease, tookIn }, { refs, gitDir });
    const restorableUntil = timestamp(Date.parse(ending.at) + project.config.rescueKeepMs);
    return withLock(project, "leases", async (locked) => {
      // Under the lock, because git reads every worktree's folder while it adds one.
      if (gitDir) moveToTrash(project, gitDir);
      const branches = await settleBranches(locked);
      unlinkFormerPaths(lease);
      baselines(project).delete(leaseId);
      prepareReads(project).delete(leaseId);
      return { lease: endLease(locked, leaseId, ending, tookIn), ...branches, ...leftovers, restorableUntil };
    });
  }

  private async look(): Promise<Omit<Saved, "ending">> {
    const at = clockOfFiles();
    const [found, refs] = await Promise.all([survey(this.project, this.lease), listBranches(this.project)]);
    return { ...found, refs, at };
  }

  /** Returns whether there was anything to do. */
  private async stopAndTearDown(tree: Tree): Promise<boolean> {
    const { project, lease, removal, leftovers } = this;
    // Stopping and teardown cannot be undone, so first try whether the system lets the tree be renamed.
    if (removal.stop || mayTearDown(project, lease)) tryRenaming(lease, tree);
    if (removal.stop) leftovers.stopped = (await stopOccupants(tree.path)).map(({ pid, name }) => ({ pid, name }));
    const { done, owed } = await tearDown(project, lease, tree.path);
    leftovers.owed = owed.map(describeStep);
    return leftovers.stopped.length + done.length + owed.length > 0;
  }

  private async saveUnlessRefused(look: Omit<Saved, "ending">, force: boolean | undefined, before: Ending | null) {
    const { folder, holdings } = look;
    const refused = refusal(this.lease, look, force);
    if (refused) throw refused;
    const tree = folder.state === "tree" ? folder.path : undefined;
    if (tree || folder.state === "husk")
      this.leftovers.reports.push(...(await carryReports(this.project, folder.path)));
    if (this.removal.dropsOutput && tree) {
      const isChanged = changeDetector(this.project, this.lease.leaseId, tree);
      holdings.unique = holdings.unique.filter((path) => isChanged(path));
      if (holdings.work.length === 0) return this.save(look, before, { tree, exact: false });
    }
    const hasWork = Boolean(this.removal.force || holdings.hasStaged) || holdings.work.length > 0;
    holdings.unique.push(...(await editedInCaches(this.project, this.lease.leaseId, holdings.caches)));
    if (tree) this.addClonesInCaches(tree, holdings);
    const exact = hasWork || !tree || (await hasHiddenChanges(this.project, tree, this.lease));
    return this.save(look, before, { tree, exact });
  }

  /** They are saved like ignored files. They are no work, because a build may write in what it has fetched. */
  private addClonesInCaches(tree: string, holdings: Holdings): void {
    const clones = workedInClones(tree, holdings.caches, this.project.config.caches);
    if (clones.size === 0) return;
    const [isChanged, known] = [changeDetector(this.project, this.lease.leaseId, tree), new Set(holdings.unique)];
    for (const [folder, paths] of clones) {
      if (known.has(folder) || !paths.some((path) => isChanged(path))) continue;
      holdings.unique = holdings.unique.concat(paths);
      holdings.ignoredResults.push(folder);
    }
  }

  /** Teardown has run, so whatever can be saved is. A submodule cannot: git does not find it in a renamed tree. */
  private async saveLateChanges(saved: Saved, moved: Tree): Promise<Saved> {
    const { paths, inGit, inSubmodule } = await changesSince(saved, moved);
    if (inSubmodule)
      throw new Refusal("NOT_REMOVABLE", this.lease, "had a submodule change during its removal; try again");
    if (paths.length === 0 && !inGit) return saved;
    const [head, refs] = await Promise.all([headIn(moved.gitDir), listBranches(this.project)]);
    const work = found("edited", "late change", paths);
    const holdings = { ...saved.holdings, ...head, unique: paths, work, submodules: [] };
    return this.save({ ...saved, holdings, refs }, saved.ending, { tree: moved.path, exact: inGit });
  }

  private async save(
    look: Omit<Saved, "ending">,
    before: Ending | null,
    how: { tree: string | undefined; exact: boolean },
  ) {
    const { project, lease, removal } = this;
    const { folder, holdings, refs } = look;
    const branchTip = tipOf(refs, lease.branch) ?? null;
    const earlier = before ? readManifest(project, lease.leaseId) : undefined;
    const isGone = folder.state === "missing" || folder.state === "unseen";
    const lastSeen =
      isGone && !before ? await lastSeenOf(project, lease.leaseId, holdings.tip ?? branchTip) : undefined;
    const request = {
      lease: { ...lease, ending: before },
      holdings,
      branchTip,
      isBaseLoose:
        lease.builtOn !== undefined || lease.opened === "request" || !(await isOnOtherBranch(project, refs, lease)),
      gitDir: folder.gitDir,
      earlier,
      lastSeen,
    };
    const rescued = [...holdings.work.map((work) => describeWork([work])), ...(lastSeen ? [lastSeen.summary] : [])];
    const files = (await saveRescue(project, { ...request, ...how })).files.filter(({ type }) => type !== "folder");
    const ending: Ending = {
      kind: removal.kind,
      reason: removal.reason,
      at: timestamp(),
      tip: holdings.tip,
      branch: holdings.branch,
      branchTip,
      rescued: [...new Set([...(before?.rescued ?? []), ...rescued])],
      savedFiles: files.length,
      isFromCheckpoint: lastSeen ? true : undefined,
      savedIgnored: [...new Set([...(before?.savedIgnored ?? []), ...holdings.ignoredResults])].slice(0, MOST_NOTED),
    };
    await noteRescued(project, lease.leaseId, ending, folder.path);
    if (files.length > 0) await syncToDisk(liveLeases(project).fileOf(lease.leaseId));
    this.leftovers.saved = files.flatMap(({ type, path }) => (type === "absent" ? [] : path));
    return { ...look, ending };
  }
}

async function isOnOtherBranch({ mainDir }: Project, refs: Ref[], { branch, baseCommit }: Lease): Promise<boolean> {
  const others = refs.flatMap(({ name, commit }) => (name === HEADS + branch ? [] : commit));
  return isContained(mainDir, baseCommit, others).catch(() => true);
}
