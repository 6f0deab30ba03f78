// `git lfs prune` knows nothing of our pins, and would delete the content of large files that only they name.

import { cpSync, linkSync, mkdirSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { entryAt } from "../platform/files";
import type { Repository } from "../platform/git/repository";
import { askGit, git } from "../platform/git/run";
import { sharedBits } from "../platform/sharing";

/** LFS takes no larger file for a pointer. */
const POINTER_BYTES = 1024;

/** By hard link, so that it takes no room while LFS still has the object. The base's and a remote's are not ours. */
export async function keepLfsObjects(
  repository: Repository,
  pin: string,
  baseCommit: string | undefined,
  keep: string,
): Promise<void> {
  const { mainDir } = repository;
  const store = await storeOf(repository);
  if (!entryAt(store)) return;
  const small = ["--objects", "--no-object-names", "--missing=allow-any", `--filter=blob:limit=${POINTER_BYTES}`];
  const known = ["--not", "--remotes", ...(baseCommit ? [baseCommit, `${baseCommit}^{tree}`] : [])];
  const ids = await git(mainDir, ["rev-list", ...small, "--filter=object:type=blob", pin, ...known, "--"]);
  const blobs = await git(mainDir, ["cat-file", "--batch"], { input: ids });
  for (const [, oid = ""] of blobs.matchAll(/^oid sha256:([0-9a-f]{64})$/gm)) {
    const name = join(oid.slice(0, 2), oid.slice(2, 4), oid);
    if (entryAt(join(store, name))) addObject(join(store, name), join(keep, name), 0o700 | sharedBits(repository));
  }
}

/** Before the checkout, which reads them. */
export async function returnLfsObjects(repository: Repository, kept: string): Promise<void> {
  if (!entryAt(kept)) return;
  const store = await storeOf(repository);
  for (const name of new Bun.Glob("*/*/*").scanSync(kept)) addObject(join(kept, name), join(store, name));
}

/** An object is named after its content, so one that is there already is the same, and often the very same file. */
function addObject(source: string, target: string, folderMode?: number): void {
  if (entryAt(target)) return;
  mkdirSync(dirname(target), { recursive: true, mode: folderMode });
  try {
    linkSync(source, target);
  } catch {
    // Another file system, or another user's file.
    cpSync(source, target);
  }
}

async function storeOf({ commonDir, mainDir }: Repository): Promise<string> {
  return resolve(commonDir, (await askGit(mainDir, ["config", "--get", "lfs.storage"])) ?? "lfs", "objects");
}
