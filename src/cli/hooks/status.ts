import { AGENTS } from "../../agents/registry";
import { printable } from "../../engine/base/text";
import { statusOf, type WiringStatus, wiredTargets } from "../../engine/wiring/status";
import { installCommand, targetOf } from "../../engine/wiring/targets";
import { defineCommand } from "../framework/command";
import { style } from "../framework/style";
import { chosenAgents, projectIfAny, TARGET_FLAGS } from "./selection";

const PAINTS = { "in sync": style.green, drifted: style.yellow, absent: style.dim };

export default defineCommand({
  details: "With no flags it shows every agent and scope that treeward is wired into.",
  examples: ["treeward hooks status", "treeward hooks status --agent codex --json"],
  args: TARGET_FLAGS,
  async run({ agent: named, scope }, context) {
    const project = await projectIfAny(context);
    const wired = AGENTS.flatMap((agent) => wiredTargets(agent, project)).filter(
      (target) => !scope || target.scope === scope,
    );
    const asked = () =>
      chosenAgents(context).flatMap((agent) => {
        const found = wired.filter((target) => target.agent === agent);
        return found.length > 0
          ? found
          : targetOf(agent, project, scope ?? (project?.mainCheckout ? undefined : "user"));
      });
    const statuses = (named || wired.length === 0 ? asked() : wired).map(statusOf);
    const agents = statuses.map(toJson);
    const stale = statuses.filter(({ verdict }) => verdict !== "in sync");
    return {
      data: { ...agents[0], agents },
      text: statuses.map(toText).join("\n"),
      nextActions: stale.map(({ target, strict }) => installCommand(target, strict)),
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

function toText({ target, verdict, strict, drift, denyRules }: WiringStatus): string {
  const rules = denyRules.wanted.length > 0 ? [`deny rules on disk: ${denyRules.onDisk.join(", ") || "none"}`] : [];
  const heading = `${target.agent.name} (${target.scope}${strict ? ", strict" : ""}): ${PAINTS[verdict](verdict)}`;
  return [heading, ...[target.file, ...rules, ...drift].map(printable)].join("\n  ");
}
