import { AGENTS } from "../../agents/registry";
import { mergeConfig } from "../../engine/config/config";
import type { Project } from "../../engine/config/project";
import { applyGitHook, gitHookStatus, planGitHookUninstall } from "../../engine/wiring/git-hook";
import { applyUninstall, planUninstall } from "../../engine/wiring/install";
import { wiredTargets } from "../../engine/wiring/status";
import { targetFlags, targetsOf } from "../../engine/wiring/targets";
import { type CommandResult, defineCommand } from "../framework/command";
import { named, namedGitHook, reportChanges } from "./changes";
import { chosenAgents, repositoryIfAny, TARGET_FLAGS } from "./selection";

export default defineCommand({
  details: "Rules that were there before treeward stay, and so do all leases and their worktrees.",
  examples: ["treeward hooks uninstall", "treeward hooks uninstall --agent all --scope user"],
  args: {
    ...TARGET_FLAGS,
    git: { type: "boolean", description: "Also remove git's hook (implied unless --agent or --scope is given)" },
    "dry-run": { type: "boolean", description: "Show the diff and change nothing" },
  },
  async run({ agent, scope, git, "dry-run": dryRun = false }, context) {
    const repository = await repositoryIfAny(context);
    // The configuration is not read: a broken one must not keep treeward installed.
    const project = repository && { ...repository, config: mergeConfig({}, {}), narrate() {} };
    const plans = chosenAgents(context, AGENTS)
      .flatMap((chosen) => targetsOf(chosen, project))
      .filter((target) => (scope ? [scope] : target.agent.wiring.defaultScopes).includes(target.scope))
      .map(planUninstall);
    const gitPlan = project && (git || !(agent || scope)) ? await planGitHookUninstall(project) : undefined;
    const gitChanges = (gitPlan ? namedGitHook(gitPlan) : []).filter(({ before }) => git || before);
    const words = { changed: "removed from", unchanged: "nothing of ours in" };
    const result = reportChanges([...plans.map(named), ...gitChanges], dryRun, words);
    if (dryRun) return result;

    plans.forEach(applyUninstall);
    if (gitPlan) await applyGitHook(gitPlan);
    return { ...result, ...(await whatRemains(project, gitPlan !== undefined)) };
  },
});

async function whatRemains(project: Project | undefined, gitHookRemoved: boolean): Promise<Partial<CommandResult>> {
  const wired = AGENTS.flatMap((agent) => wiredTargets(agent, project));
  const gitHook = project && gitHookRemoved ? await gitHookStatus(project) : undefined;
  const isChained = gitHook && gitHook.verdict !== "absent";
  return {
    notes: wired.map(({ agent, file }) => `${agent.name} is still wired in ${file}`),
    warnings: isChained ? [`${gitHook.file} is not treeward's to edit: delete its treeward_guard line yourself.`] : [],
    nextActions: wired.map((target) => `treeward hooks uninstall${targetFlags(target)}`),
  };
}
