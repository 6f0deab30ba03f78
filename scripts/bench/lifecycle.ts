import { rmSync } from "node:fs";
import { basename, join } from "node:path";
import { buildRelease } from "./baselines";
import { addingWorkspace, jjRepository } from "./jj";
import type { Lab } from "./lab";
import { type Contender, inARow, race } from "./measure";
import { compare } from "./report";

const ROUNDS = 9;

export async function benchLargeTree(lab: Lab): Promise<void> {
  const repo = await lab.repository("large", 20_000);
  const plain = join(lab.root, "plain");
  const add = () => lab.git(repo, "worktree", "add", "-q", "-B", "plain", plain);
  const remove = () => lab.git(repo, "worktree", "remove", plain);
  const spawn = () => lab.treeward(repo, ["worktree", "spawn", "--rid", "one"]);
  const create = () =>
    lab.treeward(repo, ["worktree", "hook", "create"], { stdin: JSON.stringify({ cwd: repo, name: "one" }) });
  const release = () => lab.treeward(repo, ["worktree", "release", "one"], { prints: /^Released/ });
  const settle = () => lab.settle(repo);

  const spawning = { name: "`spawn`, 20,000 files", run: spawn, finish: () => release().then(settle) };
  const [byGit, ...ours] = await race(lab, ROUNDS, [
    { name: "`git worktree add`", run: add, finish: () => remove().then(settle) },
    spawning,
    { name: "`worktree hook create`, 20,000 files", run: create, finish: () => release().then(settle) },
  ]);
  for (const figures of ours) compare(figures, byGit, 0.9);
  const ofJj = await jjRepository(lab, "large-jj");
  if (ofJj) compare(...(await race(lab, ROUNDS, [spawning, addingWorkspace(lab, ofJj)])));

  // Straight after the checkout, while the files are only in memory: the case that is kindest to git.
  const removals = await race(lab, ROUNDS, [
    { name: "`release`, 20,000 files", prepare: spawn, run: release, finish: settle },
    { name: "`git worktree remove`", prepare: add, run: remove, finish: settle },
  ]);
  compare(...removals, 1 / 3);
}

/** With one file, all that is left is our own cost, which new features must not raise. */
export async function benchSmallTree(lab: Lab): Promise<void> {
  const earlier = buildRelease(lab, "0.1.0");
  if (!earlier) return;
  const spawning = async (name: string, binary: string, folder: string): Promise<Contender> => {
    const cwd = await lab.repository(folder, 0);
    return {
      name,
      run: () => lab.run([binary, "worktree", "spawn", "--rid", "one"], { cwd }),
      finish: () => lab.run([binary, "worktree", "release", "one"], { cwd }).then(() => lab.settle(cwd)),
    };
  };
  const spawns = await race(lab, 101, [
    await spawning("`spawn`, one file", lab.binary, "small"),
    await spawning("version 0.1.0", earlier, "small-earlier"),
  ]);
  compare(...spawns, 1);
}

/** The whole of `spawn` is timed, in a repository so small that the copy is nearly all of it. */
export async function benchInclude(lab: Lab): Promise<void> {
  const repo = await lab.repository("include", 10);
  const copy = join(lab.root, "copy");
  lab.fill(join(repo, "generated"), 30_000);
  lab.write(join(repo, ".worktreeinclude"), "/generated\n");
  const copies = await race(lab, ROUNDS, [
    {
      name: "`spawn` that copies 30,000 ignored files",
      run: () => lab.treeward(repo, ["worktree", "spawn", "--rid", "one"]),
      finish: () => lab.treeward(repo, ["worktree", "release", "one"]).then(() => lab.settle(repo)),
    },
    {
      name: "`cp -a`",
      run: () => lab.run(["cp", "-a", join(repo, "generated"), copy]),
      finish: () => lab.run(["rm", "-r", copy]).then(() => lab.settle(repo)),
    },
  ]);
  compare(...copies, 1);
}

export async function benchManySpawns(lab: Lab): Promise<void> {
  const repo = await lab.repository("parallel", 2000);
  const names = Array.from({ length: 20 }, (_, index) => `tree-${index}`);
  const plain = join(lab.root, "plain-trees");
  const crowds = await race(lab, 5, [
    {
      name: "20 spawns at once, 2,000 files",
      run: () => Promise.all(names.map((rid) => lab.treeward(repo, ["worktree", "spawn", "--rid", rid]))),
      async finish() {
        for (const rid of names) await lab.treeward(repo, ["worktree", "release", rid]);
        await lab.settle(repo);
      },
    },
    {
      name: "20 `git worktree add` in a row",
      run: () => inARow(names, (name) => lab.git(repo, "worktree", "add", "-q", "-B", name, join(plain, name))),
      async finish() {
        rmSync(plain, { recursive: true });
        await lab.git(repo, "worktree", "prune");
        await lab.settle(repo);
      },
    },
  ]);
  compare(...crowds, 1);
}

export async function benchList(lab: Lab): Promise<void> {
  const withLeases = (count: number) => listing(lab, `list-${count}`, count);
  const [many, some, few] = [await withLeases(100), await withLeases(30), await withLeases(10)];
  const statuses = ({ trees }: typeof many): Contender => ({
    name: "`git status` in each",
    run: () => inARow(trees, (tree) => lab.git(tree, "status")),
  });
  compare(...(await race(lab, ROUNDS, [some.list, statuses(some)])), 1.5);
  const [ours, byGit, ofTen] = await race(lab, ROUNDS, [many.list, statuses(many), few.list]);
  compare(ours, byGit, 0.7);
  compare(ours, ofTen, 10);
}

/** A repository with `count` leases, and `list` in it. */
export async function listing(lab: Lab, name: string, count: number) {
  const repo = await lab.repository(name, 1000);
  const trees = await lab.spawnMany(repo, count);
  // Every fourth tree is being worked in.
  for (const tree of trees.filter((_, index) => index % 4 === 0)) {
    lab.write(join(tree, "src", `${basename(tree)}.ts`), "export {};\n");
    await lab.git(tree, "add", "src");
    await lab.git(tree, "commit", "-qm", "work");
    lab.write(join(tree, "notes.md"), "draft\n");
  }
  const list: Contender = {
    name: `\`list\`, ${count} leases of 1,000 files`,
    run: () => lab.treeward(repo, ["worktree", "list"], { prints: /1 untracked file/ }),
  };
  return { trees, list };
}
