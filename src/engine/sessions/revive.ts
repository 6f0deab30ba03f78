// An agent that comes back gets the tree it had: the live one woken, or the collected one restored.

import { endedNamed } from "../leases/ended";
import { isRunningLow } from "../leases/holders";
import type { EndedLease, Lease } from "../leases/lease";
import { isInFlight } from "../leases/operator";
import { renewLease } from "../leases/renew";
import { restoreLease } from "../leases/restore";
import { leasesHeldBy, updateLease } from "../leases/store";
import type { Project } from "../project";
import type { HasState } from "../store/layout";

/** The session that is speaking, and its process. */
export interface Client {
  sessionId: string;
  owner: Lease["owner"];
}

/** Waits out a removal or a restore that is under way, so that the answer still holds when it is used. */
export async function settledLeasesOf(state: HasState, keys: string[]): Promise<Lease[]> {
  for (;;) {
    const leases = keys.flatMap((key) => leasesHeldBy(state, key));
    if (!leases.some((lease) => isInFlight(state, lease))) return leases.filter(({ status }) => status === "active");
    await Bun.sleep(50);
  }
}

/** Not a tree that the agent spawned and gave back itself: it does not stand in that one. */
export async function collectedLeaseOf(state: HasState, keys: string[]): Promise<EndedLease | undefined> {
  if ((await settledLeasesOf(state, keys)).length > 0) return undefined;
  const ended = keys.flatMap((key) => endedNamed(state, key));
  const wasOnlySpawned = ({ hookName, tenure }: Lease) => hookName === null && tenure === "agent";
  return ended.find((lease) => !(wasOnlySpawned(lease) && lease.ending.kind === "release"));
}

export function revive(project: Project, ended: EndedLease, client: Client): Promise<Lease> {
  return restoreLease(project, ended, {
    custody: { ...client, tenure: ended.tenure, holders: ended.holders, working: [] },
  });
}

export async function wake(state: HasState, keys: string[], client: Client, change?: Change): Promise<Lease[]> {
  const woken: Lease[] = [];
  for (const lease of await settledLeasesOf(state, keys)) woken.push(await takeUp(state, lease, client, change));
  return woken;
}

type Change = (current: Lease) => Partial<Lease>;

/** The lease is in use again, by this client. */
export function takeUp(state: HasState, lease: Lease, { sessionId, owner }: Client, change?: Change): Promise<Lease> {
  const inUse: Change = (current) => ({
    ...{ owner, currentSession: sessionId, idleSince: null, due: null, kept: null },
    ...change?.(current),
  });
  const { leaseId } = lease;
  return isRunningLow(lease) ? renewLease(state, leaseId, "resumed", inUse) : updateLease(state, leaseId, inUse);
}
