import { createLease } from "../../engine/lifecycle/create";
import { readCheckoutName } from "../../engine/lifecycle/start";
import { checkName } from "../../engine/platform/ids";
import { treeward } from "../../engine/platform/next-action";
import { printable } from "../../engine/platform/text";
import { formatDuration } from "../../engine/platform/units";
import { viewOf } from "../../engine/reporting/inventory";
import { howToStayIn } from "../../engine/sessions/briefing";
import { ownershipOf } from "../../engine/sessions/caller-notes";
import { DEFAULT_ROLE, ISOLATIONS, warningsOf } from "../../engine/state/lease";
import { defineCommand } from "../framework/command";
import { durationFlag, usage } from "../framework/parse";
import { aboutMissingHooks } from "../hooks/missing";
import { checkImageFlag, checkoutFrom, IMAGE_FLAG, RID_FLAG, START_FLAGS, TERMS_FLAGS } from "./flags";

export default defineCommand({
  details: "Each call makes a new lease, on a branch of its own, and runs setup there.",
  examples: [
    'cd "$(treeward spawn login-fix --role dev --purpose "Fix the login form")"',
    "treeward spawn review --pr 42 --detach",
  ],
  args: {
    name: { type: "positional", required: false, description: "Its rid: your name for the request that it serves" },
    rid: { ...RID_FLAG, description: "The same, as a flag" },
    ...TERMS_FLAGS,
    ...START_FLAGS,
    branch: {
      type: "string",
      valueHint: "NAME",
      description: "Its branch; one that exists here or on a remote is checked out as it is",
    },
    checkout: {
      type: "string",
      valueHint: "NAME",
      description: "Check out a branch that exists here or on a remote, or detach at any other ref",
    },
    isolation: { type: "enum", options: [...ISOLATIONS], description: "Also give it a container (default: worktree)" },
    image: IMAGE_FLAG,
    "keep-failed": { type: "boolean", description: "Keep the tree if setup fails" },
  },
  async run(args, context) {
    const { purpose = "", isolation, image } = args;
    const given = args.name ?? args.rid;
    if (given === undefined) throw usage("Give the lease a rid, as in: treeward spawn login-fix, or --rid login-fix");
    if (args.name !== undefined && args.rid !== undefined) throw usage("Give the rid once: by --rid or without it");
    const [rid, role] = [checkName("--rid", given), checkName("--role", args.role ?? DEFAULT_ROLE)];
    const ttlMs = durationFlag("ttl", args.ttl);
    checkImageFlag(image, isolation);
    if (args.branch && args.detach) throw usage("Choose one of --branch and --detach");
    if (args.checkout && (args.branch || args.detach || args.base || args.from || args.pr))
      throw usage("--checkout goes with none of --branch, --detach, --base, --from and --pr");
    const project = await context.project();
    const { branch = args.branch, ...named } = args.checkout ? await readCheckoutName(project, args.checkout) : {};
    const checkout = { ...checkoutFrom(project, args, context), ...named };
    const lease = await createLease(project, {
      ...(await ownershipOf(project, context, rid)),
      name: rid,
      rid,
      role,
      purpose,
      ttlMs,
      branch,
      checkout,
      keepFailed: args["keep-failed"],
      container: isolation === "container" ? { image } : undefined,
    });

    const { leaseId, setup } = lease;
    const hint = howToStayIn(lease);
    const unwired = await aboutMissingHooks(project);
    return {
      data: { lease: viewOf(project, lease), hint },
      text: printable(lease.path),
      notes: [
        `Lease ${leaseId} is on ${lease.branch ?? "a detached HEAD"}, from ${lease.baseRef}, for ${formatDuration(lease.ttlMs)}.`,
        ...(context.isPersonReading ? [] : [hint]),
        ...unwired.notes,
      ],
      warnings: warningsOf(lease).filter((warning) => warning !== setup.failure),
      failure: setup.failure ? { code: "SETUP_FAILED", message: `${setup.failure}\nThe tree was kept.` } : undefined,
      nextActions: [...(setup.failure ? [treeward("setup", { leaseId })] : []), ...unwired.nextActions],
    };
  },
});
