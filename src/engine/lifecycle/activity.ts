// Whether a lease's agent works, waits for the person, or has finished. The board, `land --all` and the clean-ups all
// ask here.

import { agentActor } from "../history/actors";
import type { HasState } from "../platform/layout";
import { ancestors, livenessOf } from "../platform/process";
import { holdersOf, sessionKey } from "../state/holders";
import type { Lease, TurnEnd } from "../state/lease";
import type { Turn } from "../state/turns";
import { allTurns, lastTurnIn, turnOf } from "../state/turns";

export const PERSONAL_IDLE_MS = 7 * 86_400_000;

export interface Activity extends Omit<TurnEnd, "client" | "since"> {
  status: Turn["status"];
  /** Both are null for an agent whose turns are not heard. */
  client: string | null;
  since: string | null;
}

type Asker = HasState & { actor?: string };

const UNHEARD: Activity = { status: "running", client: null, since: null, message: null };
const BY_URGENCY: Turn["status"][] = ["waiting", "running", "idle"];

/** Undefined if no agent has worked in it. */
export function activityIn(asker: Asker, lease: Lease): Activity | undefined {
  const { leaseId } = lease;
  const ofWorkers = startedIn(lease).map((key) => turnOf(asker, key) ?? UNHEARD);
  const ofSessions = holdersOf(lease).flatMap((holder): Activity | [] => {
    if (holder.kind !== "session" && holder.kind !== "spawner") return [];
    const turn = turnOf(asker, sessionKey(holder.sessionId));
    if (holder.kind === "session") return turn ?? (isLiveIn(lease, holder.sessionId) ? UNHEARD : []);
    // The session that asks is always in a turn, and that must not make its own trees look busy.
    return turn?.visited?.includes(leaseId) && !isAsking(turn, asker) ? turn : [];
  });
  const all = [...ofWorkers, ...ofSessions];
  const atWork = mostUrgentOf(all.filter(({ status }) => status !== "idle"));
  if (atWork) return atWork;
  const lastTurn = lastTurnIn(asker, lease);
  // Of two sessions in one tree, the one that finishes later does not finish the other's work.
  const stopped = lastTurn?.isCutShort ? undefined : ofSessions.find(({ isCutShort }) => isCutShort);
  return stopped ?? (lastTurn ? { ...lastTurn, status: "idle" } : ofSessions[0]);
}

/** The sessions that stand in no lease. Each speaks for those of its sub-agents that have none either. */
export function sessionsOutside(state: HasState, leases: Lease[]): (Turn & { activity: Activity })[] {
  const leased = new Set(leases.flatMap(({ holders, working }) => [...holders, ...working]));
  const outside = allTurns(state).filter(({ key }) => !leased.has(key));
  return outside
    .filter(({ key, sessionId }) => key === sessionKey(sessionId))
    .map((turn) => {
      const family = outside.filter((other) => other !== turn && other.sessionId === turn.sessionId);
      return { ...turn, activity: mostUrgentOf([turn, ...family]) ?? turn };
    });
}

export function hasWorkingAgent(state: HasState, lease: Lease): boolean {
  return workersIn(state, lease).length > 0;
}

/** The keys of the sub-agents and dispatched clients that are at work in it. */
export function workersIn(state: HasState, lease: Lease): string[] {
  return startedIn(lease).filter((key) => turnOf(state, key)?.status !== "idle");
}

function startedIn(lease: Lease): string[] {
  if (lease.working.length === 0) return [];
  const liveness = lease.owner ? livenessOf(lease.owner) : "unknown";
  return liveness === "alive" || (liveness === "unknown" && idleMs(lease) < PERSONAL_IDLE_MS) ? lease.working : [];
}

/** A client that was started in the tree, or has entered it, stays there between its turns. */
export function hasLiveSession({ holders, currentSession, owner }: Lease): boolean {
  return holders.includes(sessionKey(currentSession)) && owner !== null && livenessOf(owner) === "alive";
}

/** A lease still lists sessions that have ended, and knows only the process of its current one. */
export function isLiveIn(lease: Lease, sessionId: string): boolean {
  return sessionId === lease.currentSession && hasLiveSession(lease);
}

export function idleMs({ expiresAt, ttlMs }: Lease): number {
  return Date.now() - (Date.parse(expiresAt) - ttlMs);
}

function mostUrgentOf(activities: Activity[]): Activity | undefined {
  return activities.toSorted((a, b) => BY_URGENCY.indexOf(a.status) - BY_URGENCY.indexOf(b.status))[0];
}

/** A client does not always tell its commands which session runs them. */
function isAsking(turn: Turn, { actor }: Asker): boolean {
  if (actor?.startsWith("agent ") !== true) return false;
  return actor === agentActor({ sessionId: turn.sessionId }) || ancestors().some(({ pid }) => pid === turn.owner?.pid);
}
