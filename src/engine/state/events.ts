import { bestEffort } from "../platform/failures";
import { appendLine, listFolder } from "../platform/files";
import { fileNameFor } from "../platform/ids";
import { type HasState, SCHEMA_VERSION, statePath } from "../platform/layout";
import { makePrivate } from "../platform/sharing";
import { isObject } from "../platform/text";
import { timestamp } from "../platform/units";
import type { Lease } from "./lease";

export const LEASE_EVENT_KINDS = [
  "spawn",
  "renew",
  "release",
  "gc",
  "autoRelease",
  "autoRelease-failed",
  "autoRelease-skipped",
] as const;
export type LeaseEventKind = (typeof LEASE_EVENT_KINDS)[number];

/** What each category of event carries in `detail`. */
export interface EventDetails {
  lease: {
    kind: LeaseEventKind;
    leaseId: string;
    rid: string;
    role: string;
    isolation: string;
    expiresAt?: string;
    reason?: string;
  };
  gate: { kind: "deny" | "ask"; code: string; subject: string; agentId?: string };
  grant: { kind: "grant" | "use" | "revoke"; token: string; operation: string; reason?: string };
  dispatch: {
    kind: "dispatch" | "heartbeat" | "finalize";
    dispatchId: string;
    leaseId?: string;
    outcome?: string;
    note?: string;
  };
}

type NewEvent = {
  [Category in keyof EventDetails]: {
    sessionId: string;
    category: Category;
    sliceRid?: string;
    role?: string;
    detail: EventDetails[Category];
  };
}[keyof EventDetails];

/** A line of a stream. Only the envelope is checked: categories and fields from a later release pass through. */
export interface StoredEvent {
  ts: string;
  sessionId: string;
  category: string;
  sliceRid?: unknown;
  role?: unknown;
  detail: Record<string, unknown>;
}

export function streamFile(state: HasState, sessionId: string): string {
  return statePath(state, "sessions", fileNameFor(sessionId), "metrics", "slices.jsonl");
}

/** One session's stream, or every session's. */
export function streamsOf(state: HasState, sessionId?: string): string[] {
  if (sessionId !== undefined) return [streamFile(state, sessionId)];
  return listFolder(statePath(state, "sessions"))
    .sort()
    .map((folder) => statePath(state, "sessions", folder, "metrics", "slices.jsonl"));
}

/** Checked by hand: this runs once for every line ever written. */
export function parseEvent(line: string): StoredEvent | undefined {
  try {
    const event = JSON.parse(line);
    const { schemaVersion, ts, sessionId, category, detail } = event;
    const hasEnvelope = typeof ts === "string" && typeof sessionId === "string" && typeof category === "string";
    return hasEnvelope && isObject(detail) && schemaVersion <= SCHEMA_VERSION ? event : undefined;
  } catch {
    return undefined;
  }
}

/** Events describe the work, and must never stop it. */
export function recordEvent(state: HasState, event: NewEvent): void {
  const line = JSON.stringify({ schemaVersion: 1, ts: timestamp(), ...event });
  void bestEffort(state, "recording an event", () => {
    makePrivate(state, "sessions");
    appendLine(streamFile(state, event.sessionId), line);
  });
}

/** Always into the stream of the session that spawned the lease, whoever causes the event. */
export function recordLeaseEvent(state: HasState, lease: Lease, kind: LeaseEventKind, reason?: string): void {
  const { leaseId, rid, role, isolation, sessionId } = lease;
  const expiresAt = kind === "spawn" || kind === "renew" ? lease.expiresAt : undefined;
  const detail = { kind, leaseId, rid, role, isolation, expiresAt, reason };
  recordEvent(state, { sessionId, category: "lease", sliceRid: rid, role, detail });
}

type Stopped = { sessionId: string; agentId?: string; rid?: string };

export function recordDecision(state: HasState, { kind, code, subject }: EventDetails["gate"], by: Stopped): void {
  const detail = { kind, code, subject: subject.slice(0, 200), agentId: by.agentId };
  recordEvent(state, { sessionId: by.sessionId, category: "gate", sliceRid: by.rid, detail });
}
