// The branches that were made or renamed in a lease's tree, beside the one it was given. Git does not record where a
// branch was made, so this reads it from the reflogs. A wrong "yes" only keeps a branch and lists one more.

import { branchIn, HEADS, type Ref, type ReflogEntry, reflogOf, tipOf, trunkNames } from "../platform/git/refs";
import type { Repository } from "../platform/git/repository";
import { mapLimited } from "../platform/parallel";
import type { Lease } from "../state/lease";

const SWITCH_OR_RENAME = /^(?:checkout: moving from |Branch: renamed refs\/heads\/)(\S+) to (?:refs\/heads\/)?(\S+)$/;
/** How a branch moves when someone works on it, as opposed to being pointed at a commit. */
const WORKED_ON = /^(commit|merge|pull|rebase|cherry-pick|revert|am)\b/;

/** `gitDir` is git's folder for the tree, if it still has one. The branches in `accounted` belong to other leases. */
export async function findSideBranches(
  repository: Repository,
  lease: Lease,
  { refs, gitDir, accounted }: { refs: Ref[]; gitDir: string | undefined; accounted: Set<string> },
): Promise<string[]> {
  const others = new Set([...accounted, ...trunkNames(repository, refs), lease.branch, lease.baseRef, lease.target]);
  const candidates = refs
    .filter(({ name, target }) => name.startsWith(HEADS) && !target)
    .map(({ name, commit }) => ({ branch: name.slice(HEADS.length), tip: commit }))
    .filter(({ branch }) => !others.has(branch));
  if (candidates.length === 0) return [];

  const moves = gitDir ? await reflogOf(gitDir, "HEAD") : [];
  const switches = moves.flatMap(({ message }) => SWITCH_OR_RENAME.exec(message)?.slice(1) ?? []);
  const checkedOut = new Set([gitDir && branchIn(gitDir), ...switches]);
  const visited = new Set([tipOf(refs, lease.branch), ...moves.map(({ commit }) => commit)]);
  visited.delete(lease.baseCommit);
  const start = Math.floor(Date.parse(lease.createdAt) / 1000);
  const isRecent = (entry: ReflogEntry | undefined) => !entry || entry.at >= start;

  const suspects = candidates.filter(({ branch, tip }) => checkedOut.has(branch) || visited.has(tip));
  const found = await mapLimited(suspects, async ({ branch, tip }) => {
    const log = await reflogOf(repository.commonDir, HEADS + branch);
    const [last, first] = [log[0], log.at(-1)];
    const onlyTracksRemote = log.length === 1 && last?.message.includes("Created from refs/remotes/");
    const wasRenamed = log.some((entry) => isRecent(entry) && entry.message.startsWith("Branch: renamed"));
    const wasMadeHere = checkedOut.has(branch) && (isRecent(first) || wasRenamed);
    const isCopy = visited.has(tip) && isRecent(last) && !WORKED_ON.test(last?.message ?? "");
    return !onlyTracksRemote && (wasMadeHere || isCopy) ? [branch] : [];
  });
  return found.flat();
}
