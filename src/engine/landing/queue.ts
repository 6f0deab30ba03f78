// Landings, syncs and checks take turns. Each begins by finishing or undoing what a killed one has left, and so does
// `prune`.

import type { Project } from "../config/project";
import { unlogged } from "../history/operations";
import { pathsBetween } from "../history/take";
import { recover } from "../lifecycle/recovery";
import type { LandingEntry } from "../lineage/landings";
import { callOff, landingUnderWay, noteMoved } from "../lineage/landings";
import { migrateLandings } from "../migration/landings";
import { deleteTree } from "../platform/delete";
import { bestEffort } from "../platform/failures";
import { statePath } from "../platform/layout";
import type { Locked } from "../platform/lock";
import { inQueue } from "../platform/lock";
import { treeward } from "../platform/next-action";
import { label } from "../state/lease";
import { spellIn } from "../state/names";
import { isAbandoned, liveLeases } from "../state/store";
import { removeBriefLease } from "./brief-leases";
import { completeMove, liftLocksOfMoves } from "./move";
import { settle } from "./settle";
import { followSubmodules } from "./submodules";
import { recoverSyncs } from "./sync/journal";

export function inLandingQueue<Result>(
  project: Project,
  task: (locked: Locked<"landing", Project>) => Promise<Result>,
): Promise<Result> {
  const onWait = () => project.narrate("Waiting for another landing, sync or check to finish.");
  return inQueue(project, "landing", onWait, async (locked) => {
    await migrateLandings(project);
    for (const note of await recoverLanding(locked)) project.narrate(note);
    return task(locked).finally(() => deleteTree(statePath(project, "workbench")));
  });
}

/** Returns what it did, in sentences. */
export async function recoverLanding(project: Locked<"landing", Project>): Promise<string[]> {
  deleteTree(statePath(project, "workbench"));
  const notes = await recoverSyncs(project);
  const entry = landingUnderWay(project);
  return entry ? [...notes, ...(await finishLanding(project, entry))] : notes;
}

async function finishLanding(project: Locked<"landing", Project>, entry: LandingEntry): Promise<string[]> {
  const { checkLeaseId, move, hasMoved } = entry.detail;
  const concerned = move?.arrivals.map(({ leaseId }) => leaseId) ?? [];
  if (checkLeaseId) concerned.push(checkLeaseId);
  // A tree that cannot go must not block every later landing. `doctor` goes on showing it as leaked.
  for (const lease of liveLeases(project).scan(concerned).records) {
    await bestEffort(project, `repairing ${label(lease)}`, async () => {
      if (isAbandoned(project, lease)) await recover(unlogged(project), lease);
      if (lease.leaseId === checkLeaseId) await removeBriefLease(project, checkLeaseId);
    });
  }
  const isComplete = move && (hasMoved || (await completeMove(project, move)));
  liftLocksOfMoves(project);
  if (!move || !isComplete) {
    callOff(project);
    return ["An interrupted landing had not moved its target, and was called off."];
  }
  noteMoved(project, await pathsBetween(project.mainDir, move.from, move.to));
  const warnings = await followSubmodules(project, move, { wasKilled: true });
  const notes = (await settle(project, move)).map((arrival) => {
    const { into, kept } = arrival;
    return move.purpose === "undo"
      ? `Finished undoing the landing of ${label(arrival)}. For its tree: ${spellIn(project, treeward("restore", arrival))}`
      : `Finished landing ${label(arrival)} on ${into}.${kept ? ` It stays, since it ${kept}.` : ""}`;
  });
  return [...notes, ...warnings];
}
