// Git keeps file times to the nanosecond but compares them by the second, so it hashes again every file written in
// the same second as the index: after a fresh checkout, most of the tree. Comparing nanoseconds spares that.

import { lstatSync, utimesSync, writeFileSync } from "node:fs";
import { FIELD, type IndexEntry, type IndexFile } from "./index-file";
import { withScratchIndex } from "./scratch-index";

/** Below this, hashing is the quicker. */
const MANY = 500;
/** A double holds today's time in milliseconds to about a quarter of a microsecond. */
const PRECISION_MS = 0.001;

/** Runs `task` with an index that makes git hash only the files that their exact times do not clear. */
export function withExactTimes<Result>(
  tree: string,
  index: IndexFile | undefined,
  task: (env: Record<string, string>) => Promise<Result>,
): Promise<Result> {
  const second = Math.floor((index?.writtenAtMs ?? 0) / 1000);
  const racy = index?.entries.filter((entry) => index.number(entry, FIELD.mtime) >= second) ?? [];
  // Elsewhere, git and the runtime do not agree on what a change time is.
  if (!index || racy.length < MANY || process.platform !== "linux") return task({});

  const copy = Buffer.from(index.bytes);
  // A size of zero is git's own mark for "compare the content".
  for (const entry of racy) if (!isUntouched(tree, index, entry)) copy.writeUInt32BE(0, entry.at + FIELD.size);
  const body = copy.subarray(0, -index.idBytes);
  Bun.CryptoHasher.hash(index.idBytes === 20 ? "sha1" : "sha256", body).copy(copy, body.length);
  return withScratchIndex((env) => {
    writeFileSync(env.GIT_INDEX_FILE, copy);
    utimesSync(env.GIT_INDEX_FILE, second + 1, second + 1);
    return task(env);
  });
}

/** Its change time, which no program can set, is the recorded one and lies before the index's own. */
function isUntouched(tree: string, index: IndexFile, entry: IndexEntry): boolean {
  const recordedMs = index.number(entry, FIELD.ctime) * 1000 + index.number(entry, FIELD.ctime + 4) / 1e6;
  try {
    const { ctimeMs } = lstatSync(`${tree}/${entry.path}`);
    return Math.abs(ctimeMs - recordedMs) < PRECISION_MS && ctimeMs < index.writtenAtMs - PRECISION_MS;
  } catch {
    return false;
  }
}
