import { expect, test } from "bun:test";
import { join } from "node:path";
import { eventually, sandbox } from "../support/sandbox";
import { codex, trustHooks } from "./drivers/codex";
import { governed } from "./governed";

const SPAWN = "treeward worktree spawn --rid R-1";

test("doctor fails for as long as Codex skips our hooks as untrusted", async () => {
  const box = sandbox();
  box.data(["hooks", "install", "--agent", "codex"]);
  const tryRawAdd = (path) => codex(box, (agent) => agent.shell(`git worktree add ${path}`));

  expect(await tryRawAdd("../ungated")).toContain("Preparing worktree");
  expect(box.run(["doctor"])).toMatchObject({ exitCode: 1, stdout: expect.stringMatching(/trust/i) });

  await trustHooks(box);

  expect(await tryRawAdd("../gated")).toContain("[treeward:");
  expect(box.run(["doctor"])).toMatchObject({ exitCode: 0 });
});

test("in Codex's sandbox, spawn names the flags with which a lease can be made, edited and committed in", async () => {
  const box = await governed("codex");

  const refusal = await codex(box, { sandbox: "workspace-write" }, (agent) => agent.shell(SPAWN));
  const [, preparation, flags] = /(mkdir .*) && codex (.*)/.exec(refusal);
  expect(box.linkedTrees()).toEqual([]);
  const args = box.sh(`${preparation} && printf '%s\\n' ${flags}`).split("\n");

  const lease = await codex(box, { sandbox: "workspace-write", args }, async (agent) => {
    const tree = await agent.shell(`${SPAWN} 2>/dev/null`);
    await agent.write(join(tree, "notes.txt"), "made in a lease\n");
    expect(await agent.shell("git add . && git commit -m 'Add notes'", tree)).toContain("1 file changed");
    return box.leaseAt(tree);
  });

  expect(box.subjectOf(lease.branch)).toBe("Add notes");
  await eventually(() => expect(box.linkedTrees()).toEqual([]));
});

test("a tree from `codex --worktree` is unmanaged until it is adopted", async () => {
  const box = await governed("codex");

  const tree = await codex(box, { args: ["--worktree"] }, (agent) => agent.shell("pwd"));

  expect(box.data(["worktree", "list"])).toMatchObject({ leases: [], unmanaged: [{ path: tree }] });
  box.data(["worktree", "adopt", tree]);
  expect(box.data(["worktree", "list"])).toMatchObject({ leases: [{ path: tree }], unmanaged: [] });
});
