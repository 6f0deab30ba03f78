import { refuseIfAgentRuns } from "../../engine/lifecycle/refusal";
import { releaseLease } from "../../engine/lifecycle/release";
import { describeRelease, howToUndo } from "../../engine/lifecycle/release-notes";
import { printable } from "../../engine/platform/text";
import { viewOf } from "../../engine/reporting/inventory";
import { holdersAsking } from "../../engine/sessions/caller-notes";
import { refuseIfShared } from "../../engine/sessions/sharing";
import type { Lease } from "../../engine/state/lease";
import { label } from "../../engine/state/lease";
import { findAny } from "../../engine/state/lookup";
import { defineCommand } from "../framework/command";
import { isInteractive } from "../framework/terminal";
import { aftermathOf } from "./aftermath";
import { leaseFlags, leaseName } from "./flags";

export default defineCommand({
  details:
    "It refuses a tree with uncommitted work or a running sub-agent. Unmerged commits keep their branch, and restore undoes it all.",
  examples: ["treeward worktree release login-fix", "treeward worktree release login-fix --force --stop"],
  args: {
    ...leaseFlags(),
    force: { type: "boolean", alias: "f", description: "Save uncommitted work in a rescue, then remove the tree" },
    stop: { type: "boolean", description: "End the processes that work in the tree, except interactive shells" },
    reason: { type: "string", valueHint: "TEXT", description: "For the record" },
  },

  async run(args, context) {
    const project = await context.project();
    const found = findAny(project, leaseName(args, context));
    if (found.status === "released") {
      const data = { lease: viewOf(project, found), branch: null, sideBranches: [], reports: [], owed: [] };
      return { data, text: printable(`Lease ${label(found)} had ended already.`) };
    }

    const { force, stop, reason = force ? "released by force" : "released" } = args;
    const whereabouts = { cwd: process.cwd(), home: project.home };
    const caller = force ? [] : await holdersAsking(project, context, found, isInteractive());
    const confirm = (current: Lease) => {
      if (force) return;
      refuseIfAgentRuns(current, caller);
      refuseIfShared(project, current);
    };
    const released = await releaseLease(project, found, { kind: "release", reason, force, stop, confirm });
    const { lease } = released;
    const aftermath = aftermathOf([released], whereabouts);
    return {
      data: { ...released, lease: viewOf(project, lease) },
      text: [`Released ${label(lease)}.`, ...describeRelease(released)].map(printable).join("\n"),
      ...aftermath,
      notes: [howToUndo(released), ...aftermath.notes],
    };
  },
});
