import { checkpointsOf } from "../../engine/lifecycle/checkpoints";
import { printable } from "../../engine/platform/text";
import { formatDuration } from "../../engine/platform/units";
import type { Checkpoint } from "../../engine/tree/checkpoints/history";
import { defineCommand } from "../framework/command";
import type { Column } from "../framework/table";
import { renderTable } from "../framework/table";
import { CHECKOUT_FLAGS, describeHoldings, openCheckout, viewOfCheckpoint } from "./checkpoint-view";

const COLUMNS: Column<Checkpoint>[] = [
  { title: "N", cell: ({ number }) => String(number), alignRight: true },
  { title: "TAKEN", cell: ({ at }) => `${formatDuration(Date.now() - Date.parse(at))} ago` },
  { title: "CAUSE", cell: ({ reason }) => reason.replace(/\s+/g, " "), minWidth: 16 },
  { title: "HOLDS", cell: describeHoldings, minWidth: 16 },
];

export default defineCommand({
  details: "The oldest comes first. Those of an ended lease are listed too.",
  examples: ["treeward checkpoints login-fix"],
  args: CHECKOUT_FLAGS,
  async run(args, context) {
    const { project, found } = await openCheckout(args, context);
    const { checkpoints, unreadable } = checkpointsOf(project, found);
    return {
      data: { path: found.path, checkpoints: checkpoints.map(viewOfCheckpoint) },
      text: checkpoints.length > 0 ? renderTable(COLUMNS, checkpoints) : printable(`${found.path} has no checkpoints.`),
      warnings: unreadable.map((file) => `${file} cannot be read. It was left as it is.`),
    };
  },
});
