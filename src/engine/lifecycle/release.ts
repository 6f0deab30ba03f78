// The one way a tree is removed. The order is what keeps work safe:
//   1. mark the lease, so that no other process acts on it;
//   2. look at what the tree holds, and refuse if that is not ours to take;
//   3. save and verify the rescue, before any command of the user's can change the tree;
//   4. run teardown, which may need the tree, and look again if it ran;
//   5. only then rename the tree away, settle the branch and archive the lease.
// Until step 5 any failure leaves the lease active and the tree whole.

import type { Project } from "../config/project";
import { worktreeRoot } from "../config/root";
import { commitsAhead } from "../platform/git/ahead";
import { listBranches, type Ref, tipOf } from "../platform/git/refs";
import { withLock } from "../platform/lock";
import { thisProcess } from "../platform/process";
import { plural } from "../platform/text";
import { timestamp } from "../platform/units";
import { archive } from "../state/ended";
import { recordLeaseEvent } from "../state/events";
import type { EndedLease, Ending, Lease } from "../state/lease";
import { isAbandoned, requireIdle } from "../state/operator";
import { currentLease, deleteLease, updateLease } from "../state/store";
import { baselines } from "../tree/baseline";
import { describeWork } from "../tree/holdings";
import { carryReports } from "../tree/reports";
import { readManifest } from "../tree/rescue/manifest";
import { saveRescue } from "../tree/rescue/save";
import { describeStep, runPendingTeardown, TORN_DOWN, tearDown } from "../tree/setup/teardown";
import { survey } from "../tree/survey";
import { emptyTrashLater, moveAside, moveToTrash } from "../tree/trash";
import type { TreeState } from "../tree/tree-state";
import { deleteBranch, isDisposable, keepBranch } from "./branches";
import { refusal } from "./refusal";

export interface Removal {
  kind: Ending["kind"];
  reason: string;
  /** Take uncommitted work too, into the rescue. */
  force?: boolean;
  /** Sees the lease under the lock, and throws to call the removal off. */
  confirm?(current: Lease): void;
}

export interface Released {
  lease: EndedLease;
  /** Null unless the branch is one we made. */
  branch: { name: string; kept: boolean; commits: number } | null;
  /** Reports carried to the main checkout. */
  reports: string[];
  /** Teardown steps that failed. */
  owed: string[];
}

export async function releaseLease(project: Project, { leaseId }: Lease, removal: Removal): Promise<Released> {
  let wasInterrupted = false;
  const lease = await updateLease(project, leaseId, (current) => {
    if (current.status !== "releasing" || !isAbandoned(project, current)) requireIdle(project, current);
    removal.confirm?.(current);
    wasInterrupted = current.status === "releasing";
    return { status: "releasing", operator: thisProcess() };
  });

  let secured: Secured;
  try {
    secured = await secure(project, lease, removal, wasInterrupted);
    removeFolder(project, lease, secured);
  } catch (error) {
    await updateLease(project, leaseId, (current) => ({
      status: "active",
      operator: null,
      ending: endingToKeep(current),
    })).catch(() => {});
    throw error;
  }
  const released = await close(project, secured, lease);
  recordLeaseEvent(project, released.lease, released.lease.ending.kind, released.lease.ending.reason);
  emptyTrashLater(project);
  return released;
}

interface Secured extends Pick<Released, "reports" | "owed"> {
  folder: TreeState;
  ending: Ending;
  refs: Ref[];
}

