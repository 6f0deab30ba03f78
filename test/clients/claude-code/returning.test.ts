import { expect, test } from "bun:test";
import { join } from "node:path";
import { eventually } from "../../support/sandbox";
import { claude, claudeInTerminal } from "../drivers/claude-code";
import { governed } from "../governed";

const SPAWN = "treeward worktree spawn --rid x";

test("/branch keeps the session's lease, and /resume of another session gives it up", async () => {
  const box = await governed("claude-code");
  const tree = join(box.trees, "x");
  const other = crypto.randomUUID();
  await claude(box, { args: ["--session-id", other] }, (agent) => agent.shell("true"));

  await claudeInTerminal(box, async (person) => {
    await person.prompt((agent) => agent.shell(SPAWN));
    await person.sees("Done.");
    const { holders, expiresAt } = box.leaseAt(tree);

    await person.type("/branch");
    await person.sees("Branched");
    const fork = await person.prompt((agent) => agent.shell("echo $CLAUDE_CODE_SESSION_ID"));
    await eventually(() => expect(person.screen()).not.toContain("esc to interrupt"));
    box.run(["background", "await-start"]);
    box.run(["background", "sweep"]);
    expect(holders).not.toEqual([`spawner-${fork}`]);
    expect(box.leaseAt(tree)).toMatchObject({ holders: [`spawner-${fork}`], expiresAt });

    await person.type(`/resume ${other}`);
    await eventually(() => expect(box.linkedTrees()).toEqual([]));
  });
});

test("a copy made by --fork-session is told how to get the original's tree back", async () => {
  const box = await governed("claude-code");
  const [session, file] = [crypto.randomUUID(), join(box.trees, "x/new.txt")];
  await claude(box, { args: ["--session-id", session] }, (agent) => agent.shell(SPAWN));
  await eventually(() => expect(box.leases()).toEqual([]));

  await claude(box, { args: ["--resume", session, "--fork-session"] }, async (agent) => {
    const [remedy] = /treeward restore [\w-]+/.exec(await agent.write(file, "text"));
    await agent.shell(remedy);
    await agent.write(file, "text");
  });

  expect(box.git("-C", join(box.trees, "x"), "status", "--porcelain")).toBe("?? new.txt");
});

test.each([
  ["it spawned", [], (agent) => agent.shell(SPAWN)],
  ["it stands in", ["-w", "x"], (agent) => agent.shell("true")],
])("a session whose tree, which %s, is lost meanwhile writes into the restored tree", async (_, args, begin) => {
  const box = await governed("claude-code");
  const tree = join(box.trees, "x");

  await claude(box, { args }, async (agent) => {
    await begin(agent);
    // Not by expiry, since a tree stays while the client's own process is in it.
    box.exec(["rm", "-rf", tree]);
    box.data(["worktree", "gc"]);
    expect(box.leases()).toEqual([]);

    const write = () => agent.write(join(tree, "new.txt"), "text");
    // The client notices that the folder it stands in is a new one, and asks for the call again.
    if (args.length > 0) expect(await write()).toContain("Make the call again");
    await write();
    expect(await agent.shell(`cd ${tree} && git status --porcelain`)).toContain("?? new.txt");
  });
});

test("two sessions that ask for one name both hear of it", async () => {
  const box = await governed("claude-code");
  const SHARED = "Another live session";

  await claude(box, { args: ["-w", "x"] }, async (first) => {
    await claude(box, { args: ["-w", "x"] }, async (second) => expect(second.context()).toContain(SHARED));
    await claude(box, async (third) => {
      await third.call("EnterWorktree", { name: "x" });
      expect(third.context()).toContain(SHARED);
      await third.call("ExitWorktree", { action: "remove", discard_changes: true });
    });

    expect(first.context()).not.toContain(SHARED);
    expect(await first.shell("git branch --show-current")).toBe("agent/x");
    expect(first.context()).toContain(SHARED);
  });
});
