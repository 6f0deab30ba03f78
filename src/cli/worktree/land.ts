import { STRATEGIES } from "../../engine/config/schema";
import { land } from "../../engine/landing/land";
import { undoLanding } from "../../engine/landing/undo";
import { findLeaseOrBranch } from "../../engine/lifecycle/branches";
import { ownershipOf } from "../../engine/sessions/caller-notes";
import { unfinishedLeases } from "../../engine/sessions/dispatch/records";
import { defineCommand } from "../framework/command";
import { usage } from "../framework/parse";
import { offerTrust } from "../trust";
import { whereaboutsIn } from "./aftermath";
import { DRY_RUN_FLAG, leaseNames, SOURCES_FLAG, sourcesNamed } from "./flags";
import { landingView, refuseLanding, refuseUndo, undoView } from "./landing-view";

export default defineCommand({
  details:
    "It has git combine the work in a tree of its own, runs the [land] checks on the result, moves the target and releases the leases. Without a name, it lands the lease that you stand in. It never pushes.",
  examples: ["treeward land login-fix", "treeward land --all --strategy squash", "treeward land --undo"],
  args: {
    lease: SOURCES_FLAG,
    all: { type: "boolean", description: "Every lease and kept branch with finished work that was made for landing" },
    into: { type: "string", valueHint: "BRANCH", description: "Where to land (default: each lease's target)" },
    strategy: {
      type: "enum",
      options: [...STRATEGIES],
      description: "How to combine (default: land.strategy, or merge)",
    },
    message: {
      type: "string",
      alias: "m",
      valueHint: "TEXT",
      description: "Commit uncommitted work first, with this message; a squash takes it too",
    },
    keep: { type: "boolean", description: "Leave the leases and their branches" },
    "no-check": { type: "boolean", description: "Do not run the checks" },
    "dry-run": DRY_RUN_FLAG,
    undo: { type: "boolean", description: "Take back the last landing, or that of the lease named" },
  },

  async run({ all, into, strategy, message, keep, "dry-run": dryRun, undo }, context) {
    const names = leaseNames(context);
    // citty reads a flag that starts with "no-" as the negation of another.
    const skipChecks = "no-check" in context.given;
    if (message?.trim() === "") throw usage("The message is empty");
    if (undo && (names.length > 1 || all || strategy || message || keep || skipChecks)) {
      throw usage("--undo takes at most one lease, --into and --dry-run");
    }
    const project = await context.project();
    if (undo) {
      const ownership = await ownershipOf(project, context);
      const options = { leaseId: names[0] && findLeaseOrBranch(project, names[0]).leaseId, into, dryRun, ownership };
      return undoView(await undoLanding(project, options).catch((error) => refuseUndo(error, options)), dryRun);
    }

    const wanted = sourcesNamed(project, context, all);
    if (!skipChecks && !dryRun && project.config.commands.repository.check?.length) await offerTrust(project, context);
    const options = {
      into,
      strategy,
      message,
      keep,
      skipChecks,
      dryRun,
      unfinished: all ? unfinishedLeases(project) : undefined,
    };
    const whereabouts = whereaboutsIn(project, context);
    const landing = await land(project, wanted, options).catch((error) => refuseLanding(error, wanted, options));
    return landingView(project, landing, options, whereabouts);
  },
});
