import { AGENTS } from "../../agents/registry";
import { treeward } from "../../engine/platform/next-action";
import { printable } from "../../engine/platform/text";
import type { Agent } from "../../engine/sessions/agent";
import { type GitHookStatus, gitHookStatus } from "../../engine/wiring/git-hook";
import { installCommand, pickScope, type ScopeStatus, statusesOf, type Verdict } from "../../engine/wiring/installer";
import { defineCommand } from "../framework/command";
import { style } from "../framework/terminal";
import { chosenAgents, projectIfAny, TARGET_FLAGS } from "./selection";

type Shown = ScopeStatus & { agent: Agent };

const PAINTS = { "in sync": style.green, drifted: style.yellow, absent: style.dim };

export default defineCommand({
  details: "With no flags it shows every agent and scope that treeward is wired into.",
  examples: ["treeward hooks status", "treeward hooks status --agent codex --json"],
  args: { ...TARGET_FLAGS, git: { type: "boolean", description: "Report on git's hook even if it is absent" } },
  async run({ agent, scope, git }, context) {
    const project = await projectIfAny(context);
    const chosen = await chosenAgents(context);
    const all = await statusesOf(agent ? chosen : AGENTS, project);
    const wired = all.flatMap(({ agent, scopes }) =>
      scopes.flatMap((found) =>
        found.wasInstalled && found.scope === (scope ?? found.scope) ? { agent, ...found } : [],
      ),
    );
    const unwired = (agent || wired.length === 0 ? all : [])
      .filter(({ agent }) => chosen.includes(agent) && !wired.some((found) => found.agent === agent))
      .map(({ agent, scopes, defaultScope }) => ({ agent, ...pickScope(scopes, scope ?? defaultScope, project) }));
    const statuses = [...wired, ...unwired];
    for (const { error } of statuses) if (error) throw error;
    const gitHook = project && (await gitHookStatus(project));
    const agents = statuses.map(toJson);
    const stale = statuses.filter(({ verdict }) => verdict !== "in sync");
    return {
      data: { ...agents[0], agents, git: gitHook ?? null },
      text: [
        ...statuses.map(describeAgent),
        ...(gitHook && (git || gitHook.wasInstalled) ? [describeGitHook(gitHook)] : []),
      ].join("\n"),
      nextActions: [
        ...stale.map(installCommand),
        ...(gitHook?.wasInstalled && gitHook.verdict !== "in sync" ? [treeward("doctor", "--fix")] : []),
      ],
    };
  },
});

function toJson({ agent, scope, file, verdict, strict, drift, hooks, denyRules }: Shown) {
  const rules = { permissionsDenyEntries: denyRules.wanted, permissionsDenyOnDisk: denyRules.onDisk };
  return { agent: agent.id, scope, file, verdict, strict, drift, hooks, ...rules };
}

function describeAgent({ agent, scope, file, verdict, strict, drift, denyRules }: Shown): string {
  const rules = denyRules.wanted.length > 0 ? [`deny rules on disk: ${denyRules.onDisk.join(", ") || "none"}`] : [];
  const title = `${agent.name} (${scope}${strict ? ", strict" : ""})`;
  return section(title, verdict, [file, ...rules, ...drift]);
}

function describeGitHook({ verdict, file, drift }: GitHookStatus): string {
  return section("git hook", verdict, verdict === "absent" ? [] : [file, ...drift]);
}

function section(title: string, verdict: Verdict, lines: string[]): string {
  return [`${title}: ${PAINTS[verdict](verdict)}`, ...lines.map(printable)].join("\n  ");
}
