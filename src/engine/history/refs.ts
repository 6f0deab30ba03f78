// The refs in a checkpoint: HEAD, and the branches and stash entries that a command was about to drop.

import { TreewardError } from "../platform/errors";
import { checkoutOf, HEADS, listBranches, ownRefsInReftable, tipOf } from "../platform/git/refs";
import type { Repository } from "../platform/git/repository";
import { git, gitLines, tryGit } from "../platform/git/run";
import type { Contents } from "../platform/git/status";
import { quote } from "../platform/text";
import type { StashChange } from "../shell/risks";
import { dropsStash } from "../shell/risks";
import { liveLeases } from "../state/store";
import type { Checkout, Checkpoint } from "../tree/checkpoints/history";
import { listStash, STASH, takenBy } from "../tree/stashes";

type SavedBranch = Checkpoint["branches"][number];

/** An undefined name could not be read, and may be any branch. */
export async function branchesAmong({ mainDir }: Repository, names: (string | undefined)[]): Promise<SavedBranch[]> {
  if (names.length === 0) return [];
  const format = "--format=%(refname:lstrip=2) %(objectname) %(upstream:short)";
  return (await gitLines(mainDir, ["for-each-ref", format, HEADS]))
    .map((line) => line.split(" "))
    .map(([name = "", tip = "", upstream = ""]) => ({ name, tip, upstream }))
    .filter(({ name }) => names.includes(name) || names.includes(undefined));
}

/** The whole stash if `changes` drop any of it. */
export async function stashAtRisk(repository: Repository, changes: StashChange[]): Promise<Checkpoint["stash"]> {
  if (!changes.some(dropsStash)) return [];
  const stash = await listStash(repository);
  // A push makes no entry if there is nothing to stash, and only running the line would tell.
  const dropped = [true, false]
    .flatMap((pushes) => takenBy(changes, stash, pushes))
    .filter(({ action }) => action !== "pop");
  const gone = new Set(dropped.map(({ entry }) => entry));
  return gone.size > 0 ? stash.map((entry) => ({ ...entry, isDropped: gone.has(entry) })) : [];
}

/** What a rewind does to refs. */
export interface RefChanges {
  /** Undefined if HEAD is as it was. */
  head: { branch: string | null; tip: string | null } | undefined;
  /** Those that are made again or moved back. Each had the tip `from`, or did not exist. */
  branches: (SavedBranch & { from: string | undefined })[];
  stash: Checkpoint["stash"];
  warnings: string[];
}

export function noRefChanges(): RefChanges {
  return { head: undefined, branches: [], stash: [], warnings: [] };
}

/** The only branches that move are the one that the checkout is on and the one that its lease was given. */
export async function planRefs(
  repository: Repository,
  checkout: Checkout,
  now: Contents,
  saved: Checkpoint,
): Promise<RefChanges> {
  const [refs, stash] = await Promise.all([
    listBranches(repository),
    saved.stash.length > 0 ? listStash(repository) : [],
  ]);
  const ownBranch = checkout.leaseId && liveLeases(repository).get(checkout.leaseId)?.branch;
  const isFree = (name: string) => name === now.branch || !checkoutOf(repository, name);
  const mayMove = (name: string) => !tipOf(refs, name) || ((name === now.branch || name === ownBranch) && isFree(name));

  const changes = noRefChanges();
  const { tip } = saved;
  let { branch } = saved;
  const isInPlace = (name: string) => (tipOf(refs, name) ?? null) === tip;
  if (branch && !(isFree(branch) && (isInPlace(branch) || mayMove(branch)))) {
    if (!tip)
      throw new TreewardError(
        "REWIND_FAILED",
        `${branch} had no commit then, and has one now. Nothing was changed. Use --path for files.`,
      );
    changes.warnings.push(
      `${branch} has moved or is checked out elsewhere, so HEAD is detached at ${tip.slice(0, 10)}.`,
    );
    branch = null;
  }
  if (branch !== now.branch || tip !== now.tip) changes.head = { branch, tip };

  const wanted = saved.branches.filter(({ name }) => name !== saved.branch);
  if (branch && tip) wanted.push({ name: branch, tip, upstream: "" });
  for (const one of wanted) {
    const from = tipOf(refs, one.name);
    if (from === one.tip) continue;
    if (mayMove(one.name)) changes.branches.push({ ...one, from });
    else
      changes.warnings.push(
        `${one.name} stays where it is. To have it as it was: git branch ${quote(`${one.name}-rewound`)} ${one.tip}`,
      );
  }
  changes.stash = saved.stash.filter(
    ({ isDropped, commit }) => isDropped && !stash.some((entry) => entry.commit === commit),
  );
  return changes;
}

export async function applyRefs(repository: Repository, checkout: Checkout, changes: RefChanges, saved: Checkpoint) {
  const { head, branches, stash } = changes;
  const logged = ["-m", `treeward: rewind to checkpoint ${saved.number}`];
  // Killed halfway, git would leave a lock that stops the next attempt.
  const run = (...args: string[]) => git(checkout.path, args, { outlivesUs: true });
  for (const { name, tip, from = "", upstream } of branches) {
    await run("update-ref", ...logged, HEADS + name, tip, from);
    if (!from && upstream) await tryGit(checkout.path, ["branch", `--set-upstream-to=${upstream}`, "--", name]);
  }
  if (head?.branch) await run("symbolic-ref", ...logged, "HEAD", HEADS + head.branch);
  else if (head?.tip) await run("update-ref", ...logged, "--no-deref", "HEAD", head.tip);
  if (head?.branch && !head.tip) await run("update-ref", "-d", HEADS + head.branch);

  for (const { name } of await pausedRefs(checkout.gitDir)) await run("update-ref", "--no-deref", "-d", name);
  for (const { name, id } of saved.ownRefs) await run("update-ref", "--no-deref", name, id);
  if (stash.length > 0) await putBackInStash(repository, saved.stash);
}

/** Those of a paused operation, in a repository that does not keep them as files. */
export async function pausedRefs(gitDir: string): Promise<Checkpoint["ownRefs"]> {
  return (await ownRefsInReftable(gitDir)).filter(({ name }) =>
    /^(REBASE|CHERRY_PICK|REVERT)_HEAD$|^refs\/rewritten\//.test(name),
  );
}

/**
 * Each dropped entry returns to its old place, since whoever has stashed meanwhile expects their entry on top.
 * Git can add only at the top, so the entries above that place are lifted over it: copied first, and dropped after.
 */
async function putBackInStash(repository: Repository, saved: Checkpoint["stash"]): Promise<void> {
  const current = await listStash(repository);
  const wanted = current.toReversed();
  let place = 0;
  for (const entry of saved.toReversed()) {
    const found = wanted.findIndex(({ commit }) => commit === entry.commit);
    if (found >= 0) place = found + 1;
    else if (entry.isDropped) wanted.splice(place++, 0, entry);
  }
  const run = (...args: string[]) => git(repository.mainDir, args, { outlivesUs: true });
  // An expired reflog leaves the ref behind, and git logs no update that changes nothing.
  if (current.length === 0) await run("update-ref", "-d", STASH);
  for (const entry of wanted.slice(wanted.findIndex((one) => !current.includes(one)))) {
    await run("update-ref", "--create-reflog", "-m", entry.message || "Put back by treeward", STASH, entry.commit);
    const commits = (await listStash(repository)).map(({ commit }) => commit);
    const lower = commits.lastIndexOf(entry.commit);
    if (lower > commits.indexOf(entry.commit)) await run("reflog", "delete", "--rewrite", `${STASH}@{${lower}}`);
  }
}
