// What should be gone or owned by now. The same plans as gc's and prune's decide, so that each fix really works.

import type { Project } from "../../config/project";
import { allCommands } from "../../config/trust";
import { unmanagedTrees } from "../../lifecycle/adopt";
import { assessAll, remedyFor } from "../../lifecycle/assess";
import type { CleanupAction } from "../../lifecycle/cleanup/action";
import { endingAction } from "../../lifecycle/cleanup/gc";
import { unmergedSideBranches } from "../../lifecycle/cleanup/kept-branches";
import { leaksAmong } from "../../lifecycle/collect";
import { recoveryAction } from "../../lifecycle/recovery";
import { findStrays } from "../../lifecycle/strays";
import { TreewardError } from "../../platform/errors";
import { entryAt, readLines } from "../../platform/files";
import { statePath } from "../../platform/layout";
import { forReader, program, spell, treeward } from "../../platform/next-action";
import { readDisposable } from "../../platform/records";
import { plural, printable } from "../../platform/text";
import { lastSweepSchema } from "../../sessions/sweep";
import { label } from "../../state/lease";
import { labelOfId, spellIn } from "../../state/names";
import { liveLeases } from "../../state/store";
import { pendingTeardowns } from "../../tree/setup/teardown";
import { interruptedActions } from "../../upkeep/interrupted";
import { registrationActions, relinkAction, teardownActions } from "../../upkeep/prune";
import { type Check, ok, warn } from "../../wiring/check";

const PRUNE = treeward("prune");

export async function checkLeases(project: Project): Promise<Check[]> {
  const leases = await assessAll(project, liveLeases(project).all());
  const moved = leases
    .flatMap((assessment) => relinkAction(project, assessment) ?? [])
    .map(({ name, reason, perform }) => warn("leases", `Lease ${name} is out of date: ${reason}.`, PRUNE, perform));
  const leaked = (await leaksAmong(project, leases)).map((leak) => {
    const { lease, interruption, loss, obstacle } = leak;
    const action = interruption ? recoveryAction(project, lease) : endingAction(project, leak);
    // A lost folder gets no repair: it may only have been moved.
    const repair = loss ? undefined : ifHarmless(project, action);
    return warn("leases", `Lease ${action.name} has leaked: ${action.reason}.`, remedyFor(leak, obstacle), repair);
  });
  const unseen = leases
    .filter(({ folder, unseen, due }) => folder.state === "unseen" || (unseen && due))
    .map(({ lease, unseen }) => {
      const fix = `Run treeward where that can be seen or, if it is gone for good: ${spellIn(project, treeward("release", lease))}`;
      return warn("leases", `Lease ${label(lease)} is kept: it ${unseen}.`, fix);
    });
  const interrupted = (await interruptedActions(project)).flatMap(({ kind, name }) => {
    if (kind === "landing") return warn("leases", "A landing was interrupted.", PRUNE);
    return kind === "rewind" ? warn("leases", `A rewind or an undo in ${name} was interrupted.`, PRUNE) : [];
  });
  const faults = [...moved, ...leaked, ...unseen, ...interrupted];
  return faults.length > 0 ? faults : [ok("leases", `${liveLeases(project).ids().length} live, none leaked`)];
}

/** No repair is offered if it would run a teardown, because `restore` cannot bring back what that destroys. */
function ifHarmless(project: Project, { leaseId = "", perform }: CleanupAction): Check["repair"] {
  const runsCommands = pendingTeardowns(project).ids().includes(leaseId) || allCommands(project).teardown?.length;
  if (runsCommands || !perform) return undefined;
  return async () => {
    const { outcome = "done", reason, notes } = (await perform()) ?? {};
    if (outcome !== "done") throw new TreewardError("CLEANUP_FAILED", `${reason}`);
    return notes;
  };
}

export function checkSweep(project: Project): Check[] {
  const log = statePath(project, "failures");
  const logged = readLines(log);
  const failures = logged.length > 0 ? [ok("failures", `${logged.length} in ${log}; the last: ${logged.at(-1)}`)] : [];
  const last = readDisposable(statePath(project, "sweep"), lastSweepSchema);
  if (!last) return [ok("sweep", "none has run yet"), ...failures];
  const when = `The last sweep ended at ${last.endedAt}`;
  if (last.errors.length === 0) return [ok("sweep", `${when}, without errors.`), ...failures];
  const detail = [
    `${when}, with ${plural(last.errors.length, "error")}:`,
    ...last.errors.slice(0, 5).map((error) => printable(error.replaceAll("\n", " "))),
  ].join("\n");
  return [warn("sweep", detail, `Remove the cause, then run: ${spell(treeward("background sweep"))}`), ...failures];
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
    if (!action) return warn("unmanaged", `${path} has no lease.`, treeward("adopt", path));
    const blocked =
      lock === undefined
        ? entryAt(path)
          ? "git worktree repair"
          : "If it is gone for good: git worktree prune"
        : spell([program("git", "worktree", "unlock", path), forReader(project, PRUNE)]);
    return warn("unmanaged", `Git still lists ${path}, but ${action.reason}.`, action.perform ? PRUNE : blocked);
  });
}

export async function checkStrays(project: Project): Promise<Check[]> {
  const folders = (await findStrays(project)).map(({ path, reason, fix }) =>
    warn("strays", `${path} is left over: ${reason}.`, fix),
  );
  const branches = (await unmergedSideBranches(project)).map(({ name, leaseId, reason }) => {
    return warn(
      "strays",
      `The branch ${name} was made in ${leaseId ? `lease ${labelOfId(project, leaseId)}` : "a lease"}, and ${reason}.`,
      `Merge ${name}, or delete it`,
    );
  });
  return [...folders, ...branches];
}
