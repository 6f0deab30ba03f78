// The promise of the history, after any mix of an agent's calls, a person's own git, undos, rewinds, syncs and kills.

import { Database } from "bun:sqlite";
import { expect, test } from "bun:test";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expectAgreement, killAtGit, snapshot } from "../leases/support";
import { collectGarbage, guarded } from "./support";

const FILES = ["README.md", "src/app.py", "notes.md", "docs/plan.md", ".env", "out/report"];

/** Lines of a script, whose text the gate never sees. It is given a file, and a text that nothing else has. */
const DAMAGE = [
  'rm -f "$1"',
  'echo "$2" > "$1"',
  'echo "$2" >> "$1"',
  'mv "$1" notes.md',
  "rm -rf src docs out",
  "git clean -fdx",
  "git checkout .",
  "git reset --hard",
  "git reset --hard main",
  'git add -A; echo "$2" > "$1"',
  'git add -A; git commit -m "$2"',
];
const BY_HAND = ["git add -A", "git reset", "git commit -am mine", "git checkout .", "git reset --hard main"];
const ACTIONS = "script script script write write type git undo undoAny rewind rewindTo discard sync kill kill".split(
  " ",
);

const step = fc.record({
  action: fc.constantFrom(...ACTIONS),
  file: fc.constantFrom(...FILES),
  damage: fc.constantFrom(...DAMAGE),
  byHand: fc.constantFrom(...BY_HAND),
  isTypedFirst: fc.constantFrom(true, true, false),
  /** Which entry or checkpoint. */
  choice: fc.nat(99),
  /** For "kill": which command dies, and at which of its gits. */
  victim: fc.constantFrom("rewind", "rewindTo", "undoAny", "discard", "checkpoint", "sync"),
  gitCalls: fc.integer({ min: 1, max: 24 }),
  when: fc.constantFrom("before", "after"),
});

/** The model is only what each file held at each tool call, and before each of treeward's own commands. */
class World {
  box = guarded();
  tree = this.box.spawn("task").path;
  owed = new Set();

  constructor() {
    mkdirSync(join(this.box.root, "bin"));
    this.box.env.PATH += `:${this.box.root}/bin`;
    for (const file of FILES) this.box.write(join(this.tree, file), `first ${file}\n`);
  }

  /** Each of these files that is there, with its content. */
  versions(files = FILES) {
    const there = files.filter((file) => this.box.exists(join(this.tree, file)));
    return there.map((file) => `${file}: ${this.box.read(join(this.tree, file))}`);
  }

  remember(files) {
    for (const version of this.versions(files)) this.owed.add(version);
  }

  /** Bytes, modes, index and HEAD. Like git, a snapshot passes over empty folders. */
  state() {
    const { files, git } = snapshot(this.box, this.tree);
    return {
      git,
      files: Object.entries(files)
        .filter(([, entry]) => !entry.startsWith("40"))
        .sort(),
    };
  }

  command = (...args) => this.box.json(args, { cwd: this.tree });
  checkpoint = () => this.box.data(["checkpoint"], { cwd: this.tree });

  /** Returns what happened, for the check that the runs were not all trivial. */
  async perform(step, serial) {
    const { box, tree } = this;
    const { action, file, damage, byHand, isTypedFirst } = step;
    const text = `version ${serial}`;
    // The person has just typed something, which only this call's own snapshot can hold.
    if (isTypedFirst && ["script", "write"].includes(action)) box.write(join(tree, file), `typed ${serial}\n`);
    if (action === "script") {
      this.remember();
      writeFileSync(join(box.root, "bin/tidy"), `#!/bin/sh\nset -- ${file} "${text}"; ${damage}`, { mode: 0o755 });
      box.agentRuns("tidy", tree);
    } else if (action === "write") {
      this.remember([file]);
      box.agentWrites(join(tree, file), `${text}\n`, { cwd: tree });
    } else if (action === "type") box.write(join(tree, file), `${text}\n`);
    else if (action === "git") box.exec(["sh", "-c", byHand], { cwd: tree });
    else if (action === "undo") return this.undoNextStep(step, serial);
    else return this.runAndUndo(step);
    return action;
  }

  /** An undo of a step returns to the state before it, and an undo of that undo to the state after it. */
  async undoNextStep(step, serial) {
    this.checkpoint();
    const [before, last] = [this.state(), this.newest()];
    await this.perform({ ...step, isTypedFirst: false, action: step.choice % 3 ? "script" : "write" }, serial);
    this.checkpoint();
    const after = this.state();
    if (Bun.deepEquals(before, after)) return "nothing";
    this.expectInverted(last, before);
    this.expectInverted(last, after);
    return "undid a step";
  }

