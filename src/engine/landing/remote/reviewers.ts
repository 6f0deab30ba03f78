// What others have added to a lease's branch on a remote. A sync takes that in, and a push never replaces it.

import type { Published } from "../../lineage/published";
import { likenessesIn } from "../../lineage/replays";
import { mergeAside, throwawayCommit } from "../../lineage/throwaway";
import { graphOf, reachedFrom } from "../../platform/git/history";
import type { ReflogEntry } from "../../platform/git/refs";
import { HEADS, reflogOf } from "../../platform/git/refs";
import type { Repository } from "../../platform/git/repository";
import { git, gitLines, gitRecords } from "../../platform/git/run";
import { conflictsIn, type ScratchObjects, withScratchObjects } from "../../platform/git/trial-merge";
import { mapLimited } from "../../platform/parallel";

interface OthersWork {
  /** Their commits whose change the lease lacks, the newest first. */
  missing: { id: string; isMerge: boolean }[];
  /** The remote's branch also has commits that the lease has since rewritten or dropped. */
  hasOutdated: boolean;
}

/** How a branch's reflog tells of a commit that was made on it, and not taken in. */
const MADE_HERE = /^commit\b/;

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
  const reflog = await reflogOf(repository.commonDir, HEADS + published.local);
  const madeHere = madeIn(reflog);
  const [pushed, had, unmatched, theirs, ours, written] = await Promise.all([
    graphOf(cwd, published.commit ? [published.commit] : [], outside),
    graphOf(cwd, [...reflog.map(({ commit }) => commit), published.taken ?? tip], outside),
    gitLines(cwd, ["rev-list", "--right-only", "--cherry-pick", `${tip}...${published.tip}`]),
    likenessesIn(cwd, [published.tip, ...not(outside)]),
    likenessesIn(cwd, [tip, ...not([published.tip, ...targets])]),
    likenessesIn(cwd, [...madeHere], "--no-walk"),
  ]);
  const likenessOf = new Map(theirs.map(({ id, likeness }) => [id, likeness]));
  // A copy is known by its author, date and subject, since a conflict changes its patch. A reviewer's amendment of our
  // commit matches in the same way, so for a commit that we wrote, the reflog must show that we rewrote it.
  const hasCopy = (id: string, likeness: string) => {
    const isAmong = (commits: typeof ours) => commits.some((commit) => commit.likeness === likeness);
    return had.has(id) && isAmong(ours) && (!isAmong(written) || wasRewritten(id, reflog, had));
  };
  const isAccountedFor = async ([id, parents]: [string, string[]]) => {
    const likeness = likenessOf.get(id);
    if (likeness === undefined)
      return madeHere.has(id) || ((pushed.has(id) || had.has(id)) && mergeAddsNothing(repository, id, parents, tip));
    if ((pushed.has(id) || madeHere.has(id)) && !published.theirs?.includes(likeness)) return true;
    if (!unmatched.includes(id) || hasCopy(id, likeness)) return true;
    const [parent] = parents;
    return (
      parent !== undefined &&
      withScratchObjects(repository, (objects) => addsNothing(repository, objects, id, parent, tip))
    );
  };
  const accounted = await mapLimited([...replaced], isAccountedFor);
  const missing = [...replaced].flatMap(([id, parents], at) =>
    accounted[at] ? [] : { id, isMerge: parents.length > 1 },
  );
  return { missing, hasOutdated: missing.length < replaced.size };
}

/** For the record of a push that replaces `published.tip`. */
export async function likenessesOfOthers(
  { mainDir, commonDir }: Repository,
  published: Published,
  targets: string[],
): Promise<string[]> {
  const { local, tip, commit, theirs = [] } = published;
  if (!tip) return theirs;
  const madeHere = madeIn(await reflogOf(commonDir, HEADS + local));
  const known = commit ? [commit, ...targets] : targets;
  const added = await likenessesIn(mainDir, [tip, ...known.map((id) => `^${id}`)]);
  return [...new Set([...theirs, ...added.flatMap(({ id, likeness }) => (madeHere.has(id) ? [] : likeness))])];
}

function madeIn(reflog: ReflogEntry[]): Set<string> {
  return new Set(reflog.flatMap(({ commit, message }) => (MADE_HERE.test(message) ? commit : [])));
}

/** Whether it last left the branch by a move on to new commits, and not by a reset or an undo. */
function wasRewritten(id: string, reflog: ReflogEntry[], graph: Map<string, string[]>): boolean {
  const lastHeld = reflog.findIndex(({ commit }) => reachedFrom(graph, [commit]).has(id));
  const next = reflog[lastHeld - 1];
  if (!next || next.message.startsWith("reset")) return false;
  return !reflog.slice(lastHeld).some(({ commit }) => commit === next.commit);
}

/** A rebase leaves merges out, and with them whatever their authors changed beyond what git merged by itself. */
function mergeAddsNothing(repository: Repository, merge: string, [first, second]: string[], tip: string) {
  return withScratchObjects(repository, async (objects) => {
    if (!first || !second) return false;
    const [unaided] = await mergeAside(repository, objects, [[first, second]], { onto: merge });
    if (!unaided) return false;
    const before = await throwawayCommit(repository.mainDir, unaided.tree, [], { objects });
    const change = await throwawayCommit(repository.mainDir, `${merge}^{tree}`, [before], { objects });
    // The rebase met the same conflicts, and its resolutions there take the place of this one's.
    return addsNothing(repository, objects, change, before, tip, conflictsIn(unaided));
  });
}

/** As when the lease has squashed that commit together with its own. */
async function addsNothing(
  repository: Repository,
  objects: ScratchObjects,
  commit: string,
  parent: string,
  tip: string,
  exceptIn: string[] = [],
) {
  const cwd = repository.mainDir;
  const tree = (await git(cwd, ["rev-parse", `${tip}^{tree}`])).trim();
  const ours = await throwawayCommit(cwd, tree, [parent], { objects });
  const [merge] = await mergeAside(repository, objects, [[ours, commit]], { onto: tip });
  if (!merge) return false;
  const added = await gitRecords(cwd, ["diff-tree", "-r", "-z", "--name-only", tree, merge.tree], { env: objects });
  return [...added, ...conflictsIn(merge)].every((path) => exceptIn.includes(path));
}
