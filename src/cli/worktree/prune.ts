import { performCleanup } from "../../engine/lifecycle/cleanup/action";
import { planPrune } from "../../engine/lifecycle/cleanup/prune";
import { defineCommand } from "../framework/command";
import { reportCleanup } from "./cleanup-view";
import { DRY_RUN_FLAG } from "./flags";

export default defineCommand({
  details: "Half-made leases, folders deleted by hand, stale registrations, owed teardowns and old rescues.",
  examples: ["treeward worktree prune --dry-run"],
  args: { "dry-run": DRY_RUN_FLAG },
  async run({ "dry-run": dryRun = false }, context) {
    return reportCleanup(await performCleanup(await planPrune(await context.project()), { dryRun }), dryRun);
  },
});
