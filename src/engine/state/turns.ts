// What each agent is doing, as its client's hooks have told: one record for each session, and for each sub-agent at work.

import * as z from "zod/mini";
import { fileNameFor } from "../platform/ids";
import type { HasState } from "../platform/layout";
import { withLock } from "../platform/lock";
import { hasStartedCommand, livenessOf } from "../platform/process";
import { recordFolder } from "../platform/records";
import { processIdSchema, time, turnEndSchema } from "./lease";

/** For as long as a lease whose owner cannot be seen is kept. */
const UNSEEN_MS = 7 * 86_400_000;

const turnSchema = z.extend(turnEndSchema, {
  /** The holder key of whose turn it is. */
  key: z.string(),
  sessionId: z.string(),
  owner: z.nullable(processIdSchema),
  status: z.enum(["running", "waiting", "idle"]),
  /** The checkout in which a session stands, and its first prompt. */
  folder: z.optional(z.string()),
  task: z.optional(z.string()),
  /** The leases that a session has spawned, and has written in during this turn. */
  visited: z.optional(z.array(z.string())),
  /** Part of the command that it waits to run, and the hook that told of it. */
  pending: z.optional(z.object({ text: z.string(), hook: processIdSchema })),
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
  return present(turns(state).scan([fileNameFor(key)]).records)[0];
}

export function allTurns(state: HasState): Turn[] {
  return present(turns(state).all());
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

export function mayGoOn({ owner, since }: Turn): boolean {
  const liveness = owner ? livenessOf(owner) : "dead";
  return liveness === "alive" || (liveness === "unknown" && Date.now() - Date.parse(since) < UNSEEN_MS);
}

/** Most clients say nothing when the person allows a command, but only once it has finished. */
function present(records: Turn[]): Turn[] {
  return records.filter(mayGoOn).map((turn) => {
    const { status, owner, pending } = turn;
    const wasAllowed = status === "waiting" && owner && pending && hasStartedCommand(owner, pending.text, pending.hook);
    return wasAllowed ? { ...turn, status: "running", message: null } : turn;
  });
}
