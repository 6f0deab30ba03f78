import { printable } from "../../engine/platform/text";
import { viewOf } from "../../engine/reporting/inventory";
import { label } from "../../engine/state/lease";
import { findLive } from "../../engine/state/lookup";
import { renewLease } from "../../engine/state/transitions";
import { defineCommand } from "../framework/command";
import { durationFlag } from "../framework/parse";
import { leaseFlags, leaseName, TERMS_FLAGS } from "./flags";

export default defineCommand({
  details: "An agent's tool calls do this by themselves.",
  examples: ["treeward renew login-fix --ttl 2h"],
  args: { ...leaseFlags(), ttl: TERMS_FLAGS.ttl },
  async run(args, context) {
    const ttlMs = durationFlag("ttl", args.ttl);
    const project = await context.project();
    const { leaseId } = findLive(project, leaseName(args, context));
    const lease = await renewLease(project, leaseId, "renew", ttlMs);
    return {
      data: { lease: viewOf(project, lease) },
      text: printable(`Renewed ${label(lease)} until ${lease.expiresAt}.`),
    };
  },
});
