import { AGENTS } from "../../agents/registry";
import { applyUninstall, planUninstall } from "../../engine/wiring/install";
import { targetOf } from "../../engine/wiring/targets";
import { defineCommand } from "../framework/command";
import { named, reportChanges } from "./changes";
import { chosenAgents, projectIfAny, TARGET_FLAGS } from "./selection";

export default defineCommand({
  details: "Rules that were there before treeward stay, and so do all leases and their worktrees.",
  examples: ["treeward hooks uninstall", "treeward hooks uninstall --agent all --scope user"],
  args: {
    ...TARGET_FLAGS,
    "dry-run": { type: "boolean", description: "Show the diff and change nothing" },
  },
  async run({ scope, "dry-run": dryRun = false }, context) {
    const project = await projectIfAny(context);
    const plans = chosenAgents(context, AGENTS).map((agent) => planUninstall(targetOf(agent, project, scope)));
    if (!dryRun) plans.forEach(applyUninstall);
    return reportChanges(plans.map(named), dryRun, { changed: "removed from", unchanged: "nothing of ours in" });
  },
});
