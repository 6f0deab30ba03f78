// Follows turns and prompts through a client's events. Nothing here is ever answered.

import type { Repository } from "../platform/git/repository";
import type { HasState } from "../platform/layout";
import { sameProcess, thisProcess } from "../platform/process";
import { excerpt } from "../platform/text";
import { timestamp } from "../platform/units";
import { agentIdIn, holderKey, sessionKey } from "../state/holders";
import type { Client, TurnEnd } from "../state/lease";
import { ignoreIfEnded, leasesHeldBy, liveLeases } from "../state/store";
import type { Transcript } from "../state/transcripts";
import { noteForAgent } from "../state/transitions";
import type { Turn } from "../state/turns";
import {
  allTurns,
  changeTurn,
  cutOff,
  forgetTurns,
  INTERRUPTED,
  MOST_MESSAGE_LENGTH,
  orphanedTurns,
  silentStops,
  turnOf,
} from "../state/turns";
import type { SessionEvent, Wait } from "./agent";

const MOST_TASK_LENGTH = 200;
/** A notification is sent some time after its prompt opened, and may cross the answer. */
const LATE_MS = 5000;
/** A hook in the background may even start after the one that follows it. */
const CROSSING_MS = 1000;

/** The session or sub-agent that a hook is about. */
interface Speaker extends Client {
  agentId: string | undefined;
  /** The id of its adapter. */
  client: string;
  /** The top of the checkout that it stands in. */
  folder?: string;
}

/** Puts on file the stops that only a transcript has told of. Returns the ids of the sub-agents among them. */
export async function recordSilentStops(state: HasState, sessionId: string, except?: string): Promise<string[]> {
  const agentIds: string[] = [];
  for (const turn of silentStops(state, sessionId)) {
    if (turn.key === except) continue;
    const agentId = agentIdIn(turn.key);
    await endTurn(state, { ...turn, agentId }, turn, turn.since);
    if (agentId) agentIds.push(agentId);
  }
  return agentIds;
}

/** Forgets the turns of clients that were killed. Their leases keep which of those had not finished. */
export async function recordKills(state: HasState): Promise<void> {
  for (const turn of orphanedTurns(state)) await forgetTurn(state, turn);
}

async function forgetTurn(state: HasState, turn: Turn): Promise<void> {
  const lastTurn = cutOff(turn);
  if (lastTurn) await noteInLeases(state, turn.key, turn.visited, lastTurn);
  // A resumed session may have taken the record over meanwhile.
  await forgetTurns(state, ({ key, owner }) => key === turn.key && Bun.deepEquals(owner, turn.owner));
}

export async function followTurn(repository: Repository, speaker: Speaker, event: SessionEvent): Promise<void> {
  switch (event.kind) {
    case "session-start":
      // A compaction comes in the middle of a turn.
      if (event.source !== "compact") await beginSession(repository, speaker);
      return;
    case "prompted":
      return beginTurn(repository, speaker, event.transcript, event.prompt);
    case "agent-start":
      return speaker.agentId ? beginTurn(repository, speaker, event.transcript) : undefined;
    case "waiting":
      return beginWait(repository, speaker, event);
    case "went-on":
      return endWait(repository, speaker, ({ message }) => !event.from || message === shortened(event.from));
    case "turn-end":
    case "agent-stop": {
      // A client may tell of a turn that failed as of any other.
      const failed = silentStops(repository, speaker.sessionId).find(({ key }) => key === holderKey(speaker));
      return endTurn(repository, speaker, failed ?? event);
    }
    case "may-exit": {
      const turn = turnOf(repository, holderKey(speaker));
      return turn?.status === "idle" ? undefined : endTurn(repository, speaker, (turn && cutOff(turn)) ?? {});
    }
    case "session-end": {
      const turn = turnOf(repository, sessionKey(speaker.sessionId));
      return turn && forgetTurn(repository, turn);
    }
  }
}

