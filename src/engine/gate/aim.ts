// From the risks that a line's text shows to the checkouts that they concern. It starts no process.

import { basename, dirname, join, relative } from "node:path";
import type { Project } from "../config/project";
import { projectDespiteErrors } from "../config/project";
import { checkoutIn } from "../lifecycle/checkpoints";
import { canonical, entryAt, isReadable } from "../platform/files";
import { locate, locateOutermost } from "../platform/git/locate";
import { registrations, repositoryAt } from "../platform/git/repository";
import { foldersAbove, isWithin, upwardsFrom, withForwardSlashes } from "../platform/paths";
import type { Content, Discard, Move, Place, Risk, StashChange } from "../shell/risks";
import { CONTENTS, dropsStash } from "../shell/risks";
import type { Checkout } from "../tree/checkpoints/history";
import type { Reach } from "../tree/checkpoints/reach";
import type { Threat } from "../tree/checkpoints/view";
import { evidentCaches } from "../tree/loose";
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
      (await aim.targetAt(risk.dir))?.threat.stash.push(risk);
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

type Aimed = Discard & Pick<Reach, "isMove">;

class Aim {
  private readonly found = new Map<string, Threatened | undefined>();
  private readonly cacheTests = new Map<Threatened, (path: string) => boolean>();

  constructor(private readonly context: GateContext) {}

  targets(): Threatened[] {
    return [...this.found.values()].filter((target) => target !== undefined);
  }

  async atFiles(discard: Aimed): Promise<void> {
    if (discard.dir !== undefined) return this.byGit(discard, discard.dir);
    for (const place of existing(discard)) await this.byHand({ ...discard, ...place });
  }

  /** Only the caller's repository counts, and those that treeward has been used in. */
  async targetAt(folder: string): Promise<Threatened | undefined> {
    const location = await locateOutermost(canonical(folder));
    if (!location?.checkout) return undefined;
    if (!this.found.has(location.checkout)) {
      const own = this.context.location;
      const isGoverned =
        (own && canonical(own.commonDir) === canonical(location.commonDir)) || entryAt(location.stateDir);
      const project = isGoverned ? projectDespiteErrors(await repositoryAt(location)) : undefined;
      const checkout = project && checkoutIn(project, location);
      this.found.set(
        location.checkout,
        checkout && { project, checkout, threat: { reaches: [], branches: [], stash: [] } },
      );
    }
    return this.found.get(location.checkout);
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

  private async byHand({ kind, ...discard }: Aimed): Promise<void> {
    const { path, pattern, isGuess } = discard;
    // A repository that treeward does not know is only files to the checkout around it.
    for (const folder of upwardsFrom(entryAt(path)?.isDirectory() ? path : dirname(path))) {
      const target = entryAt(join(folder, ".git")) && (await this.targetAt(folder));
      if (!target) continue;
      const below = inside(target.checkout.path, path);
      if (below.split("/")[0] !== ".git" && !this.isCache(target, below))
        target.threat.reaches.push({ ...discard, path: below });
      break;
    }
    const { location } = this.context;
    if (!location || isGuess || !entryAt(path)?.isDirectory() || (discard.onlyFiles && !pattern)) return;
    for (const tree of [dirname(location.commonDir), ...registrations(location).map((one) => one.path)]) {
      const target =
        tree !== path && isWithin(path, tree) && entryAt(join(tree, ".git")) && (await this.targetAt(tree));
      if (target)
        target.threat.reaches.push({
          ...discard,
          path: "",
          isGuess: pattern !== undefined && !pattern.startsWith("**/"),
        });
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

/** The places that exist now, each by its real path. A pattern that needs no deep search is matched here. */
function existing({ path, pattern, isGuess }: Place): Place[] {
  if (isGuess || pattern?.includes("**")) return entryAt(path) ? [{ path: canonical(path), pattern, isGuess }] : [];
  const options = { cwd: path, dot: true, onlyFiles: false, followSymlinks: true, absolute: true };
  const matches = pattern && isReadable(path) ? [...new Bun.Glob(pattern).scanSync(options)] : [];
  // A shell hands on a pattern that matches nothing.
  const files = [join(path, literally(pattern ?? "")), ...matches];
  return files.flatMap((file) =>
    entryAt(file) ? { path: join(canonical(dirname(file)), basename(file)), pattern: undefined } : [],
  );
}

/** What a move overwrites. What it moves is at risk too, if the line goes on to discard it in its new place. */
function discardsOfMove({ from, to, overwrites }: Move, later: Risk[]): Aimed[] {
  const takes = CONTENTS;
  const isInto = to.pattern === undefined && !to.isGuess && entryAt(canonical(to.path))?.isDirectory();
  return existing(from).flatMap((source): Aimed[] => {
    const isVague = source.isGuess || source.pattern !== undefined;
    const destination =
      isInto && !isVague
        ? { path: join(to.path, basename(source.path)) }
        : { ...to, isGuess: to.isGuess || (isInto && isVague) };
    const isDoomed = later.some((risk) => {
      const place = risk.kind === "move" ? risk.to : risk.kind === "discard" ? risk : undefined;
      return place && (isWithin(place.path, destination.path) || isWithin(destination.path, place.path));
    });
    return [
      { kind: "discard", takes, ...source, isMove: !isDoomed },
      ...(overwrites ? [{ kind: "discard", takes, onlyFiles: true, ...destination } as const] : []),
    ];
  });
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

function literally(pattern: string): string {
  return pattern.replace(/^\*\*\//, "").replace(/\\(.)/g, "$1");
}
