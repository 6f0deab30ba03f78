import { projectDespiteErrors } from "../engine/config/project";
import { worktreeRoot } from "../engine/config/root";
import { agentActor } from "../engine/history/actors";
import { checkoutIn } from "../engine/history/checkout";
import { snapshotAtPause, snapshotLater } from "../engine/history/pauses";
import { keysWithStepsOf } from "../engine/history/steps";
import { syncLater } from "../engine/landing/sync/turns";
import { followIfMoved } from "../engine/lifecycle/spares/later";
import { migrateState } from "../engine/migration/migrate";
import { explain } from "../engine/platform/errors";
import { bestEffort } from "../engine/platform/failures";
import { canonical, entryAt } from "../engine/platform/files";
import { locateOutermost } from "../engine/platform/git/locate";
import { findRepository, type Repository, repositoryAt } from "../engine/platform/git/repository";
import { statePath } from "../engine/platform/layout";
import { printable, printableMessage } from "../engine/platform/text";
import type { Agent, Payload, SessionEvent } from "../engine/sessions/agent";
import { aboutConfigProblems, CONTRACT } from "../engine/sessions/briefing";
import { watchForExit } from "../engine/sessions/exit-watch";
import { tellParent } from "../engine/sessions/hand-back";
import { offerHandover } from "../engine/sessions/handover";
import { rootFor } from "../engine/sessions/native-trees";
import { clientOf } from "../engine/sessions/revive";
import { endSession, enter, leave, startSession } from "../engine/sessions/session";
import { identifyAgent, startAgent, stopAgent } from "../engine/sessions/sub-agents";
import { followTurn, recordKills, recordSilentStops } from "../engine/sessions/turns";
import { holderKey, sessionKey } from "../engine/state/holders";
import type { Client } from "../engine/state/lease";
import { spellIn } from "../engine/state/names";
import { takeTexts } from "../engine/state/notices";
import { leasesHeldBy } from "../engine/state/store";
import type { Adapter } from "../engine/wiring/installer";
import { answer } from "./io";

const PAUSES: Partial<Record<SessionEvent["kind"], string>> = {
  prompted: "a prompt arrived",
  "turn-end": "a turn ended",
  "session-end": "a session ended",
  "may-exit": "a turn ended",
};

export async function handleEvent(agent: Adapter, payload: Payload, heard: SessionEvent, dir: string): Promise<void> {
  const repository = await repositoryFor(dir);
  if (!repository) return;
  if (agent.rootRequest?.isIn(payload)) {
    const settings = projectDespiteErrors(repository);
    await answer(agent.rootRequest.formatAnswer(worktreeRoot(settings), settings.config.ports.length > 0));
    return;
  }

  await migrateState(repository);
  const event = (await agent.completeEvent?.(heard, payload)) ?? heard;
  await bestEffort(repository, "taking checkpoints", () => saveAtPause(repository, event));
  const client = clientOf(event.sessionId, agent, process.env);
  const speaker = { ...client, agentId: event.agentId, client: agent.id, folder: await topOf(event.cwd) };
  await bestEffort(repository, "noting the turn", async () => {
    const ending = event.kind === "turn-end" || event.kind === "agent-stop" ? holderKey(event) : undefined;
    for (const agentId of await recordSilentStops(repository, event.sessionId, ending))
      await stopAgent(repository, event.sessionId, agentId);
    await recordKills(repository);
    await followTurn(repository, speaker, event);
  });
  if (event.kind === "session-start") await placeSpares(repository, agent);
  const news = handle(repository, client, event);
  const isStart = event.kind === "session-start" || event.kind === "agent-start";
  // The contract must arrive whatever else fails, and a hook's stderr reaches nobody.
  const told = isStart ? [CONTRACT, ...(await news.catch((error) => [warningAbout(repository, error)]))] : await news;
  if (PAUSES[event.kind] || event.kind === "agent-stop") syncLater(repository);
  if (event.kind === "session-start") told.push(...(await applyConfig(repository, agent)));
  if (told.length > 0) await answer(agent.formatContext(told.join("\n\n"), payload));
}

