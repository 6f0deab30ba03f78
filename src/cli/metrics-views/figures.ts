// Wording that the metrics commands share.

import { printable } from "../../engine/platform/text";
import { formatDuration } from "../../engine/platform/units";
import type { Rate } from "../../engine/reporting/metrics/lease-figures";
import { fieldText } from "../../engine/reporting/metrics/streams";
import type { StoredEvent } from "../../engine/state/events";
import { renderTable, shorten } from "../framework/table";
import { type Paint, style } from "../framework/terminal";

/** Enough of a UUID to tell sessions apart. */
const SESSION_WIDTH = 9;
/** The fields of `detail` that say what an event was about, in the order they read best. */
const TELLING_FIELDS = ["leaseId", "dispatchId", "token", "code", "outcome", "operation", "subject", "reason", "note"];

const PAINTS = new Map<unknown, Paint>([
  ["deny", style.red],
  ["autoRelease-failed", style.red],
  ["ask", style.yellow],
  ["autoRelease-skipped", style.yellow],
]);

/** 12,345. By hand, since the first use of Intl costs more than a small report. */
export function figure(count: number): string {
  return String(count).replace(/\B(?=(\d{3})+$)/g, ",");
}

/** "3 spawn, 1 release", leaving out what never happened. */
export function listCounts(counts: Record<string, number>): string {
  const parts = Object.entries(counts).flatMap(([name, count]) => (count > 0 ? `${figure(count)} ${name}` : []));
  return parts.join(", ");
}

export function describeFates(rate: Rate): string {
  const { totalSpawn, totalTerminal: ended, estimatedActive: active, estimatedLeaked: leaked } = rate;
  return `${figure(totalSpawn)} spawned: ${figure(ended)} ended, ${figure(active)} active, ${figure(leaked)} leaked`;
}

export function describeLifetimes({ avgLifetimeMs, p99LifetimeMs }: Rate): string | undefined {
  if (avgLifetimeMs === null || p99LifetimeMs === null) return undefined;
  return `${formatDuration(avgLifetimeMs)} on average, ${formatDuration(p99LifetimeMs)} at p99`;
}

/** To the second, in UTC. */
export function moment(time: string): string {
  return new Date(time).toISOString().replace(/\.\d+Z$/, "Z");
}

export function renderEvents(events: StoredEvent[]): string {
  return renderTable<StoredEvent>(
    [
      { title: "TIME", cell: ({ ts }) => moment(ts), paint: () => style.dim },
      { title: "SESSION", cell: ({ sessionId }) => shorten(printable(sessionId), SESSION_WIDTH) },
      { title: "EVENT", cell: nameOf, paint: ({ detail }) => PAINTS.get(detail.kind), minWidth: 20 },
      { title: "DETAIL", cell: describe, minWidth: 12 },
    ],
    events,
  );
}

function nameOf({ category, detail }: StoredEvent): string {
  return detail.kind === category ? category : `${category} ${fieldText(detail.kind, "")}`;
}

function describe({ sliceRid, detail }: StoredEvent): string {
  const fields = [sliceRid ?? detail.rid, ...TELLING_FIELDS.map((name) => detail[name])];
  return fields.filter((field) => typeof field === "string" && field !== "").join("  ");
}
