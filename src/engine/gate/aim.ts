// From the risks that a line's text shows to the checkouts that they concern. It starts no git.

import { basename, dirname, join, relative } from "node:path";
import type { Project } from "../config/project";
import { projectDespiteErrors } from "../config/project";
import { checkoutIn } from "../lifecycle/checkpoints";
import { canonical, visibleEntryAt } from "../platform/files";
import { locate, locateOutermost } from "../platform/git/locate";
import { registrations, repositoryAt } from "../platform/git/repository";
import { foldersAbove, isWithin, withForwardSlashes } from "../platform/paths";
import type { Content, Risk, StashChange } from "../shell/risks";
import { dropsStash } from "../shell/risks";
import type { Checkout } from "../tree/checkpoints/history";
import type { Threat } from "../tree/checkpoints/view";
import { evidentCaches } from "../tree/loose";
import type { Aimed } from "./named-files";
import { discardsOfMove, existing, foundBy, literally } from "./named-files";
import type { GateContext } from "./request";

export interface Threatened {
  project: Project;
  checkout: Checkout;
  threat: Required<Omit<Threat, "paths">>;
}

export async function threatenedBy(context: GateContext, risks: Risk[]): Promise<Threatened[]> {
  const aim = new Aim(context);
  for (const [place, risk] of risks.entries()) {
    const later = () => risks.slice(place + 1);
    if (risk.kind === "discard") await aim.atFiles(risk);
    else if (risk.kind === "move") for (const discard of discardsOfMove(risk, later())) await aim.atFiles(discard);
    else if (risk.kind === "branch" && risk.isForced) (await aim.targetAt(risk.dir))?.threat.branches.push(risk.name);
    else if (risk.kind === "stash") {
      // What is popped and then discarded is as good as dropped.
      const isLost = risk.action === "pop" && later().some(({ kind }) => kind === "discard");
      (await aim.targetAt(risk.dir))?.threat.stash.push(isLost ? { ...risk, action: "drop" } : risk);
      if (risk.action === "push" && later().some(dropsStash)) await aim.atFiles(discardOfPush(risk));
    }
  }
  return aim
    .targets()
    .filter(
      ({ project, threat: { reaches, branches, stash } }) =>
        project.config.checkpoints.enabled &&
        (reaches.some(({ isMove }) => !isMove) || branches.length > 0 || stash.some(dropsStash)),
    );
}

class Aim {
  private readonly found = new Map<string, Threatened | undefined>();
  private readonly homes = new Map<string, Threatened | undefined>();
  private trees: string[] | undefined;
  private readonly cacheTests = new Map<Threatened, (path: string) => boolean>();

  constructor(private readonly context: GateContext) {}

  targets(): Threatened[] {
    return [...this.found.values()].filter((target) => target !== undefined);
  }

  async atFiles(discard: Aimed): Promise<void> {
    if (discard.dir !== undefined) return this.byGit(discard, discard.dir);
    const found = discard.search && (await this.mayConcern(discard.path)) ? await foundBy(discard.search) : undefined;
    const places = found?.flatMap((path) => existing({ path })) ?? existing(discard);
    for (const place of places) await this.byHand({ ...discard, pattern: undefined, isGuess: false, ...place });
  }

  /** Only the caller's repository counts, and those that treeward has been used in. */
  async targetAt(folder: string): Promise<Threatened | undefined> {
    const location = await locateOutermost(canonical(folder));
    if (!location?.checkout) return undefined;
    if (!this.found.has(location.checkout)) {
      const own = this.context.location;
      const isGoverned =
        (own && canonical(own.commonDir) === canonical(location.commonDir)) || visibleEntryAt(location.stateDir);
      const project = isGoverned ? projectDespiteErrors(await repositoryAt(location)) : undefined;
      const checkout = project && checkoutIn(project, location);
      this.found.set(
        location.checkout,
        checkout && { project, checkout, threat: { reaches: [], branches: [], stash: [] } },
      );
    }
    return this.found.get(location.checkout);
  }

  private async mayConcern(folder: string): Promise<boolean> {
    return (await this.homeOf(folder)) !== undefined || this.treesWithin(canonical(folder)).length > 0;
  }

  /** The checkout around a folder. A repository that treeward does not know is only files to the one around it. */
  private async homeOf(folder: string): Promise<Threatened | undefined> {
    if (!this.homes.has(folder)) {
      const own = visibleEntryAt(join(folder, ".git")) && (await this.targetAt(folder));
      this.homes.set(folder, own || (dirname(folder) === folder ? undefined : await this.homeOf(dirname(folder))));
    }
    return this.homes.get(folder);
  }

  private treesWithin(folder: string): string[] {
    const { location } = this.context;
    this.trees ??= location ? [dirname(location.commonDir), ...registrations(location).map(({ path }) => path)] : [];
    return this.trees.filter((tree) => tree !== folder && isWithin(folder, tree) && visibleEntryAt(join(tree, ".git")));
  }

  private async byGit({ kind, dir: _, ...discard }: Aimed, dir: string): Promise<void> {
    const [target, location] = [await this.targetAt(dir), await locate(canonical(dir))];
    if (!target || !location?.checkout) return;
    const top = target.checkout.path;
    const takes: readonly Content[] = location.checkout === top ? discard.takes : [...discard.takes, "submodules"];
    const place = discard.isWhole ? location.checkout : withoutLinksAbove(discard.path, dir);
    if (!isWithin(top, place)) return;
    // A submodule's commits mean nothing to the checkout around it.
    const reach = {
      ...discard,
      takes,
      byGit: true,
      path: inside(top, place),
      ...(location.checkout !== top && { source: undefined, isWhole: false }),
    };
    target.threat.reaches.push(reach);
    // Git takes a name that looks like a pattern for itself too.
    if (discard.pattern)
      target.threat.reaches.push({
        ...reach,
        pattern: undefined,
        path: inside(top, join(place, literally(discard.pattern))),
      });
  }

  private async byHand({ kind, search, ...discard }: Aimed): Promise<void> {
    const { path, pattern, isGuess, onlyFiles } = discard;
    const isFolder = visibleEntryAt(path)?.isDirectory();
    if (isFolder && onlyFiles && !pattern && !isGuess) return;
    const home = await this.homeOf(isFolder ? path : dirname(path));
    const below = home ? inside(home.checkout.path, path) : "";
    if (home && !below.startsWith(".git/") && !this.isCache(home, below))
      home.threat.reaches.push({ ...discard, path: below });
    for (const tree of isFolder && !isGuess ? this.treesWithin(path) : []) {
      const isVague = pattern !== undefined && !pattern.startsWith("**/");
      (await this.targetAt(tree))?.threat.reaches.push({ ...discard, path: "", isGuess: isVague });
    }
  }

  private isCache(target: Threatened, path: string): boolean {
    const test =
      this.cacheTests.get(target) ??
      evidentCaches(target.checkout.path, target.checkout.gitDir, target.project.config.caches);
    this.cacheTests.set(target, test);
    return [...foldersAbove(path), path].some(test);
  }
}

/** What is stashed and then dropped is discarded. */
function discardOfPush({ dir, withUntracked }: StashChange): Aimed {
  const takes: Content[] = [
    "edits",
    "staged",
    ...(withUntracked ? (["untracked", "ignored", "folders"] as const) : []),
  ];
  return { kind: "discard", dir, path: dir, isWhole: true, takes };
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
