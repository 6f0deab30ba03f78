import { plural, printable } from "../engine/platform/text";
import { type LeaseMetrics, leaseMetrics } from "../engine/reporting/metrics/audit";
import type { Rate } from "../engine/reporting/metrics/lease-figures";
import { latestSession } from "../engine/reporting/metrics/streams";
import { defineCommand } from "./framework/command";
import { renderFields } from "./framework/table";
import { style } from "./framework/terminal";
import { describeFates, describeLifetimes, figure, renderEvents } from "./metrics-views/figures";

export default defineCommand({
  details:
    "Counts the lease events of the session named by --session or the environment, " +
    "or else of the one that was active last, and shows the five newest.",
  examples: ["treeward lease-metrics", "treeward lease-metrics --all-sessions --rate --json"],
  args: {
    rate: { type: "boolean", description: "Add figures per lease: how many ended or leaked, and their lifetimes" },
    "all-sessions": { type: "boolean", description: "Count every session's events" },
  },
  async run(args, context) {
    const repository = await context.repository();
    const sessionId = args["all-sessions"] ? undefined : (context.namedSession ?? latestSession(repository));
    const inferred = sessionId !== undefined && context.namedSession === undefined;
    const { rate, tail, warnings, ...metrics } = leaseMetrics(repository, sessionId);
    const shown = { ...metrics, ...(args.rate && { rate }) };
    return {
      data: {
        sessionId: sessionId ?? null,
        sessionInferred: inferred,
        ...shown,
        tail: tail.map(({ ts, sessionId, detail }) => ({ ...detail, ts, sessionId })),
      },
      text: renderLeaseMetrics(sessionId, { ...shown, tail }),
      notes: inferred ? ["No session was named, so this is the most recent one. --all-sessions counts them all."] : [],
      warnings,
    };
  },
});

type Shown = Pick<LeaseMetrics, "counts" | "sessions" | "tail"> & { rate?: Rate };

function renderLeaseMetrics(sessionId: string | undefined, { counts, sessions, rate, tail }: Shown): string {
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
