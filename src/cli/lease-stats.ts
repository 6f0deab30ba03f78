import { projectOf } from "../engine/config/project";
import { bestEffort } from "../engine/platform/failures";
import { plural } from "../engine/platform/text";
import { leaseStats } from "../engine/reporting/metrics/lease-stats";
import { defineCommand } from "./framework/command";
import { usage } from "./framework/parse";
import { boardWidth, renderBoard } from "./metrics-views/board";
import { renderPrometheus } from "./metrics-views/prometheus";

export default defineCommand({
  details:
    "Totals, leases by role, live leases over time, and each leaked lease with the command that clears it. " +
    "Figures from the events stand beside those from the lease files, and any difference is flagged.",
  examples: ["treeward lease-stats", "treeward lease-stats --format prometheus"],
  args: {
    format: {
      type: "enum",
      options: ["board", "prometheus"],
      default: "board",
      description: "For a person, or for a node exporter's textfile collector",
    },
  },
  async run({ format }, context) {
    if (context.json && format === "prometheus") throw usage("Choose one of --json and --format prometheus");
    const repository = await context.repository();
    // Beside a broken configuration the trees cannot be inspected, and the advice from the lease files stands.
    const project =
      format === "board"
        ? await bestEffort(repository, "reading the configuration", () => projectOf(repository))
        : undefined;
    const stats = await leaseStats(repository, project, context.json ? undefined : boardWidth());
    const { warnings, ...data } = stats;
    if (format === "prometheus") return { data, text: renderPrometheus(repository.home, stats), warnings };
    const { count } = stats.differences;
    const mismatch = `Events and lease files differ on ${plural(count, "lease")}; the files are the truth.`;
    return {
      data,
      text: renderBoard(repository.home, stats),
      warnings: count > 0 ? [...warnings, mismatch] : warnings,
      // The board shows each command beside its lease.
      nextActions: context.json ? [...new Set(stats.leaked.map(({ clearWith }) => clearWith))] : [],
    };
  },
});
