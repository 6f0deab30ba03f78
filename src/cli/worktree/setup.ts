import { printable } from "../../engine/base/text";
import { label, warningsOf } from "../../engine/leases/lease";
import { findLive } from "../../engine/leases/lookup";
import { viewOf } from "../../engine/leases/view";
import { setUpAgain } from "../../engine/setup/by-hand";
import { defineCommand } from "../framework/command";
import { leaseFlags, leaseName } from "./flags";

export default defineCommand({
  details: "It is safe to run again: it resumes after a failure, and repeats nothing that finished.",
  examples: ["treeward worktree setup login-fix"],
  args: leaseFlags(),
  async run(args, context) {
    const project = await context.project();
    const lease = await setUpAgain(project, findLive(project, leaseName(args, context)));
    const { done, failure } = lease.setup;
    return {
      data: { lease: viewOf(project, lease), done },
      text: failure ? undefined : printable(`Lease ${label(lease)} is set up.`),
      warnings: warningsOf(lease).filter((warning) => warning !== failure),
      failure: failure ? { code: "SETUP_FAILED", message: failure } : undefined,
    };
  },
});
