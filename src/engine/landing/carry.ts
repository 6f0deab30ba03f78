// Takes a checkout's uncommitted work along when its branch moves. Git does that by itself for the files that the move
// does not change. For the others, it merges throwaway commits of the index and of the files, so the stash is not needed.

import { join } from "node:path";
import { withScratchTree } from "../history/uncommitted";
import { throwawayCommit } from "../lineage/throwaway";
import { entryAt } from "../platform/files";
import { git, gitRecords } from "../platform/git/run";
import { pathIn } from "../platform/git/status";
import { conflictsIn, mergeEach } from "../platform/git/trial-merge";
import { ORDINARY, overlapIn, withRenames } from "./overlap";
import { Conflict } from "./setback";
import type { Carried, Change, Leap, Movable, Overlay } from "./target-checkout";
import { changesBetween, differingFrom, looseFilesInTheWay } from "./target-checkout";

const NO_OVERLAY: Overlay = { staged: [], files: [] };

/**
 * Undefined if git needs no help. Throws a `Conflict`, or a setback for a file that is in the way. An undo gives in
 * `expected` the work that it should find, and what that is to become. The edits of the files in `remade` are left behind.
 */
export async function carryAlong(
  movable: Movable,
  { from, to }: Leap,
  expected?: Carried,
  remade: string[] = [],
): Promise<Carried | undefined> {
  const { checkout, changes } = movable;
  const cwd = checkout.path;
  const lines = [expected?.before, expected?.after].flatMap((side) => (side ? [...side.staged, ...side.files] : []));
  const concerned = await withPaths(cwd, from, changes, [...lines.map(pathIn), ...(await otherNamesOf(movable))]);
  const before = await overlayOn({ ...movable, changes: concerned }, from);
  if (!expected && before.files.length + before.staged.length === 0) {
    await requireNothingLoose(cwd, changes);
    return undefined;
  }

  const kept = before.files.filter((line) => !remade.includes(pathIn(line)));
  const [ours, base, theirs] = await Promise.all([
    treesOf(cwd, from, { ...before, files: kept }),
    treesOf(cwd, from, expected?.before ?? NO_OVERLAY),
    treesOf(cwd, to, expected?.after ?? NO_OVERLAY),
  ]);
  const merged = {
    staged: await mergeTrees(cwd, base.staged, ours.staged, theirs.staged),
    files: await mergeTrees(cwd, base.files, ours.files, theirs.files),
  };
  const linesTo = async (tree: string) => (await changesBetween(cwd, to, tree)).map((change) => change.to);
  const after = { staged: await linesTo(merged.staged), files: await linesTo(merged.files) };
  await requireNothingLoose(cwd, await changesBetween(cwd, ours.files, merged.files));

  // An edit that follows a renamed file out of a sparse checkout's cone would not be written.
  const [had, has] = [new Set(before.files.map(pathIn)), new Set(after.files.map(pathIn))];
  if (entryAt(join(checkout.gitDir, "info", "sparse-checkout")) && !expected && !has.isSubsetOf(had))
    throw new Conflict([...had.difference(has)]);
  return { before, after };
}

/** The ids of the trees that the index and the files make, as far as the overlay tells of them. */
export async function treesOf(cwd: string, commit: string, overlay: Overlay): Promise<Record<keyof Overlay, string>> {
  const treeWith = async (lines: string[]) =>
    lines.length > 0 ? withScratchTree(cwd, commit, {}, (scratch) => scratch.stage(lines)) : `${commit}^{tree}`;
  const [staged, files] = await Promise.all([treeWith(overlay.staged), treeWith(overlay.files)]);
  return { staged, files };
}

/** A change to a file follows it to the name that is staged for it. */
async function otherNamesOf({ checkout, changes, staged }: Movable): Promise<string[]> {
  const gone = changes.flatMap(({ path }) => (staged.get(path)?.status === "D" ? path : []));
  return gone.length > 0 ? withRenames(checkout.path, gone) : [];
}

/** Adds paths that the move itself does not change. */
async function withPaths(cwd: string, from: string, changes: Change[], paths: string[]): Promise<Change[]> {
  const more = new Set(paths).difference(new Set(changes.map(({ path }) => path)));
  const listed = more.size > 0 ? await gitRecords(cwd, ["ls-tree", "-r", "-z", "--full-tree", from]) : [];
  const entries = new Map(listed.map((record) => [pathIn(record), record.replace(/ [a-z]+ /, " ")]));
  const others = [...more].map((path) => {
    const entry = entries.get(path) ?? `000000 ${"0".repeat(from.length)}\t${path}`;
    return { path, from: entry, to: entry };
  });
  return [...changes, ...others];
}

/** The uncommitted work in the files of `changes`. */
async function overlayOn({ checkout, changes, staged: inIndex }: Movable, tip: string): Promise<Overlay> {
  const cwd = checkout.path;
  const staged = changes.flatMap(({ path }) => inIndex.get(path)?.to ?? []);
  const asIndexed = changes.map(({ path, from }) => {
    const line = inIndex.get(path)?.to ?? from;
    return { path, from: line, to: line };
  });
  const edited = [...(await differingFrom(checkout, asIndexed))];
  if (staged.length + edited.length === 0) return NO_OVERLAY;

  await requireNothingHidden(cwd, edited);
  const files = await withScratchTree(cwd, tip, {}, async (scratch) => {
    await scratch.stage(staged);
    await scratch.take(edited);
  });
  return { staged, files: (await changesBetween(cwd, tip, files)).map(({ to }) => to) };
}

async function mergeTrees(cwd: string, base: string, ours: string, theirs: string): Promise<string> {
  const root = await throwawayCommit(cwd, base, []);
  const [one, other] = await Promise.all([throwawayCommit(cwd, ours, [root]), throwawayCommit(cwd, theirs, [root])]);
  const [merge] = await mergeEach([[one, other]], (args, input) => git(cwd, args, { input }));
  if (!merge?.isClean) throw new Conflict(merge ? conflictsIn(merge) : []);
  return merge.tree;
}

/** As git does, this refuses an edit that the person has told it not to see. */
async function requireNothingHidden(cwd: string, edited: string[]): Promise<void> {
  const flagged = (await gitRecords(cwd, ["ls-files", "-z", "-v"])).filter((line) => !line.startsWith(ORDINARY));
  const hidden = [...new Set(flagged.map((line) => line.slice(2))).intersection(new Set(edited))];
  if (hidden.length > 0) throw await overlapIn(cwd, { edited: hidden, loose: [], staged: new Map() }, false);
}

async function requireNothingLoose(cwd: string, changes: Change[]): Promise<void> {
  const loose = looseFilesInTheWay(cwd, changes);
  if (loose.length > 0) throw await overlapIn(cwd, { edited: [], loose, staged: new Map() }, false);
}
