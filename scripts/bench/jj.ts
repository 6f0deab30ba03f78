// Jujutsu also takes a snapshot before each command, and also makes workspaces. Its rows need `jj` on PATH.

import { rmSync } from "node:fs";
import { join } from "node:path";
import type { Lab } from "./lab";
import type { Contender } from "./measure";

/** A repository of 20,000 files, for jj alone: it would move the HEAD of one that it shared with treeward. */
export async function jjRepository(lab: Lab, name: string): Promise<string | undefined> {
  if (!Bun.which("jj")) return undefined;
  const repo = await lab.repository(name, 20_000);
  await lab.run(["jj", "git", "init", "--colocate"], { cwd: repo });
  await lab.settle(repo);
  return repo;
}

export function addingWorkspace(lab: Lab, repo: string): Contender {
  const workspace = join(lab.root, "workspace");
  return {
    name: "`jj workspace add`",
    run: () => lab.run(["jj", "workspace", "add", workspace], { cwd: repo }),
    async finish() {
      await lab.run(["jj", "workspace", "forget", "workspace"], { cwd: repo });
      rmSync(workspace, { recursive: true });
      await lab.settle(repo);
    },
  };
}
