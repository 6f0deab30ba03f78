import { Database } from "bun:sqlite";
import { accessSync, constants, mkdirSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { errnoOf, TreewardError } from "./errors";
import { entryAt } from "./files";
import { type HasState, statePath } from "./layout";
import { sharedBits, shareState } from "./sharing";

const PATIENCE_MS = 120_000;
/** Two that try at the same moment may both fail, so one attempt does not show that a lock is held. */
const CONTENTION_MS = 500;
const ALONE = "BEGIN EXCLUSIVE";
const SHARED = "BEGIN; PRAGMA schema_version";

/**
 * "leases" covers the lease records and git's list of worktrees. The others are apart so that the gate never waits
 * for a spawn. None may be taken twice, and only those from "fetch" on are held for long.
 */
type LockName =
  | "leases"
  | "grants"
  | "claims"
  | "turns"
  | "dispatches"
  | "reports"
  | "fetch"
  | "sweep"
  | "sweep-next"
  | "landing"
  | "spares"
  | "spares-next"
  | "store"
  | "migration"
  | "exits"
  | "expiry"
  | "expiry-next"
  | `checkpoints-${string}`;

declare const HELD: unique symbol;

/** A state whose lock `Name` this process holds. Only this file makes one, so a function that takes it is safe. */
export type Locked<Name extends LockName, State extends HasState = HasState> = State & {
  readonly [HELD]: Record<Name, true>;
};

/** Runs `task` alone. */
export async function withLock<State extends HasState, Name extends LockName, Result>(
  state: State,
  name: Name,
  task: (locked: Locked<Name, State>) => Result | Promise<Result>,
) {
  const lock = await acquireOrFail(state, name, ALONE);
  try {
    return await task(state as Locked<Name, State>);
  } finally {
    lock.close();
  }
}

/** Runs `task` beside any number of others that share the lock, but not while someone holds it alone. */
export async function withSharedLock<Result>(state: HasState, name: "store", task: () => Promise<Result>) {
  const lock = await acquireOrFail(state, name, SHARED);
  return task().finally(() => lock.close());
}

/** Runs `task` after the run that is under way. If another already waits for that, its run will do for both. */
export async function inTurn(
  state: HasState,
  name: "sweep" | "expiry" | "spares",
  task: () => Promise<void>,
): Promise<void> {
  const place = await acquire(state, `${name}-next`, CONTENTION_MS);
  if (!place) return;
  const lock = await acquire(state, name, Number.POSITIVE_INFINITY).finally(() => place.close());
  try {
    await task();
  } finally {
    lock?.close();
  }
}

/** Runs `task` alone, after those ahead of it, however long they take. */
export async function inQueue<State extends HasState, Name extends "landing" | "spares", Result>(
  state: State,
  name: Name,
  onWait: () => void,
  task: (locked: Locked<Name, State>) => Promise<Result>,
) {
  const free = await acquire(state, name, CONTENTION_MS);
  if (!free) onWait();
  const lock = free ?? (await acquire(state, name, Number.POSITIVE_INFINITY));
  return task(state as Locked<Name, State>).finally(() => lock?.close());
}

/** Runs `task` alone, or not at all if the lock is held. */
export async function unlessHeld<State extends HasState, Name extends "landing" | "exits", Result>(
  state: State,
  name: Name,
  task: (locked: Locked<Name, State>) => Promise<Result>,
) {
  const lock = await acquire(state, name, CONTENTION_MS);
  return lock && task(state as Locked<Name, State>).finally(() => lock.close());
}

async function acquireOrFail(state: HasState, name: LockName, begin: string): Promise<Database> {
  const lock = await acquire(state, name, PATIENCE_MS, begin);
  if (lock) return lock;
  const file = statePath(state, "locks", name);
  throw new TreewardError("STATE_LOCKED", `Another treeward has held ${file} for minutes. Nothing was changed.`);
}

/** The lock is an SQLite transaction, which ends when it is closed or when its holder dies. */
async function acquire(
  state: HasState,
  name: LockName,
  patienceMs: number,
  begin = ALONE,
): Promise<Database | undefined> {
  const file = statePath(state, "locks", name);
  if (sharedBits(state)) shareState(state);
  mkdirSync(dirname(file), { recursive: true });
  // SQLite would make the file for its owner alone, and would open a read-only one without a word and lock nothing.
  if (!entryAt(file)) writeFileSync(file, "", { flag: "a" });
  for (const path of [dirname(file), file]) accessSync(path, constants.W_OK);
  const database = new Database(file);
  let isHeld = false;
  try {
    const deadline = Date.now() + patienceMs;
    for (let pause = 2; !tryToLock(database, begin); pause = Math.min(pause * 1.5, 40)) {
      if (Date.now() > deadline) return undefined;
      await Bun.sleep(pause * (0.5 + Math.random()));
    }
    isHeld = true;
    return database;
  } finally {
    if (!isHeld) database.close();
  }
}

function tryToLock(database: Database, begin: string): boolean {
  try {
    database.run("PRAGMA journal_mode = MEMORY");
    database.run(begin);
    return true;
  } catch (error) {
    if (database.inTransaction) database.run("ROLLBACK");
    if (errnoOf(error)?.startsWith("SQLITE_BUSY")) return false;
    throw error;
  }
}
