import { AGENTS } from "../agents/registry";
import { userConfigDir } from "../engine/config/files";
import { projectDespiteErrors } from "../engine/config/project";
import { allRoots } from "../engine/config/root";
import { removeSpares } from "../engine/lifecycle/spares/retire";
import { bookkeepingOf, requireWritable } from "../engine/platform/access";
import { TreewardError } from "../engine/platform/errors";
import { entryAt } from "../engine/platform/files";
import { treeward } from "../engine/platform/next-action";
import { printable, someOf } from "../engine/platform/text";
import { forgetRepository, knownRepositories } from "../engine/state/repositories";
import { deleteEverything, marksOnGit, releaseEverything, whatAPurgeLoses } from "../engine/upkeep/leave";
import { alters, checkWritable } from "../engine/wiring/change";
import { applyGitHook, planGitHookUninstall } from "../engine/wiring/git-hook";
import { defineCommand } from "./framework/command";
import type { Context } from "./framework/context";
import { confirm, isInteractive, narrator } from "./framework/terminal";
import { named, namedGitHook } from "./hooks/changes";
import { plansFor } from "./hooks/selection";
import { describeResults, verbFor } from "./worktree/cleanup-view";
import { DRY_RUN_FLAG } from "./worktree/flags";

export default defineCommand({
  details:
    "It takes out every agent's hooks and git's, the spares, its locks on trees and its lines in info/exclude. " +
    "Trees, branches and rescues stay, unless you give --purge. " +
    "The hooks in your user settings go too, unless treeward is in use in another repository.",
  examples: ["treeward uninstall --dry-run", "treeward uninstall --purge"],
  args: {
    purge: {
      type: "boolean",
      description: "Also delete its trees, their branches, the rescues and all its state. It asks first",
    },
    yes: { type: "boolean", alias: "y", description: "Purge without asking" },
    "dry-run": DRY_RUN_FLAG,
  },
  async run({ purge = false, yes, "dry-run": dryRun = false }, context) {
    // A broken configuration must not keep treeward installed.
    const project = projectDespiteErrors(await context.repository(), narrator.log);
    const elsewhere = (await knownRepositories()).repositories.filter(
      ({ commonDir }) => commonDir !== project.commonDir,
    );
    const plans = await plansFor([...AGENTS], {
      action: "uninstall",
      project,
      scope: elsewhere.length > 0 ? "local" : undefined,
    });
    const gitPlan = await planGitHookUninstall(project);
    const changes = [...plans.flatMap(named), ...namedGitHook(gitPlan)].filter(alters);
    const lost = purge ? await whatAPurgeLoses(project) : [];
    if (!dryRun) {
      requireWritable(...bookkeepingOf(project), ...(purge ? allRoots(project).filter((root) => entryAt(root)) : []));
      for (const change of changes) checkWritable(change);
    }
    if (!dryRun && !yes && lost.length > 0) await askBeforePurge(lost, context);

    const retired = await removeSpares(project, dryRun);
    // Afterwards, since a spare may have become a lease.
    const marks = marksOnGit(project);
    if (!dryRun) {
      if (purge) await releaseEverything(project);
      for (const plan of plans) plan.apply();
      await applyGitHook(gitPlan);
      marks.remove();
      if (purge) await deleteEverything(project);
      forgetRepository(project);
    }

    const [did, { unlocked, excludeLines }] = [(done: string, planned: string) => (dryRun ? planned : done), marks];
    const lines = [
      ...changes.map(({ name, file }) => `${did("Removed", "Would remove")} ${name}'s hooks from ${file}.`),
      ...describeResults(retired, (result) => verbFor(result, dryRun)),
      ...(purge ? [] : unlocked).map(
        (path) => `${did("Unlocked", "Would unlock")} ${path}, which stays as a plain worktree.`,
      ),
      ...excludeLines.map((line) => `${did("Removed", "Would remove")} ${line} from info/exclude.`),
      ...lost.map((line) => `${did("Deleted", "Would delete")}: ${line}`),
    ];
    return {
      data: {
        dryRun,
        purged: purge,
        files: changes.map(({ file }) => file),
        unlocked: purge ? [] : unlocked,
        excludeLines,
        lost,
      },
      text: lines.map(printable).join("\n") || "There was nothing of treeward's here.",
      warnings: plans.flatMap(({ warnings }) => warnings),
      notes: [
        ...(!purge && entryAt(project.stateDir)
          ? [`Rescues and checkpoints stay in ${project.stateDir}, and restore still works. --purge deletes them.`]
          : []),
        elsewhere.length > 0
          ? `Hooks in your user settings stay, since treeward is in use in ${someOf(elsewhere.map(({ home }) => home))}.`
          : `To finish, delete ${process.execPath}, ${userConfigDir()} and the line in your shell's profile.`,
      ],
    };
  },
});

async function askBeforePurge(lost: string[], { json }: Context): Promise<void> {
  const list = [
    "A purge deletes all this, and nothing can bring it back:",
    ...lost.map((line) => `- ${printable(line)}`),
  ];
  if (json || !isInteractive())
    throw new TreewardError("USAGE", [...list, "There is no terminal to ask at. Nothing was changed."].join("\n"), [
      treeward("uninstall", "--purge", "--yes"),
    ]);
  for (const line of list) narrator.log(line);
  if (!(await confirm("Delete it?"))) throw new TreewardError("HOLDS_WORK", "You did not agree. Nothing was changed.");
}
