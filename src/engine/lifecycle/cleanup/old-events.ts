// Events go after `events.keep`. Those of one lease go together, once it has ended and the last of them is old:
// half a history would be counted as a lease of another fate.

import { rmdirSync, rmSync } from "node:fs";
import { dirname } from "node:path";
import type { Project } from "../../config/project";
import { appendLine, entryAt, listFolder, unlessMissing, writeAtomically } from "../../platform/files";
import { LineReader } from "../../platform/lines";
import { withLock } from "../../platform/lock";
import { plural } from "../../platform/text";
import { formatDuration } from "../../platform/units";
import { parseEvent, streamsOf } from "../../state/events";
import { liveLeases } from "../../state/store";
import type { CleanupAction } from "./action";

const FIRST_LINE_BYTES = 512;
const WRITE_BYTES = 64 * 1024;
/** A share of `events.keep`. Without it, every sweep would rewrite a busy stream for its few oldest lines. */
const SLACK = 1 / 1000;

type Test = (line: string) => boolean;

export function oldEventActions(project: Project): CleanupAction[] {
  const { eventsKeepMs } = project.config;
  const cutoff = Date.now() - eventsKeepMs;
  const due = streamsOf(project).filter((file) => startOf(file) < cutoff - eventsKeepMs * SLACK);
  const streams = due.flatMap((file) => {
    using lines = new LineReader(file);
    const isExpired = expiryIn(project, file, cutoff);
    return Iterator.from(lines).some((line) => line !== "" && isExpired(line)) ? file : [];
  });
  if (streams.length === 0) return [];
  const perform = async () => {
    for (const file of streams) await withLock(project, "leases", () => trim(project, file, cutoff));
    return undefined;
  };
  const reason = `they are over ${formatDuration(eventsKeepMs)} old`;
  return [{ kind: "record", name: `old events of ${plural(streams.length, "session")}`, reason, perform }];
}

/** A stream is in order of time, so its first event is all that a sweep reads while nothing is due. */
function startOf(file: string): number {
  using lines = unlessMissing(() => new LineReader(file, 0, FIRST_LINE_BYTES));
  for (const line of lines ?? []) {
    const { at } = factsOf(line);
    if (!Number.isNaN(at)) return at;
  }
  return Infinity;
}

/** A line that cannot be dated, torn or from a later release, stays. */
function expiryIn(project: Project, file: string, cutoff: number): Test {
  const current = new Set<unknown>(liveLeases(project).ids());
  using lines = new LineReader(file);
  for (const line of lines) {
    const { at, leaseId } = factsOf(line);
    if (leaseId !== undefined && at >= cutoff) current.add(leaseId);
  }
  return (line) => {
    const { at, leaseId } = factsOf(line);
    return at < cutoff && !current.has(leaseId);
  };
}

function factsOf(line: string): { at: number; leaseId: unknown } {
  const event = parseEvent(line.trim());
  return { at: Date.parse(event?.ts ?? ""), leaseId: event?.detail.leaseId };
}

function trim(project: Project, file: string, cutoff: number): void {
  if (!entryAt(file)) return;
  const isExpired = expiryIn(project, file, cutoff);
  using lines = new LineReader(file);
  function* kept() {
    let batch = "";
    for (const line of lines) {
      if (line === "" || isExpired(line)) continue;
      batch += `${line}\n`;
      if (batch.length < WRITE_BYTES) continue;
      yield batch;
      batch = "";
    }
    yield batch;
  }
  writeAtomically(file, kept(), (entryAt(file)?.mode ?? 0o644) & 0o777);
  // Writers take no lock, so one may have added to the old file while it was being replaced.
  for (const line of lines) if (line !== "") appendLine(file, line);
  if (entryAt(file)?.size === 0) removeStream(file);
}

function removeStream(file: string): void {
  rmSync(file);
  for (const folder of [dirname(file), dirname(dirname(file))]) if (listFolder(folder).length === 0) rmdirSync(folder);
}
