import { tearDownNow } from "../../engine/lifecycle/exec";
import { treeward } from "../../engine/platform/next-action";
import { plural, printable } from "../../engine/platform/text";
import { label } from "../../engine/state/lease";
import { findAny } from "../../engine/state/lookup";
import { describeStep } from "../../engine/tree/setup/teardown";
import { defineCommand } from "../framework/command";
import { leaseFlags, leaseName } from "./flags";

export default defineCommand({
  details: "It runs the teardown commands, then destroys the resources in reverse order. The tree stays.",
  examples: ["treeward teardown login-fix"],
  args: leaseFlags(),
  async run(args, context) {
    const project = await context.project();
    const lease = findAny(project, leaseName(args, context));
    const { done, ...settlement } = await tearDownNow(project, lease);
    const owed = settlement.owed.map(describeStep);
    const data = { leaseId: lease.leaseId, done, owed };
    if (owed.length === 0)
      return { data, text: printable(`Tore down ${label(lease)}: ${plural(done.length, "step")}.`) };
    const message = `This failed and stays owed: ${owed.join("; ")}`;
    return { data, failure: { code: "TEARDOWN_FAILED", message }, nextActions: [treeward("prune")] };
  },
});
