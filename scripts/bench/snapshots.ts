// What it costs to save every step: the time of each kind of call, the disk, and the memory to list it all.

import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { changeLog } from "../../src/engine/history/database";
import { addEntry, entriesWhere, type LogEntry } from "../../src/engine/history/log";
import { Timeline } from "../../src/engine/history/timeline";
import { diskUse } from "../../src/engine/platform/files";
import { timestamp } from "../../src/engine/platform/units";
import { buildEmpty, buildRelease } from "./baselines";
import { jjRepository } from "./jj";
import type { Lab } from "./lab";
import { type Contender, race } from "./measure";
import { compare, memory, size } from "./report";

const EDITED = 20;
const STEPS = 1000;
const ENTRIES = 10_000;
const IGNORED = 5000;
const MB = 1e6;

const shell = (command: string) => ({ tool_name: "Bash", tool_input: { command } });
export const MAY_WRITE = shell("npm test");

/** A checkout in which an agent works on 20 files. */
export class Desk {
  private edits = 0;

  constructor(
    private readonly lab: Lab,
    readonly path: string,
  ) {
    for (let index = 0; index < EDITED; index++) this.editOne();
  }

  static async in(lab: Lab, repo: string): Promise<Desk> {
    // Git hashes the files that are as new as its index, which would flatter us.
    await Bun.sleep(2000);
    await lab.git(repo, "status");
    await lab.settle(repo);
    return new Desk(lab, repo);
  }

  /** Returns its path. */
  editOne(): string {
    const file = `src/module0/file${this.edits % EDITED}.ts`;
    appendFileSync(join(this.path, file), `// edit ${this.edits++}\n`);
    return file;
  }

  gate(tool: object, binary = this.lab.binary) {
    const stdin = JSON.stringify({ session_id: "s1", cwd: this.path, hook_event_name: "PreToolUse", ...tool });
    return this.lab.run([binary, "gate", "enforce"], { cwd: this.path, stdin, prints: /^$/ });
  }

  writing(name: string): Contender {
    return { name, prepare: () => this.editOne(), run: () => this.gate(MAY_WRITE) };
  }

  /** A gate that fails to save says nothing, and would be quick. */
  async expectCheckpoint(number: number): Promise<void> {
    const prints = new RegExp(`^ *${number} .* edited files`, "m");
    await this.lab.treeward(this.path, ["worktree", "checkpoints"], { prints });
  }
}

export async function benchCalls(lab: Lab): Promise<void> {
  const desk = await Desk.in(lab, await lab.repository("calls", 20_000));
  const [empty, earlier] = [await buildEmpty(lab), buildRelease(lab, "0.2.0")];
  const nothing: Contender = { name: "empty executable", run: () => lab.run([empty]) };

  const reads = shell("git status --short && grep -rn value1 src | head");
  if (earlier) {
    // How a binary lies in the kernel's cache can weigh more than its code, so both are copied alike.
    const [ours, theirs] = [join(lab.root, "bin", "ours"), join(lab.root, "bin", "earlier")];
    await lab.run(["cp", lab.binary, ours]);
    await lab.run(["cp", earlier, theirs]);
    await lab.settle(desk.path);
    const readings = await race(lab, 300, [
      { name: "A call that only reads", run: () => desk.gate(reads, ours) },
      { name: "version 0.2.0", run: () => desk.gate(reads, theirs) },
    ]);
    compare(...readings, 1);
  }

  const lease = new Desk(lab, (await lab.spawnMany(desk.path, 1)).join());
  await lab.settle(desk.path);
  const rounds = 61;
  const [start, status, writing, inLease] = await race(lab, rounds, [
    nothing,
    { name: "`git status`", run: () => lab.git(desk.path, "status", "-uall", "--ignored=matching") },
    desk.writing("A call that may write"),
    lease.writing("The same in a new tree, before any `git status`"),
  ]);
  for (const one of [desk, lease]) await one.expectCheckpoint(rounds + 1);
  const both = { ...status, name: "empty executable and `git status`", medianMs: start.medianMs + status.medianMs };
  compare(writing, both, 1.3);
  compare(inLease, both);

  const input = { file_path: join(desk.path, "src/module0/file0.ts"), old_string: "value0", new_string: "first" };
  const editing = { name: "An edit tool's call", run: () => desk.gate({ tool_name: "Edit", tool_input: input }) };
  // Too few for the copies to be taken into the store in the background, which would slow both.
  compare(...(await race(lab, rounds, [editing, nothing])), 2.5);
  await desk.expectCheckpoint(2 * (rounds + 1));

  const ofJj = await jjRepository(lab, "calls-jj");
  if (!ofJj) return;
  const other = await Desk.in(lab, ofJj);
  const snapshots = await race(lab, rounds, [
    desk.writing("A call that may write"),
    {
      name: "`jj status`",
      prepare: () => other.editOne(),
      run: () => lab.run(["jj", "status"], { cwd: ofJj, prints: /^M src.module0.file0\.ts/m }),
    },
  ]);
  compare(...snapshots);
}

