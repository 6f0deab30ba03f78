// How the gate gets from a caller to its leases in one file read, however many leases there are.

import { fileNameFor } from "../platform/ids";
import { type HasState, statePath } from "../platform/layout";
import type { Lease } from "./lease";

/** On file, each is a key made by one of the functions below. "other" is a kind from a later release. */
type Holder = { key: string } & (
  | { kind: "agent" | "dispatch" | "other" }
  | { kind: "session" | "spawner"; sessionId: string }
  | { kind: "alias"; sessionId: string; name: string }
);

export function holdersOf({ holders, currentSession }: Pick<Lease, "holders" | "currentSession">): Holder[] {
  // Session ids and names both hold dashes, so only an alias of the lease's own session can be taken apart.
  const aliases = aliasKey(currentSession, "");
  return holders.map((key) => {
    const [, kind, id = ""] = /^(\w+)-(.*)$/s.exec(key) ?? [];
    if (kind === "session" || kind === "spawner") return { key, kind, sessionId: id };
    if (key.startsWith(aliases))
      return { key, kind: "alias", sessionId: currentSession, name: key.slice(aliases.length) };
    return { key, kind: kind === "agent" || kind === "dispatch" ? kind : "other" };
  });
}

/** A sub-agent keeps its id across `/clear`, so its key leaves the session out. */
export function holderKey({ sessionId, agentId }: { sessionId: string; agentId?: string }): string {
  return agentId ? `agent-${agentId}` : sessionKey(sessionId);
}

export function agentIdIn(key: string): string | undefined {
  return /^agent-(.+)$/s.exec(key)?.[1];
}

export function sessionKey(sessionId: string): string {
  return `session-${sessionId}`;
}

/** A main session that ran `spawn` renews the lease when it works there, but is not fenced in: it also merges. */
export function spawnerKey(sessionId: string): string {
  return `spawner-${sessionId}`;
}

export function dispatchKey(dispatchId: string): string {
  return `dispatch-${dispatchId}`;
}

/** A message can address a sub-agent by the name that its session gave it. */
export function aliasKey(sessionId: string, name: string): string {
  return `alias-${sessionId}-${name}`;
}

/** The lease's holders once the session `from` has become `to`. */
export function holdersInSession(lease: Pick<Lease, "holders" | "currentSession">, from: string, to: string): string[] {
  return holdersOf(lease).map((holder) => {
    if (!("sessionId" in holder) || holder.sessionId !== from) return holder.key;
    if (holder.kind === "alias") return aliasKey(to, holder.name);
    return holder.kind === "session" ? sessionKey(to) : spawnerKey(to);
  });
}

/** Activity renews a lease only below half its time, so that most tool calls write nothing. */
export function isRunningLow({ expiresAt, ttlMs }: { expiresAt: string; ttlMs: number }): boolean {
  return Date.parse(expiresAt) - Date.now() < ttlMs / 2;
}

/** In git's folder for a leased tree. Git reuses those folders' names, and a person may lift our lock. */
export const LEASE_MARKER = "treeward-lease";

/** For a session's key or a dispatch's. */
export function noticeFile(state: HasState, key: string): string {
  return holderFile(state, `notices-${key}`);
}

export function turnFile(state: HasState, key: string): string {
  return statePath(state, "turns", `${fileNameFor(key)}.json`);
}

export function holderFile(state: HasState, key: string): string {
  return statePath(state, "holders", `${fileNameFor(key)}.json`);
}
