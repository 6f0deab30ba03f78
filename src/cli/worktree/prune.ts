import { performChores } from "../../engine/lifecycle/cleanup/chore";
import { planPrune } from "../../engine/lifecycle/cleanup/prune";
import { defineCommand } from "../framework/command";
import { reportChores } from "./chores";
import { DRY_RUN_FLAG } from "./flags";

export default defineCommand({
  details: "Half-made leases, folders deleted by hand, stale registrations, owed teardowns and old rescues.",
  examples: ["treeward worktree prune --dry-run"],
  args: { "dry-run": DRY_RUN_FLAG },
  async run({ "dry-run": dryRun = false }, context) {
    return reportChores(await performChores(await planPrune(await context.project()), { dryRun }), dryRun);
  },
});
