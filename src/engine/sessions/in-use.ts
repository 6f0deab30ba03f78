// Taking a live lease into use, while a sweep or another hook may be acting on the same one.

import { projectOf } from "../config/project";
import { lossOf } from "../lifecycle/assess";
import { recover } from "../lifecycle/recovery";
import { releaseLease } from "../lifecycle/release";
import type { Repository } from "../platform/git/repository";
import { callingClient } from "../platform/process";
import type { Client, Lease } from "../state/lease";
import { isInFlight, wasOvertaken } from "../state/operator";
import type { Reassignment } from "../state/transitions";
import { treeStateOf } from "../tree/tree-state";
import type { Agent, Env } from "./agent";

const MOST_ATTEMPTS = 5;

export function clientOf(sessionId: string, agent: Agent, env: Env): Client {
  return { sessionId, owner: callingClient(agent.clientPid(env)) ?? null };
}

export function withHolders(...keys: string[]): Reassignment {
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
    const reason = lossOf(await treeStateOf(repository, lease));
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
