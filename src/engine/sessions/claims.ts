// Who is running `spawn`. The gate knows, and the command does not, so the gate leaves a note for it.

import * as z from "zod/mini";
import { MANUAL_SESSION } from "../platform/ids";
import { type HasState, statePath } from "../platform/layout";
import { withLock } from "../platform/lock";
import { callingClient, identify } from "../platform/process";
import { ShortList } from "../platform/records";
import { type Custody, personalCustody } from "../state/draft";
import { holderKey, spawnerKey } from "../state/holders";
import { processIdSchema } from "../state/lease";
import type { Agent, Env } from "./agent";

/** Time for a person to answer their client's own permission prompt. */
const CLAIM_MS = 600_000;

const claimSchema = z.object({
  /** The same when the gate sees one call twice. */
  id: z.optional(z.string()),
  /** Absent if the command line does not spell it out. */
  rid: z.optional(z.string()),
  sessionId: z.string(),
  agentId: z.optional(z.string()),
  repeats: z.boolean(),
  owner: z.nullable(processIdSchema),
  leftAt: z.number(),
});
type Claim = z.infer<typeof claimSchema>;

/** What a command knows of its caller by itself. */
interface Invoker {
  agent: Agent | undefined;
  namedSession: string | undefined;
  env: Env;
}

export function leaveClaim(state: HasState, claim: Omit<Claim, "owner" | "leftAt">, clientPid: number | undefined) {
  const full = { ...claim, owner: callingClient(clientPid) ?? null, leftAt: Date.now() };
  return withLock(state, "claims", () => {
    const others = freshClaims(state).filter(({ id }) => id === undefined || id !== claim.id);
    claims(state).write([...others, full]);
  });
}

/** Without a claim or a client in the environment, the caller is a person. */
export async function custodyOf(
  state: HasState,
  { agent, namedSession, env }: Invoker,
  rid?: string,
): Promise<Custody> {
  const claim = rid === undefined ? undefined : await takeClaim(state, rid, namedSession, agent !== undefined);
  const sessionId = namedSession ?? claim?.sessionId ?? MANUAL_SESSION;
  const spawner = spawnerKey(claim?.sessionId ?? sessionId);
  if (!claim && !agent) return { ...personalCustody(sessionId), holders: namedSession ? [spawner] : [] };

  const agentId = claim?.agentId ?? agent?.recognise(env)?.agentId;
  const owner = claim?.owner ?? identify(agent?.clientPid(env) ?? 0) ?? null;
  const working = agentId ? [holderKey({ sessionId, agentId })] : [];
  return { sessionId, tenure: "agent", owner, holders: agentId ? working : [spawner], working };
}

async function takeClaim(state: HasState, rid: string, sessionId: string | undefined, inAgent: boolean) {
  if (freshClaims(state).length === 0) return undefined;
  return withLock(state, "claims", () => {
    const all = freshClaims(state);
    const own = all.filter((claim) => claim.sessionId === (sessionId ?? claim.sessionId));
    const unnamed = sessionId !== undefined || inAgent ? own.findLast((claim) => claim.rid === undefined) : undefined;
    const claim = own.findLast((claim) => claim.rid === rid) ?? unnamed;
    if (claim && !claim.repeats) claims(state).write(all.filter((other) => other !== claim));
    return claim;
  });
}

function claims(state: HasState): ShortList<typeof claimSchema> {
  return new ShortList(statePath(state, "claims"), claimSchema);
}

function freshClaims(state: HasState): Claim[] {
  return claims(state)
    .read()
    .filter(({ leftAt }) => Date.now() < leftAt + CLAIM_MS);
}
