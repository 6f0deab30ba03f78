import { endIfDeleted, restoreLease, sharedWithFormer } from "../../engine/lifecycle/restore";
import { checkName } from "../../engine/platform/ids";
import { printable } from "../../engine/platform/text";
import { viewOf } from "../../engine/reporting/inventory";
import { ownershipOf } from "../../engine/sessions/caller-notes";
import { isEnded, label, warningsOf } from "../../engine/state/lease";
import { findRestorable } from "../../engine/state/lookup";
import { requireActive } from "../../engine/state/store";
import { defineCommand } from "../framework/command";
import { leaseFlags, leaseName } from "./flags";

export default defineCommand({
  details: "It comes back at the same path, with its HEAD, index, edits and saved files. It prints the path.",
  examples: ["treeward restore login-fix"],
  args: {
    ...leaseFlags("ended-lease"),
    as: { type: "string", valueHint: "NAME", description: "Another folder name, if the old one is in use" },
  },
  async run(args, context) {
    const as = args.as && checkName("--as", args.as);
    const project = await context.project({ despiteErrors: true });
    const found = await endIfDeleted(project, findRestorable(project, leaseName(args, context)));
    const ownership = sharedWithFormer(found, await ownershipOf(project, context));
    const lease = isEnded(found)
      ? await restoreLease(project, found, { ownership, as })
      : requireActive(project, found);
    return {
      data: { lease: viewOf(project, lease) },
      text: printable(lease.path),
      notes: [isEnded(found) ? `Restored ${label(lease)}.` : `Lease ${label(lease)} is live already.`],
      warnings: warningsOf(lease),
    };
  },
});
