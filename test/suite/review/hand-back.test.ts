import { expect, test } from "bun:test";
import { COMMIT, session, wired } from "../sessions/client";

const contextIn = ({ stdout }) => stdout && JSON.parse(stdout).hookSpecificOutput.additionalContext;
const returned = (client, agentId, caller = {}) =>
  contextIn(client.send("PostToolUse", { tool_name: "Agent", tool_input: {}, tool_response: { agentId }, ...caller }));

test("the parent is told once, as its call returns, the branch, the size, the conflicts and the commands", () => {
  const box = wired();
  const client = session(box);
  const first = box.leaseAt(client.idleAgent("a1", "echo one > README.md; git commit -qam one"));
  expect(returned(client, "a1")).toContain("It has no conflicts.");
  const { leaseId } = box.leaseAt(client.idleAgent("a2", `${COMMIT}; echo two > README.md`));

  expect(returned(client, "a2").split("\n")).toEqual([
    "treeward: sub-agent a2 has finished.",
    `Lease ${leaseId} (agent-a2), on the branch agent/agent-a2, brings to main: 2 files, +1 -1, as 1 commit and uncommitted work.`,
    `It conflicts with ${first.shortName} in README.md.`,
    `To see it: treeward diff ${leaseId}`,
    `To land it: treeward land ${leaseId} -m '<message>'`,
  ]);
  expect(returned(client, "a2")).toBe("");
});

test.each([
  ["UserPromptSubmit", {}],
  ["PreToolUse", { tool_name: "Bash", tool_input: { command: "ls" } }],
])("of a sub-agent in the background it hears at the next %s, and only the last word", (event, fields) => {
  const box = wired();
  const client = session(box);
  expect(client.send(event, fields)).toMatchObject({ stdout: "", exitCode: 0 });
  const tree = client.idleAgent("a1", COMMIT);
  client.startAgent("a1", tree);
  box.sh("touch more.txt; git add .; git commit -qm more", tree);
  client.stopAgent("a1");

  expect(contextIn(client.send(event, fields)).match(/as \d commit/g)).toEqual(["as 2 commit"]);
});

test("a parent that is itself a sub-agent hears only of its own child", () => {
  const client = session(wired());
  for (const id of ["child", "stranger"]) client.idleAgent(id, COMMIT);
  const finished = (text) => text.match(/(?<=sub-agent )\w+/g);
  expect(finished(returned(client, "child", { agent_id: "middle" }))).toEqual(["child"]);
  expect(finished(returned(client, "middle"))).toEqual(["stranger"]);
});

test("of a tree with no work it hears that much, and of a sub-agent with no tree nothing", () => {
  const client = session(wired());
  client.idleAgent("reader");
  expect(returned(client, "reader")).toEndWith("brings nothing to main.");
  client.startAgent("plain");
  client.stopAgent("plain");
  expect(returned(client, "plain")).toBe("");
});

test("a merge that was left midway is not called free of conflicts", () => {
  const box = wired();
  const client = session(box);
  const tree = client.busyAgent("a1");
  box.sh("echo trunk > README.md; git commit -qam trunk");
  box.sh("echo own > README.md; git commit -qam own; ! git merge main", tree);
  client.stopAgent("a1");
  const told = returned(client, "a1");
  expect(told).toContain("It has a paused merge");
  expect(told).not.toContain("no conflicts");
});

test("a sub-agent that spawned and released its own tree leaves word of the branch", () => {
  const box = wired();
  const client = session(box);
  client.startAgent("a1");
  const tree = client.shell("treeward worktree spawn --rid own", { agent_id: "a1" }).stdout.trim();
  box.sh(COMMIT, tree);
  box.data(["worktree", "release", "own"]);
  client.stopAgent("a1");
  expect(returned(client, "a1")).toContain("on the branch agent/own, brings to main: 1 file");
});

test("finalize returns the same, for a tree that it has released, and the command shows the work", () => {
  const box = wired();
  const dispatch = ["sub-agent", "dispatch", "--role", "dev", "--rid", "fix", "--prompt", "Fix it", "--base", "main"];
  const { leaseId, path, branch } = box.data(dispatch).lease;
  box.sh("echo fix > README.md; git commit -qam fix", path);
  box.sh("echo trunk > README.md; git commit -qam trunk");
  const finalize = ["sub-agent", "finalize", "--rid", "fix", "--outcome", "done"];

  const { release, work } = box.data(finalize);
  expect(release.result).toBe("released");
  expect(work).toMatchObject({
    leaseId,
    branch,
    target: "main",
    ahead: 1,
    changes: { files: 1, insertions: 1, deletions: 1 },
    conflicts: [{ with: "main", paths: ["README.md"] }],
    commands: ["treeward diff agent/fix-dev", "treeward land agent/fix-dev"],
  });
  expect(box.sh(work.commands[0])).toEndWith("-hello\n+fix");
  expect(box.run(finalize).stdout).toContain(work.lines.join("\n"));
});
