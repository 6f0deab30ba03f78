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
  const commitIn = committer(lab);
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

export async function benchSync(lab: Lab): Promise<void> {
  const repo = await lab.repository("sync", 20_000);
  const [origin, mate] = [join(lab.root, "sync-origin.git"), join(lab.root, "sync-mate")];
  await lab.git(lab.root, "clone", "-q", "--bare", repo, origin);
  await lab.git(lab.root, "clone", "-q", origin, mate);
  await lab.git(repo, "remote", "add", "origin", origin);
  await lab.git(repo, "fetch", "-q");
  const commitIn = committer(lab);
  const trees: string[] = [];
  for (let index = 0; index < 10; index++) {
    trees.push((await lab.treeward(repo, ["spawn", `lease-${index}`])).stdout.trim());
    await commitIn(trees[index] as string);
  }
  // Git reads the files of a new checkout again until its index is the younger.
  await Bun.sleep(1100);
  for (const tree of trees) await lab.git(tree, "status", "--short");
  const prepare = () => commitIn(mate).then(() => lab.git(mate, "push", "-q"));

  const syncs = await race(lab, 5, [
    {
      name: "`sync --all` of ten leases, 20,000 files",
      prepare,
      run: () => lab.treeward(repo, ["sync", "--all"], { prints: /^(Synced [^\n]*\n){10}$/ }),
    },
    {
      name: "`git fetch`, and `git merge` in each",
      prepare,
      async run() {
        await lab.git(repo, "fetch", "-q");
        for (const tree of trees) await lab.git(tree, "merge", "-q", "--no-edit", "origin/main");
      },
    },
  ]);
  compare(...syncs, 1);
}

/** Each commit edits a folder that no other does. */
function committer(lab: Lab) {
  let commits = 0;
  return async (tree: string) => {
    const first = 100 * commits++;
    for (let index = first; index < first + EDITED_FILES; index++)
      lab.write(join(tree, "src", `module${first / 100}`, `file${index}.ts`), "export {};\n");
    await lab.git(tree, "commit", "-qam", "work");
  };
}
