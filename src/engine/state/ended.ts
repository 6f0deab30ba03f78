// Ended leases, indexed by name and by day, so that no command but `list --all` ever reads them all.

import { rmSync } from "node:fs";
import { appendLine, listFolder, readLines, writeAtomically } from "../platform/files";
import { digest } from "../platform/ids";
import { type HasState, statePath } from "../platform/layout";
import type { Locked } from "../platform/lock";
import { recordFolder } from "../platform/records";
import { holdersOf } from "./holders";
import { type EndedLease, endedLeaseSchema } from "./lease";
import { forgetGone, noteGone } from "./notices";
import { liveLeases } from "./store";

export const endedLeases = recordFolder("ended", endedLeaseSchema);

export function archive(state: Locked<"leases">, lease: EndedLease): void {
  for (const file of indexFiles(state, lease)) {
    if (!readLines(file).includes(lease.leaseId)) appendLine(file, lease.leaseId);
  }
  noteGone(state, lease);
  // Drafted outside their folder, so that `prune` need not list all history to find what a crash left.
  endedLeases(state).put(lease.leaseId, lease, state.stateDir);
}

export function unarchive(state: Locked<"leases">, lease: EndedLease): void {
  endedLeases(state).delete(lease.leaseId);
  for (const file of indexFiles(state, lease)) {
    const rest = readLines(file).filter((id) => id !== lease.leaseId);
    if (rest.length > 0) writeAtomically(file, `${rest.join("\n")}\n`);
    else rmSync(file, { force: true });
  }
  // The notice may be about a later lease at the same path.
  const isLast = endedNamed(state, lease.path).every((other) => other.currentSession !== lease.currentSession);
  if (isLast) forgetGone(state, lease);
}

/** By rid, branch, path or holder; the newest first. */
export function endedNamed(state: HasState, name: string): EndedLease[] {
  return loadEnded(state, readLines(nameIndex(state, name))).filter((lease) => namesOf(lease).includes(name));
}

export function endedBefore(state: HasState, time: string): EndedLease[] {
  const days = listFolder(statePath(state, "endedByDay")).filter((day) => day <= dayOf(time));
  const ids = days.flatMap((day) => readLines(statePath(state, "endedByDay", day)));
  return loadEnded(state, ids).filter(({ ending }) => ending.at < time);
}

/** The last `most` to end, the newest first. */
export function endedLately(state: HasState, most: number): EndedLease[] {
  const days = listFolder(statePath(state, "endedByDay")).sort().reverse().values();
  const ids = days.flatMap((day) => readLines(statePath(state, "endedByDay", day)).reverse());
  return loadEnded(state, ids.take(most).toArray());
}

/** The newest first. A lease that is being restored has both records, and counts as live. */
export function loadEnded(state: HasState, ids: string[]): EndedLease[] {
  const ended = new Set(ids).difference(new Set(liveLeases(state).ids()));
  return endedLeases(state)
    .scan([...ended])
    .records.sort((a, b) => b.ending.at.localeCompare(a.ending.at));
}

function namesOf(lease: EndedLease): string[] {
  const { rid, branch, ending, path, dispatchId } = lease;
  // A resumed session looks for the trees that it spawned for itself, not for those of its dispatches.
  const holders = holdersOf(lease).filter(({ kind }) => !(dispatchId && kind === "spawner"));
  return [rid, lease.name ?? rid, branch ?? path, ending.branch ?? path, path, ...holders.map(({ key }) => key)];
}

function indexFiles(state: HasState, lease: EndedLease): Set<string> {
  const byName = namesOf(lease).map((name) => nameIndex(state, name));
  return new Set([statePath(state, "endedByDay", dayOf(lease.ending.at)), ...byName]);
}

/** Names share 256 files, since a file for each would outweigh the records. */
function nameIndex(state: HasState, name: string): string {
  return statePath(state, "endedByName", digest(name, 2));
}

function dayOf(time: string): string {
  return time.slice(0, 10);
}
