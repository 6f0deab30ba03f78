// Finds a repository from files alone: the gate does this before every tool call, and may not start git for it.

import { basename, dirname, join, resolve } from "node:path";
import { upwardsFrom } from "../paths";
import { hasContent, peekText } from "../peek";

export interface Location {
  /** The top of the checkout around the starting folder; undefined inside a bare repository. */
  checkout: string | undefined;
  gitDir: string;
  commonDir: string;
  stateDir: string;
}

export async function locate(start: string): Promise<Location | undefined> {
  for (const dir of upwardsFrom(resolve(start))) {
    const gitDir = await gitDirOf(dir);
    if (gitDir) return locationOf(gitDir, dir);
    if (dir.endsWith(".git") && hasContent(join(dir, "HEAD")) && !(await isShipped(dir)))
      return locationOf(dir, undefined);
  }
  return locateBare(start);
}

/** Like `locate`, but a submodule stands for the checkout that contains it. */
export async function locateOutermost(start: string): Promise<Location | undefined> {
  const location = await locate(start);
  if (!location?.checkout || !isSubmodule(location)) return location;
  return (await locateOutermost(dirname(location.checkout))) ?? location;
}

/** Where the `.git` in `dir` leads, if it leads to a repository. */
export async function gitDirOf(dir: string): Promise<string | undefined> {
  const dotGit = join(dir, ".git");
  if (hasContent(join(dotGit, "HEAD"))) return dotGit;
  const link = /^gitdir: (.+?)\r?$/m.exec((await peekText(dotGit)) ?? "")?.[1];
  const target = link && resolve(dir, link);
  return target && hasContent(join(target, "HEAD")) ? target : undefined;
}

/** A clone can bring a folder that looks like a bare repository, complete with a record of trust. */
async function isShipped(dir: string): Promise<boolean> {
  if (basename(dir) === ".git") return false;
  const isInCheckout = upwardsFrom(dirname(dir)).some(
    (above) => hasContent(join(above, ".git")) || hasContent(join(above, ".git", "HEAD")),
  );
  return isInCheckout && (await import("./tracked")).isTracked(dir);
}

function isSubmodule({ gitDir, commonDir }: Location): boolean {
  return gitDir === commonDir && /[/\\]modules[/\\]/.test(gitDir);
}

async function locateBare(start: string): Promise<Location | undefined> {
  const isBare = (dir: string) => hasContent(join(dir, "HEAD")) && hasContent(join(dir, "config"));
  const dir = [...upwardsFrom(resolve(start))].find(isBare);
  return dir === undefined ? undefined : locationOf(dir, undefined);
}

async function locationOf(gitDir: string, checkout: string | undefined): Promise<Location> {
  const commonDir = resolve(gitDir, (await peekText(join(gitDir, "commondir")))?.trim() ?? ".");
  return { checkout, gitDir, commonDir, stateDir: join(commonDir, "treeward") };
}
