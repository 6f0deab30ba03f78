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
