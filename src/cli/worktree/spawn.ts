import type { Project } from "../../engine/config/project";
import { createLease } from "../../engine/lifecycle/create";
import { execute, requireProgram } from "../../engine/lifecycle/exec";
import { readCheckoutName } from "../../engine/lifecycle/start";
import { explain, TreewardError } from "../../engine/platform/errors";
import { checkName } from "../../engine/platform/ids";
import { treeward } from "../../engine/platform/next-action";
import { printable } from "../../engine/platform/text";
import { formatDuration } from "../../engine/platform/units";
import { viewOf } from "../../engine/reporting/inventory";
import { howToStayIn } from "../../engine/sessions/briefing";
import { ownershipOf } from "../../engine/sessions/caller-notes";
import { DEFAULT_ROLE, ISOLATIONS, type Lease, label, warningsOf } from "../../engine/state/lease";
import { defineCommand } from "../framework/command";
import type { Context } from "../framework/context";
import { durationFlag, usage } from "../framework/parse";
import { type CommandResult, report } from "../framework/result";
import { isInteractive } from "../framework/terminal";
import { aboutMissingHooks } from "../hooks/missing";
import { checkImageFlag, checkoutFrom, IMAGE_FLAG, RID_FLAG, START_FLAGS, TERMS_FLAGS } from "./flags";

export default defineCommand({
  details:
    "Each call makes a new lease, on a branch of its own, and runs setup there. " +
    "A command after -- then runs in the tree, as with exec, and treeward exits with its status. The lease stays.",
  examples: [
    'cd "$(treeward spawn login-fix --role dev --purpose "Fix the login form")"',
    'treeward spawn login -- claude "Fix the login form"',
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
  trailing: "[-- COMMAND...]",
  async run(args, context) {
    const argv = context.trailing;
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
    if (argv[0] !== undefined && isolation !== "container") requireProgram(argv[0]);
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
    const summary = `Lease ${leaseId} is on ${lease.branch ?? "a detached HEAD"}, from ${lease.baseRef}, for ${formatDuration(lease.ttlMs)}.`;
    const made = {
      data: { lease: viewOf(project, lease), hint },
      text: printable(lease.path),
      notes: [summary, ...(context.isPersonReading || argv.length > 0 ? [] : [hint]), ...unwired.notes],
      warnings: warningsOf(lease).filter((warning) => warning !== setup.failure),
      nextActions: unwired.nextActions,
    };
    const runLater = argv.length > 0 ? [treeward("exec", { leaseId }, "--", ...argv)] : [];
    if (setup.failure) {
      const outcome = argv.length > 0 ? "The tree was kept, and the command was not run." : "The tree was kept.";
      return {
        ...made,
        failure: { code: "SETUP_FAILED", message: `${setup.failure}\n${outcome}` },
        nextActions: [treeward("setup", { leaseId }), ...runLater, ...made.nextActions],
      };
    }
    return argv.length > 0 ? runIn(project, lease, made, context) : made;
  },
});

async function runIn(project: Project, lease: Lease, made: CommandResult, context: Context): Promise<CommandResult> {
  const { trailing: argv, json } = context;
  // Report before the command starts, since it may run for hours. From here on, stdout is the command's.
  if (!json) report("spawn", { ...made, text: undefined }, false, context.spell);
  context.noteUse();
  const execution = { argv, terminal: isInteractive(), keepStdout: json };
  const { exitCode } = await execute(project, lease, execution).catch((error) => {
    const { code, message } = explain(error);
    throw new TreewardError(code, `${message} Lease ${label(lease)} stays.`, [treeward("status", lease)]);
  });
  return { ...(json && made), data: { ...made.data, exitCode }, exitCode };
}
