// `gc` and `prune` each plan a list of actions. A dry run prints it; a real run performs it.

import { gitFoldersOf, requireWritable } from "../../platform/access";
import { explain } from "../../platform/errors";
import type { Repository } from "../../platform/git/repository";
import { type Lease, label } from "../../state/lease";

export interface CleanupItem {
  /** What it is about. */
  kind:
    | "lease"
    | "spare"
    | "link"
    | "branch"
    | "registration"
    | "teardown"
    | "rescue"
    | "trash"
    | "husk"
    | "stray"
    | "record"
    | "landing";
  name: string;
  reason: string;
  leaseId?: string;
  path?: string;
}

export interface CleanupAction extends CleanupItem {
  /** Absent for something that stays; `reason` then says why. It may return a correction of its own result. */
  perform?(): Promise<Partial<CleanupResult> | undefined>;
  /** Stores what the planning found out, to spare the next run the work. A dry run does not even do that. */
  remember?(): void;
}

export interface CleanupResult extends CleanupItem {
  /** In a dry run, "done" is what would be done. */
  outcome: "done" | "kept" | "failed";
  notes?: string[];
}

const OF_TREES: CleanupItem["kind"][] = ["lease", "spare", "registration"];

export function aboutLease(lease: Lease, reason: string): CleanupItem {
  return { kind: "lease", name: label(lease), reason, leaseId: lease.leaseId, path: lease.path };
}

/** For a clean-up that was asked for, which does none of its work if it may not remove the trees among it. */
export function cleanUp(repository: Repository, actions: CleanupAction[], { dryRun }: { dryRun: boolean }) {
  const removals = actions.filter(({ kind, perform }) => perform && OF_TREES.includes(kind));
  if (!dryRun && removals.length > 0) requireWritable(...gitFoldersOf(repository));
  return performCleanup(actions, { dryRun });
}

export async function performCleanup(actions: CleanupAction[], { dryRun }: { dryRun: boolean }) {
  const results: CleanupResult[] = [];
  for (const { perform, remember, ...facts } of actions) {
    const planned: CleanupResult = { ...facts, outcome: perform ? "done" : "kept" };
    try {
      if (!dryRun) remember?.();
      results.push({ ...planned, ...(dryRun ? undefined : await perform?.()) });
    } catch (error) {
      results.push({ ...planned, outcome: "failed", reason: explain(error).message });
    }
  }
  return results;
}
