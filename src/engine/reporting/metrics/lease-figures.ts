// The one pass over the streams that every lease figure comes from.

import { LEASE_EVENT_KINDS, type LeaseEventKind } from "../../state/events";
import { advance, type Fate, fateOf, type LeaseHistory, newHistory } from "./history";
import { StreamReader, type Visitor } from "./streams";

/** Counted by lease, not by event. Every lease is in exactly one of terminal, active and leaked. */
export interface Rate {
  totalSpawn: number;
  totalTerminal: number;
  estimatedActive: number;
  estimatedLeaked: number;
  avgLifetimeMs: number | null;
  p99LifetimeMs: number | null;
}

export interface LeaseFigures {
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

export function readLeaseFigures(files: string[], observers: Observers = {}, now = Date.now()): LeaseFigures {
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

function rateOf({ active, leaked, ended }: Record<Fate, number>, lifetimes: number[]): Rate {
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
