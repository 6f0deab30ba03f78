import { projectOf } from "../engine/config/project";
import { openRepository } from "../engine/platform/git/repository";
import { provideTree } from "../engine/sessions/native-trees";
import { clientOf } from "../engine/sessions/revive";
import { warningsOf } from "../engine/state/lease";
import { answer, readHookFlags, readPayload, tell } from "./io";

/** The client takes the last line of stdout for the path, so nothing else goes there. */
export default async function createHook(args: string[]): Promise<number> {
  const { agent, project: dir } = readHookFlags(args);
  const native = agent.nativeWorktrees;
  if (!native) throw new Error(`${agent.name} has no worktree hooks`);
  const request = native.readCreateRequest(await readPayload());
  const project = projectOf(await openRepository(dir ?? request.cwd), tell);
  const client = clientOf(request.sessionId, agent, process.env);

  const lease = await provideTree(
    project,
    request,
    client,
    await native.checkoutOptions(request, project.mainCheckout),
  );
  for (const warning of warningsOf(lease)) tell(`warning: ${warning}`);
  await answer(lease.path);
  return 0;
}
