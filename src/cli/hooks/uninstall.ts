import { AGENTS } from "../../agents/registry";
import { mergeConfig } from "../../engine/config/merge";
import { type Project, projectDespiteErrors } from "../../engine/config/project";
import { removeSpares } from "../../engine/lifecycle/spares/retire";
import { treeward } from "../../engine/platform/next-action";
import { applyGitHook, gitHookStatus, planGitHookUninstall } from "../../engine/wiring/git-hook";
import { statusesOf } from "../../engine/wiring/installer";
import { defineCommand } from "../framework/command";
import type { CommandResult } from "../framework/result";
import { describeResults } from "../worktree/cleanup-view";
import { named, namedGitHook, reportChanges } from "./changes";
import { chosenAgents, plansFor, repositoryIfAny, TARGET_FLAGS } from "./selection";

export default defineCommand({
  details:
    "Rules that were there before treeward stay, and so do all leases and their worktrees. Spares go with the last hooks.",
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
    const plans = await plansFor(await chosenAgents(context, AGENTS), { action: "uninstall", project, scope });
    const gitPlan = project && (git || !(agent || scope)) ? await planGitHookUninstall(project) : undefined;
    const gitChanges = (gitPlan ? namedGitHook(gitPlan) : []).filter(({ before }) => git || before);
    const words = { changed: "removed from", unchanged: "nothing of ours in" };
    const result = reportChanges([...plans.flatMap(named), ...gitChanges], dryRun, words);
    const cautions = plans.flatMap(({ warnings }) => warnings);
    if (dryRun) return { ...result, warnings: cautions };

    for (const plan of plans) plan.apply();
    if (gitPlan) await applyGitHook(gitPlan);
    const { warnings = [], ...remains } = await whatRemains(project, gitPlan !== undefined);
    return { ...result, ...remains, warnings: [...cautions, ...warnings] };
  },
});

async function whatRemains(project: Project | undefined, gitHookRemoved: boolean): Promise<Partial<CommandResult>> {
  const wired = (await statusesOf(AGENTS, project)).flatMap(({ agent, scopes }) =>
    scopes.flatMap((scope) => (scope.hooks.length > 0 ? { agent, ...scope } : [])),
  );
  const gitHook = project && gitHookRemoved ? await gitHookStatus(project) : undefined;
  const isChained = gitHook && gitHook.verdict !== "absent";
  const retired = project && wired.length === 0 ? await removeSpares(projectDespiteErrors(project)) : [];
  return {
    notes: [...wired.map(({ agent, file }) => `${agent.name} is still wired in ${file}`), ...describeResults(retired)],
    warnings: isChained ? [`${gitHook.file} is not treeward's to edit: delete its treeward_guard line yourself.`] : [],
    nextActions: wired.map(({ flags }) => treeward("hooks uninstall", ...flags)),
  };
}
