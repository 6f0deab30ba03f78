// Landings take turns. Each begins by finishing or undoing what a killed one has left, and so does `prune`.

import type { Project } from "../../config/project";
import { bestEffort } from "../../platform/failures";
import { entryAt } from "../../platform/files";
import { statePath } from "../../platform/layout";
import { inQueue, unlessHeld } from "../../platform/lock";
import { treeward } from "../../platform/next-action";
import { label } from "../../state/lease";
import { spellIn } from "../../state/names";
import { isAbandoned, liveLeases } from "../../state/store";
import type { CleanupAction } from "../cleanup/action";
import { recover } from "../recovery";
import { endCheckLease } from "./check";
import { completeMove } from "./move";
import { clearUnderWay, landingUnderWay, noteUnderWay } from "./records";
import { settle } from "./settle";

export function inLandingQueue<Result>(project: Project, task: () => Promise<Result>): Promise<Result> {
  const onWait = () => project.narrate("Waiting for another landing to finish.");
  return inQueue(project, "landing", onWait, async () => {
    for (const note of await recoverLanding(project)) project.narrate(note);
    return task();
  });
}

export async function landingRepairs(project: Project): Promise<CleanupAction[]> {
  const isOnRecord = async () => entryAt(statePath(project, "landing")) !== undefined;
  const wasInterrupted = (await isOnRecord()) && (await unlessHeld(project, "landing", isOnRecord));
  if (!wasInterrupted) return [];
  const perform = () => unlessHeld(project, "landing", async () => ({ notes: await recoverLanding(project) }));
  return [{ kind: "landing", name: "queue", reason: "a landing was interrupted", perform }];
}

/** Hold the "landing" lock. Returns what it did, in sentences. */
async function recoverLanding(project: Project): Promise<string[]> {
  const record = landingUnderWay(project);
  if (!record) return [];
  const { checkLeaseId, move, hasMoved } = record;
  const concerned = move?.arrivals.map(({ leaseId }) => leaseId) ?? [];
  if (checkLeaseId) concerned.push(checkLeaseId);
  // A tree that cannot go must not block every later landing. `doctor` goes on showing it as leaked.
  for (const lease of liveLeases(project).scan(concerned).records) {
    await bestEffort(project, `repairing ${label(lease)}`, async () => {
      if (isAbandoned(project, lease)) await recover(project, lease);
      if (lease.leaseId === checkLeaseId) await endCheckLease(project, checkLeaseId);
    });
  }
  if (!move || !(hasMoved || (await completeMove(project, move)))) {
    clearUnderWay(project);
    return ["An interrupted landing had not moved its target, and was called off."];
  }
  noteUnderWay(project, { move, hasMoved: true });
  return (await settle(project, move)).map((arrival) => {
    const { into, kept } = arrival;
    return move.purpose === "undo"
      ? `Finished undoing the landing of ${label(arrival)}. For its tree: ${spellIn(project, treeward("restore", arrival))}`
      : `Finished landing ${label(arrival)} on ${into}.${kept ? ` It stays, since it ${kept}.` : ""}`;
  });
}
