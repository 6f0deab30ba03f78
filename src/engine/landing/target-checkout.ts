// The checkout that has a landing's target, and whether it can follow a move without losing anything. Only the files
// that the move changes are looked at, so the cost does not grow with the checkout.

import { join } from "node:path";
import type { Move } from "../lineage/landings";
import { requireReplaceable, requireWritable } from "../platform/access";
import { entryAt, everythingIn } from "../platform/files";
import { holdsBranch } from "../platform/git/refs";
import type { Repository } from "../platform/git/repository";
import { registrations } from "../platform/git/repository";
import { git } from "../platform/git/run";
import { editedAmong } from "../platform/git/status";
import { type CommandLine, gitIn, treeward } from "../platform/next-action";
import { foldersAbove } from "../platform/paths";
import { someOf } from "../platform/text";
import { describeWork } from "../tree/holdings";
import type { Tree } from "../tree/inspect";
import { pausedOperations } from "../tree/paused";
import { overlapIn } from "./overlap";
import { Setback } from "./setback";

const EVERY_PATH = ["-z", "--no-renames", "--ignore-submodules=none"];
const [ABSENT, SUBMODULE] = ["000000", "160000"];

/** A branch's way from one commit to another. */
export interface Leap extends Pick<Move, "target" | "from" | "to" | "refEdits"> {
  carried?: Carried;
}

/** Uncommitted work, as the lines for `git update-index --index-info` that make the index and the files of a commit. */
export interface Overlay {
  staged: string[];
  files: string[];
}

/** The uncommitted work in the files that a leap changes, on either side of it. See carry.ts. */
export interface Carried {
  before: Overlay;
  after: Overlay;
}

/** A path that differs between two commits. Each side is a line for `git update-index --index-info`. */
export interface Change {
  path: string;
  from: string;
  to: string;
}

/** Git allows one, unless it is forced. */
export function checkoutsWith(repository: Repository, branch: string): Tree[] {
  const { mainCheckout, commonDir } = repository;
  const main = mainCheckout ? [{ path: mainCheckout, gitDir: commonDir }] : [];
  return [...main, ...registrations(repository)].filter(({ gitDir }) => holdsBranch(repository, gitDir, branch));
}

/** Throws a setback unless the checkout, if there is one, can follow without a change to its uncommitted work. */
export async function requireClearWay(
  repository: Repository,
  leap: Leap & Partial<Pick<Move, "purpose">>,
): Promise<void> {
  const movable = await requireMovable(repository, leap);
  if (!movable) return;
  const { checkout, changes, staged } = movable;
  const differing = await differingFrom(checkout, changes);
  const edited = changes.flatMap(({ path }) => (staged.has(path) || differing.has(path) ? path : []));
  const loose = looseFilesInTheWay(checkout.path, changes).filter((file) => !edited.includes(file));
  if (edited.length + loose.length > 0)
    throw await overlapIn(checkout.path, { edited, loose, staged }, leap.purpose !== "undo");
}

/** Throws a setback unless the checkout is at rest and can be written. Undefined if the branch has none. */
export async function requireMovable(repository: Repository, { target, from, to }: Leap) {
  const [checkout, second] = checkoutsWith(repository, target);
  if (!checkout) return undefined;
  const { path, gitDir } = checkout;
  const refuse = (problem: string, next: CommandLine, paths: string[] = []) =>
    new Setback("TARGET_DIRTY", `${target} is checked out in ${path}, ${problem}.`, [next], { paths });
  if (second) throw refuse(`and also in ${second.path}`, gitIn(second.path, "switch", "--detach"));
  if (!entryAt(join(path, ".git"))) throw refuse("which cannot be seen from here", treeward("prune"));
  requireWritable(path, gitDir);
  const paused = await pausedOperations(gitDir);
  if (paused.length > 0)
    throw refuse(`which has ${describeWork(paused)}. Finish or abort that first`, gitIn(path, "status"));

  const [changes, staged] = await Promise.all([changesBetween(path, from, to), stagedIn(path)]);
  requireReplaceable(
    path,
    changes.map((change) => change.path),
  );
  const unmerged = [...staged].flatMap(([file, { status }]) => (status === "U" ? file : []));
  if (unmerged.length > 0)
    throw refuse(`which has unresolved conflicts in ${someOf(unmerged)}`, gitIn(path, "status"), unmerged);
  return { checkout, changes, staged };
}

export type Movable = NonNullable<Awaited<ReturnType<typeof requireMovable>>>;

export async function changesBetween(cwd: string, from: string, to: string): Promise<Change[]> {
  return changesIn(await git(cwd, ["diff-tree", "-r", ...EVERY_PATH, from, to]));
}

/** Each with git's status letter. */
function changesIn(rawDiff: string): (Change & { status: string })[] {
  return Array.from(
    rawDiff.matchAll(/:(\d+) (\d+) (\w+) (\w+) (\w+)\0([^\0]+)\0/g),
    ([, oldMode, newMode, oldId, newId, status = "", path = ""]) => ({
      path,
      status,
      from: `${oldMode} ${oldId}\t${path}`,
      to: `${newMode} ${newId}\t${path}`,
    }),
  );
}

export function isFile(side: string): boolean {
  return !side.startsWith(ABSENT) && !side.startsWith(SUBMODULE);
}

/** The files that are not as the first commit has them, whatever the index claims. */
export async function differingFrom({ path, gitDir }: Tree, changes: Change[]): Promise<Set<string>> {
  const isSparse = entryAt(join(gitDir, "info", "sparse-checkout")) !== undefined;
  const mayBeMissing = ({ to }: Change) => isSparse || !isFile(to);
  const expected = changes.filter((one) => isFile(one.from) && (!mayBeMissing(one) || entryAt(join(path, one.path))));
  const entries = expected.map(({ from }) => from);
  return new Set(await editedAmong(path, entries));
}

async function stagedIn(cwd: string) {
  const diff = await git(cwd, ["diff-index", "--cached", ...EVERY_PATH, "HEAD", "--"]);
  return new Map(changesIn(diff).map((change) => [change.path, change]));
}

/** What lies where a changed file or its folder belongs. Git would overwrite it without a word if it is ignored. */
export function looseFilesInTheWay(top: string, changes: Change[]): string[] {
  const at = (path: string) => entryAt(join(top, path));
  const isPlainEntry = (path: string) => at(path)?.isDirectory() === false;
  // By inode, because a file system that ignores case shows a file under its new spelling too.
  const tracked = new Set(changes.flatMap(({ path, from }) => (isFile(from) ? (at(path)?.ino ?? []) : [])));
  const isLoose = (path: string) => isPlainEntry(path) && !tracked.has(at(path)?.ino ?? Number.NaN);
  const found = changes.flatMap(({ path, to }) => {
    const blocker = [...foldersAbove(path), path].find(isLoose);
    return blocker ?? (isFile(to) && everythingIn(top, path).some(isLoose) ? path : []);
  });
  return [...new Set(found)];
}
