// `git lfs prune` knows nothing of our pins, and would delete the content of large files that only they name. LFS names
// its objects as our store does, so each goes there by a hard link, which takes no room while LFS still has it.

import { cpSync, linkSync, mkdirSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { entryAt, readText } from "../platform/files";
import type { Repository } from "../platform/git/repository";
import { askGit, git } from "../platform/git/run";
import { statePath } from "../platform/layout";

/** LFS takes no larger file for a pointer. */
const POINTER_BYTES = 1024;

/** `ids` are commits or trees. What `known` or a remote has is not ours to keep. */
export async function keepLfsObjects(repository: Repository, ids: string[], known: string[]): Promise<void> {
  for (const { inLfs, inStore } of await lfsObjectsIn(repository, ids, known)) addObject(inLfs, inStore);
}

/** Before a checkout, which reads them. */
export async function returnLfsObjects(repository: Repository, ids: string[]): Promise<void> {
  for (const { inLfs, inStore } of await lfsObjectsIn(repository, ids, [])) addObject(inStore, inLfs);
}

export async function lfsObjectsIn(repository: Repository, ids: string[], known: string[]) {
  const { mainDir, commonDir } = repository;
  // This spares most repositories three processes.
  if (
    ids.length === 0 ||
    !(entryAt(join(commonDir, "lfs")) || /^\s*\[lfs\]/m.test(readText(join(commonDir, "config")) ?? ""))
  )
    return [];
  const folder = resolve(commonDir, (await askGit(mainDir, ["config", "--get", "lfs.storage"])) ?? "lfs", "objects");
  const small = ["--objects", "--no-object-names", "--missing=allow-any", `--filter=blob:limit=${POINTER_BYTES}`];
  const input = [...ids, ...known.flatMap((commit) => [`^${commit}`, `^${commit}^{tree}`]), ""].join("\n");
  const listing = [
    "rev-list",
    ...small,
    "--filter=object:type=blob",
    "--ignore-missing",
    "--stdin",
    "--not",
    "--remotes",
    "--",
  ];
  const blobs = await git(mainDir, ["cat-file", "--batch"], { input: await git(mainDir, listing, { input }) });
  return Array.from(blobs.matchAll(/^oid sha256:([0-9a-f]{64})$/gm), ([, hash = ""]) => ({
    hash,
    inLfs: join(folder, hash.slice(0, 2), hash.slice(2, 4), hash),
    inStore: statePath(repository, "history", "files", hash),
  }));
}

/** An object is named after its content, so one that is there already is the same, and often the very same file. */
export function addObject(source: string, target: string): void {
  if (entryAt(target) || !entryAt(source)) return;
  mkdirSync(dirname(target), { recursive: true });
  try {
    linkSync(source, target);
  } catch {
    // Another file system, or another user's file.
    cpSync(source, target);
  }
}
