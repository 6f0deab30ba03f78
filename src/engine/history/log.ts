// The log: every step of an agent, and every operation of treeward's own. An entry is written before it acts and marked
// as done afterwards, so one that is not done, and whose process is gone, is what recovery has to finish.

import type { HasState } from "../platform/layout";
import type { ProcessId } from "../platform/process";
import { timestamp } from "../platform/units";
import type { Named } from "../state/lease";
import { titleOf } from "../state/lease";
import { changeLog, openLog } from "./database";

export const STEP = "step";

export interface LoggedLease {
  leaseId: string;
  rid: string;
  /** What a person knows it by. */
  name: string;
  /** What the entry did to it, if it did more than work in it. */
  change?: "began" | "ended";
  /** The commit that a lease began on. */
  tip?: string | null;
}

/** A branch, with the commits from and to which it moved. Null means that it did not exist. */
export interface BranchMove {
  name: string;
  from: string | null;
  to: string | null;
  upstream?: string;
}

export interface LogEntry<Detail = Record<string, unknown>> {
  id: number;
  at: string;
  /** "step", or the name of a command. */
  kind: string;
  actor: string;
  summary: string;
  isDone: boolean;
  isUndone: boolean;
  /** The entry that it took back. */
  undoes: number | null;
  /** The key of the checkout that it changed, with the numbers of the snapshots on either side. */
  checkout: string | null;
  before: number | null;
  after: number | null;
  leases: LoggedLease[];
  paths: string[];
  refs: BranchMove[];
  /** What its kind needs in order to be finished after a kill, or taken back. */
  detail: Detail & { operator?: ProcessId };
}

const AS_JSON = ["leases", "paths", "refs", "detail"];
/** A step can touch thousands of files. */
const MOST_LISTED_PATHS = 200;
const MOST_SUMMARY_LENGTH = 2000;

export function loggedLease(lease: Named, change?: LoggedLease["change"], tip?: string | null): LoggedLease {
  return { leaseId: lease.leaseId, rid: lease.rid, name: titleOf(lease), change, tip };
}

/** Returns its id. */
export function addEntry<Detail>(
  state: HasState,
  given: Pick<LogEntry, "kind" | "actor" | "summary"> & Partial<LogEntry<Detail>>,
): number {
  const entry = {
    at: timestamp(),
    isDone: false,
    isUndone: false,
    leases: [],
    paths: [],
    refs: [],
    detail: {},
    ...given,
  };
  entry.summary = entry.summary.slice(0, MOST_SUMMARY_LENGTH);
  const [names, values] = columnsOf(entry);
  const insert = `INSERT INTO entries (${names.join()}) VALUES (${names.map(() => "?").join()})`;
  return changeLog(state, (database) => {
    const id = Number(database.query(insert).run(...values).lastInsertRowid);
    if (entry.isDone) markUndone(state, id);
    return id;
  });
}

export function changeEntry<Detail>(state: HasState, id: number, changes: Partial<LogEntry<Detail>>): void {
  const [names, values] = columnsOf(changes);
  const update = `UPDATE entries SET ${names.map((name) => `${name} = ?`).join()} WHERE id = ?`;
  changeLog(state, (database) => {
    database.query(update).run(...values, id);
    if (changes.isDone) markUndone(state, id);
  });
}

/** For an entry that has changed nothing. */
export function dropEntry(state: HasState, id: number): void {
  changeLog(state, (database) => database.query("DELETE FROM entries WHERE id = ?").run(id));
}

/** Follows a chain of undos. The entry that `id` undoes is undone, the one that that undid stands again, and so on. */
function markUndone(state: HasState, id: number): void {
  let isUndone = true;
  for (let next = entryById(state, id)?.undoes; next; next = entryById(state, next)?.undoes) {
    changeEntry(state, next, { isUndone });
    isUndone = !isUndone;
  }
}

export function entryById<Detail = Record<string, unknown>>(state: HasState, id: number): LogEntry<Detail> | undefined {
  return entriesWhere<Detail>(state, "id = ?", [id])[0];
}

/** The newest first. `condition` is SQL of our own. */
export function entriesWhere<Detail = Record<string, unknown>>(
  state: HasState,
  condition: string,
  values: (string | number)[] = [],
  most = -1,
): LogEntry<Detail>[] {
  const select = `SELECT * FROM entries WHERE ${condition} ORDER BY at DESC, id DESC LIMIT ?`;
  return openLog(state)
    .query<Row, (string | number)[]>(select)
    .all(...values, most)
    .map(entryFrom<Detail>);
}

type Row = Record<string, unknown>;

function entryFrom<Detail>(row: Row): LogEntry<Detail> {
  for (const name of AS_JSON) row[name] = JSON.parse(String(row[name]));
  return { ...row, isDone: Boolean(row.isDone), isUndone: Boolean(row.isUndone) } as LogEntry<Detail>;
}

/** An SQL condition for the entries that concern one lease. Its parameter is the lease's id. */
export const OF_LEASE = "EXISTS (SELECT 1 FROM json_each(leases) WHERE value ->> 'leaseId' = ?)";

export type ListedEntry = LogEntry<object> & { pathCount: number };

/** The newest first, each with only its first paths and without its detail. `key` is a checkout's, or a lease's id. */
export function listEntries(
  state: HasState,
  { key, since = "", most = -1 }: { key?: string; since?: string; most?: number },
): ListedEntry[] {
  const [narrowing, values] = key === undefined ? ["", []] : [`AND (checkout = ? OR ${OF_LEASE})`, [key, key]];
  const select = `
    SELECT id, at, kind, actor, summary, isDone, isUndone, undoes, checkout, before, after, leases, refs, '{}' AS detail,
      json_array_length(paths) AS pathCount,
      (SELECT json_group_array(value) FROM (SELECT value FROM json_each(paths) LIMIT ${MOST_LISTED_PATHS})) AS paths
    FROM entries WHERE isDone AND at >= ? ${narrowing} ORDER BY at DESC, id DESC LIMIT ?`;
  return openLog(state)
    .query<Row, (string | number)[]>(select)
    .all(since, ...values, most)
    .map(entryFrom) as ListedEntry[];
}

/** The operations that have begun and not ended. */
export function operationsUnderWay<Detail = Record<string, unknown>>(state: HasState): LogEntry<Detail>[] {
  return entriesWhere(state, "NOT isDone AND kind != ?", [STEP]);
}

function columnsOf(fields: object): [names: string[], values: (string | number | boolean | null)[]] {
  const given = Object.entries(fields).filter(([, value]) => value !== undefined);
  return [
    given.map(([name]) => name),
    given.map(([name, value]) => (AS_JSON.includes(name) ? JSON.stringify(value) : value)),
  ];
}
