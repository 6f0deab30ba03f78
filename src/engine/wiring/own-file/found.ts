// What is at the place of our file, and what we remember of putting it there.

import * as z from "zod/mini";
import { userConfigDir } from "../../config/files";
import { readSmallFile } from "../../platform/files";
import { digest } from "../../platform/ids";
import { statePath } from "../../platform/layout";
import { readDisposable } from "../../platform/records";
import { decodeText } from "../../platform/text";
import type { Install, OwnFileClient } from "./client";
import { ownFileOf } from "./client";

/** It tells a deleted or damaged file from one that was never ours. */
const recordSchema = z.object({
  strict: z.boolean(),
  /** The folders that the install had to make, the deepest first. */
  madeFolders: z.array(z.string()),
});

export interface Found {
  file: string;
  /** Undefined if there is no file. */
  content: string | undefined;
  /** What the file says, if it can still be read as ours. */
  install: Install | undefined;
  recordFile: string;
  record: z.infer<typeof recordSchema> | undefined;
  /** Someone else wrote it, so it is neither replaced nor removed. */
  isForeign: boolean;
}

export function findOwnFile({ id, wiring, format }: OwnFileClient): Found {
  const file = ownFileOf(wiring);
  const bytes = readSmallFile(file);
  const install = bytes && format.read(decodeText(bytes));
  const recordFile = statePath({ stateDir: userConfigDir() }, "installs", `${id}-${digest(file, 10)}.json`);
  const record = readDisposable(recordFile, recordSchema);
  const content = bytes?.toString();
  return { file, content, install, recordFile, record, isForeign: Boolean(content?.trim()) && !install && !record };
}
