// A client resumes a sub-agent only if its tree is there, so a tree that was collected has to come back first.

import { explain } from "../../base/errors";
import { openRepository } from "../../git/repository";
import { aliasKey, holderKey } from "../../leases/holders";
import { projectOf } from "../../project";
import { collectedLeaseOf, revive, wake } from "../../sessions/revive";
import { callingClient } from "../../system/process";
import type { Hearing, Ruling } from "../hearing";

export async function prepareResume({ call, agent, env }: Hearing, name: string): Promise<Ruling | undefined> {
  const { sessionId, cwd } = call;
  const repository = await openRepository(cwd);
  const keys = [holderKey({ sessionId, agentId: name }), aliasKey(sessionId, name)];
  const client = { sessionId, owner: callingClient(agent.clientPid(env)) ?? null };
  const ended = await collectedLeaseOf(repository, keys);
  if (!ended) return void (await wake(repository, keys, client).catch(() => {}));
  try {
    await revive(projectOf(repository), ended, client);
    return undefined;
  } catch (error) {
    const problem = `That agent's worktree was collected, and could not be brought back: ${explain(error).message}`;
    const why = `${problem} Run: treeward worktree restore ${ended.leaseId}`;
    return { decision: "deny", code: "RESTORE_FAILED", subject: `resuming ${name}`, why };
  }
}
