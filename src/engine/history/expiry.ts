// What history keeps, and for how long. Steps go after `checkpoints.keep`, and operations after `events.keep`. Over
// `checkpoints.max_size`, large copies of ignored files go first, then steps that lost nothing, and then ordinary edits.
// A step that destroyed work never goes before its time, even if that leaves history over the limit.

import { rmSync } from "node:fs";
import { join } from "node:path";
import type { Project } from "../config/project";
import { bestEffort } from "../platform/failures";
import { entryAt, everythingIn } from "../platform/files";
import { gitLines } from "../platform/git/run";
import type { IndexState } from "../platform/git/status";
import type { HasState } from "../platform/layout";
import { statePath } from "../platform/layout";
import { inTurn, withLock } from "../platform/lock";
import { formatDuration, formatSize, timestamp } from "../platform/units";
import { liveLeases } from "../state/store";
import { folderFor } from "./checkout";
import { changeLog, openLog, STILL } from "./database";
import { lfsObjectsIn } from "./lfs";
import { dropEntry, entriesWhere, operationsUnderWay, STEP } from "./log";
import { lossIn } from "./loss";
import { withGallery } from "./picture";
import type { Pinned } from "./pins";
import { blobsIn, repin, SNAPSHOT_PINS } from "./pins";
import { filesOfRescues } from "./rescue/manifest";
import { PINS } from "./rescue/pin";
import type { Severity, Step } from "./steps";
import { changesBackwards } from "./steps";
import { deleteAllBut } from "./store";
import { Timeline } from "./timeline";

const LARGE_BYTES = 100_000;

/** A snapshot is needed by an entry on either side of it, and for its own sake if it is the latest or was asked for. */
const IS_NEEDED = `
  cause = 'manual' OR number = (SELECT lastNumber FROM checkouts WHERE key = snapshots.checkout)
  OR EXISTS (SELECT 1 FROM entries WHERE entries.checkout = snapshots.checkout AND before = number)
  OR (snapshots.checkout, number) IN (SELECT checkout, after FROM entries WHERE checkout IS NOT NULL)`;

/**
 * Takes the cut-off and `keysOfLeases`. A live lease keeps its latest snapshot, however old. Only that knows which files
 * in its caches were edited, and it is all that is left if the folder is deleted.
 */
const IS_EXPIRED = `usedAt < ? AND (checkout, number) NOT IN (
  SELECT key, lastNumber FROM checkouts WHERE key IN (SELECT value FROM json_each(?)))`;

function keysOfLeases(state: HasState): string {
  return JSON.stringify(liveLeases(state).ids());
}

/** Undefined if nothing is due. Otherwise it says what, and why. */
export function dueInHistory(project: Project): { count: number; reason: string } | undefined {
  const { keepMs, maxBytes } = project.config.checkpoints;
  const cutoff = timestamp(Date.now() - keepMs);
  const count = scalar(project, `SELECT count(*) FROM snapshots WHERE ${IS_EXPIRED}`, cutoff, keysOfLeases(project));
  if (count > 0) return { count, reason: `older than ${formatDuration(keepMs)}` };
  return bytesOfSnapshots(project) > maxBytes ? { count, reason: `over ${formatSize(maxBytes)} in all` } : undefined;
}

export async function expireHistory(project: Project): Promise<void> {
  if (!entryAt(statePath(project, "history"))) return;
  await inTurn(project, "expiry", async () => {
    const { checkpoints, eventsKeepMs } = project.config;
    const cutoff = timestamp(Date.now() - checkpoints.keepMs);
    // A snapshot that is being taken counts on the rows and files of the last one.
    const alone = (task: () => void) => withLock(project, "store", () => changeLog(project, task));
    await alone(() => {
      const oldest = timestamp(Date.now() - eventsKeepMs);
      run(project, "DELETE FROM entries WHERE at < ? AND isDone AND (checkout IS NULL OR at < ?)", oldest, cutoff);
      run(project, `DELETE FROM snapshots WHERE ${IS_EXPIRED}`, cutoff, keysOfLeases(project));
      dropOrphans(project);
    });
    if (bytesOfSnapshots(project) > checkpoints.maxBytes) await alone(() => dropLargeIgnored(project));
    for (const severity of ["nothing", "edits", "minor"] as const) {
      if (bytesOfSnapshots(project) <= checkpoints.maxBytes) break;
      const steps = await stepsThatLost(project, severity);
      await alone(() => dropUntilItFits(project, steps));
    }
    await clearAwayUnused(project, Date.parse(cutoff));
  });
}

/** Passes over files that are still in a checkout, since the next snapshot would copy them again. */
function dropLargeIgnored(project: Project): void {
  const select = `SELECT file, size FROM versions GROUP BY file HAVING size >= ? AND min(role IS 'ignored') AND max(until) < ? ORDER BY size DESC, min(since)`;
  const unsaved = "json_object('path', path, 'type', 'unsaved', 'role', role, 'why', 'it gave way to the size limit')";
  let excess = bytesOfSnapshots(project) - project.config.checkpoints.maxBytes;
  for (const [file, size] of openLog(project).query(select).values(LARGE_BYTES, STILL)) {
    if (excess <= 0) return;
    run(project, `UPDATE versions SET file = NULL, size = 0, value = ${unsaved} WHERE file = ?`, String(file));
    excess -= Number(size);
  }
}

