// Ends leases that nobody asked to end: first a plan that changes nothing, then the removals.

import type { Project } from "../config/project";
import { snapshotLater } from "../history/pauses";
import { explain } from "../platform/errors";
import { bestEffort } from "../platform/failures";
import { registrations } from "../platform/git/repository";
import { mapLimited } from "../platform/parallel";
import type { LeaseEventKind } from "../state/events";
import { type Ending, type Lease, label, type Obstacle } from "../state/lease";
import { wasOvertaken } from "../state/store";
import { markKept } from "../state/transitions";
import { survey } from "../tree/inspect";
import { hasWorkingAgent } from "./activity";
import { type Assessment, assess, obstacleIn } from "./assess";
import { Refusal, refusal } from "./refusal";
import { type Released, releaseLease } from "./release";

export interface Collectable extends Assessment {
  /** Why it should end. */
  reason: string;
  /** Why it stays all the same. */
  obstacle?: Obstacle;
}

export type Collected = Collectable & { released?: Released; failure?: string };

/** Those for which `why` gives a reason. */
export function candidatesAmong(leases: Assessment[], why: (lease: Assessment) => string | undefined): Collectable[] {
  return leases.flatMap((assessment) => {
    const reason = why(assessment);
    return reason ? { ...assessment, reason } : [];
  });
}

/** Looks into each tree for what would keep it. */
export function withObstacles(project: Project, candidates: Collectable[]): Promise<Collectable[]> {
  const known = candidates.length > 0 ? registrations(project) : [];
  return mapLimited(candidates, async (candidate) => {
    const [{ lease }, obstacle] = [candidate, obstacleIn(candidate)];
    if (obstacle) return { ...candidate, obstacle };
    // Another process may be removing it. The release looks again, and reports what it cannot read.
    const found = await bestEffort(project, `inspecting ${label(lease)}`, () => survey(project, lease, known));
    return { ...candidate, obstacle: found && refusal(lease, found)?.obstacle };
  });
}

/** Each with its reason and, given a project to inspect it by, with what would keep gc from ending it. */
export async function leaksAmong(project: Project | undefined, leases: Assessment[]): Promise<Collectable[]> {
  const leaks = candidatesAmong(
    leases.filter(({ leaked }) => leaked),
    ({ interruption, loss, due }) => interruption ?? loss ?? due,
  );
  const { broken = [], overdue = [] } = Object.groupBy(leaks, ({ interruption, loss }) =>
    interruption || loss ? "broken" : "overdue",
  );
  return [...broken, ...(project ? await withObstacles(project, overdue) : overdue)];
}

/** Ends them unasked, and one at a time: teardown commands may not expect to run in parallel. */
export async function collect(project: Project, candidates: Collectable[]): Promise<Collected[]> {
  const results: Collected[] = [];
  for (const candidate of await withObstacles(project, candidates))
    results.push(await endOrKeep(project, candidate, "autoRelease"));
  return results;
}

export async function endOrKeep(project: Project, candidate: Collectable, kind: Ending["kind"]): Promise<Collected> {
  const { lease, reason } = candidate;
  const note = (obstacle: Obstacle, event: LeaseEventKind, detail: string) =>
    bestEffort(project, `noting why ${label(lease)} stays`, () =>
      markKept(project, lease, obstacle, kind === "autoRelease" ? [event, detail] : undefined),
    );
  const keep = async (obstacle: Obstacle) => {
    // Its agent has gone, and its work now waits for a person.
    if (obstacle.code === "HOLDS_WORK" && obstacle.text !== lease.kept) snapshotLater(project, [lease.leaseId]);
    await note(obstacle, "autoRelease-skipped", obstacle.text);
    return { ...candidate, obstacle };
  };
  const confirm = (current: Lease) => {
    if (hasSameStanding(current, lease) && !hasWorkingAgent(project, current)) return;
    throw new Refusal("NOT_REMOVABLE", current, "came back into use");
  };

  if (candidate.obstacle) return keep(candidate.obstacle);
  try {
    // The teardowns of other leases may have taken minutes since it was assessed.
    const obstacle = obstacleIn(await assess(project, lease));
    if (obstacle) return keep(obstacle);
    return { ...candidate, released: await releaseLease(project, lease, { kind, reason, confirm }) };
  } catch (error) {
    if (error instanceof Refusal) return keep(error.obstacle);
    if (wasOvertaken(error))
      return { ...candidate, obstacle: { code: "NOT_REMOVABLE", text: "is being ended by another process" } };
    const { message } = explain(error);
    await note({ code: "FAILED", text: `could not be released: ${message}` }, "autoRelease-failed", message);
    return { ...candidate, failure: message };
  }
}

/** A renewal changes the expiry; a resumed session may change only the rest. */
function hasSameStanding(current: Lease, assessed: Lease): boolean {
  const standingOf = ({ expiresAt, owner, due, idleSince }: Lease) => [expiresAt, owner, due === null, idleSince];
  return Bun.deepEquals(standingOf(current), standingOf(assessed));
}
