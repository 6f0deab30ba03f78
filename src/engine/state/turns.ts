// What each agent is doing, as its client's hooks have told: one record for each session, and for each sub-agent at work.

import * as z from "zod/mini";
import { fileNameFor } from "../platform/ids";
import type { HasState } from "../platform/layout";
import { withLock } from "../platform/lock";
import { isWithin } from "../platform/paths";
import { foldersRunning, livenessOf } from "../platform/process";
import { recordFolder } from "../platform/records";
import { excerpt } from "../platform/text";
import { timestamp } from "../platform/units";
import { holdersOf, sessionKey } from "./holders";
import type { Lease, TurnEnd } from "./lease";
import { processIdSchema, time, turnEndSchema } from "./lease";
import { lastSignIn, transcriptSchema } from "./transcripts";

export const MOST_MESSAGE_LENGTH = 500;
export const INTERRUPTED = "Interrupted.";
const CUT_OFF = "Its client exited in mid-turn.";
/** A turn whose process cannot be seen counts as going on for as long as such an owner's lease is kept. */
const UNSEEN_MS = 7 * 86_400_000;

const turnSchema = z.extend(turnEndSchema, {
  /** The holder key of the agent whose turn it is. */
  key: z.string(),
  sessionId: z.string(),
  owner: z.nullable(processIdSchema),
  status: z.enum(["running", "waiting", "idle"]),
  /** Its client has told of a turn's start. With older hooks, only its calls are heard. */
  isHeard: z.optional(z.boolean()),
  /** When the turn began, and where its client notes what no hook tells. */
  began: z.optional(time),
  transcript: z.optional(transcriptSchema),
  /** The checkout in which a session stands, and its first prompt. */
  folder: z.optional(z.string()),
  task: z.optional(z.string()),
  /** The leases that a session has spawned, and has written in during this turn. */
  visited: z.optional(z.array(z.string())),
  /** Part of the command that it waits to run, and the hook that told of it. */
  pending: z.optional(z.object({ text: z.string(), hook: processIdSchema })),
  /** Its client reports the answer to this prompt, so another call does not end the wait. */
  isAnswerTold: z.optional(z.boolean()),
  /** The wait was told without saying whose it is, so it may be that of any of the session's sub-agents. */
  isAnyones: z.optional(z.boolean()),
  /** The last message of a session whose own turn was over when such a wait began. */
  wasIdle: z.optional(z.nullable(z.string())),
  /** When its last wait ended. */
  answeredAt: z.optional(time),
});
export type Turn = z.infer<typeof turnSchema>;

const turns = recordFolder("turns", turnSchema);

/** Undefined if its client has gone, since one that is killed reports nothing. */
export function turnOf(state: HasState, key: string): Turn | undefined {
  return present(state, turns(state).scan([fileNameFor(key)]).records)[0];
}

export function allTurns(state: HasState): Turn[] {
  return present(state, turns(state).all());
}

/** Those of a session that have stopped without a word to any hook, whether or not their client still runs. */
export function silentStops(state: HasState, sessionId: string): Turn[] {
  return turns(state)
    .where((turn) => turn.sessionId === sessionId && turn.status !== "idle")
    .map(asTranscribed)
    .filter(({ status }) => status === "idle");
}

/** How a turn ends if its client goes now. Undefined if it is not known to be under way. */
export function cutOff({ client, status, since, isHeard, wasIdle }: Turn): TurnEnd | undefined {
  const isUnderWay = isHeard && status !== "idle" && wasIdle === undefined;
  return isUnderWay ? { client, since, message: CUT_OFF, isCutShort: true } : undefined;
}

/** Those whose client has exited without reporting the end of its session. */
export function orphanedTurns(state: HasState): Turn[] {
  return turns(state).where(isOrphaned);
}

/** How the last turn in a lease ended. A stop that no hook has told of may not be in the lease's record yet. */
export function lastTurnIn(state: HasState, lease: Lease): TurnEnd | undefined {
  const { leaseId, holders, working, lastTurn } = lease;
  const recordsOf = (keys: string[]) => turns(state).scan(keys.map(fileNameFor)).records;
  const spawners = holdersOf(lease).flatMap((holder) =>
    holder.kind === "spawner" ? sessionKey(holder.sessionId) : [],
  );
  const visitors = recordsOf(spawners).filter(({ visited }) => visited?.includes(leaseId));
  for (const turn of [...recordsOf([...new Set([...holders, ...working])]), ...visitors]) {
    if (turn.status === "idle") continue;
    const { client, status, since, message } = asTranscribed(turn);
    if (status === "idle" && since > (lastTurn?.since ?? "")) return { client, since, message, isCutShort: true };
    if (isOrphaned(turn) && cutOff(turn)) return cutOff(turn);
  }
  return lastTurn;
}

/** Hooks that run in the background overtake each other, so `change` sees what is on file. It may leave that as it is. */
export function changeTurn(state: HasState, key: string, change: (current: Turn | undefined) => Turn | undefined) {
  return withLock(state, "turns", () => {
    const changed = change(turns(state).scan([fileNameFor(key)]).records[0]);
    if (changed) turns(state).put(fileNameFor(key), changed);
  });
}

export function forgetTurns(state: HasState, isOver: (turn: Turn) => boolean): Promise<void> {
  return withLock(state, "turns", () => {
    for (const { key } of turns(state).where(isOver)) turns(state).delete(fileNameFor(key));
  });
}

function mayGoOn({ owner, since }: Turn): boolean {
  const liveness = owner ? livenessOf(owner) : "dead";
  return liveness === "alive" || (liveness === "unknown" && Date.now() - Date.parse(since) < UNSEEN_MS);
}

function isOrphaned(turn: Turn): boolean {
  return turn.owner !== null && !mayGoOn(turn);
}

function present(state: HasState, records: Turn[]): Turn[] {
  return records
    .filter(mayGoOn)
    .map(asTranscribed)
    .map((turn) =>
      turn.status === "waiting" && wasAllowed(state, turn) ? { ...turn, status: "running", message: null } : turn,
    );
}

function asTranscribed(turn: Turn): Turn {
  const { status, transcript, began } = turn;
  const sign = status !== "idle" && transcript && began ? lastSignIn(transcript, Date.parse(began)) : undefined;
  if (!sign) return turn;
  const since = timestamp(sign.at);
  if (!sign.hasStopped)
    return status === "waiting" && since > turn.since ? { ...turn, status: "running", since, message: null } : turn;
  const message = excerpt(sign.reason ?? INTERRUPTED, MOST_MESSAGE_LENGTH);
  return { ...turn, status: "idle", since, message, isCutShort: true };
}

/** Most clients say nothing when the person allows a command, but only once it has finished. */
function wasAllowed(state: HasState, { owner, pending, folder, sessionId }: Turn): boolean {
  if (!owner || !pending) return false;
  // Sub-agents share one process, and often ask for the same command, each in its own tree.
  const isOwn = (cwd: string) => {
    const around = turns(state).where(
      (turn) => turn.sessionId === sessionId && turn.folder && isWithin(turn.folder, cwd),
    );
    return around.every((turn) => folder && isWithin(folder, cwd) && isWithin(turn.folder ?? "", folder));
  };
  return foldersRunning(owner, pending.text, pending.hook).some(isOwn);
}
