import type { Project } from "../../engine/config/project";
import { refuseIfAgentRuns } from "../../engine/lifecycle/refusal";
import type { Released, Removal } from "../../engine/lifecycle/release";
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
import type { Context } from "../framework/context";
import { isInteractive } from "../framework/terminal";
import type { FailedLease } from "./aftermath";
import { aftermathOf, asOneFailure, failureOf, whereaboutsIn } from "./aftermath";
import { LEASES_FLAG, leaseFlags, leasesNamed } from "./flags";

export default defineCommand({
  details:
    "It refuses a tree with uncommitted work or a running sub-agent, and goes on with the others. " +
    "Unmerged commits keep their branch, and restore undoes it all.",
  examples: ["treeward release login-fix --force --stop", "treeward release --all"],
  args: {
    ...leaseFlags(),
    lease: { ...LEASES_FLAG, description: `${LEASES_FLAG.description} (default: the lease you stand in)` },
    all: { type: "boolean", description: "Every live lease" },
    force: { type: "boolean", alias: "f", description: "Save uncommitted work in a rescue, then remove the tree" },
    stop: { type: "boolean", description: "End the processes that work in the tree, except interactive shells" },
    reason: { type: "string", valueHint: "TEXT", description: "For the record" },
  },

  async run(args, context) {
    const project = await context.project();
    const leases = leasesNamed(project, args, context, findAny);
    const isSingle = !args.all && (context.given.lease?.length ?? 0) <= 1;
    const { force, stop, reason = force ? "released by force" : "released" } = args;
    const whereabouts = whereaboutsIn(project, context);

    const done: Outcome[] = [];
    const failed: FailedLease[] = [];
    for (const lease of leases) {
      try {
        done.push(await release(project, lease, { kind: "release", reason, force, stop }, context));
      } catch (error) {
        if (isSingle) throw error;
        failed.push(failureOf(lease, error));
      }
    }

    const removals = done.flatMap(({ released }) => released ?? []);
    const { notes, warnings, nextActions } = aftermathOf(removals, whereabouts);
    const views = done.map(({ data }) => data);
    return {
      data: (isSingle && views[0]) || { released: views, failed },
      text:
        done.flatMap(({ lines }) => lines.map(printable)).join("\n") || (failed.length > 0 ? undefined : "No leases."),
      notes: [...removals.map((one) => howToUndo(project, one)), ...notes],
      warnings,
      nextActions: [...nextActions, ...failed.flatMap((one) => one.nextActions)],
      failure: asOneFailure(failed, "were not released"),
    };
  },
});

type Outcome = { data: object; lines: string[]; released?: Released };

async function release(project: Project, found: Lease, removal: Removal, context: Context): Promise<Outcome> {
  if (found.status === "released") {
    const data = { lease: viewOf(project, found), branch: null, sideBranches: [], reports: [], owed: [] };
    return { data, lines: [`Lease ${label(found)} had ended already.`] };
  }
  // --all is never taken for a sub-agent's request to release its own tree.
  const caller = removal.force
    ? []
    : await holdersAsking(project, context, found, isInteractive() || "all" in context.given);
  const confirm = (current: Lease) => {
    if (removal.force) return;
    refuseIfAgentRuns(project, current, caller);
    refuseIfShared(project, current);
  };
  const released = await releaseLease(project, found, { ...removal, confirm });
  const { lease } = released;
  return {
    released,
    data: { ...released, lease: viewOf(project, lease) },
    lines: [`Released ${label(lease)}.`, ...describeRelease(released)],
  };
}
