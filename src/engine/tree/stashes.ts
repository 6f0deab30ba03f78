// The stash belongs to the whole repository, so entries that a tree made outlive it.

import { join } from "node:path";
import { entryAt } from "../platform/files";
import { reflogOf } from "../platform/git/refs";
import type { Repository } from "../platform/git/repository";
import { tryGit } from "../platform/git/run";
import type { StashChange } from "../shell/risks";

export const STASH = "refs/stash";

/** The top first. */
export async function listStash({ commonDir }: Repository): Promise<{ commit: string; message: string }[]> {
  return (await reflogOf(commonDir, STASH)).map(({ commit, message }) => ({ commit, message }));
}

/** The entries that a line's commands take off `stash`. `pushes` says whether each `git stash push` in it adds one. */
export function takenBy<Entry>(changes: StashChange[], stash: Entry[], pushes: boolean) {
  const left: (Entry | undefined)[] = [...stash];
  return changes.flatMap(({ action, entry: place }) => {
    if (action === "push" && pushes) left.unshift(undefined);
    if (action === "push") return [];
    // An entry that cannot be read may be any of them.
    const taken = place === undefined ? left : left.splice(place, 1);
    return taken.flatMap((entry) => (entry === undefined ? [] : { action, entry }));
  });
}

/** Those made since `since` on a commit that the tree's HEAD has been at, under a branch that it has been on. */
export async function stashesMadeIn(
  { commonDir }: Repository,
  gitDir: string,
  branches: (string | null)[],
  since: string,
) {
  if (!["logs/refs/stash", "reftable"].some((name) => entryAt(join(commonDir, name)))) return [];
  const logOf = async (ref: string, format: string) => {
    const { stdout } = await tryGit(gitDir, [
      "--git-dir=.",
      "log",
      "--walk-reflogs",
      "--no-show-signature",
      `--format=${format}`,
      ref,
      "--",
    ]);
    return stdout.split("\n").map((line) => line.split("\t"));
  };
  const [moves, stashes] = await Promise.all([logOf("HEAD", "%H\t%gs"), logOf(STASH, "%gd\t%H\t%P\t%ct\t%s\t%gs")]);
  const commits = new Set(moves.map(([id]) => id));
  const visited = moves.flatMap(([, move = ""]) => /^checkout: moving from (\S+) to (\S+)$/.exec(move)?.slice(1) ?? []);
  const names = new Set([...branches, ...visited, "(no branch)"]);
  return stashes.flatMap(([name = "", commit = "", parents = "", time, subject = "", message = subject]) => {
    const branch = /^(?:WIP on|On) (.+?): /.exec(subject)?.[1] ?? "";
    const isLater = Number(time) >= Math.floor(Date.parse(since) / 1000);
    return isLater && names.has(branch) && commits.has(parents.split(" ")[0]) ? { name, commit, message } : [];
  });
}
