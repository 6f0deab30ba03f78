// An agent that comes back gets the trees it had: the live ones woken, and the collected ones restored.

import { projectOf } from "../config/project";
import { restoreLease } from "../lifecycle/restore";
import { explain, TreewardError } from "../platform/errors";
import type { Repository } from "../platform/git/repository";
import type { HasState } from "../platform/layout";
import { endedNamed } from "../state/ended";
import type { Client, EndedLease, Lease } from "../state/lease";
import { wasOvertaken } from "../state/operator";
import { leasesHeldBy, liveLeases } from "../state/store";
import type { Reassignment } from "../state/transitions";
import { takeUp } from "../state/transitions";
import { retryIfOvertaken, soundLeases, withHolders } from "./in-use";

export class NotRestored extends TreewardError {
  constructor(
    readonly leaseId: string,
    { code, message }: TreewardError,
  ) {
    super(code, message, [`treeward worktree restore ${leaseId}`]);
  }
}

/** Returns the leases that any of `keys` holds afterwards. */
export function reclaim(
  repository: Repository,
  keys: string[],
  client: Client,
  change?: Reassignment,
): Promise<Lease[]> {
  const held = () => distinct(keys.flatMap((key) => leasesHeldBy(repository, key)));
  return retryIfOvertaken(async () => {
    const live = await soundLeases(repository, held);
    for (const ended of collected(repository, keys, live)) await revive(repository, ended, client);
    const leases: Lease[] = [];
    for (const lease of held()) leases.push(await takeUp(repository, lease, client, change));
    return leases;
  });
}

export async function revive(repository: Repository, ended: EndedLease, client: Client): Promise<Lease> {
  const { leaseId, path, hookName, tenure, holders } = ended;
  // The same name was asked for again meanwhile, and that lease goes on with the same branch.
  const successor = liveLeases(repository)
    .all()
    .find((lease) => hookName !== null && lease.hookName === hookName && lease.path === path);
  if (successor) return takeUp(repository, successor, client, withHolders(...holders));
  try {
    return await restoreLease(projectOf(repository), ended, { ownership: { ...client, tenure, holders, working: [] } });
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
