// A session's own life: its start, its end, the trees it enters, and its going on under a new id or in a new process.

import { projectDespiteErrors } from "../config/project";
import { snapshotLater } from "../history/pauses";
import { tellOfStandingTroubles } from "../landing/news";
import { hasWorkingAgent } from "../lifecycle/activity";
import { whyDue } from "../lifecycle/assess";
import { refillLater } from "../lifecycle/spares/later";
import type { Repository } from "../platform/git/repository";
import type { HasState } from "../platform/layout";
import { livenessOf, sameProcess } from "../platform/process";
import { timestamp } from "../platform/units";
import { endedNamed } from "../state/ended";
import { holdersInSession, sessionKey, spawnerKey } from "../state/holders";
import type { Client, Lease } from "../state/lease";
import { leaseAround } from "../state/lookup";
import { addNotices, takeNotices } from "../state/notices";
import { ignoreIfEnded, leasesHeldBy, liveLeases } from "../state/store";
import { markSessionEnded, reassign, takeUp } from "../state/transitions";
import type { StartSource } from "./agent";
import { aboutCollected, aboutLeftovers, aboutOwnLease, aboutRestored } from "./briefing";
import { awaitStarts, takeHandover } from "./handover";
import { reclaim, revive, soundLeases, withHolders } from "./revive";
import { shareAs, stopSharing } from "./sharing";
import { sweepLater } from "./sweep";

/** Returns what to tell the agent. The sweep starts last, so that it finds a resumed session's leases in use. */
export async function startSession(repository: Repository, client: Client, source: StartSource, cwd: string) {
  // Read first: a resume takes up the session's own kept trees, and it must still be told of them.
  const kept = liveLeases(repository).where((lease) => lease.kept);
  const left = source === "compact" ? undefined : await takeHandover(repository, client);
  const continues = left !== undefined && (source === "fork" || source === "clear");
  const resumed: string[] = [];
  if (continues) {
    if (left.state === "lapsed") resumed.push(...(await resume(repository, { ...client, sessionId: left.sessionId })));
    await passOn(repository, left.sessionId, client);
  } else if (source === "clear") {
    // The old session's end was missed, so its leases are found by their process.
    const own = liveLeases(repository).where(({ owner }) => sameProcess(owner, client.owner));
    for (const from of new Set(own.map(({ currentSession }) => currentSession))) await passOn(repository, from, client);
  } else if (left && left.sessionId !== client.sessionId) await giveUp(repository, left.sessionId);
  if (source === "resume") resumed.push(...(await resume(repository, client)));
  // Where the conversation goes on, `cwd` may be a tree that it only looked into.
  if (!continues && source !== "clear" && source !== "compact") await enter(repository, client, cwd);

  const own = leasesHeldBy(repository, sessionKey(client.sessionId));
  const apartFrom = (known: Lease[]) => (lease: Lease) => !known.some(({ leaseId }) => leaseId === lease.leaseId);
  const orphans = liveLeases(repository)
    .where(apartFrom([...own, ...kept]))
    .filter((lease) => whyDue(repository, lease, "sweep"));
  if (source !== "compact") {
    sweepLater(repository);
    refillLater(projectDespiteErrors(repository), "session");
  }
  return [...own.map(aboutOwnLease), ...resumed, ...aboutLeftovers(kept.filter(apartFrom(own)), orphans)];
}

/** A client that exits gives its hooks little time, so this records the intent and leaves the rest to a sweep. */
export async function endSession(repository: Repository, sessionId: string): Promise<void> {
  const held = liveLeases(repository).where(
    ({ currentSession, holders }) => currentSession === sessionId || holders.includes(sessionKey(sessionId)),
  );
  await giveUp(repository, sessionId);
  // Only a person's trees need a snapshot here: the sweep takes one of each agent's tree that it keeps.
  snapshotLater(
    repository,
    held.flatMap(({ leaseId, tenure }) => (tenure === "agent" ? [] : leaseId)),
  );
  sweepLater(repository);
}

/** Runs in the background after a session's end that a new start may follow. */
export function endUnlessContinued(repository: Repository): Promise<void> {
  return awaitStarts(repository, (sessionId) => endSession(repository, sessionId));
}

async function giveUp(state: HasState, sessionId: string): Promise<void> {
  const own = liveLeases(state).where(({ currentSession }) => currentSession === sessionId);
  for (const { leaseId, tenure } of own) {
    // A person's tree stays, and is free for the next session even if this process lives on.
    const ending =
      tenure === "agent" ? markSessionEnded(state, leaseId) : reassign(state, leaseId, () => ({ owner: null }));
    await ending.catch(ignoreIfEnded);
  }
  await stopSharing(state, sessionId);
  // A notice of the session's own tree goes when that lease is forgotten. Nothing else would remove the others.
  const isOwn = (path: string) => endedNamed(state, path).some(({ currentSession }) => currentSession === sessionId);
  await takeNotices(state, sessionKey(sessionId), ({ gone }) => !gone || !isOwn(gone));
}

/** The session becomes a holder of the lease around `dir`, and its owner unless that is someone alive. */
export async function enter(repository: Repository, client: Client, dir: string): Promise<void> {
  const lease = leaseAround(liveLeases(repository).all(), dir);
  if (lease?.status !== "active") return;
  const key = sessionKey(client.sessionId);
  await leave(repository, client.sessionId, lease.leaseId);
  await takeUp(repository, lease, client, (current) => {
    if (wasAskedForBy(client, current)) return { tenure: "person", holders: [key] };
    const { owner, currentSession } = current;
    return { ...withHolders(key)(current), ...(owner && livenessOf(owner) !== "dead" && { owner, currentSession }) };
  });
  await tellOfStandingTroubles(projectDespiteErrors(repository), lease.leaseId);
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

/** `/clear` and a fork give the same process a new session id. */
async function passOn(state: HasState, from: string, client: Client): Promise<void> {
  const { sessionId } = client;
  await shareAs(state, from, client);
  const own = liveLeases(state).where(
    ({ currentSession, holders }) => currentSession === from || holders.includes(sessionKey(from)),
  );
  for (const { leaseId } of own) {
    await reassign(state, leaseId, (current) => ({
      currentSession: current.currentSession === from ? sessionId : current.currentSession,
      holders: holdersInSession(current, from, sessionId),
    })).catch(ignoreIfEnded);
  }
  await addNotices(state, sessionId, await takeNotices(state, sessionKey(from), () => true));
}

/** Returns what to tell the agent about the trees that it spawned. */
async function resume(repository: Repository, client: Client): Promise<string[]> {
  const { sessionId } = client;
  const key = sessionKey(sessionId);
  const own = () =>
    liveLeases(repository).where((lease) => lease.currentSession === sessionId && !hasWorkingAgent(repository, lease));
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
    : aboutCollected(repository, collected);
}
