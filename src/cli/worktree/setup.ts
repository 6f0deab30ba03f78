import { setUpAgain } from "../../engine/lifecycle/exec";
import { printable } from "../../engine/platform/text";
import { viewOf } from "../../engine/reporting/inventory";
import { label, warningsOf } from "../../engine/state/lease";
import { findLive } from "../../engine/state/lookup";
import { defineCommand } from "../framework/command";
import { leaseFlags, leaseName } from "./flags";

export default defineCommand({
  details: "It is safe to run again: it resumes after a failure, and repeats nothing that finished.",
  examples: ["treeward setup login-fix"],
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
