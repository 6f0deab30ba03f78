// `gc` and `prune` each plan a list of actions. A dry run prints it; a real run performs it.

import { dirname } from "node:path";
import type { Project } from "../../config/project";
import { allRoots } from "../../config/root";
import { gitFoldersOf, requireWritable } from "../../platform/access";
import { explain } from "../../platform/errors";
import { visibleEntryAt } from "../../platform/files";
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
    | "landing"
    | "rewind";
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

/** For a clean-up that was asked for. It refuses before its first change if it may not remove the trees. */
export function cleanUp(project: Project, actions: CleanupAction[], { dryRun }: { dryRun: boolean }) {
  const removals = actions.filter(({ kind, perform }) => perform && OF_TREES.includes(kind));
  const isLeft = (root: string) => removals.some(({ path }) => path && dirname(path) === root && visibleEntryAt(path));
  if (!dryRun && removals.length > 0) requireWritable(...gitFoldersOf(project), ...allRoots(project).filter(isLeft));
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
