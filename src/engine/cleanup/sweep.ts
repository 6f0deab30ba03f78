// The clean-up that runs unasked, in a process of its own, when a session starts or ends.

import { closeOrphanedDispatches } from "../dispatch/records";
import { leaseGrantedTrees } from "../grants/granted-trees";
import { liveLeases } from "../leases/store";
import { emptyTrash } from "../leases/trash";
import type { Project } from "../project";
import { performChores } from "./chore";
import { type Candidate, collect } from "./collect";
import { branchChores } from "./gc";
import { whyDue } from "./policy";
import { interruptedChores, teardownChores } from "./prune";
import { retentionChores } from "./retention";

/** A client that has just said goodbye takes a moment to stop its children. */
const RETRY_PAUSES_MS = [500, 1500, 4000];

export async function sweep(project: Project): Promise<void> {
  await leaseGrantedTrees(project);
  // Listed first, so that what fails in this sweep is not tried twice.
  const owed = teardownChores(project);
  let results = await collect(project, dueLeases(project), "autoRelease");
  for (const pause of RETRY_PAUSES_MS) {
    const waiting = new Set(results.flatMap(({ lease, busy }) => (busy && lease.due ? lease.leaseId : [])));
    if (waiting.size === 0) break;
    await Bun.sleep(pause);
    const again = dueLeases(project).filter(({ lease }) => waiting.has(lease.leaseId));
    results = await collect(project, again, "autoRelease");
  }
  await closeOrphanedDispatches(project);
  const chores = [...interruptedChores(project), ...owed, ...(await branchChores(project))];
  await performChores([...chores, ...(await retentionChores(project))], { dryRun: false });
  emptyTrash(project);
}

function dueLeases(project: Project): Candidate[] {
  return liveLeases(project)
    .all()
    .flatMap((lease) => {
      const reason = lease.status === "active" && whyDue(project, lease, "sweep");
      return reason ? { lease, reason } : [];
    });
}
