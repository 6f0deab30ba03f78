import { keysWithEdits } from "../../engine/history/edits";
import { completeSteps } from "../../engine/history/pauses";
import type { CheckpointSummary } from "../../engine/history/summary";
import { summariesOf } from "../../engine/history/summary";
import { Timeline } from "../../engine/history/timeline";
import { keyOf } from "../../engine/lifecycle/checkpoints";
import { printable } from "../../engine/platform/text";
import { formatDuration } from "../../engine/platform/units";
import { defineCommand } from "../framework/command";
import { countFlag } from "../framework/parse";
import type { Column } from "../framework/table";
import { renderTable } from "../framework/table";
import { CHECKOUT_FLAGS, describeHoldings, openCheckout } from "./checkpoint-view";

const MOST_LISTED = { text: 50, json: 1000 };

const COLUMNS: Column<CheckpointSummary>[] = [
  { title: "N", cell: ({ number }) => String(number), alignRight: true },
  { title: "TAKEN", cell: ({ at }) => `${formatDuration(Date.now() - Date.parse(at))} ago` },
  { title: "CAUSE", cell: ({ reason }) => reason.replace(/\s+/g, " "), minWidth: 16 },
  { title: "HOLDS", cell: describeHoldings, minWidth: 16 },
];

export default defineCommand({
  details: "The oldest comes first. Those of an ended lease are listed too.",
  examples: ["treeward checkpoints login-fix"],
  args: {
    ...CHECKOUT_FLAGS,
    limit: {
      type: "string",
      valueHint: "N",
      description: `Only the newest N (default: ${MOST_LISTED.text}, or ${MOST_LISTED.json} with --json)`,
    },
  },
  async run(args, context) {
    const most = countFlag("limit", args.limit) ?? MOST_LISTED[context.json ? "json" : "text"];
    const { project, found } = await openCheckout(args, context);
    const timeline = new Timeline(project, keyOf(found));
    if (keysWithEdits(project).includes(timeline.key))
      await completeSteps(project, timeline.key, "before a look at the checkpoints");
    const checkpoints = summariesOf(timeline, most);
    return {
      data: { path: found.path, checkpoints },
      text: checkpoints.length > 0 ? renderTable(COLUMNS, checkpoints) : printable(`${found.path} has no checkpoints.`),
      warnings:
        timeline.checkpoints(most + 1).length > most ? [`These are the newest ${most}; --limit shows more.`] : [],
    };
  },
});
