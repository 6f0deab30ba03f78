// A session's own life: its start, its end, and the trees it enters.

import { whyDue } from "../lifecycle/assess";
import type { Repository } from "../platform/git/repository";
import type { HasState } from "../platform/layout";
import { livenessOf } from "../platform/process";
import { sessionKey } from "../state/holders";
import type { Client, Lease } from "../state/lease";
import { leaseAround } from "../state/lookup";
import { ignoreIfEnded } from "../state/operator";
import { leasesHeldBy, liveLeases } from "../state/store";
import { markSessionEnded, reassign, takeUp } from "../state/transitions";
import { aboutLeftovers, aboutOwnLease } from "./briefing";
import { passOn, resume } from "./continuation";
import { withHolders } from "./in-use";
import { sweepLater } from "./sweep";

/** Returns what to tell the agent. The sweep starts last, so that it finds a resumed session's leases in use. */
export async function startSession(repository: Repository, client: Client, source: string, cwd: string) {
  // Read first: a resume takes up the session's own kept trees, and it must still be told of them.
  const kept = liveLeases(repository)
    .all()
    .filter((lease) => lease.kept);
  if (source === "clear") await passOn(repository, client);
  const resumed = source === "resume" ? await resume(repository, client) : [];
  // After these two, `cwd` may be a tree that the session only looked into.
  if (source !== "clear" && source !== "compact") await enter(repository, client, cwd);

  const own = leasesHeldBy(repository, sessionKey(client.sessionId));
  const apartFrom = (known: Lease[]) => (lease: Lease) => !known.some(({ leaseId }) => leaseId === lease.leaseId);
  const orphans = liveLeases(repository)
    .all()
    .filter(apartFrom([...own, ...kept]))
    .filter((lease) => whyDue(repository, lease, "sweep"));
  if (source !== "compact") sweepLater(repository);
  return [...own.map(aboutOwnLease), ...resumed, ...aboutLeftovers(kept.filter(apartFrom(own)), orphans)];
}

/** There is little time, so this records the intent and leaves the rest to a sweep. */
export async function endSession(repository: Repository, sessionId: string): Promise<void> {
  const own = liveLeases(repository)
    .all()
    .filter(({ currentSession, tenure }) => currentSession === sessionId && tenure === "agent");
  for (const { leaseId } of own) await markSessionEnded(repository, leaseId).catch(ignoreIfEnded);
  sweepLater(repository);
}

/** The session becomes a holder of the lease around `dir`, and its owner unless that is someone alive. */
export async function enter(state: HasState, client: Client, dir: string): Promise<void> {
  const lease = leaseAround(liveLeases(state).all(), dir);
  if (lease?.status !== "active") return;
  const key = sessionKey(client.sessionId);
  await leave(state, client.sessionId, lease.leaseId);
  await takeUp(state, lease, client, (current) => {
    if (wasAskedForBy(client, current)) return { tenure: "person", holders: [key] };
    const { owner, currentSession } = current;
    return { ...withHolders(key)(current), ...(owner && livenessOf(owner) !== "dead" && { owner, currentSession }) };
  });
}

export async function leave(state: HasState, sessionId: string, exceptId?: string): Promise<void> {
  const key = sessionKey(sessionId);
  const withoutKey = ({ holders }: Lease) => ({ holders: holders.filter((other) => other !== key) });
  for (const { leaseId } of leasesHeldBy(state, key)) {
    if (leaseId !== exceptId) await reassign(state, leaseId, withoutKey).catch(ignoreIfEnded);
  }
}

/** A session may ask for a tree under a name like a sub-agent's. We learn that when it enters the unused tree. */
function wasAskedForBy(client: Client, { tenure, hookName, sessionId, working, idleSince }: Lease): boolean {
  const isUnused = working.length === 0 && idleSince === null;
  return tenure === "agent" && hookName !== null && sessionId === client.sessionId && isUnused;
}
