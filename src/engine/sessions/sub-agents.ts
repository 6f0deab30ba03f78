// A sub-agent's life. Its stop is not final: a message can start it again.

import { timestamp } from "../base/units";
import { attachPlainAgent, settleGuess } from "../dispatch/binding";
import type { Repository } from "../git/repository";
import { aliasKey, holderKey } from "../leases/holders";
import type { Lease } from "../leases/lease";
import { leaseAround } from "../leases/lookup";
import { leasesHeldBy, liveLeases, updateLease } from "../leases/store";
import type { Project } from "../project";
import type { HasState } from "../store/layout";
import { aboutOwnLease } from "./briefing";
import { type Client, collectedLeaseOf, revive, wake } from "./revive";
import { sweepLater } from "./sweep-later";

/** Returns what to tell the sub-agent. */
export async function startAgent(project: Project, client: Client, agentId: string, cwd: string): Promise<string[]> {
  const key = holderKey({ ...client, agentId });
  const ended = await collectedLeaseOf(project, [key]);
  if (ended) await revive(project, ended, client);
  else if (leasesHeldBy(project, key).length === 0) await claimUnheldTree(project, key, cwd);
  const leases = await wake(project, [key], client, ({ working }) => ({ working: [...new Set([...working, key])] }));
  return leases.map(aboutOwnLease);
}

export async function stopAgent(repository: Repository, sessionId: string, agentId: string): Promise<void> {
  const key = holderKey({ sessionId, agentId });
  for (const { leaseId } of leasesHeldBy(repository, key)) {
    const { due } = await updateLease(repository, leaseId, (current) => {
      const working = current.working.filter((other) => other !== key);
      return { working, idleSince: working.length === 0 ? timestamp() : null };
    });
    if (due) sweepLater(repository);
  }
}

/** The parent's call has returned, and tells for certain which prompt and which alias this sub-agent got. */
export async function identifyAgent(
  state: HasState,
  sessionId: string,
  { launchedId, prompt, alias }: { launchedId: string; prompt: string; alias: string | undefined },
): Promise<void> {
  const key = holderKey({ sessionId, agentId: launchedId });
  const isolated = leasesHeldBy(state, key).find(({ hookName }) => hookName !== null);
  if (!isolated) return attachPlainAgent(state, key, prompt);
  await settleGuess(state, isolated.leaseId, { prompt });
  if (!alias) return;
  const withAlias = ({ holders }: Lease) => ({ holders: [...new Set([...holders, aliasKey(sessionId, alias)])] });
  await updateLease(state, isolated.leaseId, withAlias);
}

/** A workflow's tree is named for no agent, so the first to start in it is its holder. */
async function claimUnheldTree(state: HasState, key: string, cwd: string): Promise<void> {
  const lease = leaseAround(liveLeases(state).all(), cwd);
  if (lease?.tenure !== "agent" || lease.hookName === null) return;
  await updateLease(state, lease.leaseId, ({ holders }) => (holders.length === 0 ? { holders: [key] } : {}));
}
