// What an install added to someone else's file. Our hooks name themselves, but a deny rule may be the person's own.

import { rmSync } from "node:fs";
import * as z from "zod/mini";
import { userConfigDir } from "../../config/files";
import { TreewardError } from "../../platform/errors";
import { digest } from "../../platform/ids";
import { statePath } from "../../platform/layout";
import { readRecord, writeRecord } from "../../platform/records";
import type { Target } from "./targets";

const installRecordSchema = z.object({
  /** What stood in for the settings: the text of a blank file, or null if there was no file. */
  blank: z.optional(z.nullable(z.string())),
  madeFolder: z.boolean(),
  hidFromGit: z.boolean(),
  listings: z.array(z.object({ path: z.array(z.string()), value: z.string() })),
  /** The lists and objects that were there but empty, as they were spelled, by path. */
  empties: z.record(z.string(), z.string()),
});

export type InstallRecord = z.infer<typeof installRecordSchema>;

export function newInstallRecord(): InstallRecord {
  return { madeFolder: false, hidFromGit: false, listings: [], empties: {} };
}

/** A damaged record counts as none, and then every rule is taken for the person's. */
export function readInstallRecord(target: Target): InstallRecord | undefined {
  try {
    return readRecord(recordFile(target), installRecordSchema);
  } catch (error) {
    if (error instanceof TreewardError && error.code === "STATE_CORRUPT") return undefined;
    throw error;
  }
}

export function saveInstallRecord(target: Target, record: InstallRecord): void {
  writeRecord(recordFile(target), record);
}

export function deleteInstallRecord(target: Target): void {
  rmSync(recordFile(target), { force: true });
}

function recordFile({ agent, scope, file, project }: Target): string {
  if (scope === "local" && project) return statePath(project, "installs", `${agent.id}.json`);
  return statePath({ stateDir: userConfigDir() }, "installs", `${agent.id}-${digest(file, 10)}.json`);
}
