import { expect, test } from "bun:test";
import { join } from "node:path";
import { readToolCall } from "../../src/agents/gemini";
import { gemini } from "./drivers/gemini";
import { governed } from "./governed";

test("a tree from `gemini -w` is unmanaged until it is adopted", async () => {
  const box = await governed("gemini");

  const tree = await gemini(box, { args: ["-w", "feat"] }, (agent) => agent.shell("pwd"));

  expect(box.data(["worktree", "list"])).toMatchObject({ leases: [], unmanaged: [{ path: tree }] });
  box.data(["worktree", "adopt", tree]);
  expect(box.data(["worktree", "list"])).toMatchObject({ leases: [{ path: tree }], unmanaged: [] });
});

test("with --allow, the commands that lose nothing run unprompted, and no others", async () => {
  const box = await governed("gemini");
  box.data(["hooks", "install", "--agent", "gemini", "--allow"]);

  await gemini(box, { approval: "auto_edit" }, async (agent) => {
    await agent.shell("treeward spawn one --purpose 'The task'");
    expect(await agent.shell("treeward list")).toContain("The task");
    await agent.shell("treeward discard one");
    await agent.shell("treeward list && treeward discard one");
    expect(box.leases()).toHaveLength(1);
  });
});

test("the file that an edit really changes is among those that we read from the call", async () => {
  const names = ["src/deep/[id].txt", "b c.txt", "d.txt", "@types/e.txt"];
  const box = await governed("gemini");
  const inLease = join(box.data(["spawn", "one"]).lease.path, "notes/only-here.txt");
  for (const path of [...names, inLease]) box.write(path, "old\n");
  const replace = (file_path) => ["replace", { file_path, old_string: "old", new_string: "new", instruction: "Do it" }];
  const write = (file_path) => ["write_file", { file_path, content: "new\n" }];
  const cases = [
    [replace("deep/[id].txt"), join(box.repo, "src/deep/[id].txt")],
    [replace("only-here.txt"), inLease],
    [write("b%20c.txt"), join(box.repo, "b c.txt")],
    [write("@d.txt"), join(box.repo, "d.txt")],
    [replace("@types/e.txt"), join(box.repo, "@types/e.txt")],
  ];

  await gemini(box, async (agent) => {
    for (const [[tool_name, tool_input], changed] of cases) {
      const { edits } = readToolCall({ cwd: box.repo, tool_name, tool_input }).action;
      const answer = await agent.call(tool_name, tool_input);
      expect(box.read(changed), answer).toBe("new\n");
      expect(edits.map(({ path }) => path)).toContain(changed);
    }
  });
});
