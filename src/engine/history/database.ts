// The SQLite file that holds the log and every checkout's snapshots. docs/formats.md describes its tables.

import { Database } from "bun:sqlite";
import { writeFileSync } from "node:fs";
import { errnoOf, explain, TreewardError } from "../platform/errors";
import { entryAt } from "../platform/files";
import type { HasState } from "../platform/layout";
import { statePath } from "../platform/layout";
import { treeward } from "../platform/next-action";
import { makePrivate } from "../platform/sharing";
import { privateFileMode } from "./checkout";

const FORMAT = 1;
const BUSY_MS = 60_000;
/** Stands in `until` for a version that the checkout's latest snapshot still has. */
export const STILL = Number.MAX_SAFE_INTEGER;

/** Entries are sorted by `at`, so indexes end in it. Otherwise SQLite would scan `entries_by_time` to avoid a sort. */
const TABLES = `
  CREATE TABLE entries (
    id INTEGER PRIMARY KEY AUTOINCREMENT, at TEXT NOT NULL, kind TEXT NOT NULL, actor TEXT NOT NULL,
    summary TEXT NOT NULL, isDone INTEGER NOT NULL, isUndone INTEGER NOT NULL, undoes INTEGER, checkout TEXT,
    before INTEGER, after INTEGER, leases TEXT NOT NULL, paths TEXT NOT NULL, refs TEXT NOT NULL, detail TEXT NOT NULL
  );
  CREATE INDEX entries_by_time ON entries (at);
  CREATE INDEX entries_by_kind ON entries (kind);
  CREATE INDEX entries_by_checkout ON entries (checkout, before, at);
  CREATE INDEX entries_under_way ON entries (at) WHERE NOT isDone;
  CREATE INDEX entries_under_way_by_kind ON entries (kind, at) WHERE NOT isDone;
  CREATE TABLE checkouts (key TEXT PRIMARY KEY, path TEXT NOT NULL, lastNumber INTEGER NOT NULL);
  CREATE TABLE snapshots (
    checkout TEXT NOT NULL, number INTEGER NOT NULL, at TEXT NOT NULL, usedAt TEXT NOT NULL, cause TEXT NOT NULL,
    reason TEXT NOT NULL, tip TEXT, branch TEXT, commits TEXT NOT NULL, PRIMARY KEY (checkout, number)
  ) WITHOUT ROWID;
  CREATE TABLE versions (
    checkout TEXT NOT NULL, until INTEGER NOT NULL, area TEXT NOT NULL, path TEXT NOT NULL, since INTEGER NOT NULL,
    role TEXT, file TEXT, size INTEGER NOT NULL, value TEXT NOT NULL, PRIMARY KEY (checkout, until, area, path)
  ) WITHOUT ROWID;
  CREATE TABLE upkeep (expiredAt INTEGER NOT NULL, bytesSince INTEGER NOT NULL);
  INSERT INTO upkeep VALUES (unixepoch() * 1000, 0);
  PRAGMA user_version = ${FORMAT};`;

const opened = new Map<string, Database>();

export function databaseFile(state: HasState): string {
  return statePath(state, "history", "log.sqlite");
}

/** For reading. Where nothing has been logged yet, this makes no file. */
export function openLog(state: HasState): Database {
  const file = databaseFile(state);
  if (opened.has(file) || entryAt(file)?.size) return opened.getOrInsertComputed(file, connect);
  return opened.getOrInsertComputed(":memory:", connect);
}

/** Runs `task` as one transaction, after those of other processes. */
export function changeLog<Result>(state: HasState, task: (database: Database) => Result): Result {
  const file = databaseFile(state);
  if (!entryAt(file)) {
    // A purge may have deleted the one that we had open.
    opened.delete(file);
    makePrivate(state, "history");
    // SQLite would make it readable for everyone.
    writeFileSync(file, "", { flag: "a", mode: privateFileMode(state) });
  }
  const database = opened.getOrInsertComputed(file, connect);
  return explaining(file, () => database.transaction(task).immediate(database));
}

function connect(file: string): Database {
  return explaining(file, () => {
    const database = new Database(file, { strict: true });
    // A write-ahead log would need shared memory, which two containers or a read-only sandbox do not have.
    database.run(`PRAGMA busy_timeout = ${BUSY_MS}; PRAGMA journal_mode = TRUNCATE`);
    const formatOf = () => database.query<{ user_version: number }, []>("PRAGMA user_version").get()?.user_version ?? 0;
    if (formatOf() === 0) database.transaction(() => formatOf() === 0 && database.run(TABLES)).immediate();
    if (formatOf() <= FORMAT) return database;
    throw new TreewardError(
      "STATE_TOO_NEW",
      `${file} was written by a newer treeward. It was left as it is; upgrade treeward.`,
    );
  });
}

function explaining<Result>(file: string, task: () => Result): Result {
  try {
    return task();
  } catch (error) {
    const code = errnoOf(error) ?? "";
    if (/^SQLITE_(CORRUPT|NOTADB)/.test(code))
      throw new TreewardError(
        "STATE_CORRUPT",
        `${file} is corrupt (${explain(error).message}). It was left as it is.`,
        [treeward("doctor")],
      );
    throw /^SQLITE_(READONLY|CANTOPEN)/.test(code)
      ? new TreewardError("NOT_WRITABLE", `${file} is read-only here. Nothing was changed.`, [treeward("doctor")])
      : error;
  }
}

/** Throws if any part of it is damaged. */
export function checkLog(state: HasState): void {
  const file = databaseFile(state);
  const [verdict] = explaining(file, () => openLog(state).query("PRAGMA quick_check").values()[0] ?? []);
  if (verdict !== "ok")
    throw new TreewardError("STATE_CORRUPT", `${file} is corrupt (${verdict}). It was left as it is.`);
}
