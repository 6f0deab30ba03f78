// Which commit a rebase made from which. Git keeps no record of that, but a copy has its original's author, date and subject.

import type { ReflogEntry } from "../platform/git/refs";
import { tryGit } from "../platform/git/run";

const STARTS = /^(rebase|pull)[^:]* \(start\): /;
/** A commit that was reworded, squashed or freed of a conflict has another word here, and is the work of whoever did that. */
const PICKS = /^(rebase|pull)[^:]* \(pick\): /;

export interface Rebase {
  before: string;
  onto: string;
  /** The commits that it made unaided. */
  picks: string[];
}

/** Each under the entry that starts it. `entries` are the oldest first. */
export function rebasesIn(entries: ReflogEntry[]): Map<ReflogEntry, Rebase> {
  const rebases = new Map<ReflogEntry, Rebase>();
  let picks: string[] = [];
  for (const [place, entry] of entries.entries()) {
    const before = entries[place - 1]?.commit;
    if (before && STARTS.test(entry.message)) {
      picks = [];
      rebases.set(entry, { before, onto: entry.commit, picks });
    }
    if (PICKS.test(entry.message)) picks.push(entry.commit);
  }
  return rebases;
}

/**
 * Pairs the commits that it was to replay with their copies: those that it `made`, and those that it `found` in the
 * new base, and for which it skipped the original. A copy that may stem from several is in neither list.
 */
export async function copiesIn(cwd: string, { before, onto, picks }: Rebase, baseCommit: string) {
  const [originals, picked, beneath] = await Promise.all([
    likenessesIn(cwd, [before, `^${onto}`]),
    likenessesIn(cwd, picks, "--no-walk"),
    likenessesIn(cwd, [onto, `^${baseCommit}`]),
  ]);
  const byLikeness = Map.groupBy(originals, ({ likeness }) => likeness);
  const paired = (copies: typeof originals) =>
    copies.flatMap(({ id, likeness }) => {
      const [original, ...others] = byLikeness.get(likeness) ?? [];
      return original && others.length === 0 ? { commit: id, original: original.id } : [];
    });
  const made = paired(picked);
  const replayed = new Set(made.map(({ original }) => original));
  return { made, found: paired(beneath).filter(({ original }) => !replayed.has(original)) };
}

/** The commits in a range, other than merges, the newest first. */
export async function likenessesIn(cwd: string, revisions: string[], ...options: string[]) {
  const format = ["--no-commit-header", "--format=%H %ae %at %s"];
  const args = ["rev-list", "--ignore-missing", "--no-merges", ...format, ...options, "--stdin"];
  const { stdout } = await tryGit(cwd, args, { input: `${revisions.join("\n")}\n` });
  return Array.from(stdout.matchAll(/^(\w+) (.*)/gm), ([, id = "", likeness = ""]) => ({ id, likeness }));
}
