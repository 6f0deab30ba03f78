// Copies one checkout's uncommitted changes into a new tree, and leaves the source as it is.

import { basename, dirname, join } from "node:path";
import { TreewardError } from "../platform/errors";
import { entryAt } from "../platform/files";
import type { IndexCopy } from "../platform/git/index-lock";
import { gitDirOf } from "../platform/git/locate";
import type { Repository } from "../platform/git/repository";
import { git, gitRecords, tryGit } from "../platform/git/run";
import { withScratchIndex } from "../platform/git/scratch-index";
import { readContents } from "../platform/git/status";
import { foldersAbove, isWithin } from "../platform/paths";
import { someOf } from "../platform/text";
import type { EndedLease } from "../state/lease";
import type { Entry, Store } from "../tree/entries";
import { applyEntries, applyGitEntries, byPath, describeEntries } from "../tree/entries";
import { openRescue } from "./rescue/apply";
import { hasIndex } from "./rescue/manifest";

export interface Changes {
  /** The commit that they were made on. */
  tip: string | null;
  /** The files are read from here. */
  store: Store;
  entries: Entry[];
  /** Lines for `git update-index --index-info`. */
  staged: string[];
  /** Folders with a repository of their own, which are not copied. */
  skipped: string[];
}

export async function changesIn(folder: string): Promise<Changes> {
  const { tip, edited, untracked, staged } = await readContents(folder, (await gitDirOf(folder)) ?? folder);
  const isRepository = (path: string) =>
    entryAt(join(folder, path))?.isDirectory() && entryAt(join(folder, path, ".git"));
  const { skipped = [], paths = [] } = Object.groupBy(new Set([...edited, ...untracked, ...staged]), (path) =>
    isRepository(path) ? "skipped" : "paths",
  );
  return {
    tip,
    store: byPath(folder),
    skipped,
    entries: describeEntries(folder, paths),
    staged: await stagedIn(folder, tip, {}),
  };
}

/** The changes in an ended lease's rescue. */
export async function changesSavedFor(repository: Repository, lease: EndedLease): Promise<Changes> {
  const rescue = await openRescue(repository, lease);
  const { tip } = lease.ending;
  const skipped = rescue.files.flatMap(({ path }) => (basename(path) === ".git" ? dirname(path) : []));
  const entries = rescue.files.filter(({ path }) => !skipped.some((folder) => isWithin(folder, path)));
  const staged = hasIndex(rescue)
    ? await withSavedIndex(rescue.store, rescue.git, (env) => stagedIn(repository.mainDir, tip, env))
    : [];
  return { tip, store: rescue.store, skipped, entries, staged };
}

/** As in `git switch`, changes go to another commit only if their files are the same there. */
export async function checkChangesFit({ mainDir }: Repository, changes: Changes, commit: string): Promise<void> {
  if (changes.tip === commit || changes.tip === null) return;
  const differing = new Set(
    await gitRecords(mainDir, ["diff-tree", "-r", "-z", "--name-only", "--no-renames", changes.tip, commit]),
  );
  const clashes = changes.entries.flatMap(({ path }) => (differing.has(path) ? path : []));
  if (clashes.length === 0) return;
  const problem = `The changes to ${someOf(clashes)} were made on another version than this tree would start from`;
  throw new TreewardError("USAGE", `${problem}. Leave out --with-changes, or the other start. Nothing was made.`);
}

/** Returns warnings for the lease. */
export async function copyChanges({ store, entries, staged, skipped }: Changes, tree: string): Promise<string[]> {
  if (staged.length > 0) await git(tree, ["update-index", "-z", "--index-info"], { input: `${staged.join("\0")}\0` });
  // A rescue also holds ignored files, which belong to the lease that had them.
  const { stdout } = await tryGit(tree, ["check-ignore", "-z", "--stdin"], {
    input: entries.map(({ path }) => `./${path}\0`).join(""),
  });
  const ignored = new Set(stdout.split("\0").map((path) => path.slice("./".length)));
  const files = entries.filter(({ type, path }) => type !== "folder" && !ignored.has(path));
  const folders = new Set(files.flatMap(({ path }) => foldersAbove(path)));
  const wanted = new Set(files);
  applyEntries(
    store,
    entries.filter((entry) => wanted.has(entry) || folders.has(entry.path)),
    tree,
  );
  return skipped.length > 0
    ? [`The changes in ${someOf(skipped)} were not copied: each is a repository of its own.`]
    : [];
}

/** A file in conflict has no one staged version, and is copied as an edit. */
export async function stagedIn(cwd: string, tip: string | null, env: Record<string, string>): Promise<string[]> {
  if (tip === null) return [];
  const diff = [
    "diff-index",
    "--cached",
    "-z",
    "--no-renames",
    "--ita-invisible-in-index",
    "--ignore-submodules=none",
    "--diff-filter=u",
    tip,
    "--",
  ];
  const records = await gitRecords(cwd, diff, { env });
  return records.flatMap((record, index) => {
    const [, mode, , id] = record.split(" ");
    return index % 2 === 0 ? `${mode} ${id}\t${records[index + 1]}` : [];
  });
}

/** `git` are the saved files of git's folder for a checkout. */
export function withSavedIndex<Result>(store: Store, git: Entry[], task: (env: IndexCopy) => Promise<Result>) {
  return withScratchIndex((env) => {
    const ofIndex = git.filter(({ path }) => path === "index" || path.startsWith("sharedindex."));
    applyGitEntries(store, ofIndex, dirname(env.GIT_INDEX_FILE));
    return task(env);
  });
}
