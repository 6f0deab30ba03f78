// `gc` and `prune` each plan a list of chores. A dry run prints it; a real run performs it.

import { explain } from "../../platform/errors";
import { type Lease, label } from "../../state/lease";

export interface ChoreFacts {
  /** What it is about. */
  kind: "lease" | "link" | "branch" | "registration" | "teardown" | "rescue" | "trash" | "husk" | "record";
  name: string;
  reason: string;
  leaseId?: string;
  path?: string;
}

export interface Chore extends ChoreFacts {
  /** Absent for something that stays; `reason` then says why. It may return a correction of its own result. */
  perform?(): Promise<Partial<ChoreResult> | undefined>;
}

export interface ChoreResult extends ChoreFacts {
  /** In a dry run, "done" is what would be done. */
  outcome: "done" | "kept" | "failed";
  notes?: string[];
}

export function aboutLease(lease: Lease, reason: string): ChoreFacts {
  return { kind: "lease", name: label(lease), reason, leaseId: lease.leaseId, path: lease.path };
}

export async function performChores(chores: Chore[], { dryRun }: { dryRun: boolean }): Promise<ChoreResult[]> {
  const results: ChoreResult[] = [];
  for (const { perform, ...facts } of chores) {
    const planned: ChoreResult = { ...facts, outcome: perform ? "done" : "kept" };
    try {
      results.push({ ...planned, ...(dryRun ? undefined : await perform?.()) });
    } catch (error) {
      results.push({ ...planned, outcome: "failed", reason: explain(error).message });
    }
  }
  return results;
}
