import { expect, test } from "bun:test";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { copyOfBinary } from "../suite/wiring/support";
import { eventually, sandbox } from "../support/sandbox";
import { opencode } from "./drivers/opencode";
import { governed } from "./governed";

const SPAWN = "treeward worktree spawn --rid R-1 2>/dev/null";
const FENCED = "[treeward:OUTSIDE_LEASE]";

test("a sub-agent's writes, edits and commands are fenced, and its parent hears what it made", async () => {
  const box = await governed("opencode");
  box.data(["hooks", "install", "--agent", "opencode", "--git"]);
  box.write("add.sh", "git worktree add scripted\n");

  await opencode(box, { config: { permission: "allow" } }, async (agent) => {
    expect(await agent.shell("sh add.sh")).toContain("[treeward:");
    await agent.delegate(async (worker) => {
      const tree = await worker.shell(SPAWN);
      expect(await worker.write(join(box.repo, "stray.txt"), "x")).toContain(FENCED);
      expect(await worker.edit("README.md", "hello", "bye")).toContain(FENCED);
      expect(await worker.shell("git commit --allow-empty -m Stray")).toContain(FENCED);
      expect(await worker.shell("git commit --allow-empty -m Meant", tree)).toContain("Meant");
    });
    expect(agent.context()).toContain("agent/R-1");
  });

  expect([box.read("README.md"), box.subjectOf("main")]).toEqual(["hello\n", "init"]);
});

test("a patch is gated, and --continue brings back the tree that was released at exit", async () => {
  const box = await governed("opencode");
  const plugin = join(box.home, ".config/opencode/plugins/treeward.js");

  const tree = await opencode(box, { model: "gpt-5" }, async (agent) => {
    expect(await agent.patch(`*** Delete File: ${plugin}`)).toContain("[treeward:NEEDS_PERSON]");
    return agent.shell(SPAWN);
  });
  await eventually(() => expect(box.leases()).toEqual([]));

  await opencode(box, { model: "gpt-5", args: ["--continue"] }, (agent) =>
    agent.patch(`*** Add File: ${tree}/notes.txt`, "+back again"),
  );

  expect(box.read(join(tree, "notes.txt"))).toBe("back again\n");
});

test.each([
  [[], /^fine$/],
  [["--strict"], /treeward failed/],
])("with the binary gone after an install with %j, a command's result is %p", async (flags, result) => {
  const box = sandbox();
  const binary = copyOfBinary(box);
  box.exec([binary, "hooks", "install", "--agent", "opencode", ...flags]);
  rmSync(binary);

  expect(await opencode(box, (agent) => agent.shell("echo fine"))).toMatch(result);
});

test("a shell has the ports of the tree that it runs in, or that its sub-agent holds", async () => {
  const box = await governed("opencode", { files: { "treeward.toml": '[worktree]\nports = ["PORT"]\n' } });
  const showPort = 'echo "port $PORT"';

  await opencode(box, async (agent) => {
    const tree = await agent.delegate(async (worker) => {
      const tree = await worker.shell(SPAWN);
      expect(await worker.shell(showPort)).toBe(`port ${box.leaseAt(tree).ports.PORT}`);
      await worker.shell("touch draft", tree);
      return tree;
    });
    expect(await agent.shell(showPort, tree)).toBe(`port ${box.leaseAt(tree).ports.PORT}`);
    expect((await agent.shell(showPort)).trim()).toBe("port");
  });
});
