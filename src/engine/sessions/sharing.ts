// Two live sessions in one tree. One name means one tree, so they share it: both are told, the first stays its owner,
// and neither removes it while the other is there.

import * as z from "zod/mini";
import { SPAWN_COMMAND } from "../grants/demand";
import { Refusal } from "../lifecycle/refusal";
import { MANUAL_SESSION } from "../platform/ids";
import { type HasState, statePath } from "../platform/layout";
import { withLock } from "../platform/lock";
import { treeward } from "../platform/next-action";
import { livenessOf } from "../platform/process";
import { ShortList } from "../platform/records";
import { printable } from "../platform/text";
import { sessionKey } from "../state/holders";
import { type Client, type Lease, processIdSchema } from "../state/lease";
import { addNotices } from "../state/notices";
import { type Reassignment, takeUp } from "../state/transitions";

/** A session that joined a lease. The lease records only its first process, so it cannot tell if later ones live. */
const sharerSchema = z.object({ leaseId: z.string(), sessionId: z.string(), owner: z.nullable(processIdSchema) });
type Sharer = z.infer<typeof sharerSchema>;

/** Takes the lease up, without taking it from a session that is still in it. */
export async function joinLease(state: HasState, lease: Lease, client: Client, change?: Reassignment): Promise<Lease> {
  const { sessionId } = client;
  const joined = await takeUp(state, lease, client, (current) => {
    const { owner, currentSession } = current;
    const isOccupied = currentSession !== sessionId && isIn(current, { sessionId: currentSession, owner });
    return { ...change?.(current), ...(isOccupied && { owner, currentSession }) };
  });
  const others = isIn(joined, client) ? otherSessionsIn(state, joined, sessionId) : [];
  if (others.length === 0) return joined;

  const sharer = { leaseId: joined.leaseId, ...client };
  await changeSharers(state, (all) => [...all.filter((other) => !Bun.deepEquals(other, sharer)), sharer]);
  await addNotices(state, sessionId, [{ text: aboutSharing(joined, others) }]);
  for (const other of others) await addNotices(state, other, [{ text: aboutSharing(joined, [sessionId]) }]);
  return joined;
}

/** The ids of the live sessions that work in the tree, apart from this one. */
export function otherSessionsIn(state: HasState, lease: Lease, sessionId: string): string[] {
  const later = sharers(state)
    .read()
    .filter(({ leaseId }) => leaseId === lease.leaseId);
  const present = [{ sessionId: lease.currentSession, owner: lease.owner }, ...later].filter((one) => isIn(lease, one));
  return [...new Set(present.map((one) => one.sessionId))].filter((id) => id !== sessionId);
}

export function aboutSharing({ path }: Lease, others: string[]): string {
  return printable(
    `Another live session (${others.join(", ")}) works in ${path} too, because it asked for the same name. ` +
      "Your edits and commits mix with its own: tell the person, and discard nothing that you did not write. " +
      `For a tree of your own, run: ${SPAWN_COMMAND}`,
  );
}

export async function stopSharing(state: HasState, sessionId: string): Promise<void> {
  await changeSharers(state, (all) => all.filter((sharer) => sharer.sessionId !== sessionId));
}

/** The session goes on under a new id. */
export async function shareAs(state: HasState, from: string, client: Client): Promise<void> {
  await changeSharers(state, (all) =>
    all.map((sharer) => (sharer.sessionId === from ? { ...sharer, ...client } : sharer)),
  );
}

function isIn({ holders }: Lease, { sessionId, owner }: Client): boolean {
  return holders.includes(sessionKey(sessionId)) && mayLive(owner);
}

function mayLive(owner: Client["owner"]): boolean {
  return owner !== null && livenessOf(owner) !== "dead";
}

async function changeSharers(state: HasState, change: (all: Sharer[]) => Sharer[]): Promise<void> {
  const list = sharers(state);
  if (list.read().length + change([]).length === 0) return;
  await withLock(state, "leases", () => list.write(change(list.read()).filter(({ owner }) => mayLive(owner))));
}

function sharers(state: HasState): ShortList<typeof sharerSchema> {
  return new ShortList(statePath(state, "holders", "sharers.json"), sharerSchema);
}

/** One session may not end a tree that another still works in. */
export function refuseIfShared(state: HasState, lease: Lease): void {
  const sessions = otherSessionsIn(state, lease, MANUAL_SESSION);
  if (sessions.length < 2) return;
  throw new Refusal("NOT_REMOVABLE", lease, `is shared by the running sessions ${sessions.join(" and ")}`, [
    treeward("release", lease, "--force"),
  ]);
}
