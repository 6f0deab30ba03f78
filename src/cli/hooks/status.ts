import { AGENTS } from "../../agents/registry";
import { printable } from "../../engine/platform/text";
import { type GitHookStatus, gitHookStatus } from "../../engine/wiring/git-hook";
import { knownTargets, statusOf, type WiringStatus } from "../../engine/wiring/status";
import { installCommand, targetOf } from "../../engine/wiring/targets";
import type { Verdict } from "../../engine/wiring/types";
import { defineCommand } from "../framework/command";
import { style } from "../framework/terminal";
import { chosenAgents, projectIfAny, TARGET_FLAGS } from "./selection";

const PAINTS = { "in sync": style.green, drifted: style.yellow, absent: style.dim };

export default defineCommand({
  details: "With no flags it shows every agent and scope that treeward is wired into.",
  examples: ["treeward hooks status", "treeward hooks status --agent codex --json"],
  args: { ...TARGET_FLAGS, git: { type: "boolean", description: "Report on git's hook even if it is absent" } },
  async run({ agent, scope, git }, context) {
    const project = await projectIfAny(context);
    const wired = (agent ? chosenAgents(context) : AGENTS)
      .flatMap((chosen) => knownTargets(chosen, project))
      .filter((target) => !scope || target.scope === scope);
    const unwired = (agent || wired.length === 0 ? chosenAgents(context) : [])
      .filter((chosen) => !wired.some((target) => target.agent === chosen))
      .map((chosen) => targetOf(chosen, project, scope));
    const statuses = [...wired, ...unwired].map(statusOf);
    const gitHook = project && (await gitHookStatus(project));
    const agents = statuses.map(toJson);
    const stale = statuses.filter(({ verdict }) => verdict !== "in sync");
    return {
      data: { ...agents[0], agents, git: gitHook ?? null },
      text: [
        ...statuses.map(describeAgent),
        ...(gitHook && (git || gitHook.verdict !== "absent") ? [describeGitHook(gitHook)] : []),
      ].join("\n"),
      nextActions: [
        ...stale.map(({ target, strict }) => installCommand(target, strict)),
        ...(gitHook?.verdict === "drifted" ? ["treeward doctor --fix"] : []),
      ],
    };
  },
});

function toJson({ target, verdict, strict, entries, drift, denyRules }: WiringStatus) {
  return {
    agent: target.agent.id,
    scope: target.scope,
    file: target.file,
    verdict,
    strict,
    drift,
    hooks: entries.map(({ event, matcher, fields }) => ({ event, matcher, command: fields.command })),
    permissionsDenyEntries: denyRules.wanted,
    permissionsDenyOnDisk: denyRules.onDisk,
  };
}

function describeAgent({ target, verdict, strict, drift, denyRules }: WiringStatus): string {
  const rules = denyRules.wanted.length > 0 ? [`deny rules on disk: ${denyRules.onDisk.join(", ") || "none"}`] : [];
  const title = `${target.agent.name} (${target.scope}${strict ? ", strict" : ""})`;
  return section(title, verdict, [target.file, ...rules, ...drift]);
}

function describeGitHook({ verdict, file, drift }: GitHookStatus): string {
  return section("git hook", verdict, verdict === "absent" ? [] : [file, ...drift]);
}

function section(title: string, verdict: Verdict, lines: string[]): string {
  return [`${title}: ${PAINTS[verdict](verdict)}`, ...lines.map(printable)].join("\n  ");
}
