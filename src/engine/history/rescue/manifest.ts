// A rescue is the snapshot of a tree that has gone. Its files are in the store, and its list is a plain file beside the
// log and not in it, so that no damage to the log can cost it.

import { rmSync } from "node:fs";
import * as z from "zod/mini";
import { listFolder } from "../../platform/files";
import type { HasState } from "../../platform/layout";
import { statePath } from "../../platform/layout";
import { readRecord, writeRecord } from "../../platform/records";
import { makePrivate } from "../../platform/sharing";
import { untouchedSchema } from "../../tree/baseline";
import { entrySchema } from "../../tree/entries";
import { privateFileMode } from "../checkout";
import { nameInStore } from "../store";

export const manifestSchema = z.object({
  /** From the worktree. */
  files: z.array(entrySchema),
  /** From git's folder for the worktree: the index, a paused rebase, submodules' repositories. */
  git: z.array(entrySchema),
  /** Each `gitDir` is relative to that folder. */
  submodules: z.array(z.object({ path: z.string(), gitDir: z.string() })),
  /** What was saved although it was nobody's work. */
  untouched: z.optional(untouchedSchema),
});

export type Manifest = z.infer<typeof manifestSchema>;

export function hasIndex({ git }: Manifest): boolean {
  return git.some(({ path }) => path === "index");
}

export function manifestFile(state: HasState, leaseId: string): string {
  return statePath(state, "history", "rescues", `${leaseId}.json`);
}

/** A tree that held nothing of its own has none. */
export function readManifest(state: HasState, leaseId: string): Manifest {
  return readRecord(manifestFile(state, leaseId), manifestSchema) ?? { files: [], git: [], submodules: [] };
}

export function writeManifest(state: HasState, leaseId: string, manifest: Manifest): void {
  makePrivate(state, "history", "rescues");
  writeRecord(manifestFile(state, leaseId), manifest, privateFileMode(state));
}

/** Its files go from the store when history is next cleared up. */
export function discardRescue(state: HasState, leaseId: string): void {
  rmSync(manifestFile(state, leaseId), { force: true });
}

export function rescuedLeaseIds(state: HasState): string[] {
  return listFolder(statePath(state, "history", "rescues")).flatMap((name) =>
    name.endsWith(".json") ? name.slice(0, -".json".length) : [],
  );
}

/** Their names in the store. Undefined while any rescue is unreadable, or has been moved aside as corrupt. */
export function filesOfRescues(state: HasState): string[] | undefined {
  if (listFolder(statePath(state, "history", "rescues")).some((name) => name.includes(".corrupt"))) return undefined;
  try {
    const manifests = rescuedLeaseIds(state).map((leaseId) => readManifest(state, leaseId));
    return manifests.flatMap(({ files, git }) =>
      [...files, ...git].flatMap((entry) => (entry.type === "file" ? nameInStore(entry) : [])),
    );
  } catch {
    return undefined;
  }
}
