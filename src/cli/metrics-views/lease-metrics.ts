import { plural, printable } from "../../engine/platform/text";
import type { LeaseMetrics } from "../../engine/reporting/metrics/audit";
import type { Rate } from "../../engine/reporting/metrics/lease-figures";
import { renderFields } from "../framework/table";
import { style } from "../framework/terminal";
import { renderEvents } from "./events";
import { describeFates, describeLifetimes, figure } from "./figures";

type Shown = Pick<LeaseMetrics, "counts" | "sessions" | "tail"> & { rate?: Rate };

export function renderLeaseMetrics(sessionId: string | undefined, { counts, sessions, rate, tail }: Shown): string {
  const scope = sessionId === undefined ? plural(sessions, "session") : `session ${printable(sessionId)}`;
  const blocks = [
    style.bold(`Lease events of ${scope}`),
    renderFields(Object.entries(counts).map(([kind, count]) => [kind, figure(count)])),
    rate &&
      renderFields([
        ["Leases", describeFates(rate)],
        ["Lifetime", describeLifetimes(rate)],
      ]),
    tail.length > 0 && renderEvents(tail),
  ];
  return blocks.filter(Boolean).join("\n\n");
}
