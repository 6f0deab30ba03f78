// The one way a tree is removed. The order is what keeps work safe:
//   1. mark the lease, so that no other process acts on it;
//   2. look at what the tree holds, and refuse if that is not ours to take;
//   3. save and verify the rescue, before any command of the user's can change the tree;
//   4. run teardown, which may need the tree, and look again if it ran;
//   5. only then rename the tree away, settle the branch and archive the lease.
// Until step 5 any failure leaves the lease active and the tree whole.

import type { Project } from "../config/project";
import { worktreeRoot } from "../config/root";
import { TreewardError } from "../platform/errors";
import { bestEffort } from "../platform/failures";
import { listBranches, type Ref, tipOf } from "../platform/git/refs";
import { startInBackground } from "../platform/git/repository";
import { withLock } from "../platform/lock";
import { plural, quote } from "../platform/text";
import { timestamp } from "../platform/units";
import { type EndedLease, type Ending, endingToKeep, type Lease, label, type Obstacle } from "../state/lease";
import { beginRelease, cancelRelease, endLease, noteRescued } from "../state/transitions";
import { baselines } from "../tree/baseline";
import { describeWork, isBeyondRescue } from "../tree/holdings";
import { type Survey, survey } from "../tree/inspect";
import { carryReports } from "../tree/reports";
import { readManifest, saveRescue } from "../tree/rescue/save";
import { describeStep, runPendingTeardown, tearDown } from "../tree/setup/teardown";
import { moveAside, moveToTrash } from "../tree/trash";
import type { TreeState } from "../tree/tree-state";
import type { BranchFates } from "./branches";
import { describeBranches, planBranches } from "./branches";

export interface Removal {
  kind: Ending["kind"];
  reason: string;
  /** Take uncommitted work too, into the rescue. */
  force?: boolean;
  /** Sees the lease under the lock, and throws to call the removal off. */
  confirm?(current: Lease): void;
}

export interface Released extends BranchFates {
  lease: EndedLease;
  /** Reports carried to the main checkout. */
  reports: string[];
  /** Teardown steps that failed. */
  owed: string[];
}

export async function releaseLease(project: Project, { leaseId }: Lease, removal: Removal): Promise<Released> {
  const { lease, wasInterrupted } = await beginRelease(project, leaseId, removal.confirm);
  let secured: Secured;
  try {
    secured = await secure(project, lease, removal, wasInterrupted);
    removeFolder(project, lease, secured);
  } catch (error) {
    await bestEffort(project, `calling off the release of ${label(lease)}`, () => cancelRelease(project, leaseId));
    throw error;
  }
  const released = await close(project, secured, lease);

  startInBackground(project, "empty-trash");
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
    await noteRescued(project, lease.leaseId, ending, folder.path);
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

function removeFolder(project: Project, { leaseId }: Lease, { folder, ending }: Secured): void {
  if (folder.state === "tree") moveToTrash(project, folder.path);
  if (folder.state === "husk") ending.huskPath = moveAside(folder.path, worktreeRoot(project), leaseId);
}

async function close(
  project: Project,
  { folder, ending, refs, reports, owed }: Secured,
  lease: Lease,
): Promise<Released> {
  const settleBranches = await planBranches(project, lease, { refs, gitDir: folder.gitDir });
  return withLock(project, "leases", async () => {
    // Under the lock, because git reads every worktree's folder while it adds one.
    if (folder.gitDir) moveToTrash(project, folder.gitDir);
    const branches = await settleBranches();
    baselines(project).delete(lease.leaseId);
    return { lease: endLease(project, lease.leaseId, ending), ...branches, reports, owed };
  });
}

/** What a removal left for a person to know about. */
export function describeRelease(released: Released): string[] {
  const {
    lease: { ending },
    reports,
  } = released;
  const { rescued, savedFiles, huskPath } = ending;
  const saved = rescued.length > 0 ? rescued.join("; ") : savedFiles > 0 && plural(savedFiles, "file");
  return [
    saved && `Saved ${saved}.`,
    ...describeBranches(released),
    huskPath && `Moved its files to ${huskPath}.`,
    ...reports.map((report) => `Carried a report to ${report}.`),
  ].filter((note) => typeof note === "string");
}

/** Why the tree must stay, if it must. */
export function refusal(lease: Lease, { folder, holdings }: Survey, force = false): Refusal | undefined {
  const beyondRescue = holdings.work.filter(isBeyondRescue);
  if (folder.foreignLock) {
    const next = [`git worktree unlock ${quote(folder.path)}`];
    return new Refusal("NOT_REMOVABLE", lease, `is locked by someone else (${folder.foreignLock})`, next);
  }
  if (folder.state === "unlinked") {
    return new Refusal("NOT_REMOVABLE", lease, "has lost its link to a repository that moved", [
      "treeward worktree prune",
    ]);
  }
  if (folder.state === "foreign")
    return new Refusal("NOT_REMOVABLE", lease, "belongs to the repository this was copied from");
  const status = `treeward worktree status ${lease.leaseId}`;
  if (beyondRescue.length > 0) {
    return new Refusal("NOT_REMOVABLE", lease, `cannot be saved: ${describeWork(beyondRescue)}`, [status]);
  }
  if (force || holdings.work.length === 0) return undefined;
  const next = [status, `treeward worktree release ${lease.leaseId} --force`];
  return new Refusal("HOLDS_WORK", lease, `holds work: ${describeWork(holdings.work)}`, next);
}

/** A tree that stays on purpose, as opposed to a removal that failed. */
export class Refusal extends TreewardError {
  constructor(
    override readonly code: "HOLDS_WORK" | "NOT_REMOVABLE",
    lease: Lease,
    readonly reason: string,
    nextActions: string[] = [],
  ) {
    super(code, `Lease ${label(lease)} ${reason}. The tree was left as it is.`, nextActions);
  }

  get obstacle(): Obstacle {
    return { code: this.code, text: this.reason };
  }
}
