import { mkdtempSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { deleteTree } from "./delete";

/** An empty folder that lasts as long as `task`. `purpose` goes into its name. */
export async function withScratchFolder<Result>(purpose: string, task: (folder: string) => Promise<Result>) {
  const folder = mkdtempSync(join(tmpdir(), `treeward-${purpose}-`));
  try {
    return await task(folder);
  } finally {
    deleteTree(folder);
  }
}
