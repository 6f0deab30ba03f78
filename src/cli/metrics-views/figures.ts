// Wording that the metrics commands share.

import { formatDuration } from "../../engine/platform/units";
import type { Rate } from "../../engine/reporting/metrics/lease-figures";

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
