// Ten times the usual size should take at most ten times the time and the memory.

import { join } from "node:path";
import { type Lab, sourceFile } from "./lab";
import { listing } from "./lifecycle";
import { type Contender, race } from "./measure";
import { compare, compareMemory } from "./report";
import { Desk, MAY_WRITE, repeatSteps } from "./snapshots";

const USUAL = { files: 20_000, leases: 30, entries: 10_000 };
const FACTOR = 10;
const REAL_STEPS = 20;

export async function benchTenfold(lab: Lab, usual = USUAL): Promise<void> {
  const inBothSizes = async <Made>(size: number, make: (size: number) => Promise<Made>) =>
    [await make(size * FACTOR), await make(size)] as const;
  const grow = async (rounds: number, [large, small]: Contender[]) => {
    if (!large || !small) throw new Error("Both sizes are needed.");
    const figures = await race(lab, rounds, [large, small]);
    compare(...figures, FACTOR);
    compareMemory(...figures, FACTOR);
  };

  const checkouts = await inBothSizes(usual.files, async (files) => ({
    size: counted(files, "files"),
    desk: await Desk.in(lab, await importedRepository(lab, `files-${files}`, files)),
  }));
  await grow(
    9,
    checkouts.map(({ desk, size }) => desk.writing(`A call that may write, ${size}`)),
  );
  for (const { desk } of checkouts) await desk.expectCheckpoint(10);
  await grow(
    3,
    checkouts.map(({ desk, size }) => spawning(lab, desk.path, `\`spawn\`, ${size}`)),
  );

  const boards = await inBothSizes(usual.leases, (leases) => listing(lab, `leases-${leases}`, leases));
  await grow(
    5,
    boards.map(({ list }) => list),
  );

  const logs = await inBothSizes(usual.entries, async (entries) => ({
    entries,
    size: counted(entries, "entries"),
    desk: await withLog(lab, entries),
  }));
  const showing = ({ desk, size }: (typeof logs)[number]): Contender => ({
    name: `\`log\`, ${size}`,
    run: () => lab.treeward(desk.path, ["log"], { prints: /npm test/ }),
  });
  await grow(9, logs.map(showing));
  await grow(
    9,
    logs.map(({ desk, size }) => desk.writing(`A call that may write, ${size}`)),
  );
  for (const { desk, entries } of logs) await desk.expectCheckpoint(entries + 10);
}

function spawning(lab: Lab, repo: string, name: string): Contender {
  return {
    name,
    run: () => lab.treeward(repo, ["spawn", "one"]),
    finish: () => lab.treeward(repo, ["release", "one"]).then(() => lab.settle(repo)),
  };
}

/** The same files as `lab.repository` makes, without the minutes that `git add` and `git gc` would take. */
async function importedRepository(lab: Lab, name: string, files: number): Promise<string> {
  const repo = join(lab.root, name);
  const changes = Array.from({ length: files }, (_, index) => {
    const { path, content } = sourceFile(index);
    return `M 100644 inline src/${path}\ndata ${content.length}\n${content}`;
  });
  const commit = "commit refs/heads/main\ncommitter Bench <bench@example.com> now\ndata 4\ninit\n";
  await lab.git(lab.root, "init", "-q", "-b", "main", repo);
  await lab.run(["git", "fast-import", "--quiet", "--date-format=now"], {
    cwd: repo,
    stdin: commit + changes.join(""),
  });
  await lab.git(repo, "-c", "checkout.workers=0", "reset", "-q", "--hard");
  return repo;
}

/** In a small checkout, so that the log is all that could make a call slow. */
async function withLog(lab: Lab, entries: number): Promise<Desk> {
  const desk = await Desk.in(lab, await lab.repository(`entries-${entries}`, 100));
  for (let step = 0; step < REAL_STEPS; step++) {
    desk.editOne();
    await desk.gate(MAY_WRITE);
  }
  desk.editOne();
  await lab.treeward(desk.path, ["checkpoint"]);
  repeatSteps(join(desk.path, ".git/treeward"), entries);
  await lab.settle(desk.path);
  return desk;
}

function counted(count: number, what: string): string {
  return `${count.toLocaleString("en")} ${what}`;
}