/** A call shows that its agent is in a turn and waits for nothing, whatever else its client has failed to tell. */
export async function noteCall(state: HasState, speaker: Speaker, visited: string[]): Promise<void> {
  await endWait(state, speaker, ({ isAnswerTold }) => !isAnswerTold);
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

async function beginTurn(state: HasState, speaker: Speaker, transcript?: Transcript, prompt = ""): Promise<void> {
  const key = holderKey(speaker);
  const task = excerpt(prompt.trim().split("\n")[0] ?? "", MOST_TASK_LENGTH) || undefined;
  await changeTurn(state, key, (current) => ({
    ...inStatus("running", speaker, current),
    isHeard: true,
    began: now(),
    transcript,
    task: current?.task ?? task,
    // A prompt may arrive in the middle of a turn.
    visited: current?.status === "idle" ? undefined : current?.visited,
  }));
  for (const { leaseId, purpose, firstPrompt } of task ? leasesHeldBy(state, key) : []) {
    if (!purpose && !firstPrompt)
      await noteForAgent(state, leaseId, () => ({ firstPrompt: task })).catch(ignoreIfEnded);
  }
}

async function beginWait(state: HasState, speaker: Speaker, wait: Wait) {
  const { message, command, isNotification, isAnswerTold } = wait;
  const isAnyones = Boolean(isNotification && !speaker.agentId);
  await changeTurn(state, holderKey(speaker), (current) => {
    // What is on file happened after this hook was started. A sub-agent without a record has stopped.
    if (current ? current.since > now() : speaker.agentId) return undefined;
    if (!isAnyones && current?.status === "idle" && msSince(current.since) < CROSSING_MS) return undefined;
    if (isNotification && !isNews(allTurns(state).filter(({ sessionId }) => sessionId === speaker.sessionId)))
      return undefined;
    const text = command && plainestPartOf(command);
    return {
      ...inStatus("waiting", speaker, current),
      message: shortened(message),
      visited: current?.visited,
      pending: text ? { text, hook: thisProcess() } : undefined,
      isAnyones,
      isAnswerTold,
      // The session's own turn may be over while its sub-agents work in the background.
      wasIdle: current?.status === "idle" && isAnyones ? current.message : undefined,
    };
  });
}

/** Whether a notification tells of a prompt that is open, and that no other event has told of. */
function isNews(turns: Turn[]): boolean {
  const isAccountedFor = ({ status, pending, answeredAt }: Turn) =>
    status === "waiting" || pending || (answeredAt && msSince(answeredAt) < LATE_MS);
  return turns.some(({ status }) => status === "running") && !turns.some(isAccountedFor);
}

async function endWait(state: HasState, speaker: Speaker, isOver = (_: Turn) => true): Promise<void> {
  const [own, session] = [holderKey(speaker), sessionKey(speaker.sessionId)];
  for (const key of new Set([own, session])) {
    await changeTurn(state, key, (current) => {
      if (current?.status !== "waiting" || current.since > now() || (key !== own && !current.isAnyones)) return;
      if (!isOver(current)) return;
      const { wasIdle, ...turn } = current;
      const status = wasIdle === undefined ? "running" : "idle";
      const over = { since: now(), answeredAt: now(), pending: undefined, isAnyones: undefined };
      return { ...turn, ...over, status, message: wasIdle ?? null };
    });
  }
}

async function endTurn(
  state: HasState,
  speaker: Speaker,
  outcome: { message?: string | null; isCutShort?: boolean; visited?: string[] },
  since = now(),
) {
  const key = holderKey(speaker);
  const message = shortened(outcome.message ?? "") || (outcome.isCutShort ? INTERRUPTED : null);
  const lastTurn: TurnEnd = { client: speaker.client, since, message, isCutShort: outcome.isCutShort };
  // The lease is written before the turn's record goes, so that a reader always finds one of the two.
  await noteInLeases(state, key, outcome.visited ?? turnOf(state, key)?.visited, lastTurn);
  if (!speaker.agentId)
    return changeTurn(state, key, (current) => ({ ...inStatus("idle", speaker, current), ...lastTurn }));
  await endWait(state, speaker);
  await forgetTurns(state, (turn) => turn.key === key);
}

async function noteInLeases(state: HasState, key: string, visited: string[] | undefined, lastTurn: TurnEnd) {
  // A sub-agent's end marks its parent's tree only if it was cut short, since half-done work then lies there.
  const shared = lastTurn.isCutShort ? liveLeases(state).where(({ working }) => working.includes(key)) : [];
  const leases = [...leasesHeldBy(state, key), ...liveLeases(state).scan(visited ?? []).records, ...shared];
  for (const leaseId of new Set(leases.map((lease) => lease.leaseId)))
    await noteForAgent(state, leaseId, () => ({ lastTurn })).catch(ignoreIfEnded);
}

function inStatus(status: Turn["status"], speaker: Speaker, earlier: Turn | undefined): Turn {
  const { sessionId, owner, client, folder = earlier?.folder } = speaker;
  const key = holderKey(speaker);
  // A turn may also begin without a prompt.
  const { began, transcript } =
    earlier && earlier.status !== "idle"
      ? earlier
      : { began: now(), transcript: earlier?.transcript && { ...earlier.transcript, opening: undefined } };
  const kept = { folder, task: earlier?.task, isHeard: earlier?.isHeard, began, transcript };
  return { key, sessionId, owner, client, ...kept, status, since: now(), message: null };
}

function shortened(message: string): string {
  return excerpt(message, MOST_MESSAGE_LENGTH);
}

function msSince(time: string): number {
  return Date.parse(now()) - Date.parse(time);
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
