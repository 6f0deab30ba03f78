import { DEFAULT_AGENT } from "../../agents/registry";
import { explain } from "../../engine/platform/errors";
import { checkName } from "../../engine/platform/ids";
import { treeward } from "../../engine/platform/next-action";
import { decodeText, printableLines } from "../../engine/platform/text";
import { viewOf } from "../../engine/reporting/inventory";
import { ownershipOf } from "../../engine/sessions/caller-notes";
import { dispatchTask } from "../../engine/sessions/dispatch/dispatch";
import { earlierWork } from "../../engine/sessions/dispatch/earlier-work";
import { runDispatch } from "../../engine/sessions/dispatch/progress";
import { DISPATCH_ISOLATIONS } from "../../engine/sessions/dispatch/records";
import { warningsOf } from "../../engine/state/lease";
import { reportWarnings } from "../../engine/tree/reports";
import { defineCommand } from "../framework/command";
import { agentFlag, durationFlag, usage } from "../framework/parse";
import { isInteractive, narrator } from "../framework/terminal";
import { checkImageFlag, checkoutFrom, IMAGE_FLAG, RID_FLAG, START_FLAGS, TERMS_FLAGS } from "../worktree/flags";
import { reportFinalized, viewOfDispatch } from "./views";

export default defineCommand({
  details:
    "It prints the full prompt; --json adds the tool call that starts the sub-agent. " +
    "With a command, it runs that in the lease with the prompt on stdin, and finalizes by its exit status.",
  examples: [
    'treeward sub-agent dispatch --role qa --rid login-fix --prompt "Test the login form" --json',
    "treeward sub-agent dispatch --role dev --rid login-fix --prompt-file task.md -- claude -p",
  ],
  args: {
    role: { ...TERMS_FLAGS.role, required: true, description: "Who does it; sets the TTL" },
    rid: { ...RID_FLAG, required: true },
    prompt: { type: "string", valueHint: "TEXT", description: "The task" },
    "prompt-file": { type: "string", valueHint: "FILE", completes: "path", description: "The task, from a file or -" },
    isolation: { type: "enum", options: [...DISPATCH_ISOLATIONS], description: "Where it works (default: worktree)" },
    image: IMAGE_FLAG,
    ...START_FLAGS,
    ttl: TERMS_FLAGS.ttl,
    agent: {
      type: "string",
      valueHint: "ID",
      completes: "agent",
      description: "The client to write the tool call for",
    },
  },
  trailing: "[-- COMMAND...]",
  async run(args, context) {
    const { isolation = "worktree", image } = args;
    const { trailing: argv, json } = context;
    const [rid, role, ttlMs] = [
      checkName("--rid", args.rid),
      checkName("--role", args.role),
      durationFlag("ttl", args.ttl),
    ];
    checkImageFlag(image, isolation);
    const task = await readTask(args.prompt, args["prompt-file"]);
    const project = await context.project();
    const checkout = checkoutFrom(project, args, context);
    const hasOwnStart = () => Object.values(checkout).some(Boolean);
    if (isolation === "none" && hasOwnStart() && !args.base)
      throw usage("--isolation none makes no tree, so it has no start");
    const isOpen = isolation !== "none" && !Object.values({ ...checkout, detach: false }).some(Boolean);
    const earlier = isOpen ? await earlierWork(project, rid, role) : undefined;
    checkout.from ??= earlier?.from;
    const chosen = args.agent ? agentFlag(args.agent) : context.agent;
    const agent = chosen ?? DEFAULT_AGENT;
    const isHooked = (await agent.installer.status(project)).hasCreateHook;
    const couldBeNative =
      isolation === "worktree" && argv.length === 0 && !hasOwnStart() && agent.nativeWorktrees !== undefined;
    const native = couldBeNative && (isHooked || chosen !== undefined);

    const ownership = await ownershipOf(project, context, rid);
    const dispatched = await dispatchTask(project, {
      rid,
      role,
      isolation,
      task,
      ttlMs,
      image,
      checkout,
      notes: earlier ? [earlier.note] : [],
      ownership,
      agent,
      native,
    });
    if (argv.length > 0) {
      // Warn before the command starts, since it may run for hours.
      for (const warning of dispatched.lease ? warningsOf(dispatched.lease) : []) narrator.warn(warning);
      const { exitCode, ...finalized } = await runDispatch(project, dispatched, {
        argv,
        dir: context.dir,
        terminal: isInteractive(),
        keepStdout: json,
      });
      const { text, data, ...outcome } = reportFinalized(project, finalized);
      return { ...outcome, data: { ...data, exitCode }, notes: text.split("\n"), exitCode };
    }
    const { dispatch, lease, prompt, toolCall } = dispatched;
    const { dispatchId, reportPath } = dispatch;
    const unhooked =
      native && !isHooked ? [`${agent.name} has no create hook here, so its tree would not be leased.`] : [];
    return {
      data: {
        dispatchId,
        dispatch: viewOfDispatch(dispatch),
        lease: lease ? viewOf(project, lease) : null,
        prompt,
        reportPath,
        toolCall,
      },
      text: printableLines(prompt),
      notes: [`Give this prompt to the ${toolCall.tool} tool${native ? ', with isolation "worktree"' : ""}.`],
      warnings: [...(lease ? warningsOf(lease) : []), ...reportWarnings(project, reportPath), ...unhooked],
      nextActions: [
        ...unhooked.map(() => treeward("hooks install")),
        treeward("sub-agent finalize", dispatchId, "--outcome", "done"),
      ],
    };
  },
});

async function readTask(prompt: string | undefined, file: string | undefined): Promise<string> {
  if ((prompt === undefined) === (file === undefined)) throw usage("Give the task by --prompt or by --prompt-file");
  const task = file === undefined ? prompt : await readFile(file);
  if (!task?.trim()) throw usage("The task is empty");
  return task.replaceAll("\r\n", "\n");
}

async function readFile(file: string): Promise<string> {
  try {
    return decodeText(await (file === "-" ? Bun.stdin : Bun.file(file)).bytes());
  } catch (error) {
    throw usage(`--prompt-file cannot be read (${explain(error).message})`);
  }
}
