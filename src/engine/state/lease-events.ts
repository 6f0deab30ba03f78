import type { HasState } from "../platform/layout";
import { type LeaseEventKind, recordEvent } from "./events";
import type { Lease } from "./lease";

/** Always into the stream of the session that spawned the lease, whoever causes the event. */
export function recordLeaseEvent(state: HasState, lease: Lease, kind: LeaseEventKind, reason?: string): void {
  const { leaseId, rid, role, isolation, sessionId } = lease;
  const expiresAt = kind === "spawn" || kind === "renew" ? lease.expiresAt : undefined;
  const detail = { kind, leaseId, rid, role, isolation, expiresAt, reason };
  recordEvent(state, { sessionId, category: "lease", sliceRid: rid, role, detail });
}
