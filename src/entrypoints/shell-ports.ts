// `session env`: a lease's ports as variables for one shell command. A session's commands run in many trees, so the
// client asks before each.

import { findRepository } from "../engine/platform/git/repository";
import { holderKey } from "../engine/state/holders";
import { leaseAround } from "../engine/state/lookup";
import { leasesHeldBy, liveLeases } from "../engine/state/store";
import { answer, readHookFlags } from "./io";

export default async function sessionEnv(args: string[]): Promise<number> {
  const { agent, project: dir = process.cwd() } = readHookFlags(args);
  if (!agent.shellVariables) throw new Error(`${agent.name} takes no variables for its shell`);
  const repository = await findRepository(dir);
  if (!repository) return 0;

  // A sub-agent that spawned its tree still starts each command outside it.
  const { sessionId, agentId } = agent.recognise(process.env) ?? {};
  const [held, another] = sessionId && agentId ? leasesHeldBy(repository, holderKey({ sessionId, agentId })) : [];
  const lease = leaseAround(liveLeases(repository).all(), dir) ?? (another ? undefined : held);
  const variables = Object.entries(lease?.ports ?? {}).map(([name, port]) => [name, String(port)]);
  await answer(agent.shellVariables.format(Object.fromEntries(variables)));
  return 0;
}
