import { resolve } from "node:path";
import { AGENTS, DEFAULT_AGENT } from "../../agents/registry";
import { contextOf, decide } from "../../engine/gate/gate";
import { operationsIn } from "../../engine/gate/shell";
import { reasonOf } from "../../engine/grants/decision";
import { printable } from "../../engine/platform/text";
import type { Operation } from "../../engine/shell/operations";
import { readOwnCommands } from "../commands";
import { defineCommand } from "../framework/command";
import { agentFlag } from "../framework/parse";
import { style } from "../framework/terminal";

const PAINTS = { pass: style.green, ask: style.yellow, deny: style.red };

export default defineCommand({
  details: "It runs nothing and spends nothing.",
  examples: ["treeward gate explain 'cd app && git -C . worktree add ../x'"],
  args: {
    command: { type: "positional", required: true, description: "One command line, in quotes" },
    shell: { type: "enum", options: ["bash", "powershell"], description: "Its language (default: bash)" },
    agent: { type: "string", valueHint: "ID", completes: "agent", description: "The client that would run it" },
  },
  async run({ command, shell = "bash", agent: id }, context) {
    await context.repository();
    const action = { kind: "shell", command, dialect: shell } as const;
    const call = {
      sessionId: context.session,
      agentId: undefined,
      cwd: resolve(context.dir),
      callId: undefined,
      action,
    };
    const agent = id ? agentFlag(id) : (context.agent ?? DEFAULT_AGENT);
    const gateContext = await contextOf({
      call,
      payload: {},
      agent,
      agents: AGENTS,
      readOwnCommands,
      env: context.env,
      mode: "explain",
    });
    const decision = await decide(gateContext);
    const operations = decision?.code === "TOO_COMPLEX" ? [] : operationsIn(gateContext, action);

    const answer = decision?.kind ?? "pass";
    const { tokens } = gateContext;
    const passing = tokens.length > 0 ? `It would use the grant ${tokens.join(", ")}.` : "Nothing in it is governed.";
    const reason = decision ? reasonOf(decision) : passing;
    const found = operations.map((operation) => `${style.dim("found")} ${printable(describe(operation))}`);
    return {
      data: { operations, decision: answer, code: decision?.code ?? null, reason, grants: tokens },
      text: [...found, `${PAINTS[answer](answer.padEnd(5))} ${printable(reason)}`].join("\n"),
    };
  },
});

function describe(operation: Operation): string {
  switch (operation.kind) {
    case "worktree": {
      const { action, path, branch, repeats } = operation;
      const place = action === "prune" ? undefined : (path ?? "(a path that cannot be read)");
      return [`git worktree ${action}`, place, branch && `on ${branch}`, repeats && "repeatedly"]
        .filter(Boolean)
        .join(" ");
    }
    case "git-write":
      return `git ${operation.subcommand} in ${operation.dir}`;
    case "treeward":
      return ["treeward", ...operation.args.map((word) => word ?? "…")].join(" ");
    default:
      return `${operation.kind} ${operation.path}`;
  }
}
