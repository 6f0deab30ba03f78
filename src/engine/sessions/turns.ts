// Follows turns and prompts through a client's events. Nothing here is ever answered.

import type { Repository } from "../platform/git/repository";
import type { HasState } from "../platform/layout";
import { sameProcess, thisProcess } from "../platform/process";
import { excerpt } from "../platform/text";
import { timestamp } from "../platform/units";
import { holderKey, sessionKey } from "../state/holders";
import type { Client, TurnEnd } from "../state/lease";
import { ignoreIfEnded, leasesHeldBy, liveLeases } from "../state/store";
import { noteForAgent } from "../state/transitions";
import type { Turn } from "../state/turns";
import { allTurns, changeTurn, forgetTurns, turnOf } from "../state/turns";
import type { SessionEvent, Wait } from "./agent";

const MOST_MESSAGE_LENGTH = 500;
const MOST_TASK_LENGTH = 200;
/** A notification is sent some time after its prompt opened, and may cross the answer. */
const LATE_MS = 5000;

/** Whoever a hook speaks for. */
export interface Speaker extends Client {
  agentId: string | undefined;
  /** The id of its adapter. */
  client: string;
  /** The top of the checkout that it stands in. */
  folder?: string;
}

export async function followTurn(repository: Repository, speaker: Speaker, event: SessionEvent): Promise<void> {
  switch (event.kind) {
    case "session-start":
      // A compaction comes in the middle of a turn.
      if (event.source !== "compact") await beginSession(repository, speaker);
      return;
    case "prompted":
      return beginTurn(repository, speaker, event.prompt);
    case "agent-start":
      return speaker.agentId ? beginTurn(repository, speaker) : undefined;
    case "waiting":
      return beginWait(repository, speaker, event);
    case "went-on":
      return endWait(repository, speaker);
    case "turn-end":
    case "agent-stop":
      return endTurn(repository, speaker, event);
    case "may-exit":
      return turnOf(repository, holderKey(speaker))?.status === "idle" ? undefined : endTurn(repository, speaker, {});
    case "session-end":
      return forgetTurns(repository, ({ key }) => key === sessionKey(speaker.sessionId));
  }
}

/** A call shows that its agent is in a turn and waits for nothing, whatever else its client has failed to tell. */
export async function noteCall(state: HasState, speaker: Speaker, visited: string[]): Promise<void> {
  await endWait(state, speaker);
  await changeTurn(state, holderKey(speaker), (current) => {
    const turn = current?.status === "idle" ? inStatus("running", speaker, current) : current;
    return turn && { ...turn, visited: [...new Set([...(turn.visited ?? []), ...visited])] };
  });
}

async function beginSession(state: HasState, speaker: Speaker): Promise<void> {
  await changeTurn(state, holderKey(speaker), (current) => {
    // A client may tell of a session's start only after its first prompt.
    const isUnderWay = current && current.status !== "idle" && sameProcess(current.owner, speaker.owner);
    return isUnderWay ? undefined : inStatus("idle", speaker, current);
  });
}

async function beginTurn(state: HasState, speaker: Speaker, prompt = ""): Promise<void> {
  const key = holderKey(speaker);
  const task = excerpt(prompt.trim().split("\n")[0] ?? "", MOST_TASK_LENGTH) || undefined;
  await changeTurn(state, key, (current) => ({
    ...inStatus("running", speaker, current),
    task: current?.task ?? task,
    // A prompt may arrive in the middle of a turn.
    visited: current?.status === "idle" ? undefined : current?.visited,
  }));
  for (const { leaseId, purpose, firstPrompt } of task ? leasesHeldBy(state, key) : []) {
    if (!purpose && !firstPrompt)
      await noteForAgent(state, leaseId, () => ({ firstPrompt: task })).catch(ignoreIfEnded);
  }
}

async function beginWait(state: HasState, speaker: Speaker, { message, command, isNotification }: Wait) {
  const isAnyones = Boolean(isNotification && !speaker.agentId);
  await changeTurn(state, holderKey(speaker), (current) => {
    // What is on file happened after this hook was started. A sub-agent without a record has stopped.
    if (current ? current.since > now() : speaker.agentId) return undefined;
    if (isNotification && !isNews(allTurns(state).filter(({ sessionId }) => sessionId === speaker.sessionId)))
      return undefined;
    const text = command && plainestPartOf(command);
    return {
      ...inStatus("waiting", speaker, current),
      message: excerpt(message, MOST_MESSAGE_LENGTH),
      visited: current?.visited,
      pending: text ? { text, hook: thisProcess() } : undefined,
      isAnyones,
      // The session's own turn may be over while its sub-agents work in the background.
      wasIdle: current?.status === "idle" && isAnyones ? current.message : undefined,
    };
  });
}

/** Whether a notification tells of a prompt that is open, and that no other event has told of. */
function isNews(turns: Turn[]): boolean {
  const isAccountedFor = ({ status, pending, answeredAt }: Turn) =>
    status === "waiting" || pending || (answeredAt && Date.parse(now()) - Date.parse(answeredAt) < LATE_MS);
  return turns.some(({ status }) => status === "running") && !turns.some(isAccountedFor);
}

async function endWait(state: HasState, speaker: Speaker): Promise<void> {
  const [own, session] = [holderKey(speaker), sessionKey(speaker.sessionId)];
  for (const key of new Set([own, session])) {
    await changeTurn(state, key, (current) => {
      if (current?.status !== "waiting" || current.since > now() || (key !== own && !current.isAnyones)) return;
      const { wasIdle, ...turn } = current;
      const status = wasIdle === undefined ? "running" : "idle";
      const over = { since: now(), answeredAt: now(), pending: undefined, isAnyones: undefined };
      return { ...turn, ...over, status, message: wasIdle ?? null };
    });
  }
}

async function endTurn(state: HasState, speaker: Speaker, outcome: { message?: string; isCutShort?: boolean }) {
  const key = holderKey(speaker);
  const message = excerpt(outcome.message ?? "", MOST_MESSAGE_LENGTH) || null;
  const lastTurn: TurnEnd = { client: speaker.client, since: now(), message, isCutShort: outcome.isCutShort };
  const visited = turnOf(state, key)?.visited ?? [];
  // The lease comes first, so that no look finds neither.
  for (const { leaseId } of [...leasesHeldBy(state, key), ...liveLeases(state).scan(visited).records])
    await noteForAgent(state, leaseId, () => ({ lastTurn })).catch(ignoreIfEnded);
  if (!speaker.agentId)
    return changeTurn(state, key, (current) => ({ ...inStatus("idle", speaker, current), ...lastTurn }));
  await endWait(state, speaker);
  await forgetTurns(state, (turn) => turn.key === key);
}

function inStatus(status: Turn["status"], speaker: Speaker, earlier: Turn | undefined): Turn {
  const { sessionId, owner, client, folder = earlier?.folder } = speaker;
  const key = holderKey(speaker);
  return { key, sessionId, owner, client, folder, task: earlier?.task, status, since: now(), message: null };
}

/** When the client started this hook. It starts them in order, however they finish. */
function now(): string {
  return timestamp(performance.timeOrigin);
}

/** A client quotes the command for its shell, which leaves the text between the quotes as it is. */
function plainestPartOf(command: string): string {
  const parts = command.split(/['"`$\\!\n]/).map((part) => part.trim());
  return parts.reduce((longest, part) => (part.length > longest.length ? part : longest)).slice(0, MOST_TASK_LENGTH);
}
