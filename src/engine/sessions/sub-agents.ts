// A sub-agent's life. Its stop is not final: a message can start it again.

import { agentActor } from "../history/actors";
import { snapshotLater } from "../history/pauses";
import { keysWithStepsOf } from "../history/steps";
import { bestEffort } from "../platform/failures";
import type { Repository } from "../platform/git/repository";
import type { HasState } from "../platform/layout";
import { sameProcess } from "../platform/process";
import { timestamp } from "../platform/units";
import { aliasKey, holderKey } from "../state/holders";
import type { Client, Lease } from "../state/lease";
import { leaseAround } from "../state/lookup";
import { ignoreIfEnded, leasesHeldBy, liveLeases } from "../state/store";
import { describeTask, type Reassignment, reassign } from "../state/transitions";
import type { Launch } from "./agent";
import { aboutOwnLease } from "./briefing";
import { leaseMadeFor, settleGuess } from "./dispatch/binding";
import { reclaim, withHolders } from "./revive";
import { sweepLater } from "./sweep";

/** Returns what to tell the sub-agent. */
export async function startAgent(repository: Repository, client: Client, agentId: string, cwd: string) {
  const key = holderKey({ ...client, agentId });
  const atWork: Reassignment = ({ working }) => ({ working: [...new Set([...working, key])] });
  const around = leaseAround(liveLeases(repository).all(), cwd);
  if (around && !around.holders.includes(key)) {
    await reassign(repository, around.leaseId, (current) => {
      // A workflow's tree is named for no agent, so the first to start in it is its holder.
      if (isUnclaimed(current)) return { holders: [key] };
      // A child that starts in its parent's tree does not hold it, but the tree must outlast it.
      return sameProcess(current.owner, client.owner) ? atWork(current) : {};
    }).catch(ignoreIfEnded);
  }
  return (await reclaim(repository, [key], client, atWork)).map(aboutOwnLease);
}

export async function stopAgent(repository: Repository, sessionId: string, agentId: string): Promise<void> {
  const key = holderKey({ sessionId, agentId });
  const stopped: Reassignment = (current) => {
    const working = current.working.filter((other) => other !== key);
    return current.holders.includes(key) ? { working, idleSince: timestamp() } : { working };
  };
  let isAnyDue = false;
  const held: string[] = [];
  for (const { leaseId, holders, working } of liveLeases(repository).all()) {
    if (!holders.includes(key) && !working.includes(key)) continue;
    const lease = await reassign(repository, leaseId, stopped).catch(ignoreIfEnded);
    isAnyDue ||= Boolean(lease?.due);
    if (lease) held.push(leaseId);
  }
  const visited = await bestEffort(repository, "reading the log", () =>
    keysWithStepsOf(repository, agentActor({ sessionId, agentId })),
  );
  snapshotLater(repository, [...held, ...(visited ?? [])]);
  if (isAnyDue) sweepLater(repository);
}

/** The parent's call has returned, and tells for certain which prompt and which alias this sub-agent got. */
export async function identifyAgent(
  state: HasState,
  sessionId: string,
  { launchedId, prompt, alias, description }: Launch,
) {
  const key = holderKey({ sessionId, agentId: launchedId });
  const keys = alias ? [key, aliasKey(sessionId, alias)] : [key];
  const isolated = leasesHeldBy(state, key).find(({ hookName }) => hookName !== null);
  if (isolated) await settleGuess(state, isolated.leaseId, { prompt }).catch(ignoreIfEnded);
  const leaseId = isolated?.leaseId ?? leaseMadeFor(state, prompt);
  if (leaseId) await reassign(state, leaseId, withHolders(...keys)).catch(ignoreIfEnded);
  const own = leaseId ?? leasesHeldBy(state, key)[0]?.leaseId;
  if (own) await describeTask(state, own, { description, name: alias }).catch(ignoreIfEnded);
}

function isUnclaimed({ tenure, hookName, holders }: Lease): boolean {
  return tenure === "agent" && hookName !== null && holders.length === 0;
}
