// Rescues, checkpoints and landings of the first two releases move into the history once, whatever happens meanwhile.

import { describe, expect, test } from "bun:test";
import * as fs from "node:fs";
import { join } from "node:path";
import { CRASHES, daysAgo, killAtGit } from "../leases/support";
import { FIXTURES, open } from "./fixture";

const OLD_NAMES = ["rescues", "checkpoints", "landed.json", "landing.json"];
const RESCUE = "rescues/27d3206507";
const CHECKPOINT = "checkpoints/main/1.json";

const opened = (version = "0.2.0") => open(join(FIXTURES, `state-${version}`));
const inState = (box, path) => join(box.state, path);
const checkpointsOf = (box) => box.data(["checkpoints"]).checkpoints.map(({ number, reason }) => `${number} ${reason}`);
const stateChecks = (box) => box.json(["doctor"]).data.checks.filter(({ name }) => name === "state");

const sha256 = (bytes) => new Bun.CryptoHasher("sha256").update(bytes).digest("hex");
const oldRecord = (box, path) => JSON.parse(box.read(inState(box, path)));
const changeCheckpoint = (box, change) =>
  box.write(inState(box, CHECKPOINT), { ...oldRecord(box, CHECKPOINT), ...change });

function expectNothingOld(box) {
  expect(OLD_NAMES.filter((name) => box.exists(inState(box, name)))).toEqual([]);
  expect(box.git("for-each-ref", "refs/treeward/checkpoints")).toBe("");
}

function expectRestored(box) {
  const { path } = box.data(["restore", "rescued"]).lease;
  const shown = "git log -1 --format=%s; git show :README.md; cat README.md draft.txt notes.local";
  expect(box.sh(shown, path).split("\n")).toEqual(["committed", "staged", "edited", "untracked", "ignored"]);
}

function expectRewound(box) {
  box.data(["rewind", "--to", "1"]);
  expect(box.sh("cat README.md idea.txt idea.local").split("\n")).toEqual(["thought", "idea", "private"]);
}

function expectLandingUndone(box) {
  const landings = box.data(["log"]).entries.filter(({ kind }) => kind === "land");
  expect(landings).toMatchObject([{ rid: "landed" }]);
  box.data(["undo", landings[0].id]);
  expect(box.git("rev-parse", "next")).toBe(box.git("rev-parse", "main"));
  expect(box.read(join(box.trees, "landed/done.txt"))).toBe("done\n");
}

function expectAllBack(box) {
  expectNothingOld(box);
  expect(checkpointsOf(box)).toContain("1 before lunch");
  for (const expectBack of [expectRestored, expectRewound, expectLandingUndone]) expectBack(box);
}

/** Our own clean-up and git's each drop all that they may. */
function cleanUp(box) {
  for (const command of ["gc", "prune"]) box.data([command]);
  box.sh("git reflog expire --expire=now --all && git gc -q --prune=now");
}

test("the rescues of 0.1.0 outlast the migration and a clean-up", () => {
  const box = opened("0.1.0");
  cleanUp(box);
  expectNothingOld(box);
  expectRestored(box);
  expect(box.read(join(box.data(["restore", "kept"]).lease.path, "feature.txt"))).toBe("feature\n");
});

test("the rescues, the checkpoint and the landing of 0.2.0 outlast the migration and a clean-up", () => {
  const box = opened();
  cleanUp(box);
  expectAllBack(box);
  expect(box.read(join(box.data(["restore", "kept"]).lease.path, "feature.txt"))).toBe("feature\n");
  expect(stateChecks(box)).toMatchObject([{ status: "ok" }]);
});

