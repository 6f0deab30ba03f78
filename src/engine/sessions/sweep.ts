// The clean-up that runs unasked, in a process of its own, when a session starts or ends.

import * as z from "zod/mini";
import { type Project, projectOf } from "../config/project";
import { leaseGrantedTrees } from "../grants/granted-trees";
import { syncLater } from "../landing/sync/turns";
import { assessAll } from "../lifecycle/assess";
import { whyMerged } from "../lifecycle/branches";
import { type CleanupAction, performCleanup } from "../lifecycle/cleanup/action";
import { keptBranchActions } from "../lifecycle/cleanup/kept-branches";
import { retentionActions } from "../lifecycle/cleanup/retention";
import { candidatesAmong, collect } from "../lifecycle/collect";
import { spareActions } from "../lifecycle/spares/retire";
import { explain, TreewardError } from "../platform/errors";
import { logFailure } from "../platform/failures";
import { entryAt } from "../platform/files";
import { type Repository, startInBackground } from "../platform/git/repository";
import { statePath } from "../platform/layout";
import { inTurn } from "../platform/lock";
import { writeRecord } from "../platform/records";
import { timestamp } from "../platform/units";
import { label, time } from "../state/lease";
import { liveLeases } from "../state/store";
import { forgetTurns } from "../state/turns";
import { emptyTrash } from "../tree/trash";
import { interruptedActions } from "../upkeep/interrupted";
import { teardownActions } from "../upkeep/prune";
import { closeOrphanedDispatches } from "./dispatch/records";
import { recordKills } from "./turns";

/** A client that has just said goodbye takes a moment to stop its children. */
const RETRY_PAUSES_MS = [500, 1500, 4000];

export const lastSweepSchema = z.object({ endedAt: time, errors: z.array(z.string()) });

/** One runs at a time. However many are asked for meanwhile, one more follows it. */
export async function sweep(repository: Repository): Promise<void> {
  const errors: string[] = [];
  await inTurn(repository, "sweep", () => sweepNow(repository, errors));
  if (errors.length > 0) throw new TreewardError("CLEANUP_FAILED", errors.join("\n"));
}

/** Nobody watches it, so it goes on after a failure, and leaves a record for `doctor`. */
async function sweepNow(repository: Repository, errors: string[]): Promise<void> {
  const stage = async (what: string, task: () => Promise<unknown>) => {
    await task().catch((error) => errors.push(`${what}: ${explain(error).message}`));
  };
  const cleanUp = (what: string, plan: () => CleanupAction[] | Promise<CleanupAction[]>) =>
    stage(what, async () => {
      for (const { outcome, kind, name, reason } of await performCleanup(await plan(), { dryRun: false })) {
        if (outcome === "failed") errors.push(`${kind} ${name}: ${reason}`);
      }
    });

  await stage("starting", async () => {
    const project = projectOf(repository);
    await leaseGrantedTrees(project);
    // Listed first, so that what fails in this sweep is not tried twice.
    const owed = teardownActions(project);
    await stage("ending leases", async () => errors.push(...(await collectDue(project))));
    await stage("closing dispatches", () => closeOrphanedDispatches(project));
    await cleanUp("repairing what was interrupted", async () => [...(await interruptedActions(project)), ...owed]);
    await stage("forgetting turns", async () => {
      await recordKills(project);
      await forgetTurns(project, ({ owner }) => owner === null);
    });
    syncLater(project);
    await cleanUp("removing spares", () => spareActions(project));
    await cleanUp("checking branches", () => keptBranchActions(project));
    await cleanUp("expiring rescues", () => retentionActions(project));
    await stage("emptying the trash", async () => emptyTrash(project));
  });
  for (const error of errors) logFailure(repository, `sweep: ${error}`);
  writeRecord(statePath(repository, "sweep"), { endedAt: timestamp(), errors });
}

/** Returns what failed. */
async function collectDue(project: Project): Promise<string[]> {
  const failures: string[] = [];
  let leases = liveLeases(project).all();
  for (const pause of [0, ...RETRY_PAUSES_MS]) {
    if (leases.length === 0) break;
    await Bun.sleep(pause);
    const { records } = liveLeases(project).scan(leases.map(({ leaseId }) => leaseId));
    const merged = await whyMerged(
      project,
      records.filter(({ tenure }) => tenure === "agent"),
    );
    const results = await collect(
      project,
      candidatesAmong(await assessAll(project, records, "sweep"), ({ lease, due }) => due ?? merged.get(lease)),
    );
    failures.push(...results.flatMap(({ lease, failure }) => (failure ? `lease ${label(lease)}: ${failure}` : [])));
    leases = results.flatMap(({ lease, obstacle }) => (obstacle?.code === "IN_USE" && lease.due ? lease : []));
  }
  return failures;
}

/** A repository that never had a lease has nothing to sweep. */
export function sweepLater(repository: Repository): void {
  if (entryAt(statePath(repository, "leases"))) startInBackground(repository, "sweep");
}
