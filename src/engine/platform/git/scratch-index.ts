import { mkdtempSync, rmSync } from "node:fs";
import { join } from "node:path";

/** Settings that would make a scratch index lean on the real one's files, or take on its flags. */
export const PLAINLY = ["ignoreStat", "sparseCheckout", "splitIndex", "fsmonitor"].flatMap((key) => [
  "-c",
  `core.${key}=false`,
]);

/** For git commands that write an index, where the tree's own must stay as it is. */
export async function withScratchIndex<Result>(task: (env: { GIT_INDEX_FILE: string }) => Promise<Result>) {
  // Loaded late, since the gate imports this file on its way to starting git.
  const { tmpdir } = require("node:os");
  const scratch = mkdtempSync(join(tmpdir(), "treeward-index-"));
  try {
    return await task({ GIT_INDEX_FILE: join(scratch, "index") });
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}
