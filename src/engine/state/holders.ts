// How the gate gets from a caller to its leases in one file read, however many leases there are.

import { fileNameFor } from "../platform/ids";
import { type HasState, statePath } from "../platform/layout";

/** A sub-agent keeps its id across `/clear`, so its key leaves the session out. */
export function holderKey({ sessionId, agentId }: { sessionId: string; agentId?: string }): string {
  return agentId ? `agent-${agentId}` : sessionKey(sessionId);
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

/** Activity renews a lease only below half its time, so that most tool calls write nothing. */
export function isRunningLow({ expiresAt, ttlMs }: { expiresAt: string; ttlMs: number }): boolean {
  return Date.parse(expiresAt) - Date.now() < ttlMs / 2;
}

/** In git's folder for a leased tree. Git reuses those folders' names, and a person may lift our lock. */
export const LEASE_MARKER = "treeward-lease";

export function holderFile(state: HasState, key: string): string {
  return statePath(state, "holders", `${fileNameFor(key)}.json`);
}
