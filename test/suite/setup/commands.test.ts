import { expect, test } from "bun:test";
import { copyFileSync, mkdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { BINARY, eventually } from "../../support/sandbox";
import { isRunning, NO_TRACES, project, traces } from "./support";

const setup = (...commands) => `[worktree]\nsetup = ${JSON.stringify(commands)}\n`;
const logIn = (message) => /The log is (.+\.log)/.exec(message)[1];

test("each step finds the earlier ones done: files, submodules, ports, resources, commands", () => {
  const box = project(
    `${setup('echo "first $(cat made)" >> "$JOURNAL"', 'echo second >> "$JOURNAL"')}ports = ["PORT"]
[worktree.resources.db]
create = 'echo "$(cat .env) $(cat lib/lib.txt) $PORT" > made'
destroy = "true"`,
    { files: { ".gitignore": ".env\n", ".worktreeinclude": ".env\n", ".env": "secret" } },
  );
  box.sh(`git init -q ../lib && cd ../lib && echo library > lib.txt && git add . && git commit -qm lib
    cd ../app && git submodule -q add ../lib lib && git commit -qm submodule`);
  const lease = box.spawn();
  expect(box.journal()).toEqual([`first secret library ${lease.ports.PORT}`, "second"]);
  // What setup left is nobody's work.
  expect(box.run(["worktree", "release", "task"]).exitCode).toBe(0);
});

test("parallel first uses of a submodule all get it", async () => {
  const box = project("");
  box.sh(`git init -q ../lib && cd ../lib && echo library > lib.txt && git add . && git commit -qm lib
    cd ../app && git submodule -q add ../lib lib && git commit -qm submodule && git submodule -q deinit lib`);
  const trees = await Promise.all([..."abcdef"].map((name) => box.hookTree(name)));
  expect(trees.map((tree) => box.read(join(tree, "lib/lib.txt")))).toEqual(Array(6).fill("library\n"));
});

test("setup, exec and status give the same values, and none becomes shell text", () => {
  const box = project(`${setup('env > "$JOURNAL"')}ports = ["PORT"]`);
  const branch = "x$(touch${IFS}pwned)';`touch${IFS}pwned`";
  const lease = box.spawn("Fix.Login-1", "--branch", branch);
  const expected = {
    TREEWARD_LEASE_ID: lease.leaseId,
    TREEWARD_RID: "Fix.Login-1",
    TREEWARD_PATH: lease.path,
    TREEWARD_MAIN: box.repo,
    TREEWARD_BRANCH: branch,
    TREEWARD_SLUG: `tw_fix_login_1_${lease.leaseId}`,
    PORT: String(lease.ports.PORT),
  };
  const lines = expect.arrayContaining(Object.entries(expected).map((pair) => pair.join("=")));
  expect(box.journal()).toEqual(lines);
  expect(box.run(["worktree", "exec", lease.leaseId, "--", "env"]).stdout.split("\n")).toEqual(lines);
  expect(box.data(["worktree", "status", lease.leaseId]).env).toEqual(expected);
  expect(box.sh(`find "${box.root}" -name pwned`)).toBe("");
});

test("slugs are distinct database names, whatever the rid", () => {
  const box = project("");
  const slugs = ["9", "9", "日本語", "A".repeat(60)].map((rid) => box.spawn(rid).env.TREEWARD_SLUG);
  for (const slug of slugs) expect(slug).toMatch(/^[a-z][a-z0-9_]{0,62}$/);
  expect(new Set(slugs).size).toBe(4);
});

test("a failure rolls the lease back, destroys what was made and names the log", () => {
  const box = project(`${setup("echo no such package >&2; exit 3", 'echo never >> "$JOURNAL"')}
[worktree.resources.db]
create = 'echo create >> "$JOURNAL"'
destroy = 'echo destroy >> "$JOURNAL"'`);
  const { code, message } = box.json(["worktree", "spawn", "--rid", "task"]);
  expect(code).toBe("SETUP_FAILED");
  expect(message).toContain("exited with 3: no such package");
  expect(box.read(logIn(message))).toContain("no such package");
  expect(box.journal()).toEqual(["create", "destroy"]);
  expect(traces(box)).toEqual(NO_TRACES);
  expect(box.exists(join(box.trees, "task"))).toBe(false);
});

test("--keep-failed keeps the tree, and setup resumes without repeating anything", () => {
  const note = (word) => `echo ${word} >> "$JOURNAL"`;
  const box = project(setup(note("one"), note("one"), `test -e fixed && ${note("two")}`, note("three")));
  expect(box.run(["worktree", "spawn", "--rid", "task", "--keep-failed"]).exitCode).toBe(1);
  expect(box.json(["worktree", "setup", "task"]).code).toBe("SETUP_FAILED");
  expect(box.leases()[0].warnings.join()).toContain("Setup failed");
  box.write(join(box.trees, "task/fixed"), "");
  box.data(["worktree", "setup", "task"]);
  box.data(["worktree", "setup"], { cwd: join(box.trees, "task") });
  expect(box.journal()).toEqual(["one", "one", "two", "three"]);
  expect(box.leases()[0].warnings).toEqual([]);
  // Running setup again must not pass someone's file off as its own.
  expect(box.json(["worktree", "release", "task"]).code).toBe("HOLDS_WORK");
});

test("noise reaches stderr and the log, without control characters, and never stdout", async () => {
  const box = project(
    setup(String.raw`printf 'hello\033]0;title\007\033[2J\b\n'; yes noise | head -c 40000000; echo bye`),
  );
  const { stdout, stderr } = await box.createHook("task");
  expect(stdout).toBe(`${join(box.trees, "task")}\n`);
  expect(stderr).toContain("  hello");
  expect(stderr).not.toMatch(/[^\n\P{Cc}]/u);
  expect(stderr.length).toBeLessThan(200_000);
  const { log } = box.data(["worktree", "status", "task"]);
  expect(statSync(log).size).toBeLessThan(17 * 2 ** 20);
  expect(box.read(log)).toEndWith("bye\n");
});

test("a command that reads stdin or the terminal gets nothing", async () => {
  const box = project(setup('cat >> "$JOURNAL"; (read line < /dev/tty) || echo alone >> "$JOURNAL"'));
  await box.hookTree("task");
  expect(box.journal()).toEqual(["alone"]);
});

test("a child that setup leaves running does not hold the hook", async () => {
  const box = project(setup('sleep 600 & echo $! > "$JOURNAL"'));
  await box.hookTree("task");
  const [pid] = box.journal();
  expect(isRunning(pid)).toBe(true);
  process.kill(Number(pid));
});

test("a command that hangs is stopped at the deadline", async () => {
  const box = project(setup("trap '' TERM; sleep 600"));
  box.write("treeward.toml", `${box.read("treeward.toml")}setup_timeout = "1s"`);
  box.data(["trust", "--yes"]);
  const { stdout, stderr, exitCode } = await box.createHook("task");
  expect({ stdout, exitCode }).toEqual({ stdout: "", exitCode: 1 });
  expect(stderr).toContain("timed out");
  expect(traces(box)).toEqual(NO_TRACES);
});

test("a hook that is told to stop ends setup's children and rolls back", async () => {
  const box = project(setup('sleep 600 & echo $! > "$JOURNAL"; wait'));
  const hook = box.createHook("task");
  await eventually(() => expect(box.journal()[0]).toMatch(/\d/));
  hook.process.kill("SIGTERM");
  const { stderr } = await hook;
  expect(box.read(logIn(stderr))).toContain("run sleep 600");
  await eventually(() => expect(isRunning(box.journal()[0])).toBe(false));
  expect(traces(box)).toEqual(NO_TRACES);
});

test("spaces, quotes and non-ASCII in the paths of the binary, the repository and the root", () => {
  const box = project(
    `${setup('cat .env > "$JOURNAL"')}root = "../wö rk's $HOME"
env_file = "my vars/é.env"
teardown = ['pwd >> "$JOURNAL"']`,
    { name: `my "app" l'été`, files: { ".gitignore": ".env\n", ".worktreeinclude": ".env\n", ".env": "secret\n" } },
  );
  const binary = join(box.root, "bïn 'x'", "treeward");
  mkdirSync(join(binary, ".."));
  copyFileSync(BINARY, binary);
  const stdin = { session_id: "s1", cwd: box.repo, name: "task" };
  const tree = join(box.root, "wö rk's $HOME/task");
  expect(box.exec([binary, "worktree", "hook", "create"], { stdin }).stdout).toBe(`${tree}\n`);
  expect(box.sh('. "./my vars/é.env"; echo "$TREEWARD_PATH|$TREEWARD_MAIN"', tree)).toBe(`${tree}|${box.repo}`);
  expect(box.changesIn(tree)).toBe("");
  expect(box.exec([binary, "worktree", "release", "task"]).exitCode).toBe(0);
  expect(box.journal()).toEqual(["secret", tree]);
});
