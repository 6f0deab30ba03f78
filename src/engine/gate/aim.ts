// The checkouts that a shell line may write in, and what it is seen to destroy in each. It starts no git.

import { basename, dirname, join, relative } from "node:path";
import type { Project } from "../config/project";
import { projectDespiteErrors } from "../config/project";
import type { Checkout } from "../history/checkout";
import { checkoutIn } from "../history/checkout";
import type { Reach } from "../history/reach";
import { canonical, visibleEntryAt } from "../platform/files";
import type { Location } from "../platform/git/locate";
import { locate, locateOutermost } from "../platform/git/locate";
import { registrations, repositoryAt } from "../platform/git/repository";
import { foldCase, isWithin, upwardsFrom, withForwardSlashes } from "../platform/paths";
import type { Discard, Place, Risk } from "../shell/risks";
import { dropsStash, isAboutGit } from "../shell/risks";
import { leaseIdAt } from "../state/marker";
import { discardsOfMove, existing, literally } from "./named-files";
import type { GateContext } from "./request";
import { isGoverned } from "./request";

export interface Touched {
  project: Project;
  checkout: Checkout;
  reaches: Reach[];
  /** The branches that the line may delete or reset. An undefined name could not be read. */
  branches: (string | undefined)[];
  dropsStash: boolean;
  /** Only a path that cannot be read may lead here, so it is saved, but the call is no step of its history. */
  isBystander?: boolean;
}

/** `places` are the paths that the line may name or enter. */
export async function touchedBy(context: GateContext, places: string[], risks: Risk[]): Promise<Touched[]> {
  const aim = new Aim(context);
  for (const place of [context.call.cwd, ...places]) await aim.atPlace(place);
  for (const [place, risk] of risks.entries()) {
    const later = () => risks.slice(place + 1);
    if (risk.kind === "discard") await aim.atFiles(risk);
    else if (risk.kind === "move") for (const discard of discardsOfMove(risk, later())) await aim.atFiles(discard);
    else if (risk.kind === "branch" && risk.isForced) (await aim.targetForRefsAt(risk.dir))?.branches.push(risk.name);
    // What is popped and then discarded is as good as dropped.
    else if (
      risk.kind === "stash" &&
      (dropsStash(risk) || (risk.action === "pop" && later().some(({ kind }) => kind === "discard")))
    ) {
      const target = await aim.targetForRefsAt(risk.dir);
      if (target) target.dropsStash = true;
    }
  }
  for (const risk of risks) {
    if (isAboutGit(risk)) continue;
    for (const place of risk.kind === "move" ? [risk.from, risk.to] : [risk]) await aim.atBystanders(place);
  }
  return aim.targets().filter(({ project }) => project.config.checkpoints.enabled);
}

class Aim {
  private readonly found = new Map<string, Touched | undefined>();
  private readonly homes = new Map<string, Touched | undefined>();
  private readonly projects = new Map<string, Project>();
  private trees: string[] | undefined;

  constructor(private readonly context: GateContext) {}

  targets(): Touched[] {
    return [...this.found.values()].filter((target) => target !== undefined);
  }

  async atPlace(path: string): Promise<void> {
    const nearest = upwardsFrom(path).find((folder) => visibleEntryAt(folder));
    if (nearest) await this.homeOf(canonical(nearest));
  }

  async atFiles(discard: Discard): Promise<void> {
    if (discard.dir !== undefined) return this.byGit(discard, discard.dir);
    for (const place of existing(discard))
      await this.byHand({ ...discard, pattern: undefined, isGuess: false, ...place });
  }

  /** The trees that a command may reach by a path that is known only at run time. Call it after all else. */
  async atBystanders({ path, dir, isGuess, isAnywhere, nameStart }: Place & Pick<Discard, "dir">): Promise<void> {
    if (!isAnywhere && (!isGuess || dir !== undefined)) return;
    const folder = isAnywhere ? undefined : canonical(path);
    const start = folder && nameStart ? foldCase(join(folder, nameStart)) : "";
    for (const tree of this.treesWithin(folder)) {
      if (this.found.has(tree) || !foldCase(tree).startsWith(start)) continue;
      const target = await this.targetAt(tree);
      if (target) target.isBystander = true;
    }
  }

