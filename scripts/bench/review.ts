import { rmSync } from "node:fs";
import { join } from "node:path";
import { statePath } from "../../src/engine/platform/layout";
import type { Lab } from "./lab";
import { inARow, race } from "./measure";
import { compare } from "./report";

/** Every lease has a commit and uncommitted work, every third edits one shared line, and the target has moved on. */
export async function benchConflicts(lab: Lab): Promise<void> {
  const repo = await lab.repository("conflicts", 20_000);
  const trees = await lab.spawnMany(repo, 30);
  const rewrite = (tree: string, index: number, text: string) =>
    lab.write(join(tree, "src", `module${Math.floor(index / 100)}`, `file${index}.ts`), `${text}\n`);
  for (const [at, tree] of trees.entries()) {
    rewrite(tree, 1000 + at, "committed");
    await lab.git(tree, "commit", "-qam", "work");
    rewrite(tree, at % 3 === 0 ? 0 : 2000 + at, `edited in ${at}`);
    lab.write(join(tree, `notes-${at}.md`), "draft\n");
  }
  rewrite(repo, 1000, "trunk");
  await lab.git(repo, "commit", "-qam", "trunk");
  await lab.settle(repo);

  const run = () => lab.treeward(repo, ["worktree", "conflicts"], { prints: /lease-24 conflicts with lease-27/ });
  const forget = () => rmSync(statePath({ stateDir: join(repo, ".git/treeward") }, "reviewAnswers"), { force: true });
  const [byGit, ...ours] = await race(lab, 5, [
    { name: "`git status` in each", run: () => inARow(trees, (tree) => lab.git(tree, "status")) },
    { name: "`conflicts`, 30 leases of 20,000 files", prepare: forget, run },
    { name: "`conflicts`, the same again", run },
  ]);
  for (const figures of ours) compare(figures, byGit, 2);
}
