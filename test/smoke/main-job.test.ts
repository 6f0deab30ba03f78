import { expect, test } from "bun:test";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { eventually } from "../support/sandbox";
import { processIn, project } from "./support";

test("the hooks are installed, and the gate denies a raw add and passes the rest", () => {
  const box = project();
  box.data(["hooks", "install"]);
  expect(box.read(box.settings)).toContain("gate enforce");
  expect(box.run(["hooks", "status"]).stdout).toContain("in sync");
  for (const tool of ["Bash", "PowerShell"]) {
    expect(box.objection(tool, { command: "git worktree add ../x" })).toContain("[treeward:REQUIRED]");
    expect(box.objection(tool, { command: "git status" })).toBe("");
  }
});

test("work is refused, saved, restored and landed, and nothing is left", async () => {
  const box = project();
  const tree = box.spawn("task");
  box.write(join(tree, "notes é.md"), "draft\n");
  expect(box.json(["worktree", "release", "task"]).code).toBe("HOLDS_WORK");
  box.data(["worktree", "release", "task", "--force"]);
  expect(box.exists(tree)).toBe(false);

  box.data(["worktree", "restore", "task"]);
  expect(box.read(join(tree, "notes é.md"))).toBe("draft\n");
  box.data(["worktree", "land", "task", "-m", "Add notes"]);
  expect(box.read("notes é.md")).toBe("draft\n");
  expect(box.data(["worktree", "list"]).leases).toEqual([]);
  await eventually(() => expect(readdirSync(join(box.state, "trash"))).toEqual([]));
});

test("what a shell command discards is rewound", () => {
  const box = project();
  const tree = box.spawn("task");
  box.write(join(tree, "README.md"), "edited\n");
  expect(box.objection("Bash", { command: "git reset --hard" }, { cwd: tree })).toBe("");
  box.git("-C", tree, "reset", "--hard");
  box.data(["worktree", "rewind", "task"]);
  expect(box.read(join(tree, "README.md"))).toBe("edited\n");
});

test("a tree is released from inside", () => {
  const box = project();
  const tree = box.spawn("task");
  box.data(["worktree", "release"], { cwd: join(tree, "src") });
  expect(box.exists(tree)).toBe(false);
});

test("an agent's tree is kept while its client runs, and collected once that has died", async () => {
  const box = project();
  const client = await processIn(box.root);
  const env = { CLAUDECODE: "1", CLAUDE_PID: String(client.pid) };
  const request = { hook_event_name: "WorktreeCreate", name: "agent-a1" };
  const tree = box.hook(["worktree", "hook", "create"], request, { env }).stdout.trim();
  box.data(["worktree", "gc"]);
  expect(box.exists(join(tree, "README.md"))).toBe(true);

  client.kill();
  await client.exited;
  box.data(["worktree", "gc"]);
  expect(box.exists(tree)).toBe(false);
});
