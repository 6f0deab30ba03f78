// An agent that comes back gets the trees it had: the live ones woken, and the collected ones restored. A sweep or
// another hook may be acting on the same lease meanwhile.

import { projectDespiteErrors, projectOf } from "../config/project";
import { lossOf } from "../lifecycle/assess";
import { recover } from "../lifecycle/recovery";
import { releaseLease } from "../lifecycle/release";
import { restoreLease } from "../lifecycle/restore";
import { explain, TreewardError } from "../platform/errors";
import type { Repository } from "../platform/git/repository";
import type { HasState } from "../platform/layout";
import { treeward } from "../platform/next-action";
import { callingClient } from "../platform/process";
import { endedNamed } from "../state/ended";
import type { Client, EndedLease, Lease } from "../state/lease";
import { isInFlight, leasesHeldBy, liveLeases, wasOvertaken } from "../state/store";
import type { Reassignment } from "../state/transitions";
import { treeStateOf } from "../tree/tree-state";
import type { Agent, Env } from "./agent";
import { joinLease } from "./sharing";

const MOST_ATTEMPTS = 5;

export class NotRestored extends TreewardError {
  constructor(
    readonly leaseId: string,
    { code, message }: TreewardError,
  ) {
    super(code, message, [treeward("restore", { leaseId })]);
  }
}

/** Returns the leases that any of `keys` holds afterwards. */
export function reclaim(repository: Repository, keys: string[], client: Client, change?: Reassignment) {
  const held = () => distinct(keys.flatMap((key) => leasesHeldBy(repository, key)));
  return retryIfOvertaken(async () => {
    const live = await soundLeases(repository, held);
    for (const ended of collected(repository, keys, live)) await revive(repository, ended, client);
    const leases: Lease[] = [];
    for (const lease of held()) leases.push(await joinLease(repository, lease, client, change));
    return leases;
  });
}

export async function revive(repository: Repository, ended: EndedLease, client: Client): Promise<Lease> {
  const { leaseId, path, hookName, tenure, holders } = ended;
  // The same name was asked for again meanwhile, and that lease goes on with the same branch.
  const successor = liveLeases(repository).find(
    (lease) => hookName !== null && lease.hookName === hookName && lease.path === path,
  );
  if (successor) return joinLease(repository, successor, client, withHolders(...holders));
  try {
    return await restoreLease(projectDespiteErrors(repository), ended, {
      ownership: { ...client, tenure, holders, working: [] },
    });
  } catch (error) {
    throw wasOvertaken(error) ? error : new NotRestored(leaseId, explain(error));
  }
}

/** The one tree that the agent stands in, however it ended; and those it spawned and did not give back itself. */
function collected(state: HasState, keys: string[], live: Lease[]): EndedLease[] {
  const ended = distinct(keys.flatMap((key) => endedNamed(state, key)));
  const wasSpawned = ({ hookName, tenure }: Lease) => hookName === null && tenure === "agent";
  const home = live.every(wasSpawned) ? ended.find((lease) => !wasSpawned(lease)) : undefined;
  return ended.filter((lease) => lease === home || (wasSpawned(lease) && lease.ending.kind !== "release"));
}

function distinct<Found extends Lease>(leases: Found[]): Found[] {
  return [...new Map(leases.map((lease) => [lease.leaseId, lease])).values()];
}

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
