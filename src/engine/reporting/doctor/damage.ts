// Reads every record in the state folder, as the command that needs it would.

import { basename, join } from "node:path";
import * as z from "zod/mini";
import type { Project } from "../../config/project";
import { trustSchema } from "../../config/trust";
import { readGrants } from "../../grants/store";
import { keptBranches } from "../../lifecycle/branches";
import { explain, TreewardError } from "../../platform/errors";
import { entryAt, listFolder, readText } from "../../platform/files";
import { statePath } from "../../platform/layout";
import { type Damage, readRecord } from "../../platform/records";
import { endedDispatches, openDispatches } from "../../sessions/dispatch/records";
import { endedLeases } from "../../state/ended";
import { liveLeases } from "../../state/store";
import { baselines } from "../../tree/baseline";
import { readManifest, rescuePaths } from "../../tree/rescue/manifest";
import { pendingTeardowns } from "../../tree/setup/pending-teardown";

const SET_ASIDE = /\.corrupt(-\d+)?$/;
const listSchema = z.object({ entries: z.array(z.unknown()) });

export type RecordKind = "lease" | "ended" | "rescue" | "teardown" | "index" | "lock" | "other";

export function findDamage(project: Project): Record<RecordKind, Damage[]> {
  const namesIn = (folder: string) => listFolder(folder).filter((name) => !SET_ASIDE.test(name));
  const filesIn = (folder: string) => namesIn(folder).map((name) => join(folder, name));
  const recordsIn = (folder: string) => filesIn(folder).filter((file) => file.endsWith(".json"));
  const lists = (files: string[]) => damageAmong(files, (file) => readRecord(file, listSchema));
  const at = statePath.bind(null, project);
  const rescues = namesIn(at("rescues"));
  return {
    // First, because the other repairs take these locks.
    lock: damageAmong(filesIn(at("locks")), readLock),
    lease: liveLeases(project).scan().damaged,
    ended: endedLeases(project).scan().damaged,
    rescue: rescues.flatMap((id) => damageAmong([rescuePaths(project, id).manifest], () => readManifest(project, id))),
    teardown: pendingTeardowns(project).scan().damaged,
    index: lists([at("leaseFolders"), ...recordsIn(at("holders"))]),
    other: [
      ...[keptBranches, baselines, openDispatches, endedDispatches].flatMap((open) => open(project).scan().damaged),
      ...damageAmong([at("grants")], () => readGrants(project)),
      ...damageAmong([at("trust")], (file) => readRecord(file, trustSchema)),
      ...lists([at("approvals"), at("spawnNotes")]),
      ...damageAmong([at("fetch"), ...recordsIn(at("installs"))], (file) => readRecord(file, z.object({}))),
    ],
  };
}

/** Where a corrupt record goes. An earlier one is not written over. */
export function asideName(path: string, attempt = 1): string {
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
