// Where teardown runs once a lease's tree is gone. Never the main checkout, where `rm -r data` would hit the wrong files.

import { mkdirSync, mkdtempSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import type { Project } from "../../config/project";
import { deleteTree } from "../../platform/files";
import { tryGit } from "../../platform/git/run";
import type { Account } from "./ledger";

/** The folder has the tree's name and its base's files, so that `make down` and `docker compose down` still work. */
export async function inStandIn(project: Project, account: Account, task: (folder: string) => Promise<void>) {
  const scratch = mkdtempSync(join(tmpdir(), "treeward-teardown-"));
  try {
    const folder = join(scratch, basename(account.path));
    mkdirSync(folder);
    if (account.commit && account.debts.some(({ kind }) => kind !== "container")) {
      const env = { GIT_DIR: project.commonDir, GIT_WORK_TREE: folder, GIT_INDEX_FILE: join(scratch, ".index") };
      const unpack = ["read-tree", "-u", "--reset", "--no-sparse-checkout", "--no-recurse-submodules", account.commit];
      // If the commit is gone too, a command that needs no files can still succeed.
      await tryGit(folder, unpack, { env, timeoutMs: project.config.setupTimeoutMs });
    }
    await task(folder);
  } finally {
    deleteTree(scratch);
  }
}
