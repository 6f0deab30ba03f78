import { expect, test } from "bun:test";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { copyOfBinary, grantOneAdd } from "../suite/wiring/support";
import { eventually, sandbox } from "../support/sandbox";
import { copilot } from "./drivers/copilot";
import { CONTRACT, governed } from "./governed";

const SPAWN = "treeward worktree spawn --rid R-1 2>/dev/null";
const SWITCH_FILE = ".github/copilot/settings.local.json";
const hasSandbox = ["bwrap", "slirp4netns", "iptables"].every((program) => Bun.which(program));

test("with Claude Code's hooks installed too, the contract comes once and a call is judged once", async () => {
  const box = await governed("copilot");
  box.data(["hooks", "install"]);
  grantOneAdd(box);

  await copilot(box, { args: ["--trust-folder"] }, async (agent) => {
    expect(agent.context().split(CONTRACT)).toHaveLength(2);
    expect(await agent.shell("git worktree add first")).toContain("Preparing worktree");
    expect(await agent.shell("git worktree add second")).toMatch(/\[treeward:\w*CONSUMED\]/);
  });
});

test("Claude Code's hooks alone brief a sub-agent and gate a patch", async () => {
  const box = await governed("claude-code");

  await copilot(box, { args: ["--trust-folder"], model: "gpt-5.4" }, async (agent) => {
    expect(await agent.patch("*** Delete File: .claude/settings.local.json")).toContain("[treeward:NEEDS_PERSON]");
    await agent.delegate((worker) => expect(worker.context()).toContain(CONTRACT));
  });
});

test("neither a patch nor an edit switches the hooks off unasked, and doctor sees it when a person does", async () => {
  const box = await governed("copilot");
  box.write(SWITCH_FILE, { disableAllHooks: false });

  await copilot(box, { model: "gpt-5.4" }, async (agent) => {
    const lines = ["@@", '-{"disableAllHooks":false}', '+{"disableAllHooks":true}'];
    expect(await agent.patch(`*** Update File: ${SWITCH_FILE}`, ...lines)).toContain("[treeward:NEEDS_PERSON]");
    await agent.patch("*** Add File: notes.txt", "+harmless");
  });
  await copilot(box, async (agent) => {
    expect(await agent.edit(join(box.repo, SWITCH_FILE), "false", "true")).toContain("[treeward:NEEDS_PERSON]");
  });

  expect([box.read("notes.txt"), box.read(SWITCH_FILE)]).toEqual(["harmless\n", '{"disableAllHooks":false}']);
  expect(box.run(["doctor"]).exitCode).toBe(0);
  box.write(SWITCH_FILE, { disableAllHooks: true });
  expect(box.run(["doctor"])).toMatchObject({ exitCode: 1, stdout: expect.stringContaining("disableAllHooks") });
});

test("a sub-agent is fenced into the lease that it spawned, which belongs to its parent's session", async () => {
  const box = await governed("copilot");

  await copilot(box, async (agent) => {
    const sessionId = await agent.shell("printenv COPILOT_AGENT_SESSION_ID");
    await agent.delegate(async (worker) => {
      expect(box.leaseAt(await worker.shell(SPAWN))).toMatchObject({ sessionId });
      expect(await worker.write(join(box.repo, "stray.txt"), "x")).toContain("[treeward:OUTSIDE_LEASE]");
    });
  });
});

test.each([
  [[], /^fine$/],
  [["--strict"], /denied/i],
])("with the binary gone after an install with %j, a command's result is %p", async (flags, result) => {
  const box = sandbox();
  const binary = copyOfBinary(box);
  box.exec([binary, "hooks", "install", "--agent", "copilot", ...flags]);
  rmSync(binary);

  expect(await copilot(box, (agent) => agent.shell("echo fine"))).toMatch(result);
});

test("under --worktree the gate runs, and git's hook stops a script's add", async () => {
  const box = await governed("copilot", { files: { "add.sh": "git worktree add scripted\n" } });
  box.data(["hooks", "install", "--agent", "copilot", "--git"]);

  await copilot(box, { args: ["--worktree", "feat"] }, async (agent) => {
    expect(await agent.shell("git worktree add raw")).toContain("[treeward:");
    expect(await agent.shell("sh add.sh")).toContain("[treeward:");
  });

  expect(box.linkedTrees()).toEqual([join(box.trees, "feat")]);
});

test("in a bare layout, a lease is spawned and released", async () => {
  const box = await governed("copilot");
  box.sh("git clone -q --bare . ../bare/.bare && git -C ../bare/.bare worktree add -q ../main main");
  const cwd = join(box.root, "bare/main");

  const tree = await copilot(box, { cwd }, async (agent) => {
    const path = await agent.shell(SPAWN);
    expect(box.read(join(path, "README.md"))).toBe("hello\n");
    return path;
  });

  await eventually(() => expect(box.exists(tree)).toBe(false));
});

test.skipIf(!hasSandbox)("in its sandbox, gc keeps what it cannot see, and a call spends one grant", async () => {
  const box = await governed("copilot");
  box.data(["hooks", "install"]);
  grantOneAdd(box);
  const { path } = box.data(["worktree", "spawn", "--rid", "mine"]).lease;

  await copilot(box, { args: ["--sandbox", "--trust-folder"] }, async (agent) => {
    expect(await agent.shell("treeward worktree gc")).toContain("cannot be seen from here");
    expect(await agent.shell("git worktree add first")).toContain("Preparing worktree");
  });

  expect(box.linkedTrees()).toContain(path);
});

test.skipIf(!hasSandbox)("in its sandbox, spawn makes no tree that would vanish, and names the flag", async () => {
  const box = await governed("copilot");

  const refusal = await copilot(box, { args: ["--sandbox"] }, (agent) => agent.shell("treeward worktree spawn R-1"));
  expect([refusal, box.leases(), box.linkedTrees()]).toEqual([expect.stringContaining("would vanish"), [], []]);

  const args = /&& copilot (\S+) (\S+)/.exec(refusal).slice(1);
  await copilot(box, { args: ["--sandbox", ...args] }, async (agent) => {
    const tree = await agent.shell(SPAWN);
    expect(box.read(join(tree, "README.md"))).toBe("hello\n");
    // Each command has a pid namespace of its own, and Linux soon gives one the number of an earlier one.
    for (let run = 0; run < 8; run++) expect(await agent.shell("treeward worktree gc")).not.toContain("ended");
    expect(box.leaseAt(tree)).toMatchObject({ status: "active" });
  });
});
