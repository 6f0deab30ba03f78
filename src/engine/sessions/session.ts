// A session's own life: its start, its end, the trees it enters, and its going on under a new id or in a new process.

import { hasWorkingAgent, whyDue } from "../lifecycle/assess";
import type { Repository } from "../platform/git/repository";
import type { HasState } from "../platform/layout";
import { livenessOf, sameProcess } from "../platform/process";
import { timestamp } from "../platform/units";
import { endedNamed } from "../state/ended";
import { aliasKey, type Holder, holdersOf, sessionKey, spawnerKey } from "../state/holders";
import type { Client, Lease } from "../state/lease";
import { leaseAround } from "../state/lookup";
import { ignoreIfEnded, leasesHeldBy, liveLeases } from "../state/store";
import { markSessionEnded, reassign, takeUp } from "../state/transitions";
import { aboutCollected, aboutLeftovers, aboutOwnLease, aboutRestored } from "./briefing";
import { reclaim, revive, soundLeases, withHolders } from "./revive";
import { sweepLater } from "./sweep";

/** Returns what to tell the agent. The sweep starts last, so that it finds a resumed session's leases in use. */
export async function startSession(repository: Repository, client: Client, source: string, cwd: string) {
  // Read first: a resume takes up the session's own kept trees, and it must still be told of them.
  const kept = liveLeases(repository).where((lease) => lease.kept);
  if (source === "clear") await passOn(repository, client);
  const resumed = source === "resume" ? await resume(repository, client) : [];
  // After these two, `cwd` may be a tree that the session only looked into.
  if (source !== "clear" && source !== "compact") await enter(repository, client, cwd);

  const own = leasesHeldBy(repository, sessionKey(client.sessionId));
  const apartFrom = (known: Lease[]) => (lease: Lease) => !known.some(({ leaseId }) => leaseId === lease.leaseId);
  const orphans = liveLeases(repository)
    .where(apartFrom([...own, ...kept]))
    .filter((lease) => whyDue(repository, lease, "sweep"));
  if (source !== "compact") sweepLater(repository);
  return [...own.map(aboutOwnLease), ...resumed, ...aboutLeftovers(kept.filter(apartFrom(own)), orphans)];
}

/** There is little time, so this records the intent and leaves the rest to a sweep. */
export async function endSession(repository: Repository, sessionId: string): Promise<void> {
  const own = liveLeases(repository).where(
    ({ currentSession, tenure }) => currentSession === sessionId && tenure === "agent",
  );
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

/** `/clear` gives the same process a new session id. */
async function passOn(state: HasState, { sessionId, owner }: Client): Promise<void> {
  const own = liveLeases(state).where((lease) => sameProcess(lease.owner, owner));
  for (const { leaseId } of own) {
    await reassign(state, leaseId, (current) => ({
      currentSession: sessionId,
      holders: holdersOf(current).map((holder) => keyInSession(holder, current.currentSession, sessionId)),
    })).catch(ignoreIfEnded);
  }
}

/** Returns what to tell the agent about the trees that it spawned. */
export async function resume(repository: Repository, client: Client): Promise<string[]> {
  const { sessionId } = client;
  const key = sessionKey(sessionId);
  const own = () =>
    liveLeases(repository).where((lease) => lease.currentSession === sessionId && !hasWorkingAgent(lease));
  for (const lease of own()) {
    // Whoever was working there died with the session's last process.
    const stopped = ({ working, idleSince }: Lease) => ({
      working: [],
      idleSince: working.length > 0 ? timestamp() : idleSince,
    });
    await takeUp(repository, lease, client, stopped).catch(ignoreIfEnded);
  }
  await reclaim(repository, [key], client);

  await soundLeases(repository, () => own().filter(({ holders }) => holders.includes(spawnerKey(sessionId))));
  const collected = endedNamed(repository, spawnerKey(sessionId)).filter(({ ending }) => ending.kind !== "release");
  const [only, ...more] = collected;
  // An orchestrator may have left dozens, and must not wait for them all to be set up again.
  return only && more.length === 0
    ? [aboutRestored(await revive(repository, only, client))]
    : aboutCollected(collected);
}

function keyInSession(holder: Holder, from: string, to: string): string {
  if (!("sessionId" in holder) || holder.sessionId !== from) return holder.key;
  if (holder.kind === "alias") return aliasKey(to, holder.name);
  return holder.kind === "session" ? sessionKey(to) : spawnerKey(to);
}
