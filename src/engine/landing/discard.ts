// Abandons an attempt. It is a forced release, whose rescue pins the branch's commits, and then the branch goes too.
// A kill between the two leaves a branch that awaits merge.

import type { Project } from "../config/project";
import { loggedLease } from "../history/log";
import { logged } from "../history/operations";
import { deleteBranch } from "../lifecycle/branches";
import { createBriefLease } from "../lifecycle/brief-lease";
import type { Released } from "../lifecycle/release";
import { branchDeletionOf, releaseLease } from "../lifecycle/release";
import { TreewardError } from "../platform/errors";
import type { Ref } from "../platform/git/refs";
import { listBranches, tipOf } from "../platform/git/refs";
import { MANUAL_SESSION } from "../platform/ids";
import { withLock } from "../platform/lock";
import { program, treeward } from "../platform/next-action";
import { timestamp } from "../platform/units";
import { endedLeases } from "../state/ended";
import type { KeptBranch } from "../state/kept-branches";
import { isKeptBranch, keptBranch } from "../state/kept-branches";
import type { EndedLease, Lease } from "../state/lease";
import { DEFAULT_ROLE, isEnded, personalOwnership, titleOf } from "../state/lease";
import { labelOfId } from "../state/names";
import { leasesStackedOn } from "./stacks";

export interface Discarded {
  lease: EndedLease;
  /** Absent if the lease had ended already. */
  released?: Released;
  /** The branch that was deleted. */
  branch: string | null;
  restorableUntil: string;
  warnings: string[];
}

interface DiscardOptions {
  reason: string;
  /** End the processes that work in the tree. */
  stop?: boolean;
}

export async function discard(
  project: Project,
  found: Lease | KeptBranch,
  options: DiscardOptions,
): Promise<Discarded> {
  const refs = await listBranches(project);
  const attempt = await restorable(project, refs, found);
  const entry = { kind: "discard", summary: `Discarded ${titleOf(attempt)}`, leases: [loggedLease(attempt, "ended")] };
  return logged(
    project,
    entry,
    (within) => abandon(within, refs, attempt, options),
    ({ lease, branch }) => branchDeletionOf(lease, branch !== null),
  );
}

async function abandon(project: Project, refs: Ref[], attempt: Lease, options: DiscardOptions): Promise<Discarded> {
  const stacked = leasesStackedOn(project, refs, attempt);
  const removal = { ...options, kind: "release", force: true } as const;
  const ended = isEnded(attempt) ? { lease: attempt } : await releaseLease(project, attempt, removal);
  const { lease } = ended;
  const released = "owed" in ended ? ended : undefined;
  const { branch, ownsBranch, ending } = lease;

  // The release has deleted a branch with nothing to merge, and has kept any other.
  const isKept = ownsBranch && branch !== null && keptBranch(project, branch)?.leaseId === lease.leaseId;
  const isDeleted = isKept
    ? await withLock(project, "leases", (locked) => deleteBranch(locked, branch, ending.branchTip ?? lease.baseCommit))
    : released?.branch?.kept === false;
  const warnings = [
    isKept && !isDeleted && `The branch ${branch} stays, because it has moved or is checked out.`,
    branch && !ownsBranch && `The branch ${branch} stays, because treeward did not make it.`,
    ...(isDeleted ? stacked : []).map(
      (leaseId) =>
        `Lease ${labelOfId(project, leaseId)} was built on it. It still has the commits that it started from, but they will not land.`,
    ),
  ];
  return {
    lease,
    released,
    branch: isDeleted ? branch : null,
    restorableUntil: timestamp(Date.parse(ending.at) + project.config.rescueKeepMs),
    warnings: warnings.filter((warning) => typeof warning === "string"),
  };
}

/** The lease from which the attempt can be restored. A kept branch gets a new one if its own would not do. */
async function restorable(project: Project, refs: Ref[], found: Lease | KeptBranch): Promise<Lease> {
  if (!isKeptBranch(found) && !isEnded(found)) return found;
  const { leaseId, rid, branch } = found;
  if (isKeptBranch(found) && found.isSideBranch) {
    const problem = `treeward did not make the branch ${branch}, and so will not delete it. Nothing was changed.`;
    throw new TreewardError("NOT_REMOVABLE", problem, [program("git", "branch", "-D", found.branch)]);
  }
  const ended = endedLeases(project).get(leaseId);
  const tip = branch && keptBranch(project, branch)?.leaseId === leaseId ? tipOf(refs, branch) : undefined;
  if (ended && (!tip || keepsForLong(project, ended, tip))) return ended;
  if (!branch || !tip) {
    throw new TreewardError("LEASE_NOT_FOUND", `The branch ${branch} is gone already.`, [treeward("gc")]);
  }
  const terms = { ...personalOwnership(MANUAL_SESSION), rid, role: DEFAULT_ROLE, purpose: `Holds ${branch}` };
  return createBriefLease(project, { ...terms, name: rid, branch });
}

/** Whether its rescue has that tip, and at least half of its time left. */
function keepsForLong({ config }: Project, { ending }: EndedLease, tip: string): boolean {
  return ending.branchTip === tip && Date.now() - Date.parse(ending.at) < config.rescueKeepMs / 2;
}
