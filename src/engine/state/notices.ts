// What a session has yet to learn, in one file whose absence the gate sees with one `stat`.

import * as z from "zod/mini";
import { MANUAL_SESSION } from "../platform/ids";
import type { HasState } from "../platform/layout";
import type { Locked } from "../platform/lock";
import { withLock } from "../platform/lock";
import { livenessOf } from "../platform/process";
import { ShortList } from "../platform/records";
import { dispatchKey, holdersOf, noticeFile, sessionKey } from "./holders";
import type { Lease } from "./lease";

/** Limited because the gate reads the file at every call, and a session may end hundreds of leases. */
const MOST_KEPT = 100;

/**
 * Either the path of a tree that it had, or a text, which may be `about` a sub-agent or a topic. A text is for its main
 * agent, unless it is addressed `to` the holder key of a sub-agent.
 */
const noticeSchema = z.partial(z.object({ gone: z.string(), text: z.string(), about: z.string(), to: z.string() }));
export type Notice = z.infer<typeof noticeSchema>;

export function noteGone(state: Locked<"leases">, lease: Lease): void {
  const gone = lease.path;
  for (const key of concernedWith(lease)) {
    change(state, key, (notices) => [...notices.filter((notice) => notice.gone !== gone), { gone }]);
  }
}

export function forgetGone(state: Locked<"leases">, lease: Lease): void {
  for (const key of concernedWith(lease)) {
    change(state, key, (notices) => notices.filter(({ gone }) => gone !== lease.path));
  }
}

export async function addNotices(state: HasState, sessionId: string, added: Notice[]): Promise<void> {
  if (added.length === 0) return;
  await withLock(state, "leases", (locked) =>
    change(locked, sessionKey(sessionId), (notices) => [...notices, ...added]),
  );
}

/** A sub-agent can stop more than once, and only the latest notice about it is still true. */
export async function replaceNoticeAbout(state: HasState, sessionId: string, about: string, text: string) {
  const replaced = (notices: Notice[]) => [...notices.filter((notice) => notice.about !== about), { about, text }];
  await withLock(state, "leases", (locked) => change(locked, sessionKey(sessionId), replaced));
}

/** Removes and returns those of the session or dispatch `key` that are `wanted`. */
export async function takeNotices(state: HasState, key: string, wanted: (notice: Notice) => unknown) {
  const list = listOf(state, key);
  if (!list.read().some(wanted)) return [];
  return withLock(state, "leases", () => {
    const { taken = [], left = [] } = Object.groupBy(list.read(), (notice) => (wanted(notice) ? "taken" : "left"));
    list.write(left);
    return taken;
  });
}

/** Removes the texts that it returns, so each is told once. With `about`, it takes only those on that subject. */
export async function takeTexts(
  state: HasState,
  key: string,
  wanted: Pick<Notice, "about" | "to"> = {},
): Promise<string[]> {
  const isWanted = ({ text, about, to }: Notice) => text && to === wanted.to && (wanted.about ?? about) === about;
  const notices = await takeNotices(state, key, isWanted);
  return [...new Set(notices.flatMap(({ text }) => text ?? []))];
}

/** Where news of a lease goes: to those that work in it or, failing them, to whoever had it made. */
export function listenersOf(lease: Lease): { key: string; to?: string }[] {
  const { tenure, owner, currentSession } = lease;
  if (owner ? livenessOf(owner) === "dead" : tenure === "person") return [];
  const holders = holdersOf(lease);
  const within = holders.flatMap(({ kind, key }) => {
    if (kind === "agent") return { key: sessionKey(currentSession), to: key };
    return kind === "session" || (kind === "dispatch" && lease.working.includes(key)) ? { key } : [];
  });
  if (within.length > 0) return within;
  return holders.flatMap((holder) => (holder.kind === "spawner" ? { key: sessionKey(holder.sessionId) } : []));
}

/**
 * Replaces any undelivered notice on the same `topic`. Without a `text`, it only withdraws that notice. `caller` has the
 * holder keys of whoever did it, who needs no word of it.
 */
export function tellHolders(
  state: Locked<"leases">,
  lease: Lease,
  topic: string | undefined,
  text: string | undefined,
  caller: string[] = [],
) {
  const about = topic && `${lease.leaseId} ${topic}`;
  for (const { key, to } of listenersOf(lease)) {
    if (caller.includes(to ?? key)) continue;
    const isOutdated = (notice: Notice) => about !== undefined && notice.about === about && notice.to === to;
    change(state, key, (notices) => [
      ...notices.filter((one) => !isOutdated(one)),
      ...(text ? [{ about, to, text }] : []),
    ]);
  }
}

function concernedWith(lease: Lease): Set<string> {
  const sessions = holdersOf(lease).flatMap((holder) => ("sessionId" in holder ? holder.sessionId : []));
  const keys = [lease.currentSession, ...sessions].filter((id) => id !== MANUAL_SESSION).map(sessionKey);
  return new Set(lease.dispatchId ? [...keys, dispatchKey(lease.dispatchId)] : keys);
}

function change(state: Locked<"leases">, key: string, changed: (notices: Notice[]) => Notice[]): void {
  const list = listOf(state, key);
  list.write(changed(list.read()).slice(-MOST_KEPT));
}

function listOf(state: HasState, key: string): ShortList<typeof noticeSchema> {
  return new ShortList(noticeFile(state, key), noticeSchema);
}
