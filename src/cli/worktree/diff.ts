import { isatty } from "node:tty";
import { candidateOf } from "../../engine/landing/review/candidates";
import { diffOf } from "../../engine/landing/review/diff";
import { findLeaseOrBranch } from "../../engine/lifecycle/branches";
import { listBranches } from "../../engine/platform/git/refs";
import { titleOf } from "../../engine/state/lease";
import { defineCommand } from "../framework/command";
import { isColoured } from "../framework/terminal";
import { leaseFlags, leaseName } from "./flags";

export default defineCommand({
  details:
    "Commits, edits and untracked files, of a live lease, an ended one or a kept branch. Piped, it is a patch that git apply takes.",
  examples: ["treeward diff login-fix --stat", "treeward diff login-fix | git apply"],
  args: {
    ...leaseFlags("lease-or-branch"),
    stat: { type: "boolean", description: "Show how much each file changes, in place of the patch" },
  },
  async run(args, context) {
    const project = await context.project();
    const found = findLeaseOrBranch(project, leaseName(args, context));
    const candidate = await candidateOf(project, await listBranches(project), found);
    const { lease, branch, standing } = candidate;
    const { stat = false } = args;
    const to = context.json ? "caller" : isatty(1) ? "person" : "pipe";
    const { base, size, text, warnings } = await diffOf(project, candidate, { stat, to, colour: isColoured(1) });
    const { leaseId, rid } = lease;
    return {
      data: { leaseId, rid, branch, target: standing.target, base, changes: size, [stat ? "stat" : "patch"]: text },
      notes: size.files === 0 ? [`${titleOf(lease)} brings nothing to ${standing.target ?? "its target"}.`] : [],
      warnings,
    };
  },
});
