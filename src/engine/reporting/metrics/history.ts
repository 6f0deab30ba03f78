// Turns the events of one lease into what became of it.

import { isPast } from "../../platform/units";
import type { LeaseEventKind } from "../../state/events";
import { fieldText, type StoredEvent } from "./streams";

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

export function newHistory(leaseId: string, { detail }: StoredEvent): LeaseHistory {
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
export function advance(history: LeaseHistory, kind: LeaseEventKind, { detail }: StoredEvent, at: number): void {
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

export function fateOf(history: LeaseHistory, now: number): Fate {
  if (history.ended) return "ended";
  return history.failure !== undefined || hasExpired(history, now) ? "leaked" : "active";
}
