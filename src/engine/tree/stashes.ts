// The stash belongs to the whole repository, so entries that a tree made outlive it. They are named, never touched.

import { join } from "node:path";
import { entryAt } from "../platform/files";
import type { Repository } from "../platform/git/repository";
import { tryGit } from "../platform/git/run";

/** Those made since `since` on a commit that the tree's HEAD has been at, under a branch that it has been on. */
export async function stashesMadeIn(
  { commonDir }: Repository,
  gitDir: string,
  branches: (string | null)[],
  since: string,
) {
  if (!["logs/refs/stash", "reftable"].some((name) => entryAt(join(commonDir, name)))) return [];
  const reflogOf = async (ref: string, format: string) => {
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
  const [moves, stashes] = await Promise.all([
    reflogOf("HEAD", "%H\t%gs"),
    reflogOf("refs/stash", "%gd\t%P\t%ct\t%s\t%gs"),
  ]);
  const commits = new Set(moves.map(([id]) => id));
  const visited = moves.flatMap(([, move = ""]) => /^checkout: moving from (\S+) to (\S+)$/.exec(move)?.slice(1) ?? []);
  const names = new Set([...branches, ...visited, "(no branch)"]);
  return stashes.flatMap(([name = "", parents = "", time, subject = "", message = subject]) => {
    const branch = /^(?:WIP on|On) (.+?): /.exec(subject)?.[1] ?? "";
    const isLater = Number(time) >= Math.floor(Date.parse(since) / 1000);
    return isLater && names.has(branch) && commits.has(parents.split(" ")[0]) ? { name, message } : [];
  });
}
