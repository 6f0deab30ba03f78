import { cleanUp } from "../../engine/lifecycle/cleanup/action";
import { planPrune } from "../../engine/upkeep/prune";
import { defineCommand } from "../framework/command";
import { reportCleanup } from "./cleanup-view";
import { DRY_RUN_FLAG } from "./flags";

export default defineCommand({
  details: "Half-made leases, folders deleted by hand, stale registrations, owed teardowns and old rescues.",
  examples: ["treeward prune --dry-run"],
  args: { "dry-run": DRY_RUN_FLAG },
  async run({ "dry-run": dryRun = false }, context) {
    const project = await context.project();
    return reportCleanup(await cleanUp(project, await planPrune(project), { dryRun }), dryRun);
  },
});
