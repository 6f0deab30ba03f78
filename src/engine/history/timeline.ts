// One checkout's snapshots in the database. Each version of a path is one row, with the numbers of the snapshots that
// have it, so a snapshot costs only what has changed since the last.

import type { IndexState } from "../platform/git/status";
import { digest } from "../platform/ids";
import type { HasState } from "../platform/layout";
import type { Locked } from "../platform/lock";
import { withLock } from "../platform/lock";
import type { Entry } from "../tree/entries";
import type { Paused } from "../tree/paused";
import { changeLog, openLog, STILL } from "./database";
import { handOverEdits } from "./edits";
import type { Checkpoint, SavedPath, Snapshot } from "./snapshot";
import { emptySnapshot } from "./snapshot";
import { nameInStore, usingStore } from "./store";

type Area = "file" | "index" | "paused" | "ref";
type Value = SavedPath | IndexState | Entry | Paused["refs"][number];
type Row = { area: Area; path: string; value: string };
type Version = ReturnType<typeof parsed>;

export type HeldTimeline = Locked<`checkpoints-${string}`, Timeline>;

export class Timeline implements HasState {
  readonly stateDir: string;

  constructor(
    state: HasState,
    readonly key: string,
  ) {
    this.stateDir = state.stateDir;
  }

  /** Takes the lock that is needed to add a snapshot or to change the checkout. */
  hold<Result>(task: (held: HeldTimeline) => Promise<Result>): Promise<Result> {
    // Checkouts share 256 locks, since a lock's file can never be deleted.
    return usingStore(this, () => withLock(this as Timeline, `checkpoints-${digest(this.key, 2)}`, task));
  }

  /** No number is used twice, even after its snapshot has expired. */
  get lastNumber(): number {
    return this.select<{ lastNumber: number }>("SELECT lastNumber FROM checkouts WHERE key = ?1")[0]?.lastNumber ?? 0;
  }

  latest(): Checkpoint | undefined {
    return this.checkpoint(this.lastNumber);
  }

  readLatest(): { checkpoint: Checkpoint; snapshot: Snapshot } | undefined {
    const checkpoint = this.latest();
    return checkpoint && { checkpoint, snapshot: this.read(checkpoint) };
  }

  checkpoint(number: number): Checkpoint | undefined {
    return this.checkpointsWhere("AND number = ?2", number)[0];
  }

  /** Whether an edit tool's call has its snapshot already. */
  hasFiled({ at, summary }: { at: string; summary: string }): boolean {
    return this.checkpointsWhere("AND at = ?2", at).some(({ reason }) => summary.startsWith(reason));
  }

  /** The newest first. */
  checkpoints(most = -1): Checkpoint[] {
    return this.checkpointsWhere("ORDER BY number DESC LIMIT ?2", most);
  }

  read(checkpoint: Checkpoint): Snapshot {
    const rows = "SELECT area, path, value FROM versions WHERE checkout = ?1 AND until > ?2 AND since <= ?2";
    return snapshotFrom(checkpoint, this.select<Row>(rows, checkpoint.number).map(parsed));
  }

  /**
   * Reads each version once, for all of `checkpoints`, of which the oldest must come first. `briefly` leaves out the
   * ignored files that the next snapshot has too, of which there may be thousands.
   */
  *readEach(checkpoints: Checkpoint[], briefly: boolean): Generator<[Checkpoint, Snapshot]> {
    const isLeftOut = briefly ? "role IN ('ignored', 'parent')" : "FALSE";
    const select = `
      SELECT area, path, value, until, iif(${isLeftOut}, until - 1, since) AS first FROM versions
      WHERE checkout = ? AND until > ? AND first <= ? ORDER BY first`;
    // A statement of its own, so that it lets go of the database even if it is not read to its end.
    using statement = openLog(this).prepare<Row & { first: number; until: number }, [string, number, number]>(select);
    const rows = statement.iterate(this.key, checkpoints[0]?.number ?? 0, checkpoints.at(-1)?.number ?? 0);
    let row = rows.next();
    let present: (Version & { until: number })[] = [];
    for (const checkpoint of checkpoints) {
      for (; !row.done && row.value.first <= checkpoint.number; row = rows.next()) {
        present.push({ ...parsed(row.value), until: row.value.until });
      }
      present = present.filter(({ until }) => until > checkpoint.number);
      yield [checkpoint, snapshotFrom(checkpoint, present)];
    }
  }

