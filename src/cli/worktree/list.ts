import type { Project } from "../../engine/config/project";
import { projectDespiteErrors } from "../../engine/config/project";
import { tellOfConflicts } from "../../engine/landing/news";
import { fetchFor } from "../../engine/landing/remote/fetch";
import { explain } from "../../engine/platform/errors";
import { entryAt } from "../../engine/platform/files";
import { findRepository } from "../../engine/platform/git/repository";
import type { NextAction } from "../../engine/platform/next-action";
import { treeward } from "../../engine/platform/next-action";
import { mapLimited } from "../../engine/platform/parallel";
import type { Inventory } from "../../engine/reporting/inventory";
import { takeInventory } from "../../engine/reporting/inventory";
import { knownRepositories, noteRepository } from "../../engine/state/repositories";
import type { Listed, Listing } from "../board/inventory";
import { renderListing } from "../board/inventory";
import { defineCommand } from "../framework/command";
import type { Context } from "../framework/context";
import { usage } from "../framework/parse";
import { aboutMissingHooks } from "../hooks/missing";

const FETCH_PAUSE_MS = 60_000;

type Extent = Parameters<typeof takeInventory>[1];

export default defineCommand({
  details:
    "It leads with whoever needs you, and shows each lease's task, state, changes, conflicts and work at risk. Then come the branches that await merge, " +
    "the sessions outside a lease, the spares, and whatever needs a look: unmanaged worktrees, stray folders and owed teardowns.",
  examples: ["treeward list --watch", "treeward list --all --size"],
  args: {
    all: { type: "boolean", description: "Also show ended leases, which can be restored" },
    size: { type: "boolean", description: "Measure each tree's disk use. A hard link counts once" },
    fetch: { type: "boolean", description: "First fetch, and ask the forge about the requests" },
    watch: { type: "boolean", description: "Keep it on the screen, with keys to act. It fetches every minute" },
    everywhere: { type: "boolean", description: "Show every repository that treeward has been used in" },
  },
  async run({ all = false, size = false, fetch, watch, everywhere }, given) {
    if (watch && given.json) throw usage("--watch goes without --json");
    const context = watch && !everywhere ? await forLiveBoard(given) : given;
    const refresh = async () => fetchEach(everywhere ? (await known(context)).projects : [await context.project()]);
    let aboutRemotes = fetch ? await refresh() : [];
    const look = async () => {
      const listing = await (everywhere ? listEverywhere : listHere)(context, { all, size });
      return { ...listing, warnings: [...aboutRemotes, ...listing.warnings] };
    };
    if (!watch) return resultOf(await look(), context);

    const keepFetching = async () => {
      aboutRemotes = await refresh().catch((error) => [explain(error).message]);
      setTimeout(keepFetching, FETCH_PAUSE_MS).unref();
    };
    setTimeout(keepFetching, fetch ? FETCH_PAUSE_MS : 0).unref();
    await (await import("../board/live")).keepShowing(context.commands, look);
    return { data: {} };
  },
});

/** The board outlives the tree in which it was started, and nothing else may write on its screen. */
async function forLiveBoard(context: Context): Promise<Context> {
  const { mainDir: dir } = await context.project();
  const project = async () => ({ ...(await context.project({ despiteErrors: false, dir })), narrate() {} });
  return { ...context, project };
}

async function resultOf(listing: Listing, { json }: Context) {
  const { repositories, warnings, isEverywhere } = listing;
  const text = json ? undefined : renderListing(listing);
  const dataOf = ({ inventory: { warnings: _, gaps: __, ...shown } }: Listed) => shown;
  const [here] = repositories;
  if (isEverywhere || !here) {
    const data = { repositories: repositories.map((listed) => ({ path: listed.project.home, ...dataOf(listed) })) };
    return { data, text, warnings };
  }
  const { notes, nextActions } = await aboutMissingHooks(here.project);
  return { data: dataOf(here), text, warnings, notes, nextActions: [...adviceOn(here.inventory), ...nextActions] };
}

function adviceOn({ leases, owed, awaitingMerge, strays, warnings, gaps }: Inventory): NextAction[] {
  const rows = [...leases, ...awaitingMerge];
  const needsRepair =
    owed.length > 0 ||
    leases.some(({ interrupted, folder }) => interrupted || !["tree", "unseen"].includes(folder ?? "tree"));
  return [
    ...(needsRepair ? [treeward("prune")] : []),
    ...(warnings.length + strays.length > 0 ? [treeward("doctor")] : []),
    ...(rows.some(({ state }) => state === "merged") ? [treeward("gc")] : []),
    ...(gaps.length > 0 || rows.some(({ conflicts }) => conflicts.length > 0) ? [treeward("conflicts")] : []),
  ];
}

/** Returns warnings. A remote that is down leaves the board as it was last known. */
async function fetchEach(projects: Project[]): Promise<string[]> {
  const warnings = await mapLimited(projects, async (project) => {
    const own = await fetchFor(project).catch((error) => [explain(error).message]);
    await tellOfConflicts(project);
    return own;
  });
  return warnings.flat();
}

async function listHere(context: Context, extent: Extent): Promise<Listing> {
  const project = await context.project();
  const inventory = await takeInventory(project, extent);
  const warnings = [...inventory.warnings, ...inventory.gaps];
  return { repositories: [{ project, inventory }], warnings, isEverywhere: false };
}

/** A repository that cannot be read gets a warning, and the others are still listed. */
async function listEverywhere(context: Context, extent: Extent): Promise<Listing> {
  const { projects, warnings } = await known(context);
  const repositories: Listed[] = [];
  for (const project of projects) {
    try {
      const inventory = await takeInventory(project, extent);
      repositories.push({ project, inventory });
      warnings.push(...inventory.warnings, ...inventory.gaps);
    } catch (error) {
      warnings.push(notListed(project, error));
    }
  }
  return { repositories, warnings, isEverywhere: true };
}

async function known({ dir }: Context): Promise<{ projects: Project[]; warnings: string[] }> {
  const here = entryAt(dir) && (await findRepository(dir));
  if (here) noteRepository(here);
  const { repositories, unseen } = await knownRepositories();
  const warnings = unseen.map((folder) => `${folder} cannot be seen from here.`);
  const projects = repositories.flatMap((repository) => {
    try {
      return projectDespiteErrors(repository);
    } catch (error) {
      warnings.push(notListed(repository, error));
      return [];
    }
  });
  return { projects, warnings };
}

function notListed({ home }: Pick<Project, "home">, error: unknown): string {
  return `${home} could not be listed: ${explain(error).message}`;
}
