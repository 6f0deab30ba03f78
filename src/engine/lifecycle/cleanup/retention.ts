// Ended leases can be restored for `rescue_keep`. After that their records, files, pins and logs go.

import { rmSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod/mini";
import type { Project } from "../../config/project";
import { clearAwayUnused, dueInHistory, expireHistory } from "../../history/expiry";
import { discardRescue } from "../../history/rescue/manifest";
import { PINS } from "../../history/rescue/pin";
import { bestEffort } from "../../platform/failures";
import { entryAt, listFolder } from "../../platform/files";
import { git, gitLines } from "../../platform/git/run";
import { statePath } from "../../platform/layout";
import { withLock } from "../../platform/lock";
import { readDisposable } from "../../platform/records";
import { plural } from "../../platform/text";
import { formatDuration, timestamp } from "../../platform/units";
import { endedBefore, endedLeases, unarchive } from "../../state/ended";
import { keptBranches } from "../../state/kept-branches";
import { type EndedLease, label } from "../../state/lease";
import { liveLeases } from "../../state/store";
import { logFile } from "../../tree/setup/log";
import { pendingTeardowns } from "../../tree/setup/teardown";
import type { CleanupAction } from "./action";
import { oldEventActions } from "./old-events";

export async function retentionActions(project: Project): Promise<CleanupAction[]> {
  // The key that is wrong may be the one that asks to keep things longer.
  if (project.config.problems.length > 0) return [];
  return [...(await rescueActions(project)), ...(await historyActions(project)), ...oldEventActions(project)];
}

async function historyActions(project: Project): Promise<CleanupAction[]> {
  const due = await bestEffort(project, "reading the log", () => dueInHistory(project));
  if (!due) return [];
  const perform = async () => void (await expireHistory(project));
  return [
    {
      kind: "rescue",
      name: due.count > 0 ? plural(due.count, "checkpoint") : "checkpoints",
      reason: due.reason,
      perform,
    },
  ];
}

async function rescueActions(project: Project): Promise<CleanupAction[]> {
  const { rescueKeepMs } = project.config;
  const cutoff = Date.now() - rescueKeepMs;
  const reason = `it ended over ${formatDuration(rescueKeepMs)} ago`;
  const old = endedBefore(project, timestamp(cutoff));
  if (old.length === 0) return [];
  const pins = new Set(await gitLines(project.mainDir, ["for-each-ref", "--format=%(refname)", PINS]));
  const rescues = old.map((lease): CleanupAction => {
    const perform = async () => {
      await forget(project, lease, pins);
      // Once for all of them, since it reads every list of files.
      if (lease === old.at(-1)) await clearAwayUnused(project);
      return undefined;
    };
    return { kind: "rescue", name: label(lease), leaseId: lease.leaseId, reason, perform };
  });
  return [...rescues, ...strayFileActions(project, cutoff)];
}

/** The record goes last, so that an interrupted run finds it again. */
function forget(project: Project, lease: EndedLease, pins: Set<string>): Promise<void> {
  const { leaseId } = lease;
  return withLock(project, "leases", async (locked) => {
    const isUnchanged = endedLeases(project).get(leaseId)?.ending.at === lease.ending.at;
    if (!isUnchanged || liveLeases(project).get(leaseId)) return;
    discardRescue(project, leaseId);
    if (pins.has(PINS + leaseId))
      await git(project.mainDir, ["update-ref", "-d", PINS + leaseId], { outlivesUs: true });
    if (!pendingTeardowns(project).get(leaseId)) rmSync(logFile(project, leaseId), { force: true });
    unarchive(locked, lease);
  });
}

/** Dispatch records, and the logs of leases that were rolled back. No index has them, so they go along with rescues. */
function strayFileActions(project: Project, cutoff: number): CleanupAction[] {
  const live = new Set(
    liveLeases(project)
      .ids()
      .map((leaseId) => logFile(project, leaseId)),
  );
  // A dispatch's outcome decides whether `land --all` takes its lease's branch.
  const open = new Set([
    ...liveLeases(project).ids(),
    ...keptBranches(project)
      .all()
      .map(({ leaseId }) => leaseId),
  ]);
  const isStillTelling = (file: string) =>
    file.endsWith(".json") && open.has(readDisposable(file, z.object({ leaseId: z.string() }))?.leaseId ?? "");
  const files = [statePath(project, "logs"), statePath(project, "endedDispatches")]
    .flatMap((folder) => listFolder(folder).map((name) => join(folder, name)))
    .filter((file) => !live.has(file) && (entryAt(file)?.mtimeMs ?? cutoff) < cutoff && !isStillTelling(file));
  if (files.length === 0) return [];
  const perform = async () => {
    for (const file of files) rmSync(file, { force: true });
    return undefined;
  };
  return [{ kind: "record", name: plural(files.length, "old log or dispatch record"), reason: "out of date", perform }];
}
