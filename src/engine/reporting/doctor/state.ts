// What to do about each record that cannot be used. A corrupt one is moved aside, never deleted; a newer one stays.

import { copyFileSync, existsSync } from "node:fs";
import { basename, join } from "node:path";
import * as z from "zod/mini";
import type { Project } from "../../config/project";
import { trustSchema } from "../../config/trust";
import { readGrants } from "../../grants/store";
import { checkLog, databaseFile } from "../../history/database";
import { manifestFile, readManifest, rescuedLeaseIds } from "../../history/rescue/manifest";
import { enrol } from "../../lifecycle/adopt";
import { UNREADABLE } from "../../migration/old-files";
import { isWritable } from "../../platform/access";
import { explain, TreewardError } from "../../platform/errors";
import { entryAt, listFolder, readText, rename } from "../../platform/files";
import { registrations } from "../../platform/git/repository";
import { MANUAL_SESSION } from "../../platform/ids";
import { statePath } from "../../platform/layout";
import { withLock } from "../../platform/lock";
import { treeward } from "../../platform/next-action";
import { type Damage, readRecord } from "../../platform/records";
import { quote } from "../../platform/text";
import { endedDispatches, openDispatches } from "../../sessions/dispatch/records";
import { endedLeases } from "../../state/ended";
import type { StoredEvent } from "../../state/events";
import { streamsOf } from "../../state/events";
import { keptBranches } from "../../state/kept-branches";
import { DEFAULT_ROLE, personalOwnership } from "../../state/lease";
import { leaseIdAt } from "../../state/marker";
import { spares } from "../../state/spares";
import { indexLease, liveLeases } from "../../state/store";
import { baselines } from "../../tree/baseline";
import { pendingTeardowns } from "../../tree/setup/teardown";
import { type Check, fail, ok, problemIn, warn } from "../../wiring/check";
import { fieldText, StreamReader } from "../metrics/streams";

const SET_ASIDE = /\.corrupt(-\d+)?$/;
const listSchema = z.object({ entries: z.array(z.unknown()) });
const REPAIR = treeward("doctor", "--fix");

export function checkState(project: Project): Check[] {
  const { stateDir, commonDir } = project;
  const folder = existsSync(stateDir) ? stateDir : commonDir;
  if (!isWritable(folder)) return [fail("state", `${folder} is not writable.`, `chmod u+rwx ${quote(folder)}`)];
  const faults = Object.entries(findDamage(project)).flatMap(([kind, damaged]) =>
    damaged.map((damage) => faultFor(project, kind as RecordKind, damage)),
  );
  const unreadable = statePath(project, "history", UNREADABLE);
  if (listFolder(unreadable).length > 0) {
    const detail = `Some of what an earlier version saved was damaged, and could not be migrated. It is in ${unreadable}.`;
    faults.push(warn("state", detail, "Take from there what you need, and delete that folder"));
  }
  return faults.length > 0 ? faults : [ok("state", stateDir)];
}

function faultFor(project: Project, kind: RecordKind, { file, error }: Damage): Check {
  const problem = problemIn(error);
  if (error.code === "STATE_TOO_NEW")
    return fail("state", problem, "Install the treeward that wrote it, or a newer one");
  if (error.code === "NOT_WRITABLE") return fail("state", problem, `chmod u+rw ${quote(file)}`);
  if (error.code !== "STATE_CORRUPT") return fail("state", `${file} cannot be read: ${problem}`, moveCommand(file));

  const setAside = () => {
    const aside = asideName(file);
    rename(file, aside);
    return [`It is kept, until you delete it, as ${aside}.`];
  };
  switch (kind) {
    case "lease": {
      const detail = `${problem} The fix keeps a copy, and leases the tree again as yours if git still has it.`;
      return fail("state", detail, REPAIR, () => rebuildLease(project, file));
    }
    case "index":
      return fail("state", problem, REPAIR, () => reindex(project, setAside));
    case "ended": {
      const detail = `${problem} That lease cannot be restored, but its branch and its rescue stay.`;
      return fail("state", detail, moveCommand(file), setAside);
    }
    // The next three need a person: moving them silently would hide saved work, or a resource that still exists.
    case "rescue": {
      const files = statePath(project, "history", "files");
      const detail = `${problem} The work is in ${files}, where moving this list aside keeps it from expiring.`;
      return fail("state", detail, moveCommand(file));
    }
    case "log":
      return fail(
        "state",
        `${problem} Rescues do not need it, but checkpoints and the way back from landings go with it.`,
        moveCommand(file),
      );
    case "teardown":
      return fail("state", `${problem} Destroy that lease's resources by hand once it has ended.`, moveCommand(file));
    default:
      return fail("state", problem, moveCommand(file), setAside);
  }
}

