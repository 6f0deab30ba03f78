import { expect, test } from "bun:test";
import { join } from "node:path";
import { session, wired } from "./client";

const SHARED = "Another live session";

function answerTo(client, fields = {}) {
  const { stdout } = client.send("PreToolUse", { tool_name: "Bash", tool_input: { command: "ls" }, ...fields });
  return stdout ? JSON.parse(stdout).hookSpecificOutput : undefined;
}

test("two live sessions that ask for one name are each told once, and the first stays the owner", () => {
  const box = wired();
  const [first, second] = [session(box), session(box, "s2")];
  const tree = first.create("x");

  expect(second.create("x")).toBe(tree);

  expect(second.start("startup", tree)).toContain(`${SHARED} (s1) works in ${tree}`);
  expect(answerTo(first, { agent_id: "a1" })).toBeUndefined();
  expect(answerTo(first)).toEqual({
    hookEventName: "PreToolUse",
    additionalContext: expect.stringContaining(`${SHARED} (s2) works in ${tree}`),
  });
  expect([first, second].map((client) => answerTo(client))).toEqual([undefined, undefined]);
  expect(box.leaseAt(tree)).toMatchObject({ ownerPid: first.process.pid, holders: ["session-s1", "session-s2"] });
});

test("a session that enters the tree by a tool is told with the tool's result", () => {
  const box = wired();
  session(box).create("x");
  const second = session(box, "s2");
  const worktreePath = second.create("x", { prompt_id: "p1" });

  expect(second.after("EnterWorktree", { name: "x" }, { worktreePath })).toContain(SHARED);
});

test.each([
  ["first", 0],
  ["second", 1],
])("the %s cannot remove the tree under the other, who then can", (_, index) => {
  const box = wired();
  const sessions = [session(box), session(box, "s2")];
  const [worktree_path] = sessions.map((client) => client.create("x"));
  box.write(join(worktree_path, "draft.txt"), "");

  expect(sessions[index].send("WorktreeRemove", { worktree_path }).stderr).toContain("is in use by session-");
  box.sweep();
  expect(box.exists(join(worktree_path, "draft.txt"))).toBe(true);

  sessions[1 - index].send("WorktreeRemove", { worktree_path });
  expect(box.leases()).toEqual([]);
});

test("release takes a shared tree only by force", () => {
  const box = wired();
  for (const id of ["s1", "s2"]) session(box, id).create("x");

  expect(box.json(["worktree", "release", "x"]).message).toContain("shared by the running sessions s1 and s2");
  expect(box.json(["worktree", "release", "x", "--force"]).ok).toBe(true);
});

test.each([
  ["has ended", (client) => client.end()],
  ["was killed", (client) => client.process.kill()],
  ["has left the tree", (client) => client.after("ExitWorktree", { action: "keep" }, {})],
])("nobody is told where the first %s", async (_, go) => {
  const box = wired();
  const [first, second] = [session(box), session(box, "s2")];
  const tree = first.create("x");
  await go(first);

  second.create("x");

  expect(second.start("startup", tree)).not.toContain(SHARED);
  expect(box.leaseAt(tree).ownerPid).toBe(second.process.pid);
});

test("a resumed session does not take its tree from one that has asked for the name since", () => {
  const box = wired();
  const [first, second] = [session(box), session(box, "s2")];
  const tree = first.create("x");
  first.end();
  second.create("x");

  expect(session(box).start("resume")).toContain(`${SHARED} (s2)`);
  expect(box.leaseAt(tree).ownerPid).toBe(second.process.pid);
});
