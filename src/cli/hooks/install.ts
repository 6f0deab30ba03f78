import type { Project } from "../../engine/config/project";
import { applyGitHook, planGitHookInstall } from "../../engine/wiring/git-hook";
import { applyInstall, planInstall } from "../../engine/wiring/install";
import { foldersOf, obstaclesFor } from "../../engine/wiring/obstacles";
import { chooseTargets, isTracked, type Target } from "../../engine/wiring/targets";
import type { Adapter } from "../../engine/wiring/types";
import { defineCommand } from "../framework/command";
import { offerTrust } from "../trust-prompt";
import { named, namedGitHook, reportChanges } from "./changes";
import { chosenAgents, projectIfAny, TARGET_FLAGS } from "./selection";

export default defineCommand({
  details: "Only treeward's own entries change. Run it again to repair them, or after moving the binary.",
  examples: ["treeward hooks install", "treeward hooks install --agent all --git --dry-run"],
  args: {
    ...TARGET_FLAGS,
    strict: { type: "boolean", description: "Block a tool call when the gate itself fails" },
    git: { type: "boolean", description: "Also have git abort an agent's ungoverned add, whatever script runs it" },
    "dry-run": { type: "boolean", description: "Show the diff and change nothing" },
  },
  async run({ scope, git, strict = false, "dry-run": dryRun = false }, context) {
    const project = await projectIfAny(context);
    const agents = chosenAgents(context);
    const targets = (await Promise.all(agents.map((agent) => chooseTargets(agent, project, scope)))).flat();
    const plans = targets.map((target) => planInstall(target, { strict }));
    const gitPlan = git ? await planGitHookInstall(await context.repository()) : undefined;
    const changes = [...plans.map(named), ...(gitPlan ? namedGitHook(gitPlan) : [])];
    const result = reportChanges(changes, dryRun, { changed: "installed in", unchanged: "up to date in" });
    const cautions = (await Promise.all(targets.map((target) => cautionsAbout(target, strict)))).flat();
    if (dryRun) return { ...result, warnings: cautions };

    plans.forEach(applyInstall);
    if (gitPlan) await applyGitHook(gitPlan);
    const obstacles = (await Promise.all(agents.map((agent) => obstaclesFor(agent, project)))).flat();
    const tips = tipsFor(agents, project);
    const untrusted = project && !(await offerTrust(project, context));
    return {
      ...result,
      data: { ...result.data, tips },
      notes: tips,
      warnings: [...new Set(cautions), ...obstacles.map(({ detail }) => detail)],
      nextActions: [
        ...obstacles.map(({ fix }) => fix),
        ...(untrusted ? ["treeward trust"] : []),
        ...(project ? ["treeward doctor"] : []),
      ],
    };
  },
});

async function cautionsAbout(target: Target, strict: boolean): Promise<string[]> {
  const { name, wiring } = target.agent;
  const cautions: string[] = [];
  if (strict && !wiring.strictFields) cautions.push(`${name} has no setting for --strict.`);
  if (await isTracked(target)) {
    cautions.push(
      `${target.file} is tracked by git, and treeward's entries name paths on this machine: do not commit them.`,
    );
  }
  return cautions;
}

function tipsFor(agents: Adapter[], project: Project | undefined): string[] {
  return project ? agents.flatMap(({ wiring }) => wiring.tip?.(foldersOf(project)) ?? []) : [];
}
