import { applyInstall, planInstall } from "../../engine/wiring/install";
import { targetOf } from "../../engine/wiring/targets";
import { defineCommand } from "../framework/command";
import { named, reportChanges } from "./changes";
import { chosenAgents, projectIfAny, TARGET_FLAGS } from "./selection";

export default defineCommand({
  details: "Only treeward's own entries change. Run it again to repair them, or after moving the binary.",
  examples: ["treeward hooks install", "treeward hooks install --agent all --dry-run"],
  args: {
    ...TARGET_FLAGS,
    strict: { type: "boolean", description: "Block a tool call when the gate itself fails" },
    "dry-run": { type: "boolean", description: "Show the diff and change nothing" },
  },
  async run({ scope, strict = false, "dry-run": dryRun = false }, context) {
    const project = await projectIfAny(context);
    const plans = chosenAgents(context).map((agent) => planInstall(targetOf(agent, project, scope), { strict }));
    if (!dryRun) plans.forEach(applyInstall);
    const outcome = reportChanges(plans.map(named), dryRun, { changed: "installed in", unchanged: "up to date in" });
    return { ...outcome, nextActions: dryRun ? [] : ["treeward doctor"] };
  },
});