async function secure(project: Project, lease: Lease, removal: Removal, wasInterrupted: boolean): Promise<Secured> {
  const look = () => Promise.all([survey(project, lease), listBranches(project)]);
  let [found, refs] = await look();
  const { folder } = found;
  const tree = folder.state === "tree" ? folder.path : undefined;
  // An interrupted release has a rescue already. If it took the tree too, that rescue is all there is.
  if (wasInterrupted && lease.ending && folder.state === "missing") {
    const { owed } = await runPendingTeardown(project, lease.leaseId);
    return { folder, refs, ending: lease.ending, reports: [], owed: owed.map(describeStep) };
  }

  const reports: string[] = [];
  const save = async (force: boolean | undefined, before: Ending | null) => {
    const refused = refusal(lease, found, force);
    if (refused) throw refused;
    const { holdings } = found;
    if (folder.state !== "missing") reports.push(...(await carryReports(project, folder.path)));
    const branchTip = tipOf(refs, lease.branch) ?? null;
    const exact = Boolean(removal.force) || holdings.work.length > 0 || !tree;
    const earlier = before ? readManifest(project, lease.leaseId) : undefined;
    const request = { lease: { ...lease, ending: before }, holdings, branchTip, tree, gitDir: folder.gitDir };
    const manifest = await saveRescue(project, { ...request, exact, earlier });
    const ending: Ending = {
      ...{ kind: removal.kind, reason: removal.reason, at: timestamp() },
      ...{ tip: holdings.tip, branch: holdings.branch, branchTip },
      rescued: [...new Set([...(before?.rescued ?? []), ...holdings.work.map((work) => describeWork([work]))])],
      savedFiles: manifest.files.filter(({ type }) => type !== "folder").length,
    };
    await updateLease(project, lease.leaseId, { ending, path: folder.path });
    return ending;
  };

  let ending = await save(removal.force, endingToKeep(lease));
  const { done, owed } = await tearDown(project, lease, tree);
  if (tree && done.length + owed.length > 0) {
    [found, refs] = await look();
    // Someone who asked for the release is not held up by a file that teardown wrote; it is saved instead.
    ending = await save(removal.force || removal.kind === "release", ending);
  }
  return { folder, refs, ending, reports, owed: owed.map(describeStep) };
}

/** Teardown may delete files, so once it has begun, the rescue of an unfinished removal must be kept. */
function endingToKeep({ setup, ending }: Lease): Ending | null {
  return setup.done.includes(TORN_DOWN) ? ending : null;
}

function removeFolder(project: Project, { leaseId }: Lease, { folder, ending }: Secured): void {
  if (folder.state === "tree") moveToTrash(project, folder.path);
  if (folder.state === "husk") ending.huskPath = moveAside(folder.path, worktreeRoot(project), leaseId);
}

async function close(project: Project, secured: Secured, start: Lease): Promise<Released> {
  const { folder, ending, refs, reports, owed } = secured;
  const { leaseId, baseCommit } = start;
  const name = start.ownsBranch ? start.branch : null;
  const tip = tipOf(refs, name);
  const disposable =
    name !== null && (await isDisposable(project, refs, { branch: name, baseCommit }).catch(() => false));

  const { lease, kept } = await withLock(project, "leases", async () => {
    // Under the lock, because git reads every worktree's folder while it adds one.
    if (folder.gitDir) moveToTrash(project, folder.gitDir);
    const current = currentLease(project, leaseId);
    const kept = Boolean(name && tip && !(disposable && (await deleteBranch(project, name, tip))));
    if (name && kept) keepBranch(project, name, current);
    const lease: EndedLease = { ...current, status: "released", operator: null, working: [], kept: null, ending };
    archive(project, lease);
    baselines(project).delete(leaseId);
    deleteLease(project, current);
    return { lease, kept };
  });
  const commits = kept ? await commitsAhead(project.mainDir, { base: baseCommit, tip }) : 0;
  return { lease, branch: name && tip ? { name, kept, commits } : null, reports, owed };
}

/** What a removal left for a person to know about. */
export function describeRelease({ lease: { ending }, branch, reports }: Released): string[] {
  const { rescued, savedFiles, huskPath } = ending;
  const saved = rescued.length > 0 ? rescued.join("; ") : savedFiles > 0 && plural(savedFiles, "file");
  return [
    saved && `Saved ${saved}.`,
    branch?.kept && `Kept the branch ${branch.name}: ${plural(branch.commits, "commit")} to merge.`,
    huskPath && `Moved its files to ${huskPath}.`,
    ...reports.map((report) => `Carried a report to ${report}.`),
  ].filter((note) => typeof note === "string");
}
