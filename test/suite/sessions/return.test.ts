import { describe, expect, test } from "bun:test";
import { join } from "node:path";
import { COMMIT, session, wired } from "./client";

const spawn = (client, rid) => client.shell(`treeward worktree spawn --rid ${rid}`).stdout.trim();
const write = (client, tree, fields) => client.before("Write", { file_path: join(tree, "src/new.ts") }, fields);
const remedyIn = (reason) => /run: (treeward .*)$/.exec(reason)[1];

function collect(box, tree) {
  box.sh(COMMIT, tree);
  box.age(tree, 120);
  box.data(["worktree", "gc"]);
  expect(box.exists(tree)).toBe(false);
}

function expectBack(box, tree) {
  expect(box.leaseAt(tree)).toMatchObject({ status: "active" });
  expect(box.git("-C", tree, "log", "-1", "--format=%s")).toBe("Add the feature");
}

/** Each gives the tree, the client that comes back to it, and the fields of its calls. */
const HOLDERS = {
  "the session that spawned it": (_box, claude) => [spawn(claude, "x"), claude],
  "a session that entered it": (_box, claude) => [claude.create("x"), claude],
  "a sub-agent": (_box, claude) => [claude.idleAgent("a1"), claude, { agent_id: "a1" }],
  "a dispatched client": (box, claude) => {
    const flags = ["--rid", "R", "--role", "dev", "--prompt", "Go", "--base", "main"];
    const { lease, dispatchId } = box.data(["sub-agent", "dispatch", ...flags], { env: claude.env });
    const worker = session(box, "s2");
    worker.env.TREEWARD_DISPATCH_ID = dispatchId;
    return [lease.path, worker];
  },
};

describe.each(Object.keys(HOLDERS))("%s gets a collected tree back", (holder) => {
  test.each([
    ["an edit", (client, tree, fields) => write(client, tree, fields)],
    [
      "a command that names it",
      (client, tree, fields) => client.before("Bash", { command: `cd ${tree} && ls` }, fields),
    ],
    ["a command run in it", (client, cwd, fields) => client.before("Bash", { command: "ls" }, { ...fields, cwd })],
  ])("at %s", (_, call) => {
    const box = wired();
    const [tree, client, fields] = HOLDERS[holder](box, session(box));
    const { holders, tenure } = box.leaseAt(tree);
    collect(box, tree);

    expect(call(client, tree, fields)).toBeUndefined();
    expectBack(box, tree);
    expect(box.leaseAt(tree)).toMatchObject({ holders, tenure });
  });
});

test("a relative or quoted path names the tree, and a longer name or a call elsewhere does not", () => {
  const box = wired({ name: "my app" });
  const claude = session(box);
  const tree = spawn(claude, "x");
  collect(box, tree);

  for (const command of [
    "ls x",
    `ls '${tree}-2'`,
    `treeward worktree status '${tree}'`,
    `test -d '${tree}'`,
    `git commit -m "From ${tree}"`,
  ]) {
    expect(claude.before("Bash", { command })).toBeUndefined();
  }
  expect(write(claude, box.repo)).toBeUndefined();
  expect(box.leases()).toEqual([]);

  claude.before("Bash", { command: "cat ../my\\ app.worktrees/x/README.md" });
  expectBack(box, tree);
});

test("a tree that was collected before /clear comes back after it, for the new session", async () => {
  const box = wired();
  const before = session(box);
  const tree = spawn(before, "x");
  collect(box, tree);
  before.end("clear");
  const after = session(box, "s2", before.process);
  after.start("clear");

  after.before("Bash", { command: `git -C ${tree} status` });

  expect(box.leaseAt(tree).holders).toEqual(["spawner-s2"]);
  after.end();
  await box.onlyLeft();
});

test("a tree that was released stays so: reading passes, and a write is denied with the way back", () => {
  const box = wired();
  const claude = session(box);
  const tree = spawn(claude, "x");
  box.sh(COMMIT, tree);
  claude.shell("treeward worktree release x");

  for (const command of [
    `ls ${tree}; mkdir out`,
    `grep -rn 'mkdir -p ${tree}' .`,
    `mkdir -p out # notes from ${tree}`,
    "mkdir -p ~/backup/app.worktrees/x",
    `treeward worktree restore x && cd ${tree} && echo a > f && git add f`,
  ]) {
    expect(claude.before("Bash", { command })).toBeUndefined();
  }
  for (const command of [`mkdir -p ${tree}/src`, `echo x > ${tree}/a`, `cd ${tree} && git commit -am x`]) {
    expect(claude.before("Bash", { command })).toStartWith("[treeward:TREE_GONE]");
  }
  expect(write(session(box, "s2"), tree)).toStartWith("[treeward:TREE_GONE]");
  expect(box.leases()).toEqual([]);

  claude.shell(remedyIn(write(claude, tree)));
  expectBack(box, tree);
  expect(write(claude, tree)).toBeUndefined();
});

test("a look at a finalized dispatch's tree, or at a stranger's, brings nothing back", () => {
  const box = wired();
  const claude = session(box);
  const [dispatched] = HOLDERS["a dispatched client"](box, claude);
  claude.shell("treeward sub-agent finalize --rid R --outcome done");
  const strangers = spawn(session(box, "s3"), "x");
  collect(box, strangers);

  for (const tree of [dispatched, strangers]) {
    expect(claude.before("Bash", { command: `ls ${tree}` })).toBeUndefined();
    expect(write(claude, tree)).toStartWith("[treeward:TREE_GONE]");
  }
  expect(box.leases()).toEqual([]);
});

test.each([
  ["a plain folder", "RESTORE_FAILED", (box, tree) => box.write(join(tree, "stray.txt"), "")],
  ["another's lease", "TREE_GONE", (box) => box.data(["worktree", "spawn", "--rid", "x", "--branch", "other"])],
])("where %s has taken the path, a write is denied with a command that works", (_, code, take) => {
  const box = wired();
  const claude = session(box);
  const tree = spawn(claude, "x");
  collect(box, tree);
  take(box, tree);

  expect(claude.before("Bash", { command: `ls ${tree}` })).toBeUndefined();
  const reason = write(claude, tree);

  expect(reason).toStartWith(`[treeward:${code}]`);
  expectBack(box, claude.shell(remedyIn(reason)).stdout.trim());
});

test("parallel edits restore one tree despite a typo in the configuration, and each waits for it", async () => {
  const box = wired();
  const claude = session(box);
  const tree = spawn(claude, "x");
  collect(box, tree);
  box.write("treeward.toml", '[worktree]\nttll = "1h"\n');
  const edit = async () => ({
    ...(await claude.sendWithoutWaiting("PreToolUse", { tool_name: "Write", tool_input: { file_path: `${tree}/a` } })),
    isBack: box.exists(join(tree, "feature.txt")),
  });

  expect(await Promise.all([edit(), edit(), edit()])).toMatchObject(Array(3).fill({ stdout: "", isBack: true }));
});
