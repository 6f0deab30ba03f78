import { describe, expect, test } from "bun:test";
import { join } from "node:path";
import { COMMIT, session, wired } from "./client";

const LOSSES = [
  ["collected", (box, tree) => box.age(tree, 60) ?? box.data(["worktree", "gc"])],
  ["released", (box, tree) => box.data(["worktree", "release", tree])],
  ["deleted by hand", (box, tree) => box.exec(["rm", "-rf", tree])],
];

function expectBack(box, tree, branch) {
  expect(box.leaseAt(tree)).toMatchObject({ branch, status: "active" });
  expect(box.git("-C", tree, "log", "-1", "--format=%D: %s")).toBe(`HEAD -> ${branch}: Add the feature`);
}

describe.each(LOSSES)("a tree that was %s", (_, lose) => {
  test("is back when its session resumes", () => {
    const box = wired();
    const tree = session(box).create("x");
    box.sh(COMMIT, tree);
    lose(box, tree);
    const resumed = session(box);

    expect(resumed.start("resume")).toContain(`Your worktree is ${tree}`);
    box.sweep();
    expectBack(box, tree, "agent/x");
    expect(box.leaseAt(tree).ownerPid).toBe(resumed.process.pid);
  });

  test("is back before a message reaches its sub-agent", () => {
    const box = wired();
    const claude = session(box);
    const tree = claude.idleAgent("a1", COMMIT);
    lose(box, tree);

    expect(claude.before("SendMessage", { to: "a1" })).toBeUndefined();
    expectBack(box, tree, "agent/agent-a1");
    expect(claude.startAgent("a1", tree)).toContain(tree);
  });
});

test("a sub-agent is found by the name it was given, after /clear too", () => {
  const box = wired();
  const before = session(box);
  const tree = before.idleAgent("a1", COMMIT);
  before.after("Agent", { prompt: "Go", name: "builder", isolation: "worktree" }, { agentId: "a1" });
  const after = session(box, "s2", before.process);
  after.start("clear");
  box.data(["worktree", "release", tree]);

  after.before("SendMessage", { to: "builder" });

  expectBack(box, tree, "agent/agent-a1");
});

test("parallel messages restore one tree, and each waits for it", async () => {
  const box = wired();
  const claude = session(box);
  const tree = claude.idleAgent("a1", COMMIT);
  box.data(["worktree", "release", tree]);
  const message = async () => ({
    ...(await claude.sendWithoutWaiting("PreToolUse", { tool_name: "SendMessage", tool_input: { to: "a1" } })),
    isBack: box.exists(join(tree, "feature.txt")),
  });

  const answers = await Promise.all([message(), message(), message()]);

  expect(answers).toMatchObject(
    Array(3).fill({ stdout: expect.not.stringContaining("permissionDecision"), exitCode: 0, isBack: true }),
  );
  expect(box.leases()).toHaveLength(1);
});

test("a sub-agent gets its own tree back though it still holds one that it spawned", () => {
  const box = wired();
  const claude = session(box);
  const tree = claude.idleAgent("a1", COMMIT);
  claude.shell("treeward worktree spawn --rid extra", { agent_id: "a1" });
  box.data(["worktree", "release", tree]);

  claude.before("SendMessage", { to: "a1" });

  expectBack(box, tree, "agent/agent-a1");
});

test("a message brings back no tree that the sub-agent gave back itself, and none for a stranger", () => {
  const box = wired();
  const claude = session(box);
  claude.shell("treeward worktree spawn --rid R-1 && treeward worktree release R-1", { agent_id: "a1" });

  for (const to of ["a1", "nobody", ""]) expect(claude.before("SendMessage", { to })).toBeUndefined();
  expect(box.leases()).toEqual([]);
});

test("where the path has been taken, a message is denied and a session is warned", () => {
  const box = wired();
  const claude = session(box);
  const trees = [claude.idleAgent("a1"), claude.create("x")];
  const [delegated, own] = trees.map(box.leaseAt);
  for (const tree of trees) {
    box.data(["worktree", "release", tree]);
    box.write(join(tree, "someone-elses.txt"), "");
  }

  expect(claude.before("SendMessage", { to: "a1" })).toMatch(
    new RegExp(`^\\[treeward:RESTORE_FAILED\\].*treeward restore ${delegated.leaseId}$`),
  );
  expect(session(box).start("resume")).toMatch(new RegExp(`you may not be in it now.*restore ${own.rid}`));
});

test("a session joins the lease that was since made under its tree's name", () => {
  const box = wired();
  const tree = session(box).create("x");
  box.data(["worktree", "release", tree]);
  session(box, "s2").create("x");

  expect(session(box).start("resume")).toContain(`Your worktree is ${tree}`);
  expect(box.leases()).toHaveLength(1);
});

test("a resume that races the sweep of its own end has the tree it spawned", () => {
  const box = wired();
  const claude = session(box);
  const tree = claude.shell("treeward worktree spawn --rid R-1").stdout.trim();
  box.sh(COMMIT, tree);

  claude.end();
  session(box).start("resume");
  box.sweep();

  expectBack(box, tree, "agent/R-1");
});

test("a resumed session gets back the one tree it spawned, and is told how to restore several", async () => {
  const box = wired();
  const spawn = (client, rid) => client.shell(`treeward worktree spawn --rid ${rid}`).stdout.trim();
  const first = session(box);
  const tree = spawn(first, "R-1");
  first.end();
  await box.onlyLeft();

  const second = session(box);
  expect(second.start("resume")).toContain(`Your worktree is ${tree}`);
  spawn(second, "R-2");
  second.end();
  await box.onlyLeft();

  const commands = session(box)
    .start("resume")
    .match(/treeward restore [\w-]+/g);
  box.sh(commands.join("\n"));
  await box.onlyLeft(tree, join(box.trees, "R-2"));
});

test("a resumed session is told of the work that was kept when it ended", async () => {
  const box = wired();
  const claude = session(box);
  const tree = claude.idleAgent("a1", "touch draft.txt");
  claude.end();
  await box.keptReason(tree);

  expect(session(box).start("resume")).toContain(`${tree} was kept`);
});

test("a session that left its tree is neither fenced into it nor given it back", () => {
  const box = wired();
  const claude = session(box);
  const tree = claude.create("x", { prompt_id: "p1" });
  const writeInMain = () => claude.before("Write", { file_path: join(box.repo, "a.txt") });
  claude.after("EnterWorktree", { name: "x" }, { worktreePath: tree });
  expect(writeInMain()).toContain("OUTSIDE_LEASE");

  claude.after("ExitWorktree", { action: "keep" }, { worktreePath: tree });
  box.data(["worktree", "release", tree]);
  session(box).start("resume");

  expect(writeInMain()).toBeUndefined();
  expect(box.leases()).toEqual([]);
});
