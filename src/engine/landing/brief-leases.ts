// The leases in which a landing runs checks and hooks. Each is in the log while it lasts, so that recovery ends it.

import type { Project } from "../config/project";
import { unlogged } from "../history/operations";
import { createBriefLease } from "../lifecycle/brief-lease";
import { releaseLease } from "../lifecycle/release";
import { beginCheck, callOff } from "../lineage/landings";
import { explain } from "../platform/errors";
import { bestEffort } from "../platform/failures";
import { MANUAL_SESSION } from "../platform/ids";
import { treeward } from "../platform/next-action";
import { thisProcess } from "../platform/process";
import type { Lease } from "../state/lease";
import { spellIn } from "../state/names";
import { ignoreIfEnded, liveLeases } from "../state/store";
import { takeBaseline } from "../tree/baseline";
import { FILE_CLOCK_TICK_MS } from "../tree/entries";

export const CHECK_ROLE = "land-check";

/** Call it only in the landing queue. Call `endBriefLease` even if this fails. */
export function beginBriefLease(project: Project, leaseId: string, commit: string, purpose: string): Promise<Lease> {
  beginCheck(project, leaseId);
  return createBriefLease(project, {
    leaseId,
    name: CHECK_ROLE,
    rid: `${CHECK_ROLE}-${leaseId}`,
    role: CHECK_ROLE,
    purpose,
    sessionId: MANUAL_SESSION,
    tenure: "agent",
    owner: thisProcess(),
    holders: [],
    working: ["a landing"],
    checkout: { base: commit, detach: true, isWhole: true },
  });
}

/** Returns warnings. With `dropsOutput`, nothing that was written there is kept. */
export async function endBriefLease(project: Project, leaseId: string, dropsOutput: boolean): Promise<string[]> {
  const lease = liveLeases(project).get(leaseId);
  // What a build leaves is nobody's work.
  if (lease?.status === "active")
    await bestEffort(project, "noting what the checks left", () => takeBaseline(project, lease));
  // The release would otherwise mistake files written in this tick of the clock for new work.
  await Bun.sleep(2 * FILE_CLOCK_TICK_MS);
  try {
    await removeBriefLease(project, leaseId, dropsOutput);
    return [];
  } catch (error) {
    const remedy = spellIn(project, treeward("release", { leaseId }, "--force"));
    return [`The tree of the checks stays. ${explain(error).message} To remove it: ${remedy}`];
  } finally {
    callOff(project);
  }
}

/**
 * It may stop processes, since the landing started all that run there. The checks' output stays with the ended lease.
 */
export async function removeBriefLease(project: Project, leaseId: string, dropsOutput = false): Promise<void> {
  const lease = liveLeases(project).get(leaseId);
  if (!lease) return;
  const removal = { kind: "release", reason: "its checks are over", force: true, stop: true, dropsOutput } as const;
  await releaseLease(unlogged(project), lease, removal).catch(ignoreIfEnded);
}
