// Who is running `spawn`, `release`, `sync` or `undo`. The gate knows, and the command does not, so the gate leaves a note for it.

import * as z from "zod/mini";
import { MANUAL_SESSION } from "../platform/ids";
import { type HasState, statePath } from "../platform/layout";
import { withLock } from "../platform/lock";
import { callingClient, identify } from "../platform/process";
import { ShortList } from "../platform/records";
import { dispatchKey, holderKey, sessionKey, spawnerKey } from "../state/holders";
import type { Lease } from "../state/lease";
import { type Ownership, personalOwnership, processIdSchema } from "../state/lease";
import type { Agent, Env } from "./agent";

/** Time for a person to answer their client's own permission prompt. */
const NOTE_MS = 600_000;

const noteSchema = z.object({
  /** The same when the gate sees one call twice. */
  id: z.optional(z.string()),
  /** Absent if the command line does not spell it out. */
  rid: z.optional(z.string()),
  /** For any command but `spawn`, the lease that it is aimed at. */
  releases: z.optional(z.string()),
  sessionId: z.string(),
  agentId: z.optional(z.string()),
  repeats: z.boolean(),
  /** The person was asked about its line, and may have refused it. */
  asked: z.optional(z.boolean()),
  owner: z.nullable(processIdSchema),
  leftAt: z.number(),
});
type CallerNote = z.infer<typeof noteSchema>;

/** What a command knows of its caller by itself. */
interface Invoker {
  agent: Agent | undefined;
  namedSession: string | undefined;
  env: Env;
}

export function leaveCallerNote(state: HasState, note: Omit<CallerNote, "owner" | "leftAt">, clientPid?: number) {
  const full = { ...note, owner: callingClient(clientPid) ?? null, leftAt: Date.now() };
  return withLock(state, "claims", () => {
    const others = freshNotes(state).filter(({ id }) => id === undefined || id !== note.id);
    callerNotes(state).write([...others, full]);
  });
}

/** Without a note or a client in the environment, the caller is a person. */
export async function ownershipOf(
  state: HasState,
  { agent, namedSession, env }: Invoker,
  rid?: string,
): Promise<Ownership> {
  const note = rid === undefined ? undefined : await takeNote(state, rid, namedSession, agent !== undefined);
  const sessionId = namedSession ?? note?.sessionId ?? MANUAL_SESSION;
  const spawner = spawnerKey(note?.sessionId ?? sessionId);
  if (!note && !agent) return { ...personalOwnership(sessionId), holders: namedSession ? [spawner] : [] };

  const agentId = note?.agentId ?? agent?.recognise(env)?.agentId;
  const owner = note?.owner ?? identify(agent?.clientPid(env) ?? 0) ?? null;
  const working = agentId ? [holderKey({ sessionId, agentId })] : [];
  return { sessionId, tenure: "agent", owner, holders: agentId ? working : [spawner], working };
}

/**
 * The holder keys of whoever is releasing this lease, from the gate's note or the environment. A sub-agent is told to
 * give back a tree that it spawned, perhaps from a script that the gate cannot read. So for such a tree, a caller of
 * whom nothing is known is taken to be that sub-agent.
 */
export async function holdersAsking(
  state: HasState,
  invoker: Invoker,
  lease: Lease,
  isSurelyAnother: boolean,
): Promise<string[]> {
  const { agent, namedSession, env } = invoker;
  const isMeant = ({ releases, sessionId }: CallerNote) =>
    (releases === lease.leaseId || releases === lease.rid) && sessionId === (namedSession ?? sessionId);
  const note = freshNotes(state).findLast(isMeant);
  if (note)
    await withLock(state, "claims", () =>
      callerNotes(state).write(freshNotes(state).filter((other) => !isMeant(other))),
    );
  const agentId = note?.agentId ?? agent?.recognise(env)?.agentId;
  if (env.TREEWARD_DISPATCH_ID && !agentId) return [dispatchKey(env.TREEWARD_DISPATCH_ID)];
  if (note || agentId) return [holderKey({ sessionId: note?.sessionId ?? "", agentId })];
  const isSomeoneElse = isSurelyAnother || (namedSession ?? lease.currentSession) !== lease.currentSession;
  return isSomeoneElse || lease.hookName !== null || lease.dispatchId !== null ? [] : lease.working;
}

/**
 * Like `holdersAsking`, but an unknown caller is never taken for the sub-agent. An agent of whom the gate has left no
 * note counts as its session.
 */
export async function knownCallerOf(state: HasState, invoker: Invoker, lease: Lease): Promise<string[]> {
  const keys = await holdersAsking(state, invoker, lease, true);
  return keys.length > 0 || !invoker.agent || !invoker.namedSession ? keys : [sessionKey(invoker.namedSession)];
}

async function takeNote(state: HasState, rid: string, sessionId: string | undefined, inAgent: boolean) {
  if (freshNotes(state).length === 0) return undefined;
  return withLock(state, "claims", () => {
    const all = freshNotes(state);
    const own = all.filter((note) => !note.releases && note.sessionId === (sessionId ?? note.sessionId));
    // A caller that may be a person takes only a note that names this rid, so that no agent becomes its lease's holder.
    const isKnownCaller = sessionId !== undefined || inAgent;
    const unnamed = isKnownCaller ? own.findLast((note) => note.rid === undefined) : undefined;
    const note = own.findLast((note) => note.rid === rid && (isKnownCaller || !note.asked)) ?? unnamed;
    if (note && !note.repeats) callerNotes(state).write(all.filter((other) => other !== note));
    return note;
  });
}

function callerNotes(state: HasState): ShortList<typeof noteSchema> {
  return new ShortList(statePath(state, "callerNotes"), noteSchema);
}

function freshNotes(state: HasState): CallerNote[] {
  return callerNotes(state)
    .read()
    .filter(({ leftAt }) => Date.now() < leftAt + NOTE_MS);
}