export async function benchSteps(lab: Lab): Promise<void> {
  const desk = await Desk.in(lab, await lab.repository("steps", 20_000));
  const gitFolder = join(desk.path, ".git");
  const bytesBefore = diskUse(gitFolder);
  for (let step = 1; step <= STEPS; step++) {
    const file = desk.editOne();
    if (step % 10 === 0) await lab.git(desk.path, "add", file);
    await desk.gate(MAY_WRITE);
  }
  await desk.expectCheckpoint(STEPS);
  size("Disk use of 1,000 steps, every tenth staged", diskUse(gitFolder) - bytesBefore, 30 * MB);

  lab.fill(join(desk.path, "generated"), IGNORED);
  // Unlike the gate, this takes all the time that the copies need.
  await lab.treeward(desk.path, ["worktree", "checkpoint"], { prints: /5,?000 ignored files/ });
  repeatSteps(join(gitFolder, "treeward"), ENTRIES);
  await lab.settle(desk.path);

  const listing = (args: string[], prints: RegExp): Contender => ({
    name: `\`${args.join(" ")}\`, 10,000 entries and 5,000 ignored files`,
    run: () => lab.treeward(desk.path, args, { prints }),
  });
  const lists = await race(lab, 5, [
    listing(["log"], /npm test/),
    listing(["log", "--json"], /"id":"10000".*"id":"1"/),
    listing(["checkpoints"], /edited files/),
    listing(["checkpoints", "--json"], /"number":10000/),
  ]);
  for (const figures of lists) memory(figures, 100 * MB);

  const crowded = await race(lab, 21, [
    desk.writing("A call that may write, with those entries and files"),
    { name: "`git status`", run: () => lab.git(desk.path, "status", "-uall", "--ignored=matching") },
  ]);
  compare(...crowded);
}

/** Copies of the steps that really ran, filed by the engine's own code. */
export function repeatSteps(stateDir: string, entries: number): void {
  const timeline = new Timeline({ stateDir }, "main");
  const [steps, latest] = [entriesWhere(timeline, "isDone"), timeline.readLatest()];
  if (!latest) throw new Error("No step was saved.");
  changeLog(timeline, () => {
    for (let count = steps.length; count < entries; count++) {
      const { id: _, ...step } = steps[count % steps.length] as LogEntry;
      const [at, before, after] = [timestamp(), timeline.lastNumber, timeline.lastNumber + 1];
      for (const path of step.paths) timeline.set("file", path, latest.snapshot.files.get(path), after);
      timeline.put({ ...latest.checkpoint, cause: "command", number: after, at, usedAt: at }, join(stateDir, "../.."));
      addEntry(timeline, { ...step, at, before, after });
    }
  });
}
