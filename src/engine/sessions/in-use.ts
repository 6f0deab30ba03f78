// Taking a live lease into use, while a sweep or another hook may be acting on the same one.

import { projectOf } from "../config/project";
import { whyLost } from "../lifecycle/cleanup/gc";
import { recover } from "../lifecycle/recovery";
import { releaseLease } from "../lifecycle/release";
import { explain } from "../platform/errors";
import type { Repository } from "../platform/git/repository";
import type { HasState } from "../platform/layout";
import { callingClient, sameProcess } from "../platform/process";
import { isRunningLow } from "../state/holders";
import type { Lease } from "../state/lease";
import { isInFlight, requireActive } from "../state/operator";
import { renewLease } from "../state/renew";
import { updateLease } from "../state/store";
import type { Agent, Env } from "./agent";

const MOST_ATTEMPTS = 5;

/** The session that is speaking, and its process. */
export interface Client {
  sessionId: string;
  owner: Lease["owner"];
}

export function clientOf(sessionId: string, agent: Agent, env: Env): Client {
  return { sessionId, owner: callingClient(agent.clientPid(env)) ?? null };
}

export type Change = (current: Lease) => Partial<Lease>;

/** The lease is in use again, by this client. A renewal also calls off a removal that has been decided meanwhile. */
export function takeUp(state: HasState, lease: Lease, { sessionId, owner }: Client, change?: Change): Promise<Lease> {
  const inUse: Change = (current) => ({
    ...{ owner, currentSession: sessionId, idleSince: null, due: null, kept: null },
    ...change?.(requireActive(state, current)),
  });
  const mayBeCollected = isRunningLow(lease) || lease.due || lease.idleSince || !sameProcess(lease.owner, owner);
  const { leaseId } = lease;
  return mayBeCollected ? renewLease(state, leaseId, "resumed", inUse) : updateLease(state, leaseId, inUse);
}

export function heldAlsoBy(...keys: string[]): Change {
  return ({ holders }) => ({ holders: [...new Set([...holders, ...keys])] });
}

/** What `find` gives once all of it has a whole tree. Work under way is awaited; a lease whose tree is gone ends. */
export async function soundLeases(repository: Repository, find: () => Lease[]): Promise<Lease[]> {
  for (;;) {
    const leases = find();
    let isSound = true;
    for (const lease of leases) isSound &&= !(await mend(repository, lease));
    if (isSound) return leases;
  }
}

/** Returns whether there was anything to do. */
async function mend(repository: Repository, lease: Lease): Promise<boolean> {
  if (isInFlight(repository, lease)) await Bun.sleep(50);
  else if (lease.status !== "active") await recover(projectOf(repository), lease);
  else {
    const reason = await whyLost(repository, lease);
    if (!reason) return false;
    await releaseLease(projectOf(repository), lease, { kind: "gc", reason });
  }
  return true;
}

/** Starts over when another process got to a lease between the look at it and the change. */
export async function retryIfOvertaken<Result>(attempt: () => Promise<Result>): Promise<Result> {
  for (let count = 1; ; count++) {
    try {
      return await attempt();
    } catch (error) {
      if (!wasOvertaken(error) || count === MOST_ATTEMPTS) throw error;
    }
  }
}

/** For a change that no longer matters once the lease is ending. */
export function ignoreIfEnded(error: unknown): undefined {
  if (!wasOvertaken(error)) throw error;
}

export function wasOvertaken(error: unknown): boolean {
  return ["LEASE_NOT_FOUND", "LEASE_IN_FLIGHT"].includes(explain(error).code);
}
