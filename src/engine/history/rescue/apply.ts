import { basename, join } from "node:path";
import { TreewardError } from "../../platform/errors";
import { rename } from "../../platform/files";
import { git } from "../../platform/git/run";
import type { HasState } from "../../platform/layout";
import { statePath } from "../../platform/layout";
import { spellerFor } from "../../platform/letter-case";
import { someOf } from "../../platform/text";
import type { EndedLease } from "../../state/lease";
import type { Store } from "../../tree/entries";
import { applyEntries, applyGitEntries, type Entry, mismatches } from "../../tree/entries";
import type { Tree } from "../../tree/inspect";
import { linkSubmodule } from "../../tree/submodules";
import { storeOf } from "../store";
import type { Manifest } from "./manifest";
import { hasIndex, manifestFile, readManifest } from "./manifest";

export interface Rescue extends Manifest {
  store: Store;
}

/** Checks every saved file before anything is made from it. */
export async function openRescue(state: HasState, { leaseId, ending }: EndedLease): Promise<Rescue> {
  const store = storeOf(state);
  const manifest = readManifest(state, leaseId);
  const damaged = [...(await mismatches(store, manifest.files)), ...(await mismatches(store, manifest.git))];
  if (ending.savedFiles > 0 && manifest.files.length === 0) damaged.push("its list of files");
  if (damaged.length === 0) return { ...manifest, store };
  throw new TreewardError(
    "STATE_CORRUPT",
    `The rescue that ${manifestFile(state, leaseId)} lists is damaged (${someOf(damaged)}). Nothing was changed. Its other files are in ${statePath(state, "history", "files")}, under their hashes.`,
  );
}

/** Before the checkout, since they decide which files it writes. */
export function applySparseSettings(rescue: Rescue, { gitDir }: Tree): void {
  applyGitEntries(rescue.store, within(rescue.git, ["config.worktree", "info"]), gitDir);
}

/** Before setup, which could not fetch commits that exist only here. */
export async function applySubmodules(rescue: Rescue, checkout: Tree): Promise<void> {
  applyGitEntries(rescue.store, within(rescue.git, ["modules"]), checkout.gitDir);
  applyEntries(rescue.store, within(rescue.files, submodulePaths(rescue)), checkout.path);
  for (const { path, gitDir } of rescue.submodules)
    await linkSubmodule(join(checkout.path, path), join(checkout.gitDir, gitDir));
}

/** After setup, so that what was saved wins over what setup made. */
export async function applyWork(rescue: Rescue, checkout: Tree, sameHead: boolean): Promise<void> {
  const inSubmodules = new Set(within(rescue.files, submodulePaths(rescue)));
  const isDone = (entry: Entry) => inSubmodules.has(entry) && entry.type !== "folder";
  const files = rescue.files.filter((entry) => !isDone(entry));
  respellFolders(files, checkout.path);
  applyEntries(rescue.store, files, checkout.path);

  const skipped = new Set(within(rescue.git, sameHead ? ["modules"] : ["modules", "HEAD", "reftable"]));
  const gitFiles = rescue.git.filter((entry) => !skipped.has(entry));
  applyGitEntries(rescue.store, gitFiles, checkout.gitDir);
  // An intent to add names the empty blob, which is in no tree and so was not pinned.
  if (hasIndex(rescue)) await git(checkout.path, ["hash-object", "-w", "--stdin"], { input: "" });
}

/** A file is made anew under its saved name, but a folder that is there in another case would keep that. */
function respellFolders(entries: Entry[], tree: string): void {
  const onDiskName = spellerFor(tree);
  if (!onDiskName) return;
  for (const { type, path } of entries) {
    const present = basename(onDiskName(path));
    if (type === "folder" && present !== basename(path)) rename(join(tree, path, "..", present), join(tree, path));
  }
}

function submodulePaths({ submodules }: Rescue): string[] {
  return submodules.map(({ path }) => path);
}

function within(entries: Entry[], tops: string[]): Entry[] {
  return entries.filter(({ path }) => tops.some((top) => path === top || path.startsWith(`${top}/`)));
}

/** For a folder that kept its own files: all that was saved of git's folder for it. */
export function applyGitFiles(rescue: Rescue, gitDir: string, sameHead: boolean): void {
  const skipped = new Set(within(rescue.git, sameHead ? [] : ["HEAD", "reftable"]));
  applyGitEntries(
    rescue.store,
    rescue.git.filter((entry) => !skipped.has(entry)),
    gitDir,
  );
}
