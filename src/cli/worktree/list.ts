import type { Project } from "../../engine/config/project";
import { projectDespiteErrors } from "../../engine/config/project";
import { explain } from "../../engine/platform/errors";
import { entryAt } from "../../engine/platform/files";
import { findRepository } from "../../engine/platform/git/repository";
import { treeward } from "../../engine/platform/next-action";
import { printable } from "../../engine/platform/text";
import { takeInventory } from "../../engine/reporting/inventory";
import { knownRepositories, noteRepository } from "../../engine/state/repositories";
import { defineCommand } from "../framework/command";
import type { Context } from "../framework/context";
import { usage } from "../framework/parse";
import type { CommandResult } from "../framework/result";
import { style } from "../framework/terminal";
import { keepShowing } from "../framework/watch";
import { aboutMissingHooks } from "../hooks/missing";
import { renderInventory } from "./inventory-view";

export default defineCommand({
  details:
    "It shows each lease's task, state, changes, conflicts and work at risk. Then come the branches that await merge, " +
    "the spares, and whatever needs a look: unmanaged worktrees, stray folders and owed teardowns.",
  examples: ["treeward list --watch", "treeward list --all --size"],
  args: {
    all: { type: "boolean", description: "Also show ended leases, which can be restored" },
    size: { type: "boolean", description: "Measure each tree's disk use. A hard link counts once" },
    watch: { type: "boolean", description: "Redraw it every two seconds, until q or Ctrl-C" },
    everywhere: { type: "boolean", description: "Show every repository that treeward has been used in" },
  },
  async run({ all = false, size = false, watch, everywhere }, context) {
    const list = () => (everywhere ? listEverywhere(context, { all, size }) : listHere(context, { all, size }));
    if (!watch) return list();
    if (context.json) throw usage("--watch goes without --json");
    await keepShowing(list);
    return { data: {} };
  },
});

type Extent = Parameters<typeof takeInventory>[1];

async function listHere(context: Context, extent: Extent): Promise<CommandResult> {
  const project = await context.project();
  const [result, unwired] = await Promise.all([listOf(project, extent), aboutMissingHooks(project)]);
  return { ...result, notes: unwired.notes, nextActions: [...result.nextActions, ...unwired.nextActions] };
}

async function listOf(project: Project, extent: Extent) {
  const { warnings, gaps, ...inventory } = await takeInventory(project, extent);
  const { leases, owed, awaitingMerge } = inventory;
  const needsRepair =
    owed.length > 0 ||
    leases.some(({ interrupted, folder }) => interrupted || !["tree", "unseen"].includes(folder ?? "tree"));
  const mayConflict = gaps.length > 0 || [...leases, ...awaitingMerge].some(({ conflicts }) => conflicts.length > 0);
  return {
    data: inventory,
    text: renderInventory(inventory),
    warnings: [...warnings, ...gaps],
    nextActions: [
      ...(needsRepair ? [treeward("prune")] : []),
      ...(warnings.length + inventory.strays.length > 0 ? [treeward("doctor")] : []),
      ...(mayConflict ? [treeward("conflicts")] : []),
    ],
  };
}

/** One that cannot be read hides no other. */
async function listEverywhere({ dir }: Context, extent: Extent): Promise<CommandResult> {
  const here = entryAt(dir) && (await findRepository(dir));
  if (here) noteRepository(here);
  const { repositories, unseen } = await knownRepositories();
  const warnings = unseen.map((folder) => `${folder} cannot be seen from here.`);
  const listed = [];
  for (const repository of repositories) {
    const { home } = repository;
    try {
      const { data, text, warnings: own } = await listOf(projectDespiteErrors(repository), extent);
      listed.push({ data: { path: home, ...data }, text: `${style.bold(style.cyan(printable(home)))}\n${text}` });
      warnings.push(...own);
    } catch (error) {
      warnings.push(`${home} could not be listed: ${explain(error).message}`);
    }
  }
  const text = listed.map((one) => one.text).join("\n\n") || "treeward has not been used in any repository.";
  return { data: { repositories: listed.map(({ data }) => data) }, text, warnings };
}
