import type { Project } from "../../engine/config/project";
import { projectDespiteErrors } from "../../engine/config/project";
import { tellOfConflicts } from "../../engine/landing/news";
import { fetchFor } from "../../engine/landing/remote/fetch";
import { explain } from "../../engine/platform/errors";
import { entryAt } from "../../engine/platform/files";
import { findRepository } from "../../engine/platform/git/repository";
import { treeward } from "../../engine/platform/next-action";
import { mapLimited } from "../../engine/platform/parallel";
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

const FETCH_PAUSE_MS = 60_000;

export default defineCommand({
  details:
    "It shows each lease's task, state, changes, conflicts and work at risk. Then come the branches that await merge, " +
    "the spares, and whatever needs a look: unmanaged worktrees, stray folders and owed teardowns.",
  examples: ["treeward list --watch", "treeward list --all --size"],
  args: {
    all: { type: "boolean", description: "Also show ended leases, which can be restored" },
    size: { type: "boolean", description: "Measure each tree's disk use. A hard link counts once" },
    fetch: { type: "boolean", description: "First fetch, and ask the forge about the requests" },
    watch: { type: "boolean", description: "Redraw it every two seconds, and fetch every minute, until q or Ctrl-C" },
    everywhere: { type: "boolean", description: "Show every repository that treeward has been used in" },
  },
  async run({ all = false, size = false, fetch, watch, everywhere }, context) {
    const refresh = async () => fetchEach(everywhere ? await knownProjects(context) : [await context.project()]);
    let aboutRemotes = fetch ? await refresh() : [];
    const list = async () => {
      const result = await (everywhere ? listEverywhere : listHere)(context, { all, size });
      return { ...result, warnings: [...aboutRemotes, ...(result.warnings ?? [])] };
    };
    if (!watch) return list();
    if (context.json) throw usage("--watch goes without --json");
    const keepFetching = async () => {
      aboutRemotes = await refresh().catch((error) => [explain(error).message]);
      setTimeout(keepFetching, FETCH_PAUSE_MS).unref();
    };
    setTimeout(keepFetching, fetch ? FETCH_PAUSE_MS : 0).unref();
    await keepShowing(list);
    return { data: {} };
  },
});

type Extent = Parameters<typeof takeInventory>[1];

/** Returns warnings. A remote that is down leaves the board as it was last known. */
async function fetchEach(projects: Project[]): Promise<string[]> {
  const warnings = await mapLimited(projects, async (project) => {
    const own = await fetchFor(project).catch((error) => [explain(error).message]);
    await tellOfConflicts(project);
    return own;
  });
  return warnings.flat();
}

async function knownProjects({ dir }: Context): Promise<Project[]> {
  const here = entryAt(dir) && (await findRepository(dir));
  if (here) noteRepository(here);
  return (await knownRepositories()).repositories.map((repository) => projectDespiteErrors(repository));
}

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
      ...([...leases, ...awaitingMerge].some(({ state }) => state === "merged") ? [treeward("gc")] : []),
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
