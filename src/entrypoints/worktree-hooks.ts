import { isAbsolute } from "node:path";
import { optionalText, requiredText } from "../agents/payload";
import { projectOf } from "../engine/config/project";
import { agentActor } from "../engine/history/actors";
import { describeRelease, howToUndo } from "../engine/lifecycle/release-notes";
import { migrateState } from "../engine/migration/migrate";
import { canonical, entryAt } from "../engine/platform/files";
import { locate } from "../engine/platform/git/locate";
import { findRepository, openRepository } from "../engine/platform/git/repository";
import { provideTree, rootFor, takeBackTree } from "../engine/sessions/native-trees";
import { clientOf } from "../engine/sessions/revive";
import { aboutSharing, otherSessionsIn } from "../engine/sessions/sharing";
import { warningsOf } from "../engine/state/lease";
import { answer, complain, readHookFlags, readPayload, tell } from "./io";

/** The client takes the last line of stdout for the path, so nothing else goes there. */
export async function createHook(args: string[]): Promise<number> {
  const { agent, project: dir } = readHookFlags(args);
  const native = agent.nativeWorktrees;
  if (!native) throw new Error(`${agent.name} has no worktree hooks`);
  const request = native.readCreateRequest(await readPayload());
  // A session's folder follows its shell, which may have left the repository, or may have been deleted.
  const isInRepository = entryAt(request.cwd) && (await locate(canonical(request.cwd)));
  if (!isInRepository) request.cwd = agent.launchFolder?.(process.env) || request.cwd;
  const project = projectOf(await openRepository(dir ?? request.cwd), tell);
  project.actor = agentActor({ sessionId: request.sessionId });
  await migrateState(project);
  const client = clientOf(request.sessionId, agent, process.env);

  const lease = await provideTree(project, request, client, {
    checkout: await native.checkoutOptions(request, project.mainCheckout),
    root: await rootFor(project, agent),
  });
  for (const warning of warningsOf(lease)) tell(`warning: ${warning}`);
  // For whoever runs the hook by hand. A client shows this to nobody, so the agents hear it from their next hook.
  const others = request.for === "sub-agent" ? [] : otherSessionsIn(project, lease, request.sessionId);
  if (others.length > 0) tell(`warning: ${aboutSharing(lease, others)}`);
  await answer(lease.path);
  return 0;
}

/** Always succeeds: whatever stays is still leased, and on show in `list`. */
export async function removeHook(args: string[]): Promise<number> {
  try {
    const { project: dir } = readHookFlags(args);
    const payload = await readPayload();
    const path = requiredText(payload, "worktree_path");
    if (!isAbsolute(path)) throw new Error(`"worktree_path" must be absolute. Nothing was removed.`);
    // The caller's repository first, so that a path into another one removes nothing.
    const repository =
      (await findRepository(dir ?? optionalText(payload, "cwd") ?? process.cwd())) ??
      (await findRepository(process.cwd())) ??
      (await findRepository(path));
    if (!repository) throw new Error(`${path} belongs to no repository. Nothing was removed.`);

    await migrateState(repository);
    const sessionId = optionalText(payload, "session_id");
    const project = { ...projectOf(repository, tell), actor: sessionId && agentActor({ sessionId }) };
    const released = await takeBackTree(project, path, sessionId);
    for (const note of [...describeRelease(released), ...released.owed.map((step) => `Still owed: ${step}`)])
      tell(note);
    tell(howToUndo(repository, released));
  } catch (error) {
    complain(error);
  }
  return 0;
}
