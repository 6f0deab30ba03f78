import { leaseMetrics } from "../engine/reporting/metrics/audit";
import { latestSession } from "../engine/reporting/metrics/streams";
import { defineCommand } from "./framework/command";
import { renderLeaseMetrics } from "./metrics-views/lease-metrics";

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
