// Writes event streams directly, for histories that would take hours to live through.

import { join } from "node:path";

const START = Date.parse("2020-01-01T00:00:00Z");
export const MINUTE = 60_000;
const FAR_OFF = "2999-01-01T00:00:00.000Z";

/** A time long past, in minutes from the start of the story. */
export const at = (minute) => new Date(START + minute * MINUTE).toISOString();

export const event = (minute, category, detail, envelope = {}) => ({
  schemaVersion: 1,
  ts: at(minute),
  category,
  ...envelope,
  detail,
});

export function lease(minute, kind, leaseId, more = {}) {
  const expiresAt = kind === "spawn" || kind === "renew" ? FAR_OFF : undefined;
  const detail = { kind, leaseId, rid: `rid-${leaseId}`, role: "dev", isolation: "worktree", expiresAt, ...more };
  return event(minute, "lease", detail, { sliceRid: detail.rid, role: detail.role });
}

export const streamPath = (box, sessionId) => join(box.state, "sessions", sessionId, "metrics/slices.jsonl");

export const lineOf = (sessionId, event) => JSON.stringify({ sessionId, ...event });

export function writeStream(box, sessionId, events) {
  box.write(streamPath(box, sessionId), events.map((event) => `${lineOf(sessionId, event)}\n`).join(""));
}

/** All that a person sees of a run. */
export const transcript = ({ stdout, stderr, exitCode }) => `${stdout}--- stderr\n${stderr}--- exit ${exitCode}`;
