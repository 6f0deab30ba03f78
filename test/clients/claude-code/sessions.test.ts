import { expect, test } from "bun:test";
import { join } from "node:path";
import { eventually } from "../../support/sandbox";
import { claude } from "../drivers/claude-code";
import { governed } from "../governed";

const WORKTREE = { isolation: "worktree" };

test("`claude -w x` lands in a leased tree that outlives the session, and is still gated there", async () => {
  const box = await governed("claude-code");
  const tree = join(box.trees, "x");

  await claude(box, { args: ["-w", "x"] }, async (agent) => {
    expect(await agent.shell("pwd")).toBe(tree);
    expect(await agent.shell("git worktree add ../raw")).toContain("[treeward:");
  });

  expect(box.leases()).toMatchObject([{ path: tree, branch: "agent/x", status: "active" }]);
  expect(box.linkedTrees()).toEqual([tree]);
});

test("EnterWorktree makes a lease, and ExitWorktree ends it", async () => {
  const box = await governed("claude-code");
  const tree = join(box.trees, "feat-login");

  await claude(box, async (agent) => {
    await agent.call("EnterWorktree", { name: "feat/login" });
    expect(await agent.shell("pwd")).toBe(tree);
    expect(box.leaseAt(tree)).toMatchObject({ branch: "agent/feat-login" });

    await agent.call("ExitWorktree", { action: "remove", discard_changes: true });
    expect(await agent.shell("pwd")).toBe(box.repo);
  });

  expect(box.leases()).toEqual([]);
  expect(box.linkedTrees()).toEqual([]);
});

test("a resumed session gets back the tree that was released meanwhile", async () => {
  const box = await governed("claude-code");
  const session = crypto.randomUUID();
  const tree = join(box.trees, "x");
  await claude(box, { args: ["-w", "x", "--session-id", session] }, (agent) =>
    agent.shell("git commit --allow-empty -m 'First half'"),
  );
  box.data(["worktree", "release", tree]);
  expect(box.linkedTrees()).toEqual([]);

  await claude(box, { args: ["--resume", session] }, async (agent) => {
    expect(await agent.shell("pwd")).toBe(tree);
    expect(await agent.shell("git log -1 --format=%s")).toBe("First half");
  });
});

test("after the client is killed, the next start collects its clean trees and names the one with work", async () => {
  const box = await governed("claude-code");
  let edited;
  await claude(box, async (agent) => {
    await agent.delegate(WORKTREE, (finished) => finished.shell("pwd"));
    edited = (await agent.delegate(WORKTREE, (editor) => editor.shell("touch draft.txt && pwd"))).outcome;
    await agent.delegate(WORKTREE, (midTask) => midTask.crash());
  });
  expect(box.linkedTrees()).toHaveLength(3);

  await claude(box, async (agent) => {
    await eventually(() => expect(box.linkedTrees()).toEqual([edited]));
    expect(agent.context()).toContain(edited);
  });

  expect(box.exists(join(edited, "draft.txt"))).toBe(true);
});

test("each agent's shell has the ports of the tree that it works in, and no others", async () => {
  const box = await governed("claude-code", { files: { "treeward.toml": '[worktree]\nports = ["PORT"]\n' } });
  const showPort = 'echo "port $PORT"';
  const hasOwnPort = async (agent) =>
    expect(await agent.shell(showPort)).toBe(`port ${box.leaseAt(await agent.shell("pwd")).ports.PORT}`);

  await claude(box, async (agent) => {
    expect(await agent.shell(showPort)).toBe("port");
    await Promise.all([agent.delegate(WORKTREE, hasOwnPort), agent.delegate(WORKTREE, hasOwnPort)]);
    await agent.call("EnterWorktree", { name: "entered" });
    await hasOwnPort(agent);
  });
  await claude(box, { args: ["-w", "x"] }, hasOwnPort);
});

test("with --allow, the commands that lose nothing run unprompted under acceptEdits, and no others", async () => {
  const box = await governed("claude-code");
  const unapproved = { permissions: ["--permission-mode", "acceptEdits"] };
  await claude(box, unapproved, async (agent) => expect(await agent.shell("treeward list")).toContain("approval"));

  box.data(["hooks", "install", "--allow"]);

  await claude(box, unapproved, async (agent) => {
    expect(await agent.shell("treeward worktree spawn one --purpose 'The task'")).toContain(join(box.trees, "one"));
    expect(await agent.shell("treeward list")).toContain("The task");
    expect(await agent.shell("treeward discard one")).toContain("approval");
    expect(await agent.shell("treeward list && treeward discard one")).toContain("approval");
    expect(box.leases()).toHaveLength(1);
  });
});

test("the gate's question about a pull request wins over the rules of --allow", async () => {
  const box = await governed("claude-code");
  box.write("treeward.toml", '[worktree]\nsetup = ["true"]');
  box.data(["trust", "--yes"]);
  box.data(["hooks", "install", "--allow"]);

  await claude(box, { permissions: ["--permission-mode", "acceptEdits"] }, async (agent) => {
    expect(await agent.shell("treeward spawn own")).toContain(join(box.trees, "own"));
    expect(await agent.shell("treeward spawn review --pr 7")).toContain("runs code from a pull request");
  });
});
