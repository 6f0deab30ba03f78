// A session's own life: its start, its end, and the trees it enters.

import { timestamp } from "../base/units";
import { whyDue } from "../cleanup/policy";
import type { Repository } from "../git/repository";
import { dispatchKey, holderKey, spawnerKey } from "../leases/holders";
import type { Lease } from "../leases/lease";
import { leaseAround } from "../leases/lookup";
import { leasesHeldBy, liveLeases, updateLease } from "../leases/store";
import type { Project } from "../project";
import type { HasState } from "../store/layout";
import { livenessOf, sameProcess } from "../system/process";
import { aboutLeftovers, aboutOwnLease } from "./briefing";
import { type Client, collectedLeaseOf, revive, takeUp } from "./revive";
import { sweepLater } from "./sweep-later";

/** Returns what to tell the agent. The sweep starts last, so that it finds a resumed session's leases in use. */
export async function startSession(project: Project, client: Client, source: string, cwd: string): Promise<string[]> {
  const key = sessionKey(client.sessionId);
  if (source === "clear") await passOn(project, client);
  if (source === "resume") await resume(project, client);
  // After these two, `cwd` may be a tree that the session only looked into.
  if (source !== "clear" && source !== "compact") await enter(project, client, cwd);

  const live = liveLeases(project).all();
  const own = live.filter(({ holders }) => holders.includes(key));
  const others = live.filter((lease) => !own.includes(lease));
  const kept = others.filter((lease) => lease.kept);
  const orphans = others.filter((lease) => !lease.kept && whyDue(project, lease, "sweep"));
  if (source !== "compact") sweepLater(project);
  return [...own.map(aboutOwnLease), aboutLeftovers(kept, orphans) ?? []].flat();
}

/** There is little time, so this records the intent and leaves the rest to a sweep. */
export async function endSession(project: Repository, sessionId: string): Promise<void> {
  const own = liveLeases(project)
    .all()
    .filter(({ currentSession, tenure }) => currentSession === sessionId && tenure === "agent");
  for (const { leaseId } of own) {
    // Its sub-agents end with it. A command that a dispatch runs does not.
    const change = ({ working }: Lease) => ({ due: "its session ended", working: working.filter(isDispatchKey) });
    await updateLease(project, leaseId, change).catch(() => {});
  }
  sweepLater(project);
}

/** The session becomes a holder of the lease around `dir`, and its owner unless that is someone alive. */
export async function enter(state: HasState, client: Client, dir: string): Promise<void> {
  const lease = leaseAround(liveLeases(state).all(), dir);
  if (lease?.status !== "active") return;
  const key = sessionKey(client.sessionId);
  await leave(state, client.sessionId, lease.leaseId);
  await takeUp(state, lease, client, ({ holders, owner, currentSession }) => ({
    holders: [...new Set([...holders, key])],
    ...(owner && livenessOf(owner) !== "dead" && { owner, currentSession }),
  }));
}

export async function leave(state: HasState, sessionId: string, exceptId?: string): Promise<void> {
  const key = sessionKey(sessionId);
  for (const { leaseId } of leasesHeldBy(state, key).filter(({ leaseId }) => leaseId !== exceptId)) {
    await updateLease(state, leaseId, ({ holders }) => ({ holders: holders.filter((other) => other !== key) }));
  }
}

/** `/clear` gives the same process a new session id. */
async function passOn(state: HasState, { sessionId, owner }: Client): Promise<void> {
  for (const { leaseId } of liveLeases(state)
    .all()
    .filter((lease) => sameProcess(lease.owner, owner))) {
    await updateLease(state, leaseId, ({ holders, currentSession }) => {
      const renamed = new Map([sessionKey, spawnerKey].map((keyOf) => [keyOf(currentSession), keyOf(sessionId)]));
      return { currentSession: sessionId, holders: holders.map((key) => renamed.get(key) ?? key) };
    });
  }
}

async function resume(project: Project, client: Client): Promise<void> {
  const key = sessionKey(client.sessionId);
  const ended = await collectedLeaseOf(project, [key]);
  if (ended) await revive(project, ended, client);
  for (const lease of liveLeases(project).all()) {
    const isOwn = lease.currentSession === client.sessionId && !lease.working.some(isDispatchKey);
    if (!isOwn || lease.status !== "active") continue;
    // Whoever was working there died with the session's last process.
    const stopped = ({ working, idleSince, holders }: Lease) => ({
      working: [],
      idleSince: holders.includes(key) ? null : (idleSince ?? (working.length > 0 ? timestamp() : null)),
    });
    await takeUp(project, lease, client, stopped);
  }
}

function sessionKey(sessionId: string): string {
  return holderKey({ sessionId, agentId: undefined });
}

function isDispatchKey(key: string): boolean {
  return key.startsWith(dispatchKey(""));
}
