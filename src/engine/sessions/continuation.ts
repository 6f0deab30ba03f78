// A session that goes on: under a new id in the same process, or under its old id in a new one.

import { hasWorkingAgent } from "../lifecycle/assess";
import type { Repository } from "../platform/git/repository";
import type { HasState } from "../platform/layout";
import { sameProcess } from "../platform/process";
import { timestamp } from "../platform/units";
import { endedNamed } from "../state/ended";
import type { Holder } from "../state/holders";
import { aliasKey, holdersOf, sessionKey, spawnerKey } from "../state/holders";
import type { Client, Lease } from "../state/lease";
import { ignoreIfEnded } from "../state/operator";
import { liveLeases } from "../state/store";
import { reassign, takeUp } from "../state/transitions";
import { aboutCollected, aboutRestored } from "./briefing";
import { soundLeases } from "./in-use";
import { reclaim, revive } from "./revive";

/** `/clear` gives the same process a new session id. */
export async function passOn(state: HasState, { sessionId, owner }: Client): Promise<void> {
  const own = liveLeases(state)
    .all()
    .filter((lease) => sameProcess(lease.owner, owner));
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
    liveLeases(repository)
      .all()
      .filter((lease) => lease.currentSession === sessionId && !hasWorkingAgent(lease));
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
