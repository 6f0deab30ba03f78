// What should be gone or owned by now. The same plans as gc's and prune's decide, so that each fix really works.

import type { Project } from "../../config/project";
import { unmanagedTrees } from "../../lifecycle/adopt";
import type { CleanupAction } from "../../lifecycle/cleanup/action";
import { endingAction, whyLost } from "../../lifecycle/cleanup/gc";
import { recoveryActions, relinkAction, teardownActions } from "../../lifecycle/cleanup/prune";
import { registrationActions } from "../../lifecycle/cleanup/stale-registrations";
import { type Candidate, judge } from "../../lifecycle/collect";
import { whyDue } from "../../lifecycle/policy";
import { quote } from "../../platform/text";
import { type Lease, label } from "../../state/lease";
import { liveLeases } from "../../state/store";
import { pendingTeardowns } from "../../tree/setup/pending-teardown";
import { treeStateOf } from "../../tree/tree-state";
import { type Check, ok, warn } from "./check";

const PRUNE = "treeward worktree prune";

export async function checkLeases(project: Project): Promise<Check[]> {
  const interrupted = recoveryActions(project).map((action) =>
    warn("leases", `Lease ${action.name} is stuck: ${action.reason}.`, PRUNE, ifHarmless(project, action)),
  );
  const faults = [...interrupted, ...(await movedLeases(project)), ...(await leakedLeases(project))];
  return faults.length > 0 ? faults : [ok("leases", `${liveLeases(project).ids().length} live, none leaked`)];
}

async function movedLeases(project: Project): Promise<Check[]> {
  const checks: Check[] = [];
  for (const lease of activeLeases(project)) {
    const move = relinkAction(project, lease, await treeStateOf(project, lease));
    if (move) checks.push(warn("leases", `Lease ${move.name} is out of date: ${move.reason}.`, PRUNE, move.perform));
  }
  return checks;
}

function activeLeases(project: Project): Lease[] {
  return liveLeases(project)
    .all()
    .filter(({ status }) => status === "active");
}

async function leakedLeases(project: Project): Promise<Check[]> {
  const lost: Check[] = [];
  const due: Candidate[] = [];
  for (const lease of activeLeases(project)) {
    const [loss, reason] = [await whyLost(project, lease), whyDue(project, lease, "gc")];
    // No repair: the folder may be on a drive that is not mounted.
    if (loss) lost.push(warn("leases", `Lease ${label(lease)} has leaked: ${loss}.`, PRUNE));
    else if (reason) due.push({ lease, reason });
  }
  const idle = (await judge(project, due)).filter(({ busy }) => !busy);
  const leaked = idle.map((verdict) => {
    const action = endingAction(project, verdict);
    const fix = verdict.obstacle ? `treeward worktree release ${action.leaseId} --force` : "treeward worktree gc";
    const state = verdict.obstacle ? "is being kept" : "has leaked";
    return warn("leases", `Lease ${action.name} ${state}: ${action.reason}.`, fix, ifHarmless(project, action));
  });
  return [...lost, ...leaked];
}

/** Restore brings back all of a tree, but nothing that its teardown destroyed. */
function ifHarmless(project: Project, { leaseId = "", perform }: CleanupAction): Check["repair"] {
  const { user, repository } = project.config.commands;
  const runsCommands =
    pendingTeardowns(project).ids().includes(leaseId) || (repository.teardown ?? user.teardown)?.length;
  return runsCommands ? undefined : perform;
}

export function checkTeardowns(project: Project): Check[] {
  const owed = teardownActions(project).map(({ name, reason }) =>
    warn("teardown", `Lease ${name} is not torn down: ${reason}.`, PRUNE),
  );
  return owed.length > 0 ? owed : [ok("teardown", "nothing is owed")];
}

export function checkUnmanaged(project: Project): Check[] {
  const trees = unmanagedTrees(project);
  if (trees.length === 0) return [ok("unmanaged", "every worktree has an owner")];
  const stale = new Map(registrationActions(project, trees).map((action) => [action.path, action]));
  return trees.map(({ path, lock }) => {
    const action = stale.get(path);
    if (!action) return warn("unmanaged", `${path} has no lease.`, `treeward worktree adopt ${quote(path)}`);
    const blocked = lock === undefined ? "git worktree repair" : `git worktree unlock ${quote(path)} && ${PRUNE}`;
    return warn("unmanaged", `Git still lists ${path}, but ${action.reason}.`, action.perform ? PRUNE : blocked);
  });
}
