// The git commands that lead to a sync's conflict in the lease's own tree, and lose nothing on the way.

import { gitRecords } from "../../platform/git/run";
import type { CommandLine } from "../../platform/next-action";
import { gitIn } from "../../platform/next-action";
import { someOf } from "../../platform/text";
import { overlapIn } from "../overlap";
import type { Conflict } from "../setback";
import { Setback } from "../setback";
import { changesBetween, looseFilesInTheWay } from "../target-checkout";
import type { Stride } from "./catch-up";
import { StrideConflict } from "./catch-up";

export async function toResolveByHand(tree: string, conflict: Conflict, strides: Stride[]): Promise<Setback> {
  const commands = [
    ...(await toSetLooseFilesAside(tree, strides)),
    ...(await toCommitWork(tree)),
    ...strides.map(({ byHand }) => gitIn(tree, ...byHand)),
  ];
  const [subject, suspects] =
    conflict instanceof StrideConflict ? ["It", strides.slice(-1)] : ["Its uncommitted work", strides];
  const names = suspects.map(({ name }) => name).join(" or ");
  const operation = strides.at(-1)?.byHand[0];
  const finish = operation === "merge" ? "commit" : `finish the ${operation}`;
  const message = `${subject} conflicts with ${names} in ${someOf(conflict.paths, 10)}, so nothing was changed. Resolve that in ${tree}, and ${finish}.`;
  return new Setback("CONFLICT", message, commands, { paths: conflict.paths, isFinal: true });
}

/** Git would stop at an untracked file, and overwrite an ignored one. */
async function toSetLooseFilesAside(tree: string, strides: Stride[]): Promise<CommandLine[]> {
  const changes = await Promise.all(strides.map(({ commit }) => changesBetween(tree, "HEAD", commit)));
  const tracked = new Set(await gitRecords(tree, ["ls-files", "-z"]));
  const loose = looseFilesInTheWay(tree, changes.flat()).filter((path) => !tracked.has(path));
  return loose.length > 0 ? (await overlapIn(tree, { edited: [], loose, staged: new Map() }, false)).nextActions : [];
}

/** Git neither merges nor rebases over uncommitted work, and the stash is shared by every worktree. */
async function toCommitWork(tree: string): Promise<CommandLine[]> {
  const listing = ["status", "--porcelain", "-z", "--no-renames", "--ignore-submodules=dirty", "--untracked-files=no"];
  const changes = await gitRecords(tree, ["--no-optional-locks", ...listing]);
  // One commit of everything would drop what was staged of a file that has been edited since.
  const hasTwoVersions = changes.some((line) => /^\S\S/.test(line));
  return [
    ...(hasTwoVersions ? [gitIn(tree, "commit", "-m", "Work in progress, as staged")] : []),
    ...(changes.length > 0 ? [gitIn(tree, "commit", "--all", "-m", "Work in progress")] : []),
  ];
}
