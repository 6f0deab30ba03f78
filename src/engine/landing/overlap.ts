// The commands that clear uncommitted work out of a move's way, and lose none of it. The stash is shared by every
// worktree, so it is never the advice.

import { join } from "node:path";
import { entryAt } from "../platform/files";
import { git, gitRecords } from "../platform/git/run";
import { firstFree } from "../platform/naming";
import { gitIn, program, unquoted } from "../platform/next-action";
import { IN_POWERSHELL, someOf } from "../platform/text";
import { Setback } from "./setback";

const MOST_PATHS_IN_ADVICE = 20;
/** Neither overwrites a file. */
const [MOVE, MOVE_FLAG] = IN_POWERSHELL ? ["Move-Item", "-LiteralPath"] : ["mv", "-n"];
/** How `git ls-files -v` marks a file that is neither skipped nor assumed unchanged. */
export const ORDINARY = "H";

interface Overlap {
  edited: string[];
  /** Untracked or ignored. */
  loose: string[];
  /** Has each path with a staged change. */
  staged: ReadonlyMap<string, unknown>;
}

/**
 * `mayCommit` allows the advice to commit. That moves the target, after which a landing still works and an undo does
 * not.
 */
export async function overlapIn(checkout: string, { edited, loose, staged }: Overlap, mayCommit: boolean) {
  const [listed, unstaged] = await Promise.all([
    gitRecords(checkout, ["ls-files", "-z", "-v"]),
    gitRecords(checkout, ["ls-files", "-z", "--modified"]).then((paths) => new Set(paths)),
  ]);
  const marks = new Map(listed.map((line) => [line.slice(2), line[0]]));
  const exists = (path: string) => entryAt(join(checkout, path)) !== undefined;
  const hasTwoVersions = (path: string) => staged.has(path) && unstaged.has(path);
  // A file that the person has hidden from git, or has told it to forget, is not meant for a commit.
  const isPlainEdit = (path: string) =>
    marks.has(path) ? marks.get(path) === ORDINARY && !hasTwoVersions(path) : !exists(path);
  const { commit = [], aside = [] } = Object.groupBy(edited, (path) =>
    mayCommit && isPlainEdit(path) ? "commit" : "aside",
  );

  const inCheckout = (...args: string[]) => gitIn(checkout, "--literal-pathspecs", ...args);
  const beside = (path: string, ending: string) =>
    firstFree(join(checkout, `${path}.${ending}`), (name) => !entryAt(name));
  const toRestore = aside.slice(0, MOST_PATHS_IN_ADVICE);
  const commands = [
    ...toRestore
      .filter(hasTwoVersions)
      .map((path) => gitIn(checkout, "cat-file", "--filters", `:0:${path}`, unquoted(">"), beside(path, "staged"))),
    ...[...toRestore.filter(exists), ...loose.slice(0, MOST_PATHS_IN_ADVICE)].map((path) =>
      program(MOVE, unquoted(MOVE_FLAG), join(checkout, path), beside(path, "mine")),
    ),
  ];
  const restore = ["restore", "--source=HEAD", "--staged", "--worktree", "--ignore-skip-worktree-bits"];
  if (toRestore.length > 0) commands.push(inCheckout(...restore, "--", ...toRestore));
  if (commit.length > 0) {
    const which = commit.length > MOST_PATHS_IN_ADVICE ? ["--all"] : ["--", ...(await withRenames(checkout, commit))];
    commands.push(inCheckout("commit", "-m", "Work in progress", ...which));
  }
  const paths = [...edited, ...loose];
  const message = `That would overwrite what is not committed in ${checkout}: ${someOf(paths, 10)}.`;
  return new Setback("TARGET_DIRTY", message, commands, { paths });
}

/** Adds the other name of each staged rename. */
export async function withRenames(checkout: string, paths: string[]): Promise<string[]> {
  const listing = ["diff-index", "--cached", "-z", "--name-status", "--find-renames", "--diff-filter=R", "HEAD", "--"];
  const renames = Array.from((await git(checkout, listing)).matchAll(/R\d+\0([^\0]+)\0([^\0]+)\0/g), (one) =>
    one.slice(1),
  );
  return [...new Set([...paths, ...renames.filter((names) => names.some((name) => paths.includes(name))).flat()])];
}