describe("a migration that is killed is finished by the next command", () => {
  test.each(Object.keys(CRASHES))("%s each git", (when) => {
    let step = 1;
    for (; ; step++) {
      const box = opened();
      expect(killAtGit(box, ["list"], step, when)).toBe(true);
      if (!box.exists(inState(box, "checkpoints"))) break;
      expect(checkpointsOf(box)).toEqual(["1 before lunch"]);
      expectAllBack(box);
    }
    expect(step).toBeGreaterThan(4);
  });

  // No git runs between these steps, so the old files that a kill would leave are put back.
  test.each([
    ["before it deletes anything", []],
    ["while it deletes the lists", [`${RESCUE}/manifest.json`, CHECKPOINT]],
    ["while it deletes the files", [`${RESCUE}/manifest.json`, `${RESCUE}/files`, "checkpoints/main/files"]],
  ])("%s", (_, deleted) => {
    const box = opened();
    box.sh("mkdir ../old; cd .git/treeward; cp -a rescues checkpoints landed.json ../../../old");
    box.data(["list"]);
    box.sh("cp -a ../old/* .git/treeward");
    for (const path of deleted) fs.rmSync(inState(box, path), { recursive: true });

    expect(checkpointsOf(box)).toEqual(["1 before lunch"]);
    expect(stateChecks(box)).toMatchObject([{ status: "ok" }]);
    expectAllBack(box);
  });
});

test("commands and gate calls that start together migrate once, and the gate saves as usual", async () => {
  const box = opened();
  const live = join(box.trees, "live-dev");
  const gate = (cwd) => {
    box.write(join(cwd, "fresh.txt"), "fresh\n");
    const call = { hook_event_name: "PreToolUse", tool_name: "Bash", tool_input: { command: "rm fresh.txt" } };
    return box.start(["gate", "enforce"], { stdin: { session_id: "s2", cwd, ...call } });
  };
  const commands = ["list", "log", "checkpoints"].map((name) => box.start([name, "--json"]));
  const answers = await Promise.all([gate(box.repo), gate(live), ...commands]);
  expect(answers.map(({ exitCode, stderr }) => [exitCode, stderr])).toEqual(Array(5).fill([0, ""]));
  expect(answers.slice(0, 2).map(({ stdout }) => stdout)).toEqual(["", ""]);

  expect(checkpointsOf(box)).toEqual(["1 before lunch", "2 rm fresh.txt"]);
  for (const cwd of [box.repo, live]) {
    box.sh("rm fresh.txt", cwd);
    box.data(["rewind"], { cwd });
    expect(box.read(join(cwd, "fresh.txt"))).toBe("fresh\n");
  }
  expectAllBack(box);
});

test.each([
  [`${RESCUE}/manifest.json`, [expectRewound, expectLandingUndone]],
  [`${RESCUE}/files/README.md`, [expectRewound, expectLandingUndone]],
  [CHECKPOINT, [expectRestored, expectLandingUndone]],
  ["landed.json", [expectRestored, expectRewound]],
])("a damaged %s is kept where doctor names it, and costs the rest nothing", (path, others) => {
  const box = opened();
  const damaged = box.read(inState(box, path)).slice(0, -4);
  box.write(inState(box, path), damaged);
  cleanUp(box);

  const unreadable = inState(box, "history/unreadable");
  expect(JSON.stringify(stateChecks(box).filter(({ status }) => status !== "ok"))).toContain(unreadable);
  const kept = [...new Bun.Glob("**").scanSync({ cwd: unreadable, absolute: true })].map(box.read);
  expect(kept).toContain(damaged);
  if (path !== "landed.json") expect(kept).toContain(path === CHECKPOINT ? "idea\n" : "untracked\n");
  expect(OLD_NAMES.filter((name) => box.exists(inState(box, name)))).toEqual([]);
  for (const expectBack of others) expectBack(box);
});

test("a damaged copy in a checkpoint costs only that file, and spoils no later snapshot of it", () => {
  const box = opened();
  box.write(inState(box, `checkpoints/main/files/${sha256("idea\n")}`), "rot!\n");
  expect(box.run(["rewind", "--to", "1"]).stderr).toContain("idea.txt");
  expect([box.read("README.md"), box.exists("idea.txt")]).toEqual(["thought\n", false]);
  expect(stateChecks(box)).toMatchObject([{ status: "warn" }]);

  box.write("idea.txt", "idea\n");
  box.data(["checkpoint"]);
  box.sh("rm idea.txt");
  box.data(["rewind"]);
  expect(box.read("idea.txt")).toBe("idea\n");
});