/** Their ids, the oldest first. */
async function stepsThatLost(project: Project, severity: Severity): Promise<number[]> {
  const found: Step[] = [];
  for (const [key] of openLog(project).query("SELECT key FROM checkouts").values()) {
    const timeline = new Timeline(project, String(key));
    await withGallery(project, timeline, folderFor(project, timeline.key), async (gallery) => {
      for (const step of changesBackwards(timeline)) {
        const loss = await bestEffort(project, `judging entry ${step.id}`, () => lossIn(gallery, step));
        if (loss?.severity === severity) found.push({ ...step, paths: [] });
      }
    });
  }
  return found.sort((a, b) => a.at.localeCompare(b.at)).map(({ id }) => id);
}

function dropUntilItFits(project: Project, ids: number[]): void {
  // Measuring is slow, so a twentieth of them go at a time.
  const batch = Math.ceil(ids.length / 20);
  for (let at = 0; at < ids.length && bytesOfSnapshots(project) > project.config.checkpoints.maxBytes; at += batch) {
    for (const id of ids.slice(at, at + batch)) dropEntry(project, id);
    run(project, `DELETE FROM snapshots WHERE NOT (${IS_NEEDED})`);
    dropOrphans(project);
  }
}

/** The steps that have lost their snapshot, and the versions that no snapshot has. */
function dropOrphans(project: Project): void {
  const snapshots = (table: string) => `SELECT 1 FROM snapshots WHERE snapshots.checkout = ${table}.checkout`;
  run(project, `DELETE FROM entries WHERE kind = ? AND NOT EXISTS (${snapshots("entries")} AND number = before)`, STEP);
  run(
    project,
    `DELETE FROM versions WHERE NOT EXISTS (${snapshots("versions")} AND number >= since AND number < until)`,
  );
}

/** Deletes from the store, and unpins, whatever neither a snapshot nor a rescue names. */
export function clearAwayUnused(project: Project, staleBefore = 0): Promise<void> {
  return withLock(project, "store", async (locked) => {
    const column = (sql: string) =>
      openLog(project)
        .query(sql)
        .values()
        .map(([value]) => String(value));
    const commits = column(`
      SELECT commits.value FROM snapshots, json_each(snapshots.commits) AS commits
      UNION SELECT refs.value ->> 'from' FROM entries, json_each(entries.refs) AS refs WHERE checkout IS NOT NULL AND refs.value ->> 'from' IS NOT NULL
      UNION SELECT stash.value ->> 'commit' FROM entries, json_each(entries.detail, '$.stash') AS stash`);
    const staged = column("SELECT value FROM versions WHERE area = 'index'").map(
      (value): IndexState => JSON.parse(value),
    );
    // An undo of a sync needs the commits on either side of it, and the uncommitted work that it carried.
    const since = timestamp(Date.now() - project.config.checkpoints.keepMs);
    const syncs = entriesWhere<Pinned>(
      project,
      "kind IN ('sync', 'undo') AND at >= ? AND detail -> 'pinned' IS NOT NULL",
      [since],
    );
    const pinned = syncs.map(({ detail }) => detail.pinned);
    await repin(
      locked,
      [...commits, ...pinned.flatMap((one) => one.commits)],
      [...blobsIn(staged), ...pinned.flatMap((one) => one.blobs)],
    );

    const inRescues = filesOfRescues(project);
    // An unreadable rescue may need any file in the store, and so may an unfinished rewind.
    if (inRescues && operationsUnderWay(project).every(({ checkout }) => checkout === null)) {
      const pins = await gitLines(project.mainDir, ["for-each-ref", "--format=%(objectname)", SNAPSHOT_PINS, PINS]);
      const inLfs = (await lfsObjectsIn(project, pins, [])).map(({ hash }) => hash);
      deleteAllBut(
        locked,
        new Set([...column("SELECT DISTINCT file FROM versions WHERE file IS NOT NULL"), ...inRescues, ...inLfs]),
      );
    }
    const edits = statePath(project, "history", "edits");
    for (const path of everythingIn(edits).map((name) => join(edits, name))) {
      const entry = entryAt(path);
      if (entry?.isFile() && entry.ctimeMs < staleBefore) rmSync(path, { force: true });
    }
  });
}

function bytesOfSnapshots(state: HasState): number {
  return scalar(state, "SELECT total(size) FROM (SELECT DISTINCT file, size FROM versions)");
}

function scalar(state: HasState, sql: string, ...values: string[]): number {
  return Number(
    openLog(state)
      .query(sql)
      .values(...values)[0]?.[0],
  );
}

function run(state: HasState, sql: string, ...values: string[]): void {
  openLog(state)
    .query(sql)
    .run(...values);
}
