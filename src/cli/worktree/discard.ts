import type { Discarded } from "../../engine/landing/discard";
import { discard } from "../../engine/landing/discard";
import { findLeaseOrBranch } from "../../engine/lifecycle/branches";
import { describeLeftovers, howLongKept, howToUndo } from "../../engine/lifecycle/release-notes";
import { printable } from "../../engine/platform/text";
import { label } from "../../engine/state/lease";
import { defineCommand } from "../framework/command";
import { aftermathOf, asOneFailure, type FailedLease, failureOf, whereaboutsIn } from "./aftermath";
import { leaseNames, SOURCES_FLAG } from "./flags";

export default defineCommand({
  details:
    "Its uncommitted work and its commits go into a rescue, and restore brings back both the tree and the branch.",
  examples: ["treeward discard first-try second-try"],
  args: {
    lease: { ...SOURCES_FLAG, required: true },
    stop: { type: "boolean", description: "End the processes that work in the tree, except interactive shells" },
    reason: { type: "string", valueHint: "TEXT", description: "For the record" },
  },

  async run({ stop, reason = "discarded" }, context) {
    const project = await context.project();
    const whereabouts = whereaboutsIn(project, context);
    const named = leaseNames(context).map((name) => findLeaseOrBranch(project, name));
    const done: Discarded[] = [];
    const failed: FailedLease[] = [];
    for (const found of new Map(named.map((one) => [one.leaseId, one])).values()) {
      try {
        done.push(await discard(project, found, { reason, stop }));
      } catch (error) {
        failed.push(failureOf(found, error));
      }
    }

    const removals = done.flatMap(({ released }) => released ?? []);
    const { notes, warnings, nextActions } = aftermathOf(removals, whereabouts);
    return {
      data: { discarded: done.map(viewOf), failed },
      text: done.flatMap(describe).map(printable).join("\n"),
      notes: [...done.map((one) => howToUndo(project, one)), ...notes],
      warnings: [...done.flatMap((one) => one.warnings), ...warnings],
      nextActions: [...nextActions, ...failed.flatMap((one) => one.nextActions)],
      failure: asOneFailure(failed, "were not discarded"),
    };
  },
});

function viewOf({ lease: { leaseId, rid }, branch, restorableUntil }: Discarded) {
  return { leaseId, rid, branch, restorableUntil };
}

function describe({ lease, branch, released, restorableUntil }: Discarded): string[] {
  return [
    `Discarded ${label(lease)}${branch ? ` and its branch ${branch}` : ""}.`,
    ...(released ? describeLeftovers({ ...released, branch: null }) : []),
    howLongKept({ restorableUntil }),
  ];
}
