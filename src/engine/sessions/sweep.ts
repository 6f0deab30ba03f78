// The clean-up that runs unasked, in a process of its own, when a session starts or ends.

import type { Project } from "../config/project";
import { leaseGrantedTrees } from "../grants/granted-trees";
import { performCleanup } from "../lifecycle/cleanup/action";
import { branchActions } from "../lifecycle/cleanup/gc";
import { recoveryActions, teardownActions } from "../lifecycle/cleanup/prune";
import { retentionActions } from "../lifecycle/cleanup/retention";
import { type Candidate, collect } from "../lifecycle/collect";
import { whyDue } from "../lifecycle/policy";
import { runDetached } from "../platform/children";
import { entryAt } from "../platform/files";
import type { Repository } from "../platform/git/repository";
import { statePath } from "../platform/layout";
import { liveLeases } from "../state/store";
import { emptyTrash } from "../tree/trash";
import { closeOrphanedDispatches } from "./dispatch/records";

/** A client that has just said goodbye takes a moment to stop its children. */
const RETRY_PAUSES_MS = [500, 1500, 4000];

export async function sweep(project: Project): Promise<void> {
  await leaseGrantedTrees(project);
  // Listed first, so that what fails in this sweep is not tried twice.
  const owed = teardownActions(project);
  let results = await collect(project, dueLeases(project), "autoRelease");
  for (const pause of RETRY_PAUSES_MS) {
    const waiting = new Set(results.flatMap(({ lease, busy }) => (busy && lease.due ? lease.leaseId : [])));
    if (waiting.size === 0) break;
    await Bun.sleep(pause);
    const again = dueLeases(project).filter(({ lease }) => waiting.has(lease.leaseId));
    results = await collect(project, again, "autoRelease");
  }
  await closeOrphanedDispatches(project);
  const actions = [...recoveryActions(project), ...owed, ...(await branchActions(project))];
  await performCleanup([...actions, ...(await retentionActions(project))], { dryRun: false });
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

/** A repository that never had a lease has nothing to sweep. */
export function sweepLater(repository: Repository): void {
  if (entryAt(statePath(repository, "leases"))) runDetached(repository.mainDir, ["background", "sweep"]);
}
