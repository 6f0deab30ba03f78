// How the gate gets from a caller to its leases in one file read, however many leases there are.

import type { Caller } from "../agent";
import { fileNameFor } from "../base/ids";
import { type HasState, statePath } from "../store/layout";

/** A sub-agent keeps its id across `/clear`, so its key leaves the session out. */
export function holderKey({ sessionId, agentId }: Pick<Caller, "sessionId" | "agentId">): string {
  return agentId ? `agent-${agentId}` : `session-${sessionId}`;
}

/** A main session that ran `spawn` renews the lease when it works there, but is not fenced in: it also merges. */
export function spawnerKey(sessionId: string): string {
  return `spawner-${sessionId}`;
}

export function holderFile(state: HasState, key: string): string {
  return statePath(state, "holders", `${fileNameFor(key)}.json`);
}
