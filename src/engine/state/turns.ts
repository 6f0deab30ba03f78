// Whether each session is in the middle of a turn, as its client's hooks have told.

import * as z from "zod/mini";
import { fileNameFor } from "../platform/ids";
import type { HasState } from "../platform/layout";
import { livenessOf } from "../platform/process";
import { recordFolder } from "../platform/records";
import { timestamp } from "../platform/units";
import { sessionKey } from "./holders";
import type { Client } from "./lease";
import { processIdSchema, time } from "./lease";

const turnSchema = z.object({
  /** The holder key of whose turn it is. */
  key: z.string(),
  owner: z.nullable(processIdSchema),
  status: z.enum(["running", "idle"]),
  since: time,
});
export type Turn = z.infer<typeof turnSchema>;

const turns = recordFolder("turns", turnSchema);

export function turnOf(state: HasState, key: string): Turn | undefined {
  return turns(state).scan([fileNameFor(key)]).records[0];
}

export function noteTurn(state: HasState, { sessionId, owner }: Client, status: Turn["status"]): void {
  const key = sessionKey(sessionId);
  turns(state).put(fileNameFor(key), { key, owner, status, since: timestamp() });
}

export function forgetTurn(state: HasState, key: string): void {
  turns(state).delete(fileNameFor(key));
}

/** A client that is killed reports nothing. */
export function forgetTurnsOfTheDead(state: HasState): void {
  for (const { key } of turns(state).where((turn) => !mayGoOn(turn))) forgetTurn(state, key);
}

export function mayGoOn({ owner }: Turn): boolean {
  return owner !== null && livenessOf(owner) !== "dead";
}
