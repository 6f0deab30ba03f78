// The one pass over the streams that every lease figure comes from.

import { isPast } from "../../platform/units";
import type { StoredEvent } from "../../state/events";
import { LEASE_EVENT_KINDS, type LeaseEventKind } from "../../state/events";
import { fieldText, StreamReader, type Visitor } from "./streams";

/** Counted by lease, not by event. Every lease is in exactly one of terminal, active and leaked. */
export type Rate = ReturnType<typeof rateOf>;

interface LeaseFigures {
  counts: Record<LeaseEventKind, number>;
  rate: Rate;
  /** Streams that held at least one event. */
  sessions: number;
  skippedLines: number;
  warnings: string[];
}

/** Lets a report gather more from the same pass. */
interface Observers {
  /** Each usable event, of any category. */
  event?: Visitor;
  /** Each time a lease is spawned or restored, and each time such a life ends. */
  life?(change: "began" | "ended", at: number): void;
  /** Each lease once, after its last event. */
  lease?(history: LeaseHistory, fate: Fate): void;
}

const KINDS = new Set<unknown>(LEASE_EVENT_KINDS);

export function readLeaseFigures(files: string[], observers: Observers, now = Date.now()): LeaseFigures {
  const reader = new StreamReader();
  const counts = Object.fromEntries(LEASE_EVENT_KINDS.map((kind) => [kind, 0])) as LeaseFigures["counts"];
  const fates = { active: 0, leaked: 0, ended: 0 };
  const lifetimes: number[] = [];
  let sessions = 0;

  for (const file of files) {
    // All of a lease's events are in one stream, so only that stream's leases are ever in memory.
    const histories = new Map<string, LeaseHistory>();
    let events = 0;
    reader.read(file, (event, at) => {
      if (event.category === "lease") {
        const { kind, leaseId } = event.detail;
        if (!isKind(kind) || typeof leaseId !== "string") return reader.skipLine();
        const history = histories.getOrInsertComputed(leaseId, () => newHistory(leaseId, event));
        const wasLive = history.liveSince !== undefined;
        advance(history, kind, event, at);
        counts[kind]++;
        if (wasLive !== (history.liveSince !== undefined)) observers.life?.(wasLive ? "ended" : "began", at);
      }
      events++;
      observers.event?.(event, at);
    });
    if (events > 0) sessions++;
    for (const history of histories.values()) {
      const fate = fateOf(history, now);
      fates[fate]++;
      if (fate === "ended" && history.livedMs !== undefined) lifetimes.push(history.livedMs);
      observers.lease?.(history, fate);
    }
  }
  const { skippedLines, warnings } = reader;
  return { counts, rate: rateOf(fates, lifetimes), sessions, skippedLines, warnings };
}

function isKind(kind: unknown): kind is LeaseEventKind {
  return KINDS.has(kind);
}

function rateOf({ active, leaked, ended }: Record<Fate, number>, lifetimes: number[]) {
  const sorted = Float64Array.from(lifetimes).sort();
  const total = sorted.reduce((sum, ms) => sum + ms, 0);
  return {
    totalSpawn: active + leaked + ended,
    totalTerminal: ended,
    estimatedActive: active,
    estimatedLeaked: leaked,
    avgLifetimeMs: sorted.length > 0 ? Math.round(total / sorted.length) : null,
    p99LifetimeMs: sorted[Math.ceil((sorted.length * 99) / 100) - 1] ?? null,
  };
}

export interface LeaseHistory {
  leaseId: string;
  rid: string;
  role: string;
  isolation: string;
  ended: boolean;
  /** When its present life began: undefined once it has ended, or if its spawn event is lost. */
  liveSince: number | undefined;
  /** The sum of its finished lives. A lease has more than one when it is restored. */
  livedMs: number | undefined;
  expiresAt: unknown;
  /** Why an automatic release failed, if one did in its present life. */
  failure: string | undefined;
}

export type Fate = "active" | "leaked" | "ended";

function newHistory(leaseId: string, { detail }: StoredEvent): LeaseHistory {
  return {
    leaseId,
    rid: fieldText(detail.rid),
    role: fieldText(detail.role),
    isolation: fieldText(detail.isolation),
    ended: false,
    liveSince: undefined,
    livedMs: undefined,
    expiresAt: undefined,
    failure: undefined,
  };
}

/** A repeated spawn or ending changes nothing, and only a spawn brings an ended lease back. */
function advance(history: LeaseHistory, kind: LeaseEventKind, { detail }: StoredEvent, at: number): void {
  switch (kind) {
    case "spawn":
      history.ended = false;
      history.liveSince ??= at;
      history.expiresAt = detail.expiresAt;
      break;
    case "renew":
      history.expiresAt = detail.expiresAt ?? history.expiresAt;
      // A lease made by a create hook may learn only later which dispatch it serves.
      history.rid = fieldText(detail.rid, history.rid);
      history.role = fieldText(detail.role, history.role);
      break;
    case "release":
    case "gc":
    case "autoRelease":
      // A clock that was set back must not make a life negative.
      if (history.liveSince !== undefined) {
        history.livedMs = (history.livedMs ?? 0) + Math.max(0, at - history.liveSince);
      }
      history.ended = true;
      history.liveSince = undefined;
      history.expiresAt = undefined;
      history.failure = undefined;
      break;
    case "autoRelease-failed":
      if (!history.ended) history.failure = fieldText(detail.reason, "no reason recorded");
      break;
    case "autoRelease-skipped":
      break;
  }
}

export function hasExpired({ expiresAt }: LeaseHistory, now: number): boolean {
  return typeof expiresAt === "string" && isPast(expiresAt, now);
}

function fateOf(history: LeaseHistory, now: number): Fate {
  if (history.ended) return "ended";
  return history.failure !== undefined || hasExpired(history, now) ? "leaked" : "active";
}
