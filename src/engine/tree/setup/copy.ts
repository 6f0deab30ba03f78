// Copies many files between two checkouts, in several processes when that repays starting them.

import { mkdirSync, mkdtempSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, posix } from "node:path";
import { onDisk } from "../../platform/file-names";
import { deleteTree, entryAt } from "../../platform/files";
import { addFoldersOf } from "../../platform/git/tracked";
import { type CopyFailure, copyShare, type Route, type Share } from "./copy-share";

const FILES_PER_PROCESS = 1000;
const MOST_PROCESSES = 4;

/** `paths` are relative, as git lists them. Overwrites nothing, and never writes through a link. */
export async function copyFiles(route: Route, paths: string[]): Promise<void> {
  const real = makeFolders(route, paths);
  const reachable = paths.filter((path) => real.has(posix.dirname(path)));
  const parts = Math.min(Math.ceil(paths.length / FILES_PER_PROCESS), navigator.hardwareConcurrency, MOST_PROCESSES);
  // Neighbours stay together, because the kernel lets one process at a time add to a folder.
  const size = Math.ceil(reachable.length / parts);
  const share = (index: number): Share => ({ ...route, paths: reachable.slice(index * size, (index + 1) * size) });
  const others = Array.from({ length: parts - 1 }, (_, index) => inHelper(share(index + 1)));
  // Even after a failure all must end, or they would race with the rollback.
  const failure = [copyShare(share(0)), ...(await Promise.all(others))].find(Boolean);
  if (failure) throw Object.assign(new Error(failure.message), { code: failure.code });
}

async function inHelper(share: Share): Promise<CopyFailure | null> {
  // A file, not a pipe, which we could not feed while we copy our own share.
  const scratch = mkdtempSync(join(tmpdir(), "treeward-copy-"));
  try {
    writeFileSync(join(scratch, "share"), JSON.stringify(share));
    const stdin = Bun.file(join(scratch, "share"));
    const helper = Bun.spawn([process.execPath, "background", "copy"], { stdin, stderr: "ignore" });
    const [answer, exitCode] = await Promise.all([helper.stdout.text(), helper.exited]);
    return exitCode === 0 ? JSON.parse(answer) : { message: `a copying process exited with ${exitCode}` };
  } catch {
    // It could not be started.
    return copyShare(share) ?? null;
  } finally {
    deleteTree(scratch);
  }
}

/** Returns those that are real folders in the target. */
function makeFolders({ from, to }: Route, paths: string[]): Set<string> {
  const wanted = new Set<string>();
  for (const path of paths) addFoldersOf(path, wanted);
  const real = new Set(["."]);
  for (const folder of [...wanted].sort()) {
    if (!real.has(posix.dirname(folder))) continue;
    const existing = entryAt(join(to, folder));
    if (!existing) mkdirSync(onDisk(join(to, folder)), (entryAt(join(from, folder))?.mode ?? 0o777) | 0o700);
    if (!existing || existing.isDirectory()) real.add(folder);
  }
  return real;
}