function moveCommand(path: string): string {
  return `mv ${quote(path)} ${quote(asideName(path))}`;
}

function reindex(project: Project, setAside: () => void): Promise<void> {
  return withLock(project, "leases", (locked) => {
    setAside();
    for (const lease of liveLeases(project).all()) indexLease(locked, lease);
  });
}

type RecordKind = "lease" | "ended" | "rescue" | "log" | "teardown" | "index" | "lock" | "other";

/** Reads every record in the state folder, as the command that needs it would. */
function findDamage(project: Project): Record<RecordKind, Damage[]> {
  const namesIn = (folder: string) => listFolder(folder).filter((name) => !SET_ASIDE.test(name));
  const filesIn = (folder: string) => namesIn(folder).map((name) => join(folder, name));
  const recordsIn = (folder: string) => filesIn(folder).filter((file) => file.endsWith(".json"));
  const lists = (files: string[]) => damageAmong(files, (file) => readRecord(file, listSchema));
  const at = statePath.bind(null, project);
  return {
    // First, because the other repairs take these locks.
    lock: damageAmong(filesIn(at("locks")), readLock),
    lease: liveLeases(project).scan().damaged,
    ended: endedLeases(project).scan().damaged,
    rescue: rescuedLeaseIds(project).flatMap((id) =>
      damageAmong([manifestFile(project, id)], () => readManifest(project, id)),
    ),
    log: damageAmong([databaseFile(project)], () => checkLog(project)),
    teardown: pendingTeardowns(project).scan().damaged,
    index: lists([at("leaseFolders"), ...recordsIn(at("holders"))]),
    other: [
      ...[keptBranches, spares, baselines, openDispatches, endedDispatches].flatMap(
        (open) => open(project).scan().damaged,
      ),
      ...damageAmong([at("grants")], () => readGrants(project)),
      ...damageAmong([at("trust")], (file) => readRecord(file, trustSchema)),
      ...lists([at("approvals"), at("callerNotes")]),
      ...damageAmong([at("fetch"), ...recordsIn(at("installs"))], (file) => readRecord(file, z.object({}))),
    ],
  };
}

/** Where a corrupt record goes. An earlier one is not written over. */
function asideName(path: string, attempt = 1): string {
  const name = `${path}.corrupt${attempt > 1 ? `-${attempt}` : ""}`;
  return entryAt(name) ? asideName(path, attempt + 1) : name;
}

/** A lock is an SQLite database that nothing is ever written to. */
function readLock(file: string): void {
  const content = readText(file);
  if (!content || content.startsWith("SQLite format 3")) return;
  throw new TreewardError("STATE_CORRUPT", `${file} is corrupt (not a lock), so ${basename(file)} cannot be changed.`);
}

function damageAmong(files: string[], read: (file: string) => unknown): Damage[] {
  return files.flatMap((file) => {
    try {
      read(file);
      return [];
    } catch (error) {
      return { file, error: explain(error) };
    }
  });
}

/**
 * Replaces a corrupt lease record with one made from git and the events. The id stays, because the teardown of a lease
 * that is gone counts as owed, and the next sweep would destroy the resources of a tree that is still in use.
 */
function rebuildLease(project: Project, file: string): Promise<void> {
  const leaseId = basename(file, ".json");
  const known = lastEventOf(project, leaseId);
  return withLock(project, "leases", async (locked) => {
    if (liveLeases(project).scan([leaseId]).damaged.length === 0) return;
    const tree = registrations(project).find(({ gitDir }) => leaseIdAt(gitDir) === leaseId);
    // With a rescue it was being released or restored, and ending it again would write over that rescue.
    if (!tree || entryAt(manifestFile(project, leaseId))) return rename(file, asideName(file));
    copyFileSync(file, asideName(file));
    const names = {
      rid: fieldText(known?.detail.rid, basename(tree.path)),
      role: fieldText(known?.detail.role, DEFAULT_ROLE),
    };
    const terms = {
      ...personalOwnership(known?.sessionId ?? MANUAL_SESSION),
      ...names,
      leaseId,
      purpose: "rebuilt by doctor",
    };
    await enrol(locked, tree, terms, "repair");
  });
}

function lastEventOf(project: Project, leaseId: string): StoredEvent | undefined {
  let last: StoredEvent | undefined;
  const reader = new StreamReader();
  for (const file of streamsOf(project)) {
    reader.read(file, (event) => {
      if (event.category === "lease" && event.detail.leaseId === leaseId) last = event;
    });
  }
  return last;
}
