// A checkpoint, a rewind and an undo are killed at each git that they run.

import { Database } from "bun:sqlite";
import { describe, expect, test } from "bun:test";
import { join } from "node:path";
import { CRASHES, commit, expectAgreement, gitShim } from "../leases/support";
import { everything, expectUndone, guarded, RUIN, WORK } from "./support";

/** Returns whether it got that far. A git that only reads is passed over if `onlyWrites`. */
function killedAt(box, step, when, args, { stdin, onlyWrites } = {}) {
  const writes = "*update-*|*symbolic-ref*|*reflog?delete*|*mktree*|*worktree*|*checkout*";
  const count = 'n=1; until mkdir "${0%/*}/call-$n" 2>/dev/null; do n=$((n + 1)); done';
  const kill = `${count}; if [ $n = ${step} ]; then ${CRASHES[when]}kill -9 $PPID; exit 1; fi`;
  const env = gitShim(box, onlyWrites ? `case "$*" in ${writes}) ${kill};; esac` : kill);
  return box.run(args, { env, stdin }).exitCode !== 0;
}

describe.each(Object.keys(CRASHES))("killed %s each git", (when) => {
  test("a checkpoint is whole or absent, and changes nothing", () => {
    const box = guarded();
    box.sh(WORK);
    const before = everything(box, box.repo);
    let step = 1;
    for (; killedAt(box, step, when, ["gate", "enforce"], { stdin: box.payload(RUIN) }); step++)
      expect([box.checkpoints(), everything(box, box.repo)]).toEqual([[], before]);
    expect(step).toBeGreaterThan(3);
    expectUndone(box, RUIN);
  });

  test("an undo of a discard is finished or called off by one prune", async () => {
    const box = guarded();
    const { path } = box.leaseWithCommit("task");
    box.sh(WORK, path);
    const before = everything(box, path);
    box.must("discard", "task");
    let step = 1;
    for (; killedAt(box, step, when, ["undo"], { onlyWrites: true }); step++) {
      box.must("prune");
      if (box.leases().length === 0) box.undo(box.idOf("Discarded"));
      await expectAgreement(box);
      expect(everything(box, path)).toEqual(before);
      box.must("discard", "task");
    }
    expect(step).toBeGreaterThan(1);
  });
});

test.each([
  ["rewind", "before", "prune"],
  ["undo", "after", "prune"],
  ["rewind", "after", "rewind"],
])("%s, killed %s each git that writes, is whole or absent after one %s", (command, when, recovery) => {
  const box = guarded();
  commit(box, box.repo, "dropped");
  box.sh(`git branch topic; echo stashed > README.md; git stash -q; ${WORK}`);
  const state = () => everything(box, box.repo);
  const before = state();
  let step = 1;
  for (; ; step++) {
    box.agentRuns("git reset --hard HEAD~; git clean -fdx; git branch -D topic; git stash drop");
    const ruin = state();
    const args = command === "undo" ? ["undo", box.log()[0].id] : ["rewind"];
    if (!killedAt(box, step, when, args, { onlyWrites: true })) break;
    box.must(recovery);
    expect(box.sh("ls .git | grep ^index")).toBe("index");
    if (box.log()[0].kind !== command) {
      expect(state()).toEqual(ruin);
      box.data(args);
    }
    expect(state()).toEqual(before);
  }
  expect(step).toBeGreaterThan(5);
});

test.each([
  [["spawn", "--rid", "new"], "*worktree*add*"],
  [["discard", "task"], "*update-ref*"],
  [["land", "task"], "*update-ref*refs/heads/main*"],
])("%j is in the log while it is under way, and one prune settles that entry", async (args, pattern) => {
  const box = guarded();
  box.leaseWithCommit("task");
  const env = gitShim(box, `case "$*" in ${pattern}) kill -9 $PPID; exit 1;; esac`);
  expect(box.run(args, { env }).exitCode).not.toBe(0);
  using database = new Database(join(box.state, "history/log.sqlite"));
  const underWay = () => database.query("SELECT kind, actor FROM entries WHERE NOT isDone").all();
  expect(underWay()).toEqual([{ kind: args[0], actor: "person" }]);
  box.must("prune");
  expect(underWay()).toEqual([]);
  await expectAgreement(box);
});

test("killed while they copy files, a checkpoint and a rewind lose nothing, and the rewind can be undone", async () => {
  const box = guarded();
  box.sh("mkdir many; cd many; for n in $(seq 300); do echo $n > $n; done");
  const before = everything(box, box.repo);
  const killWhen = async (hasBegun, args, stdin) => {
    const running = box.start(args, { stdin });
    while (running.process.exitCode === null && !hasBegun()) await Bun.sleep(1);
    running.process.kill("SIGKILL");
    await running;
  };
  const stored = new Bun.Glob(".git/treeward/history/files/*");
  const hasStoredSome = () => [...stored.scanSync({ cwd: box.repo, dot: true })].length > 20;
  await killWhen(hasStoredSome, ["gate", "enforce"], box.payload(RUIN));
  box.agentRuns(RUIN);
  const ruin = everything(box, box.repo);
  await killWhen(() => box.exists("many/1"), ["rewind"]);
  box.must("prune");
  expect(everything(box, box.repo)).toEqual(before);
  box.undo();
  expect(everything(box, box.repo)).toEqual(ruin);
});
