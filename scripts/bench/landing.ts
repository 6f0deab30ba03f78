import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { Lab } from "./lab";
import { race } from "./measure";
import { compare, count } from "./report";

const ROUNDS = 9;
const EDITED_FILES = 20;

export async function benchLanding(lab: Lab): Promise<void> {
  const repo = await lab.repository("landing", 20_000);
  const plain = join(lab.root, "plain-landing");
  let commits = 0;
  /** Each commit edits a folder that no other does. */
  const commitIn = async (tree: string) => {
    const first = 100 * commits++;
    for (let index = first; index < first + EDITED_FILES; index++)
      lab.write(join(tree, "src", `module${first / 100}`, `file${index}.ts`), "export {};\n");
    await lab.git(tree, "commit", "-qam", "work");
  };
  const leaseWithWork = async (rid: string) =>
    commitIn((await lab.treeward(repo, ["worktree", "spawn", "--rid", rid])).stdout.trim());
  /** The target moves on, so that both have a real merge to make. */
  const diverging = (start: () => Promise<unknown>) => () => start().then(() => commitIn(repo));
  const settle = () => lab.settle(repo);

  const landings = await race(lab, ROUNDS, [
    {
      name: "`land` of one lease, no checks, 20,000 files",
      prepare: diverging(() => leaseWithWork("one")),
      run: () => lab.treeward(repo, ["worktree", "land", "one"], { prints: /^Landed [^\n]*\n$/ }),
      // Git fails here after a mere fast-forward, which has no second parent.
      finish: () => lab.git(repo, "rev-parse", "--verify", "HEAD^2").then(settle),
    },
    {
      name: "`git merge` and `git worktree remove`",
      prepare: diverging(() =>
        lab.git(repo, "worktree", "add", "-q", "-B", "plain", plain).then(() => commitIn(plain)),
      ),
      run: () =>
        lab.git(repo, "merge", "-q", "--no-edit", "plain").then(() => lab.git(repo, "worktree", "remove", plain)),
      finish: settle,
    },
  ]);
  compare(...landings, 1);

  lab.write(join(repo, "treeward.toml"), `[land]\ncheck = ['echo run >> "$HOME/check-runs"']\n`);
  await lab.treeward(repo, ["trust", "--yes"]);
  for (let index = 0; index < 8; index++) await leaseWithWork(`green-${index}`);
  await lab.treeward(repo, ["worktree", "land", "--all"], { prints: /^(Landed [^\n]*\n){8}$/ });
  const runs = readFileSync(join(lab.root, "home", "check-runs"), "utf8").match(/run/g) ?? [];
  count("Check runs for `land` of eight green leases, 20,000 files", runs.length, 1);
  await settle();
}
