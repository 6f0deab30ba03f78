// The files and the index of a rewind. A file comes from the checkpoint's copy if it has one, and else from git.

import { copyFileSync, rmSync, utimesSync } from "node:fs";
import { dirname, join } from "node:path";
import { deleteTree } from "../../platform/delete";
import { TreewardError } from "../../platform/errors";
import { entryAt, listFolder, rename } from "../../platform/files";
import { git, gitRecords } from "../../platform/git/run";
import { withScratchIndex } from "../../platform/git/scratch-index";
import type { Contents } from "../../platform/git/status";
import { foldersAbove, isUnder } from "../../platform/paths";
import type { Entry } from "../entries";
import { applyEntries, changedAmong } from "../entries";
import type { Checkout, Checkpoint, History } from "./history";
import { isOfIndex } from "./view";

export interface FileChanges {
  /** The saved entries that differ from what is there now. */
  fromStore: Entry[];
  /** Tracked files that had no edits then, and are different now. */
  fromGit: string[];
  /** Tracked and untracked files that have been made since. */
  newer: string[];
  /** All that the first two overwrite. */
  replaced: string[];
}

/** With `only`, nothing is deleted. */
export async function planFiles(
  checkout: Checkout,
  history: History,
  saved: Checkpoint,
  now: Contents,
  only?: string[],
): Promise<FileChanges> {
  const top = checkout.path;
  const [then, current] = await Promise.all([
    withSavedIndex(checkout, history, saved, (env) => listIndex(top, env)),
    listIndex(top, {}),
  ]);
  const isAsked = only ? isUnder(only) : () => true;
  const missing = only?.find(
    (path) => ![...then.keys(), ...saved.files.map((entry) => entry.path)].some(isUnder([path])),
  );
  if (missing !== undefined && saved.cause !== "rewind" && saved.cause !== "stop")
    throw new TreewardError(
      "CHECKPOINT_NOT_FOUND",
      `Checkpoint ${saved.number} does not hold ${missing}. Nothing was changed.`,
    );

  const changed = await changedAmong(top, saved.files);
  const isFolderNow = (path: string) => entryAt(join(top, path))?.isDirectory();
  // A file behind a link that has taken a folder's place may look unchanged.
  const isInLostFolder = isUnder(
    changed.flatMap(({ type, path }) => (type === "folder" && !isFolderNow(path) ? path : [])),
  );
  const isChanged = new Set(changed);
  const fromStore = saved.files.filter(
    (entry) =>
      (isChanged.has(entry) || isInLostFolder(entry.path)) && isAsked(entry.path) && !(only && entry.type === "absent"),
  );

  const isSettled = isUnder([
    ...saved.files.flatMap(({ type, path }) => (type === "folder" ? [] : path)),
    ...saved.leftOut,
  ]);
  const wasFolder = new Set(saved.files.flatMap(({ type, path }) => (type === "folder" ? path : [])));
  const isEdited = new Set(now.edited);
  const fromGit = [...then].flatMap(([path, line]) => {
    if ((current.get(path) === line && !isEdited.has(path)) || isSettled(path) || !isAsked(path)) return [];
    const isThere = entryAt(join(top, path));
    if (line.includes(" 160000 ")) return isThere ? [] : path;
    // Outside a sparse checkout's cone, a file is meant to be absent.
    return wasFolder.has(path) || (/^s/i.test(line) && !isThere) ? [] : path;
  });

  const written = [
    ...fromStore.filter(({ type, path }) => type !== "folder" || !isFolderNow(path)).map(({ path }) => path),
    ...fromGit,
  ];
  const inTheWay = written.flatMap(foldersAbove).filter((path) => isFolderNow(path) === false);
  const wasPassedOver = isUnder(saved.passedOver);
  const isNewer = (path: string) =>
    !then.has(path) && !isSettled(path) && !wasPassedOver(path) && isFolderNow(path) === false;
  const newer = only ? [] : [...new Set([...current.keys(), ...now.untracked])].filter(isNewer);
  return { fromStore, fromGit, newer, replaced: [...new Set([...written, ...inTheWay])] };
}

export async function applyFiles(
  checkout: Checkout,
  history: History,
  saved: Checkpoint,
  changes: FileChanges,
  withIndex: boolean,
): Promise<void> {
  const { path: top, gitDir } = checkout;
  for (const path of changes.newer) deleteTree(join(top, path));
  const wasFolder = new Set(saved.files.map(({ path }) => path));
  for (const folder of [...new Set(changes.newer.flatMap(foldersAbove))].sort().reverse()) {
    // Whoever runs this may stand in it.
    const isInUse = wasFolder.has(folder) || join(top, folder) === process.cwd();
    if (!isInUse && listFolder(join(top, folder)).length === 0) deleteTree(join(top, folder));
  }

  await withSavedIndex(checkout, history, saved, async (env) => {
    const write = ["checkout-index", "--force", "--index", "--ignore-skip-worktree-bits", "-z", "--stdin"];
    if (changes.fromGit.length > 0)
      await git(top, write, { env, input: changes.fromGit.join("\0"), timeoutMs: CHECKOUT_MS });
    const paths = new Set(
      [...changes.fromStore.map(({ path }) => path), ...changes.fromGit].flatMap((path) => [
        path,
        ...foldersAbove(path),
      ]),
    );
    // With their old times, a build would take them for older than what it has made since.
    const entries = saved.files
      .filter(({ path }) => paths.has(path))
      .map((entry) => ({ ...entry, mtimeMs: Date.now() }));
    applyEntries(history.store, entries, top);
    if (withIndex) await installIndex(env.GIT_INDEX_FILE, top, gitDir);
  });
}

/** Filters and a partial clone may have to fetch. */
const CHECKOUT_MS = 600_000;

/** By a rename rather than under git's lock, which a kill would leave behind. */
async function installIndex(draft: string, top: string, gitDir: string): Promise<void> {
  const [index, written] = [join(gitDir, "index"), entryAt(draft)];
  if (!written) return rmSync(index, { force: true });
  // An intent to add names the empty blob, which is in no tree and so was not pinned.
  await git(top, ["hash-object", "-w", "--stdin"], { input: "" });
  const beside = `${index}.treeward`;
  copyFileSync(draft, beside);
  // Git trusts an entry only if the index is newer than the file.
  utimesSync(beside, written.atime, written.mtime);
  rename(beside, index);
}

function withSavedIndex<Result>(
  { gitDir }: Checkout,
  { store }: History,
  { git }: Checkpoint,
  task: (env: { GIT_INDEX_FILE: string }) => Promise<Result>,
) {
  return withScratchIndex((env) => {
    const { own = [], shared = [] } = Object.groupBy(git.filter(isOfIndex), ({ path }) =>
      path === "index" ? "own" : "shared",
    );
    applyEntries(store, own, dirname(env.GIT_INDEX_FILE));
    applyEntries(
      store,
      shared.filter(({ path }) => !entryAt(join(gitDir, path))),
      gitDir,
    );
    return task(env);
  });
}

/** Each path with its flag, mode, object and stage. */
async function listIndex(top: string, env: Record<string, string>): Promise<Map<string, string>> {
  const records = await gitRecords(top, ["ls-files", "-z", "--stage", "-v"], { env });
  return new Map(
    records.map((record) => [record.slice(record.indexOf("\t") + 1), record.slice(0, record.indexOf("\t"))]),
  );
}
