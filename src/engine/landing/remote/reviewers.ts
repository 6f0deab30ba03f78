// What others have added to a lease's branch on a remote. A sync takes that in, and a push never replaces it.

import type { Published } from "../../lineage/published";
import { likenessesIn } from "../../lineage/replays";
import { mergeAside, throwawayCommit } from "../../lineage/throwaway";
import { graphOf } from "../../platform/git/history";
import { HEADS, reflogOf } from "../../platform/git/refs";
import type { Repository } from "../../platform/git/repository";
import { git, gitLines } from "../../platform/git/run";
import { withScratchObjects } from "../../platform/git/trial-merge";
import { mapLimited } from "../../platform/parallel";

interface OthersWork {
  /** Their commits whose change the lease lacks, the newest first. */
  missing: { id: string; isMerge: boolean }[];
  /** The remote's branch also has commits that the lease has since rewritten or dropped. */
  hasOutdated: boolean;
}

/** `tip` is the lease's, and `targets` are the commits of its target. */
export async function othersWorkOn(
  repository: Repository,
  published: Published & { tip: string },
  tip: string,
  targets: string[],
): Promise<OthersWork> {
  const cwd = repository.mainDir;
  const outside = [tip, ...targets];
  const replaced = await graphOf(cwd, [published.tip], outside);
  if (replaced.size === 0) return { missing: [], hasOutdated: false };

  const not = (commits: string[]) => commits.map((commit) => `^${commit}`);
  const once = (await reflogOf(repository.commonDir, HEADS + published.local)).map(({ commit }) => commit);
  const [pushed, had, unmatched, theirs, ours] = await Promise.all([
    graphOf(cwd, published.commit ? [published.commit] : [], outside),
    graphOf(cwd, [...once, published.taken ?? tip], outside),
    gitLines(cwd, ["rev-list", "--right-only", "--cherry-pick", `${tip}...${published.tip}`]),
    likenessesIn(cwd, [published.tip, ...not(outside)]),
    likenessesIn(cwd, [tip, ...not([published.tip, ...targets])]),
  ]);
  const likenessOf = new Map(theirs.map(({ id, likeness }) => [id, likeness]));
  const isAccountedFor = async ([id, parents]: [string, string[]]) => {
    const likeness = likenessOf.get(id);
    if (likeness === undefined) return pushed.has(id) || had.has(id);
    if (pushed.has(id) && !published.theirs?.includes(likeness)) return true;
    // A rebase that met a conflict changes a commit's patch, and keeps its author, date and subject.
    if (!unmatched.includes(id) || (had.has(id) && ours.some((copy) => copy.likeness === likeness))) return true;
    return parents[0] !== undefined && addsNothing(repository, id, parents[0], tip);
  };
  const accounted = await mapLimited([...replaced], isAccountedFor);
  const missing = [...replaced].flatMap(([id, parents], at) =>
    accounted[at] ? [] : { id, isMerge: parents.length > 1 },
  );
  return { missing, hasOutdated: missing.length < replaced.size };
}

/** For the record of a push that replaces `published.tip`. */
export async function likenessesOfOthers(
  { mainDir }: Repository,
  published: Published,
  targets: string[],
): Promise<string[]> {
  const { tip, commit, theirs = [] } = published;
  const added = tip && commit ? await likenessesIn(mainDir, [tip, ...[commit, ...targets].map((id) => `^${id}`)]) : [];
  return [...new Set([...theirs, ...added.map(({ likeness }) => likeness)])];
}

/** As when the lease has squashed that commit together with its own. */
function addsNothing(repository: Repository, commit: string, parent: string, tip: string): Promise<boolean> {
  const cwd = repository.mainDir;
  return withScratchObjects(repository, async (objects) => {
    const tree = (await git(cwd, ["rev-parse", `${tip}^{tree}`])).trim();
    const ours = await throwawayCommit(cwd, tree, [parent], { objects });
    const [merge] = await mergeAside(repository, objects, [[ours, commit]], { onto: tip });
    return Boolean(merge?.isClean) && merge?.tree === tree;
  });
}
