// What an install added to someone else's file. Our hooks name themselves, but a deny rule may be the person's own.

import { rmSync } from "node:fs";
import * as z from "zod/mini";
import { userConfigDir } from "../config/files";
import { TreewardError } from "../platform/errors";
import { digest } from "../platform/ids";
import { statePath } from "../platform/layout";
import { readRecord, writeRecord } from "../platform/records";
import type { Target } from "./targets";

const receiptSchema = z.object({
  /** What stood in for the settings: the text of a blank file, or null if there was no file. */
  blank: z.optional(z.nullable(z.string())),
  madeFolder: z.boolean(),
  hidFromGit: z.boolean(),
  listings: z.array(z.object({ path: z.array(z.string()), value: z.string() })),
  /** The lists and objects that were there but empty, as they were spelled, by path. */
  empties: z.record(z.string(), z.string()),
});

export type Receipt = z.infer<typeof receiptSchema>;

export function newReceipt(): Receipt {
  return { madeFolder: false, hidFromGit: false, listings: [], empties: {} };
}

/** A damaged receipt counts as none, and then every rule is taken for the person's. */
export function readReceipt(target: Target): Receipt | undefined {
  try {
    return readRecord(receiptFile(target), receiptSchema);
  } catch (error) {
    if (error instanceof TreewardError && error.code === "STATE_CORRUPT") return undefined;
    throw error;
  }
}

export function saveReceipt(target: Target, receipt: Receipt): void {
  writeRecord(receiptFile(target), receipt);
}

export function deleteReceipt(target: Target): void {
  rmSync(receiptFile(target), { force: true });
}

function receiptFile({ agent, scope, file, project }: Target): string {
  if (scope === "local" && project) return statePath(project, "installs", `${agent.id}.json`);
  return statePath({ stateDir: userConfigDir() }, "installs", `${agent.id}-${digest(file, 10)}.json`);
}