  async targetAt(folder: string): Promise<Touched | undefined> {
    const location = await locateOutermost(canonical(folder));
    if (!location?.checkout) return undefined;
    if (!this.found.has(location.checkout)) {
      const project = isGoverned(this.context, location) ? await this.projectAt(location) : undefined;
      const checkout = project && checkoutIn(project, location);
      this.found.set(
        location.checkout,
        checkout && { project, checkout, reaches: [], branches: [], dropsStash: false },
      );
    }
    return this.found.get(location.checkout);
  }

  /** A bare repository's folder has no snapshots, so one of its worktrees saves the refs that they all share. */
  async targetForRefsAt(folder: string): Promise<Touched | undefined> {
    const own = await this.targetAt(folder);
    const location = own ? undefined : await locate(canonical(folder));
    const trees = location ? registrations(location) : [];
    // A lease comes last, so that the step is not mixed with its agent's.
    for (const { path } of [...trees.filter(({ gitDir }) => !leaseIdAt(gitDir)), ...trees]) {
      const target = visibleEntryAt(join(path, ".git")) && (await this.targetAt(path));
      if (target) return target;
    }
    return own;
  }

  private async projectAt(location: Location): Promise<Project> {
    const project = this.projects.get(location.commonDir) ?? projectDespiteErrors(await repositoryAt(location));
    this.projects.set(location.commonDir, project);
    return project;
  }

  /** The checkout around a path. A repository that treeward does not know is only files to the one around it. */
  private async homeOf(path: string): Promise<Touched | undefined> {
    if (!this.homes.has(path)) {
      const own = visibleEntryAt(join(path, ".git")) && (await this.targetAt(path));
      this.homes.set(path, own || (dirname(path) === path ? undefined : await this.homeOf(dirname(path))));
    }
    return this.homes.get(path);
  }

  /** Without a folder, all of them. */
  private treesWithin(folder: string | undefined): string[] {
    const { location } = this.context;
    this.trees ??= location ? [dirname(location.commonDir), ...registrations(location).map(({ path }) => path)] : [];
    return this.trees.filter(
      (tree) => tree !== folder && isWithin(folder ?? tree, tree) && visibleEntryAt(join(tree, ".git")),
    );
  }

  private async byGit({ kind, dir: _, sparse, ...discard }: Discard, dir: string): Promise<void> {
    const [target, location] = [await this.targetAt(dir), await locate(canonical(dir))];
    if (!target || !location?.checkout) return;
    const top = target.checkout.path;
    const place = discard.isWhole ? location.checkout : withoutLinksAbove(discard.path, dir);
    if (!isWithin(top, place)) return;
    // A cone always has the files at the top.
    const outsideCone = sparse && { pattern: "*/*", spares: sparse.folders.map((folder) => `/${folder}`) };
    const reach = { ...discard, ...outsideCone, byGit: true, path: inside(top, place) };
    target.reaches.push(reach);
    // Git takes a name that looks like a pattern for itself too.
    if (discard.pattern)
      target.reaches.push({ ...reach, pattern: undefined, path: inside(top, join(place, literally(discard.pattern))) });
  }

  private async byHand({ kind, ...discard }: Discard): Promise<void> {
    const { path, pattern, isGuess, onlyFiles } = discard;
    const isFolder = visibleEntryAt(path)?.isDirectory();
    if (isFolder && onlyFiles && !pattern && !isGuess) return;
    const home = await this.homeOf(isFolder ? path : dirname(path));
    const below = home ? inside(home.checkout.path, path) : "";
    if (home && !below.startsWith(".git/")) home.reaches.push({ ...discard, path: below });
    for (const tree of isFolder && !isGuess ? this.treesWithin(path) : []) {
      const isVague = pattern !== undefined && !pattern.startsWith("**/");
      (await this.targetAt(tree))?.reaches.push({ ...discard, path: "", isGuess: isVague });
    }
  }
}

/** Git follows the links that lead to its folder, and none in a pathspec. */
function withoutLinksAbove(path: string, dir: string): string {
  return isWithin(dir, path)
    ? join(canonical(dir), relative(dir, path))
    : join(canonical(dirname(path)), basename(path));
}

function inside(top: string, path: string): string {
  return withForwardSlashes(relative(top, path));
}
