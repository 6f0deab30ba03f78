import { ignoredWarnings } from "../../engine/config/trust";
import { readySpares, warm } from "../../engine/lifecycle/spares/refill";
import { treeward } from "../../engine/platform/next-action";
import { plural } from "../../engine/platform/text";
import { viewOfSpare } from "../../engine/reporting/inventory";
import { defineCommand } from "../framework/command";
import { describeResults } from "./cleanup-view";

export default defineCommand({
  details:
    "It does now, and with progress, what treeward otherwise does in the background. `worktree.spares` says how many.",
  examples: ["treeward warm"],
  args: {},
  async run(_args, context) {
    const project = await context.project();
    const retired = await warm(project);
    const ready = readySpares(project);
    const isOff = project.config.spares === 0;
    return {
      data: { spares: ready.map(viewOfSpare), retired },
      text: isOff ? "No spares are kept, because worktree.spares is 0." : `${plural(ready.length, "spare")} ready.`,
      notes: describeResults(retired),
      nextActions: isOff && ignoredWarnings(project).length > 0 ? [treeward("trust")] : [],
    };
  },
});
