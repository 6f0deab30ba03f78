import { expect, test } from "bun:test";
import { chmodSync } from "node:fs";
import { join } from "node:path";
import { listFolder } from "../../../src/engine/platform/files";
import { progressTo } from "../../../src/engine/platform/progress";
import { applyEntries, byPath, describeEntries } from "../../../src/engine/tree/entries";
import { AS_AGENT, commit, project } from "../leases/support";
import { ERASE_LINE, KEYS, onTerminal, treewardOnTerminal } from "./support";

/** Lasts until the test lets it go on. */
const WAIT = "until test -e ~/go; do sleep 0.05; done";
const letGo = (box) => box.write(join(box.home, "go"), "");

function trusted(config) {
  const box = project({ config });
  box.data(["trust", "--yes"]);
  return box;
}

function script(box, file, body) {
  box.write(file, `#!/bin/sh\n${body}\n`);
  chmodSync(file, 0o755);
}

const frames = (output) => output.split(ERASE_LINE).filter((part) => /^\d+:\d\d /.test(part));
/** What stays on the screen, line by line. */
const leftOver = (output) => output.split("\r\n").map((line) => line.split(ERASE_LINE).at(-1));

test("a slow step of setup shows within the width, and leaves what a pipe would get", async () => {
  const box = trusted(`[worktree]\nsetup = ["${WAIT}; echo said; sleep 0.3 # ${"界".repeat(30)}"]\n`);
  const session = treewardOnTerminal(box, ["spawn", "one"], { cols: 50 });
  await session.shows(/0:01 Setting up, step 1 of 1: run until.*…/);
  letGo(box);
  const { output, exitCode } = await session.ended();
  expect(exitCode).toBe(0);
  expect(frames(output).filter((frame) => Bun.stringWidth(frame) >= 50)).toEqual([]);
  expect(leftOver(output)).toContain("  said");
  expect(leftOver(output).join("\n")).not.toContain("Setting up");
});

test.each([
  ["a pipe", "treeward spawn one 2>&1 | cat", {}],
  ["--json", "treeward spawn one --json", {}],
  ["an agent", "treeward spawn one", AS_AGENT],
  ["a dumb terminal", "treeward spawn one", { TERM: "dumb" }],
])("%s gets none", async (_, line, env) => {
  const box = trusted('[worktree]\nsetup = ["sleep 1"]\n');
  const { output } = await onTerminal(box, ["sh", "-c", line], { env }).ended();
  expect(output).toContain("run sleep 1");
  expect(output).not.toContain("\x1b");
});

test("a job in the background gets none", async () => {
  const box = trusted('[worktree]\nsetup = ["sleep 1"]\n');
  const { output } = await onTerminal(box, ["bash", "-mc", "treeward spawn one & wait"]).ended();
  expect(output).toContain("run sleep 1");
  expect(output).not.toContain("\x1b");
});

test("a large rescue counts its files", async () => {
  const box = project();
  const { path } = box.spawn();
  box.sh("for n in $(seq 3000); do echo $n > file-$n; done", path);
  const session = treewardOnTerminal(box, ["release", "task", "--force"]);
  // Held up once the copy has begun, so that it lasts long enough on any machine.
  const store = join(box.repo, ".git/treeward/history/files");
  while (listFolder(store).length === 0 && session.child.exitCode === null) await Bun.sleep(1);
  session.child.kill("SIGSTOP");
  await Bun.sleep(600);
  session.child.kill("SIGCONT");
  const { output, exitCode } = await session.ended();
  expect([exitCode, output]).toEqual([0, expect.stringMatching(/Saving work: \d+ of 3000 files/)]);
  expect(leftOver(output).join("\n")).not.toContain("Saving work");
});

test("a check names its lease and its command, and Ctrl-C erases that", async () => {
  const box = trusted(`[land]\ncheck = ["${WAIT}"]\n`);
  commit(box, box.spawn().path, "feature");
  const session = treewardOnTerminal(box, ["check", "task"]);
  await session.shows(/\d Checking task with main: 1 of 1, until/);
  session.type(KEYS.ctrlC);
  const { output, exitCode } = await session.ended();
  expect([exitCode, output]).toEqual([1, expect.stringContaining("interrupted by SIGINT")]);
  expect(leftOver(output).join("\n")).not.toContain("1 of 1,");
});

test("a sync shows its fetch and its leases, and Ctrl-C still ends it at once", async () => {
  const box = project();
  box.sh("git init -q --bare ../origin.git; git remote add origin ../origin.git; git push -qu origin main");
  box.spawn();
  commit(box, box.repo, "news");
  script(box, join(box.home, "slow"), `${WAIT}; exec git-upload-pack "$@"`);
  box.git("config", "remote.origin.uploadpack", join(box.home, "slow"));
  // Git waits for this when it looks at the lease's files.
  script(box, join(box.home, "monitor"), "test -e ~/go || exit 1; exec sleep 60");
  box.git("config", "core.fsmonitor", join(box.home, "monitor"));
  const session = treewardOnTerminal(box, ["sync", "task"]);
  await session.shows(/\d Fetching from origin/);
  letGo(box);
  await session.shows(/\d Syncing 1 of 1: task/);
  session.type(KEYS.ctrlC);
  const { output, signal } = await session.ended();
  expect([signal, leftOver(output).join("")]).toEqual(["SIGINT", ""]);
});

test("nothing is drawn while one of git's hooks may use the terminal", async () => {
  const box = project();
  commit(box, box.spawn().path, "feature");
  commit(box, box.repo, "news");
  const hook = "printf 'Password: ' >/dev/tty; sleep 1.2; echo thanks >/dev/tty";
  script(box, join(box.repo, ".git/hooks/pre-merge-commit"), hook);
  const { output, exitCode } = await treewardOnTerminal(box, ["sync", "task", "--strategy", "merge"]).ended();
  expect([exitCode, leftOver(output)]).toEqual([0, expect.arrayContaining(["Password: thanks"])]);
});

test("a copy that never yields reports each file by itself", () => {
  const box = project();
  for (const name of ["a", "b"]) box.write(join(box.home, "from", name), "12345");
  const said = [];
  progressTo({ begin: () => ({ update: (text) => said.push(text), [Symbol.dispose]: () => said.push("over") }) });
  try {
    applyEntries(byPath(join(box.home, "from")), describeEntries(join(box.home, "from"), ["a", "b"]), box.repo);
  } finally {
    progressTo(undefined);
  }
  expect(said.slice(1)).toEqual([
    "Putting files back: 1 of 2 files, 5 B of 10 B",
    "Putting files back: 2 of 2 files, 10 B of 10 B",
    "over",
  ]);
});