  newest = () => this.box.log()[0];

  expectInverted(earlier, state) {
    const entry = this.newest();
    expect(entry.id).not.toBe(earlier.id);
    this.box.undo(entry.id);
    expect(this.state(), `after the undo of ${entry.summary}`).toEqual(state);
  }

  argsFor(action, choice) {
    const pick = (all) => all[choice % all.length];
    if (action === "discard") return ["discard", "task"];
    if (action === "sync") {
      const file = pick(["README.md", "src/app.py", "src/util.py", "src/new.py"]);
      this.box.sh(
        `echo ${choice} | cat - src/util.py > ../next; mv ../next ${file}; git add -A; git commit -qm Upstream`,
      );
      return ["sync", "task", "--strategy", pick(["merge", "rebase", "merge"])];
    }
    if (action === "rewindTo") return ["rewind", "task", "--to", `${pick(this.box.checkpoints(this.tree)).number}`];
    if (action !== "undoAny") return [action, "task"];
    const entry = pick(this.box.log().filter(({ kind }) => kind === "step"));
    return entry ? ["undo", entry.id] : ["rewind", "task"];
  }

  /** Whole or killed, a command either has changed nothing or is the last entry, which an undo inverts. */
  async runAndUndo({ action, victim, choice, gitCalls, when }) {
    const { box } = this;
    if (action !== "kill" || victim !== "checkpoint") this.checkpoint();
    const [before, last] = [this.state(), this.newest()];
    const args = this.argsFor(action === "kill" ? victim : action, choice);
    if (args[0] !== "checkpoint") this.remember();
    let outcome = action;
    if (action === "kill") {
      outcome = killAtGit(box, args, gitCalls, when) ? "killed" : "outran the kill";
      box.must("prune");
      await this.expectSettled();
    } else {
      const answer = this.command(...args);
      expect(
        ["ok", "NOTHING_TO_UNDO", "CHECKPOINT_NOT_FOUND", "CONFLICT", "TARGET_DIRTY"],
        JSON.stringify(answer),
      ).toContain(answer.code ?? "ok");
    }
    if (box.exists(this.tree) && Bun.deepEquals(before, this.state())) return `${outcome}, no change`;
    // Half of them stand, so that later steps build on what they left.
    if (!box.exists(this.tree) || choice % 2) this.expectInverted(last, before);
    return outcome;
  }

  async expectSettled() {
    const { box } = this;
    using database = new Database(join(box.state, "history/log.sqlite"));
    expect(database.query("SELECT summary FROM entries WHERE NOT isDone AND kind != 'step'").all()).toEqual([]);
    expect(box.sh("find .git -name trash -prune -o -name index.lock -print")).toBe("");
    // A rewind keeps dropped commits on such a branch, which is then the person's.
    box.sh("git for-each-ref --format='delete %(refname)' 'refs/heads/**/*-rewound*' | git update-ref --stdin");
    await expectAgreement(box);
  }

  async expectPromiseKept() {
    const { box, tree } = this;
    box.must("prune");
    await this.expectSettled();
    box.must("gc");
    collectGarbage(box);
    const crossOff = () => (this.owed = this.owed.difference(new Set(this.versions())));
    crossOff();
    for (const { number } of box.checkpoints(tree)) {
      if (this.owed.size === 0) break;
      box.rewind(tree, "--to", `${number}`);
      crossOff();
    }
    expect([...this.owed]).toEqual([]);
    box.git("fsck", "--no-dangling");
  }
}

const { TREEWARD_TEST_SEED = 3, TREEWARD_TEST_RUNS = 6 } = process.env;

test("whatever happens in a checkout, every byte comes back, and an undo inverts the last entry", async () => {
  const seen = new Set();
  const property = fc.asyncProperty(fc.array(step, { minLength: 12, maxLength: 12 }), async (steps) => {
    const world = new World();
    for (const [serial, each] of steps.entries()) seen.add(await world.perform(each, serial));
    await world.expectPromiseKept();
  });
  const [seed, numRuns] = [TREEWARD_TEST_SEED, TREEWARD_TEST_RUNS].map(Number);
  await fc.assert(property, { seed, numRuns, unbiased: true, endOnFailure: true });
  expect([...seen]).toEqual(
    expect.arrayContaining([
      "script",
      "write",
      "git",
      "undid a step",
      "rewind",
      "rewindTo",
      "undoAny",
      "discard",
      "sync",
      "killed",
    ]),
  );
});
