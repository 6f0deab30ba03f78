// Holds git's own lock on an index. Git's locks do not say whose they are. Ours do, so that recovery removes no other.

import { copyFileSync, rmSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { errnoOf } from "../errors";
import { entryAt, listFolder, readText, rename } from "../files";

const INDEX_COPY = "index.treeward-";
/** An editor's `git status` holds the lock for a moment. */
const PATIENCE_MS = 5000;

export type IndexCopy = { GIT_INDEX_FILE: string };

/**
 * `task` works on a copy of the index, which replaces the real one unless it throws. `mark` is the lock's text, and the
 * caller knows that no living process holds a lock with it. After a failure, the lock stays if `mustStay` says so.
 */
export async function holdingIndex<Result>(
  { path, gitDir }: { path: string; gitDir: string },
  mark: string,
  refusal: (problem: string) => Error,
  task: (index: IndexCopy) => Promise<Result>,
  mustStay?: () => Promise<boolean>,
) {
  const [index, lock] = [join(gitDir, "index"), join(gitDir, "index.lock")];
  const copy = join(gitDir, INDEX_COPY + process.pid);
  for (
    const deadline = Date.now() + PATIENCE_MS;
    !tryToCreate(lock, mark) && readText(lock) !== mark;
    await Bun.sleep(25)
  ) {
    if (Date.now() < deadline) continue;
    // Deleting it is no command to follow blindly: it may be that of a commit whose message is being written.
    throw refusal(`Another git is at work in ${path}. Let it finish or, if none is running, delete ${lock}.`);
  }
  try {
    const original = entryAt(index);
    if (original) {
      copyFileSync(index, copy);
      // Git compares the index's own time with those of the files, to tell which it cannot vouch for.
      utimesSync(copy, original.atime, original.mtime);
    }
    const result = await task({ GIT_INDEX_FILE: copy });
    if (entryAt(copy)) rename(copy, index);
    liftIndexLock(gitDir, mark);
    return result;
  } catch (error) {
    if (!(await mustStay?.())) liftIndexLock(gitDir, mark);
    throw error;
  }
}

export function liftIndexLock(gitDir: string, mark: string): void {
  if (readText(join(gitDir, "index.lock")) !== mark) return;
  const copies = listFolder(gitDir).filter((name) => name.startsWith(INDEX_COPY));
  for (const name of [...copies, "index.lock"]) rmSync(join(gitDir, name), { force: true });
}

function tryToCreate(lock: string, mark: string): boolean {
  try {
    writeFileSync(lock, mark, { flag: "wx" });
    return true;
  } catch (error) {
    if (errnoOf(error) === "EEXIST") return false;
    throw error;
  }
}
