// Reports over every category of event.

import type { HasState } from "../../platform/layout";
import { timestamp } from "../../platform/units";
import type { EventDetails, StoredEvent } from "../../state/events";
import { streamsOf } from "../../state/events";
import { readLeaseFigures } from "./lease-figures";
import { fieldText, Newest, StreamReader } from "./streams";

const TAIL_LENGTH = 5;

export const CATEGORIES = ["lease", "gate", "grant", "dispatch"] as const satisfies (keyof EventDetails)[];

export type AuditSummary = ReturnType<typeof auditSummary>;

export function auditSummary(state: HasState, sessionId: string | undefined) {
  const span = { events: 0, first: Infinity, last: -Infinity };
  const kinds = new Map<string, number>();
  const codes = new Map<string, number>();
  const outcomes = new Map<string, number>();
  const { counts, rate, ...reading } = readLeaseFigures(streamsOf(state, sessionId), {
    event({ category, detail }, at) {
      span.events++;
      span.first = Math.min(span.first, at);
      span.last = Math.max(span.last, at);
      if (category === "lease") return;
      increment(kinds, `${category} ${fieldText(detail.kind)}`);
      if (category === "gate") increment(codes, fieldText(detail.code));
      if (category === "dispatch" && detail.kind === "finalize") increment(outcomes, fieldText(detail.outcome));
    },
  });
  const total = <Category extends keyof EventDetails>(category: Category, kind: EventDetails[Category]["kind"]) =>
    kinds.get(`${category} ${kind}`) ?? 0;
  return {
    events: span.events,
    from: span.events > 0 ? timestamp(span.first) : null,
    to: span.events > 0 ? timestamp(span.last) : null,
    gate: { denied: total("gate", "deny"), asked: total("gate", "ask"), byCode: commonestFirst(codes) },
    grants: { issued: total("grant", "grant"), used: total("grant", "use"), revoked: total("grant", "revoke") },
    dispatches: {
      started: total("dispatch", "dispatch"),
      finalized: total("dispatch", "finalize"),
      byOutcome: commonestFirst(outcomes),
    },
    leases: { counts, rate },
    ...reading,
  };
}

interface LogQuery {
  sessionId: string | undefined;
  category: string | undefined;
  sinceMs: number | undefined;
  limit: number;
}

/** The newest events that match, oldest first, and how many match in all. */
export function auditLog(state: HasState, { sessionId, category, sinceMs = Infinity, limit }: LogQuery) {
  const earliest = Date.now() - sinceMs;
  const newest = new Newest<StoredEvent>(limit);
  const reader = new StreamReader();
  let matched = 0;
  for (const file of streamsOf(state, sessionId)) {
    reader.read(file, (event, at) => {
      if (at < earliest || (category && event.category !== category)) return;
      matched++;
      newest.offer(event, at);
    });
  }
  return { events: newest.inOrder(), matched, skippedLines: reader.skippedLines, warnings: reader.warnings };
}

function increment(counts: Map<string, number>, key: string): void {
  counts.set(key, (counts.get(key) ?? 0) + 1);
}

function commonestFirst(counts: Map<string, number>): Record<string, number> {
  return Object.fromEntries([...counts].sort(([a, timesA], [b, timesB]) => timesB - timesA || a.localeCompare(b)));
}

export type LeaseMetrics = ReturnType<typeof leaseMetrics>;

/** The lease figures of one session, or of all, with the newest lease events. */
export function leaseMetrics(state: HasState, sessionId: string | undefined) {
  const tail = new Newest<StoredEvent>(TAIL_LENGTH);
  const figures = readLeaseFigures(streamsOf(state, sessionId), {
    event(event, at) {
      if (event.category === "lease") tail.offer(event, at);
    },
  });
  return { ...figures, tail: tail.inOrder() };
}
