// Up to version 0.2.0, a rescue was a folder of its own, laid out like its tree.

import { rmSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Project } from "../config/project";
import { manifestFile, manifestSchema, writeManifest } from "../history/rescue/manifest";
import { syncStore, usingStore } from "../history/store";
import { TreewardError } from "../platform/errors";
import { entryAt, listFolder } from "../platform/files";
import type { HasState } from "../platform/layout";
import { mapLimited } from "../platform/parallel";
import { readRecord } from "../platform/records";
import { endedLeases } from "../state/ended";
import { isAbandoned, liveLeases } from "../state/store";
import { byPath, mismatches, syncToDisk } from "../tree/entries";
import { moveIntoStore, moveLfsIntoStore, removeIfEmpty, replaceOld } from "./old-files";

export async function migrateRescues(project: Project): Promise<void> {
  const all = join(project.stateDir, "rescues");
  for (const leaseId of listFolder(all)) {
    const [lease] = liveLeases(project).scan([leaseId]).records;
    // The earlier version is still releasing or restoring it.
    if (lease && lease.status !== "active" && !isAbandoned(project, lease)) continue;
    const folder = join(all, leaseId);
    await replaceOld(project, folder, () => usingStore(project, () => migrateRescue(project, leaseId, folder)));
  }
  removeIfEmpty(all);
}

async function migrateRescue(state: HasState, leaseId: string, folder: string): Promise<void> {
  const file = join(folder, "manifest.json");
  // Someone has moved it aside to keep it, or it has lost its list.
  if (
    leaseId.includes(".corrupt") ||
    (!entryAt(file) && !entryAt(manifestFile(state, leaseId)) && endedLeases(state).get(leaseId)?.ending.savedFiles)
  ) {
    throw new TreewardError("STATE_CORRUPT", `${folder} cannot be restored.`);
  }
  moveLfsIntoStore(state, join(folder, "lfs"));
  const manifest = readRecord(file, manifestSchema);
  if (!manifest) return;
  const [oldFiles, oldGit] = [byPath(join(folder, "files")), byPath(join(folder, "git"))];
  // The store trusts a file's name, so a changed copy would spoil every later snapshot of the real file.
  const [damaged] = [...(await mismatches(oldFiles, manifest.files)), ...(await mismatches(oldGit, manifest.git))];
  if (damaged) throw new TreewardError("STATE_CORRUPT", `${folder} has a damaged copy of ${damaged}.`);
  const files = moveIntoStore(state, manifest.files, oldFiles);
  const git = moveIntoStore(state, manifest.git, oldGit);
  await syncStore(state);
  writeManifest(state, leaseId, { ...manifest, files, git });
  await mapLimited([manifestFile(state, leaseId), dirname(manifestFile(state, leaseId))], syncToDisk);
  // Without it, what a kill leaves of the folder cannot be migrated over the new one.
  rmSync(file);
}
