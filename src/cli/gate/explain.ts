import { join, resolve } from "node:path";
import { AGENTS, DEFAULT_AGENT } from "../../agents/registry";
import { contextOf, decide } from "../../engine/gate/gate";
import { readingOf } from "../../engine/gate/shell";
import { reasonOf } from "../../engine/grants/decision";
import { printable } from "../../engine/platform/text";
import type { Operation } from "../../engine/shell/operations";
import type { Risk } from "../../engine/shell/risks";
import { dropsStash } from "../../engine/shell/risks";
import { defineCommand } from "../framework/command";
import { readOwnCommands } from "../framework/for-gate";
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
      readOwnCommands: (words) => readOwnCommands(context.commands, words),
      env: context.env,
      mode: "explain",
    });
    const decision = await decide(gateContext);
    const { operations, risks } =
      decision?.code === "TOO_COMPLEX" ? { operations: [], risks: [] } : readingOf(gateContext, action);

    const answer = decision?.kind ?? "pass";
    const { tokens } = gateContext;
    const passing = tokens.length > 0 ? `It would use the grant ${tokens.join(", ")}.` : "Nothing in it is governed.";
    const reason = decision ? reasonOf(decision) : passing;
    const found = [
      ...operations.map((operation) => `${style.dim("found")} ${printable(describe(operation))}`),
      ...[...new Set(risks.flatMap(describeRisk))].map((risk) => `${style.dim("saves")} ${printable(risk)}`),
    ];
    return {
      data: { operations, risks, decision: answer, code: decision?.code ?? null, reason, grants: tokens },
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

/** What a checkpoint would hold first, if there is any of it. */
function describeRisk(risk: Risk): string[] {
  switch (risk.kind) {
    case "discard":
      return [
        `uncommitted work ${risk.isWhole ? "in the checkout around" : "at"} ${join(risk.path, risk.pattern ?? "")}`,
      ];
    case "move":
      return risk.overwrites ? [`what is overwritten at ${risk.to.path}`] : [];
    case "branch":
      return risk.isForced ? [`the branch ${risk.name ?? "(a name that cannot be read)"}`] : [];
    case "stash":
      return dropsStash(risk) ? ["the stash entries that are dropped"] : [];
    case "write":
    case "setting":
      return [];
  }
}