async function topOf(cwd: string): Promise<string | undefined> {
  return (await locateOutermost(cwd))?.checkout;
}

/** Sets an agent's steps apart from what the person does between its turns, and saves both. */
async function saveAtPause(repository: Repository, event: SessionEvent): Promise<void> {
  const reason = PAUSES[event.kind];
  if (!reason) return;
  const location = await locateOutermost(event.cwd);
  const here =
    location && canonical(location.commonDir) === repository.commonDir ? checkoutIn(repository, location) : undefined;
  const held = leasesHeldBy(repository, sessionKey(event.sessionId)).map(({ leaseId }) => leaseId);
  const keys = [...(here ? [here.key] : []), ...held, ...keysWithStepsOf(repository, agentActor(event))];
  // A client that is about to exit gives its hooks little time.
  if (event.kind === "session-end" || event.kind === "may-exit") snapshotLater(repository, keys);
  else await snapshotAtPause(projectDespiteErrors(repository), keys, reason);
}

/** Returns what the agent should be told. */
async function handle(repository: Repository, client: Client, event: SessionEvent): Promise<string[]> {
  const { sessionId, agentId, cwd } = event;
  const key = sessionKey(sessionId);
  switch (event.kind) {
    case "session-start":
      return [...(await startSession(repository, client, event.source, cwd)), ...(await takeTexts(repository, key))];
    case "agent-start":
      return agentId ? startAgent(repository, client, agentId, cwd) : [];
    case "session-end":
      if (event.continues) await offerHandover(repository, client, event.continues === true);
      else await endSession(repository, sessionId);
      break;
    case "may-exit":
      await watchForExit(repository, client);
      break;
    case "agent-stop":
      if (!agentId) break;
      await stopAgent(repository, sessionId, agentId);
      await tellParent(repository, sessionId, agentId);
      break;
    case "agent-launched":
      await identifyAgent(repository, sessionId, event);
      // A parent that is itself a sub-agent hears only of its own child.
      return takeTexts(repository, key, { about: agentId && event.launchedId });
    case "turn-end":
      followIfMoved(repository);
      break;
    case "prompted":
      followIfMoved(repository);
      return event.hearsNews ? takeTexts(repository, key) : [];
    case "entered":
      if (agentId) break;
      await enter(repository, client, event.path);
      return takeTexts(repository, key);
    case "left":
      if (!agentId) await leave(repository, sessionId);
  }
  return [];
}

/** Before the start asks for spares, so that they are made where this client's trees will go. */
function placeSpares(repository: Repository, agent: Agent) {
  return bestEffort(repository, "choosing the root for spares", async () => {
    const project = projectDespiteErrors(repository);
    if (project.config.spares > 0) await rootFor(project, agent);
  });
}

/** Passes ports to the client's shell, and returns what is wrong with the configuration. */
async function applyConfig(repository: Repository, agent: Adapter): Promise<string[]> {
  try {
    const { ports, problems } = projectDespiteErrors(repository).config;
    if (ports.length > 0)
      await bestEffort(repository, "passing ports to the shell", () => agent.shellVariables?.arrange?.(process.env));
    return aboutConfigProblems(problems);
  } catch (error) {
    return aboutConfigProblems([explain(error).message]);
  }
}

function warningAbout(repository: Repository, error: unknown): string {
  const { message, nextActions } = explain(error);
  const advice = nextActions.map((action) => ` Try \`${printable(spellIn(repository, action))}\`.`).join("");
  return `Warning from treeward: ${printableMessage(message)}\nIf you had a worktree, you may not be in it now. Tell the person before you edit.${advice}`;
}

/**
 * The repository whose leases a hook is about. A submodule counts only once it has leases of its own, and where the
 * payload names a tree that has been collected, the folder that the hook was started in has to tell.
 */
async function repositoryFor(dir: string): Promise<Repository | undefined> {
  const nearest = await findRepository(dir);
  if (!nearest) return entryAt(dir) ? undefined : findRepository(process.cwd());
  const outermost = entryAt(statePath(nearest, "leases")) ? undefined : await locateOutermost(dir);
  return outermost ? repositoryAt(outermost) : nearest;
}
