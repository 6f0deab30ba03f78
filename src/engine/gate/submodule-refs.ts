// A submodule's refs are in no snapshot. Its reflogs keep what HEAD leaves behind, and this finds what they would not.

import { canonical } from "../platform/files";
import { locate, locateOutermost } from "../platform/git/locate";
import { HEADS, reflogOf } from "../platform/git/refs";
import { gitLines } from "../platform/git/run";
import type { Risk } from "../shell/risks";
import { dropsStash, isAboutGit } from "../shell/risks";
import { STASH } from "../tree/stashes";

/** In words, the first thing that a line drops for good in a submodule of `checkout`. */
export async function lostInSubmodules(checkout: string, risks: Risk[]): Promise<string | undefined> {
  // By submodule. A branch that the line has deleted already keeps nothing for the next.
  const deleted = new Map<string, string[]>();
  for (const risk of risks.filter(isAboutGit)) {
    const deletesBranch = risk.kind === "branch" && risk.action === "delete" && risk.isForced;
    if (!deletesBranch && !dropsStash(risk)) continue;
    const dir = canonical(risk.dir);
    const [inner, outer] = await Promise.all([locate(dir), locateOutermost(dir)]);
    if (!inner?.checkout || outer?.checkout !== checkout || inner.checkout === checkout) continue;
    const gone = deleted.getOrInsert(inner.checkout, []);
    if (deletesBranch && risk.name !== undefined) gone.push(risk.name);
    const isLost = deletesBranch ? holdsOnlyCopy(inner.checkout, risk.name, gone) : hasStash(inner.gitDir);
    if (await isLost)
      return `no checkpoint holds the ${deletesBranch ? "branches" : "stash"} of the submodule ${inner.checkout}`;
  }
  return undefined;
}

async function hasStash(gitDir: string): Promise<boolean> {
  return (await reflogOf(gitDir, STASH)).length > 0;
}

/** Whether a branch has commits that no other ref has, and that HEAD has never been at. Without a name, any branch. */
async function holdsOnlyCopy(submodule: string, name: string | undefined, gone: string[]): Promise<boolean> {
  const visited = await gitLines(submodule, ["rev-list", "--walk-reflogs", "--ignore-missing", "HEAD", "--"]);
  const [deleted, others] =
    name === undefined
      ? ["--branches", []]
      : [HEADS + name, [...gone.map((branch) => `--exclude=${branch}`), "--branches"]];
  const args = [
    "rev-list",
    "-1",
    "--ignore-missing",
    "--stdin",
    deleted,
    "--not",
    ...others,
    "--tags",
    "--remotes",
    "--",
  ];
  return (await gitLines(submodule, args, { input: visited.map((commit) => `^${commit}\n`).join("") })).length > 0;
}