  /** From the snapshot `since` on, the path has this value, or none. */
  set(area: Area, path: string, value: Value | undefined, since: number): void {
    const current = "WHERE checkout = ?1 AND until = ?2 AND area = ?3 AND path = ?4";
    this.run(`DELETE FROM versions ${current} AND since >= ?5`, STILL, area, path, since);
    this.run(`UPDATE versions SET until = ?5 ${current}`, STILL, area, path, since);
    if (!value) return;
    const file = "hash" in value ? value : undefined;
    const facts = ["role" in value ? value.role : null, file ? nameInStore(file) : null, file?.size ?? 0];
    this.run(
      "INSERT INTO versions VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9)",
      STILL,
      area,
      path,
      since,
      ...facts,
      JSON.stringify(value),
    );
  }

  /** For a file that has been touched, and not changed. */
  restamp(saved: SavedPath): void {
    const update = "UPDATE versions SET value = ?4 WHERE checkout = ?1 AND until = ?2 AND area = 'file' AND path = ?3";
    this.run(update, STILL, saved.path, JSON.stringify(saved));
  }

  put({ number, at, usedAt, cause, reason, tip, branch, commits }: Checkpoint, path: string): void {
    const fields = [number, at, usedAt, cause, reason, tip, branch, JSON.stringify(commits)];
    this.run("INSERT OR REPLACE INTO snapshots VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9)", ...fields);
    this.run("INSERT OR REPLACE INTO checkouts VALUES (?1, ?2, ?3)", path, number);
  }

  countIgnored(): number {
    return (
      this.select<{ count: number }>(
        "SELECT count(*) AS count FROM versions WHERE checkout = ?1 AND role = 'ignored'",
      )[0]?.count ?? 0
    );
  }

  /** Moves the history to another key, as when a tree is adopted. */
  handOverTo(key: string): void {
    handOverEdits(this, this.key, key);
    if (this.lastNumber === 0) return;
    changeLog(this, () => {
      this.run("UPDATE checkouts SET key = ?2 WHERE key = ?1", key);
      for (const table of ["snapshots", "versions", "entries"])
        this.run(`UPDATE ${table} SET checkout = ?2 WHERE checkout = ?1`, key);
    });
  }

  private checkpointsWhere(rest: string, value: number | string): Checkpoint[] {
    const columns = "number, at, usedAt, cause, reason, tip, branch, commits";
    const rows = this.select<Omit<Checkpoint, "commits"> & { commits: string }>(
      `SELECT ${columns} FROM snapshots WHERE checkout = ?1 ${rest}`,
      value,
    );
    return rows.map((row) => ({ ...row, commits: JSON.parse(row.commits) }));
  }

  private select<Found>(sql: string, ...values: (number | string)[]): Found[] {
    return openLog(this)
      .query<Found, (string | number)[]>(sql)
      .all(this.key, ...values);
  }

  /** Only inside `changeLog`. */
  private run(sql: string, ...values: (string | number | null)[]): void {
    openLog(this)
      .query(sql)
      .run(this.key, ...values);
  }
}

function parsed({ area, path, value }: Row) {
  return { area, path, value: JSON.parse(value) };
}

function snapshotFrom({ tip, branch }: Checkpoint, versions: Version[]): Snapshot {
  const snapshot = { ...emptySnapshot(), tip, branch };
  for (const { area, path, value } of versions) {
    if (area === "file") snapshot.files.set(path, value);
    else if (area === "index") snapshot.index.set(path, value);
    else snapshot.paused[area === "ref" ? "refs" : "files"].push(value);
  }
  snapshot.paused.files.sort((a, b) => (a.path < b.path ? -1 : 1));
  return snapshot;
}

export function countCheckpoints(state: HasState): number {
  return Number(openLog(state).query("SELECT count(*) FROM snapshots").values()[0]?.[0]);
}
