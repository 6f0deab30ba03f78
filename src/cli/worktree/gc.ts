import { cleanUp } from "../../engine/lifecycle/cleanup/action";
import { planGc } from "../../engine/lifecycle/cleanup/gc";
import { defineCommand } from "../framework/command";
import { reportCleanup } from "./cleanup-view";
import { DRY_RUN_FLAG } from "./flags";

export default defineCommand({
  details: "It also deletes kept branches that have since been merged. A tree that is busy or holds work stays.",
  examples: ["treeward gc --dry-run"],
  args: { "dry-run": DRY_RUN_FLAG },
  async run({ "dry-run": dryRun = false }, context) {
    const project = await context.project();
    return reportCleanup(await cleanUp(project, await planGc(project), { dryRun }), dryRun);
  },
});
