// The board's rows, and which of them need the person.

import { basename } from "node:path";
import { formatDuration } from "../../engine/platform/units";
import type { AgentView, Inventory, LeaseReport } from "../../engine/reporting/inventory";

export type Shown = Omit<Inventory, "warnings" | "gaps">;
export type Kept = Shown["awaitingMerge"][number];
export type Session = Shown["sessions"][number];
export type Row = LeaseReport | Kept | Session;

export interface Need {
  verb: "waiting" | "asked" | "failed";
  since: string | null;
  why: string;
}

const NEEDS: Need["verb"][] = ["waiting", "asked", "failed"];

export function isSession(row: Row): row is Session {
  return !("leaseId" in row);
}

/** What to type for it. A session has no name, and goes by its checkout. */
export function nameOf(row: Row): string {
  return isSession(row) ? (row.isMain ? "main checkout" : basename(row.path)) : row.shortName;
}

/** It stays the same when a lease ends and leaves its branch. */
export function keyOf(row: Row): string {
  return isSession(row) ? row.sessionId : `${row.leaseId} ${row.branch}`;
}

/** In the order of the board's tables. */
export function rowsOf({ leases, awaitingMerge, sessions }: Shown): Row[] {
  return [...byUrgency(leases), ...byUrgency(awaitingMerge), ...byUrgency(sessions)];
}

/** Whoever has needed the person longest comes first, and then finished work. The rest keep their order. */
export function byUrgency<Some extends Row>(rows: Some[]): Some[] {
  const rankOf = (row: Row) => {
    const need = needOf(row);
    const isFinished = !isSession(row) && row.state === "ready";
    return need ? NEEDS.indexOf(need.verb) : NEEDS.length + (isFinished ? 0 : 1);
  };
  const sinceOf = (row: Row) => needOf(row)?.since ?? "";
  return rows.toSorted((a, b) => rankOf(a) - rankOf(b) || sinceOf(a).localeCompare(sinceOf(b)));
}

export function needOf(row: Row): Need | undefined {
  const { status, since = null, message } = row.agent ?? {};
  if (status === "waiting") return { verb: "waiting", since, why: message ?? "" };
  // Once its work has been pushed or merged, the person has moved on.
  const isSettled = !isSession(row) && (row.state === "pushed" || row.state === "merged");
  const question = status === "idle" && !isSettled && closingQuestionOf(message ?? "");
  if (question) return { verb: "asked", since, why: question };
  if (isSession(row) || row.state !== "failed") return undefined;
  return row.check?.status === "failed"
    ? { verb: "failed", since: row.check.at, why: "Its work has failed the checks." }
    : { verb: "failed", since: null, why: `The CI of #${row.pr?.number} has failed.` };
}

export function describeAgent({ status, since }: AgentView): string {
  return since ? `${status} for ${ageOf(since)}` : status;
}

export function ageOf(time: string): string {
  return formatDuration(Math.max(Date.now() - Date.parse(time), 1000));
}

function closingQuestionOf(message: string): string | undefined {
  return /[?？][*_`)"']*$/.test(message) ? message.split(/(?<=[.!?…] |[。！？])(?=[^*_`)"'])/).at(-1) : undefined;
}
