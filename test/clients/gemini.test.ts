import { expect, test } from "bun:test";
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
