import { describeRelease, releaseLease } from "../../engine/lifecycle/release";
import { printable } from "../../engine/platform/text";
import { viewOf } from "../../engine/reporting/inventory";
import { label } from "../../engine/state/lease";
import { findAny } from "../../engine/state/lookup";
import { defineCommand } from "../framework/command";
import { leaseFlags, leaseName } from "./flags";

export default defineCommand({
  details: "It refuses a tree with uncommitted work. Unmerged commits keep their branch, and restore undoes it all.",
  examples: ["treeward worktree release login-fix", "treeward worktree release login-fix --force"],
  args: {
    ...leaseFlags(),
    force: { type: "boolean", alias: "f", description: "Save uncommitted work in a rescue, then remove the tree" },
    reason: { type: "string", valueHint: "TEXT", description: "For the record" },
  },
  async run(args, context) {
    const project = await context.project();
    const found = findAny(project, leaseName(args, context));
    if (found.status === "released") {
      const data = { lease: viewOf(project, found), branch: null, reports: [], owed: [] };
      return { data, text: printable(`Lease ${label(found)} had ended already.`) };
    }
    const { force, reason = force ? "released by force" : "released" } = args;
    const released = await releaseLease(project, found, { kind: "release", reason, force });
    const { lease, owed } = released;
    const message = `The tree is gone, but this failed and stays owed: ${owed.join("; ")}`;
    return {
      data: { ...released, lease: viewOf(project, lease) },
      text: [`Released ${label(lease)}.`, ...describeRelease(released)].map(printable).join("\n"),
      notes: [`To undo: treeward worktree restore ${lease.leaseId}`],
      warnings: owed.length > 0 ? [message] : [],
      nextActions: owed.length > 0 ? ["treeward worktree prune"] : [],
    };
  },
});
