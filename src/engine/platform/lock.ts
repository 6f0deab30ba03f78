import { Database } from "bun:sqlite";
import { accessSync, constants, mkdirSync } from "node:fs";
import { errnoOf, TreewardError } from "./errors";
import { type HasState, statePath } from "./layout";

const PATIENCE_MS = 120_000;

/**
 * "leases" covers the lease records and git's list of worktrees. The others are apart so that the gate never waits
 * for a spawn. None may be taken twice, and none but "fetch" is held while anything slow runs.
 */
type LockName = "leases" | "grants" | "claims" | "dispatches" | "reports" | "fetch" | "settings";

/** Runs `task` alone. The lock is an exclusive SQLite transaction, which the OS ends when its holder dies. */
export async function withLock<Result>(state: HasState, name: LockName, task: () => Result | Promise<Result>) {
  const folder = statePath(state, "locks");
  mkdirSync(folder, { recursive: true });
  // SQLite would open a read-only file without a word, and then lock nothing.
  accessSync(folder, constants.W_OK);
  const file = statePath(state, "locks", name);
  const database = new Database(file);
  try {
    const deadline = Date.now() + PATIENCE_MS;
    for (let pause = 2; !tryToLock(database); pause = Math.min(pause * 1.5, 40)) {
      if (Date.now() > deadline) {
        throw new TreewardError("STATE_LOCKED", `Another treeward has held ${file} for minutes. Nothing was changed.`);
      }
      await Bun.sleep(pause * (0.5 + Math.random()));
    }
    return await task();
  } finally {
    database.close();
  }
}

function tryToLock(database: Database): boolean {
  try {
    database.run("PRAGMA journal_mode = MEMORY");
    database.run("BEGIN EXCLUSIVE");
    return true;
  } catch (error) {
    if (errnoOf(error)?.startsWith("SQLITE_BUSY")) return false;
    throw error;
  }
}