test("a checkpoint whose commit has gone does not hold up the next, which keeps its number", () => {
  const box = opened();
  box.write(inState(box, "checkpoints/main/4.json"), { ...oldRecord(box, CHECKPOINT), number: 4 });
  changeCheckpoint(box, { at: daysAgo(1), id: "other", tip: "1".repeat(40) });
  expect(checkpointsOf(box)).toEqual(["4 before lunch"]);
  expectNothingOld(box);
  expect(stateChecks(box)).toMatchObject([{ status: "warn" }]);
});

test("the pin of a checkpoint that was never finished goes too", () => {
  const box = opened();
  box.git("update-ref", "refs/treeward/checkpoints/0123456789abcdef", "HEAD");
  box.data(["list"]);
  expectNothingOld(box);
});

test("a checkpoint's age still counts from when it last stood in for a new one", () => {
  const box = opened();
  changeCheckpoint(box, { at: daysAgo(30) });
  cleanUp(box);
  expectRewound(box);
});

test.each([
  "git update-index --skip-worktree README.md",
  "git update-index --assume-unchanged README.md",
  "git add README.md; git add -N idea.txt; git rm -q --cached treeward.toml",
])("a checkpoint's index comes back after: %s", (staging) => {
  const box = opened();
  const shown = "git ls-files -sv; git status --porcelain -- README.md idea.txt; cat README.md";
  box.sh(`cp .git/index ../index; echo thought > README.md; echo idea > idea.txt; ${staging}`);
  const [before, index] = [box.sh(shown), fs.readFileSync(join(box.repo, ".git/index"))];
  const { git } = oldRecord(box, CHECKPOINT);
  box.write(inState(box, `checkpoints/main/files/${sha256(index)}`), index);
  changeCheckpoint(box, { git: [{ ...git[0], hash: sha256(index), size: index.length }] });
  box.sh("mv ../index .git/index; git checkout -q .; rm idea.txt");

  cleanUp(box);
  box.data(["rewind", "--to", "1"]);
  expect(box.sh(shown)).toBe(before);
});

test.each([
  ["before it was listed", false],
  ["after it was listed", true],
])("a landing that was killed %s is finished by a prune, and can be undone", (_, isListed) => {
  const box = opened();
  const { schemaVersion, entries: arrivals } = oldRecord(box, "landed.json");
  const move = { target: "next", from: arrivals[0].before, to: arrivals[0].commit, arrivals, purpose: "land" };
  box.write(inState(box, "landing.json"), { schemaVersion, move, hasMoved: true });
  if (!isListed) fs.rmSync(inState(box, "landed.json"));
  box.data(["prune"]);
  expectAllBack(box);
});

test("what the earlier version saves after the migration is migrated too", () => {
  const box = opened();
  box.sh("cp -a .git/treeward/checkpoints ../old");
  box.data(["checkpoint", "--note", "between"]);
  box.sh("mv ../old .git/treeward/checkpoints");
  changeCheckpoint(box, { at: new Date().toISOString(), reason: "afterwards" });

  expect(checkpointsOf(box)).toEqual(["1 before lunch", "2 between", "3 afterwards"]);
  box.data(["rewind", "--to", "3"]);
  expect(box.read("idea.txt")).toBe("idea\n");
  expectNothingOld(box);
});

test("after a rewind that was killed halfway, the way on and the way back are both open", () => {
  const box = opened();
  const before = { number: 2, at: new Date().toISOString(), cause: "rewind", id: "other", files: [] };
  box.write(inState(box, "checkpoints/main/2.json"), { ...oldRecord(box, CHECKPOINT), ...before });
  box.write(inState(box, "checkpoints/main/rewinding.json"), { schemaVersion: 1, to: 1, undo: 2 });
  box.write("README.md", "thought\n");

  box.data(["rewind", "--to", "2"]);
  expect(box.git("status", "--porcelain")).toBe("");
  expectRewound(box);
  expectNothingOld(box);
});
