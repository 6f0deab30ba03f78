import { describe, expect, test } from "bun:test";
import { join } from "node:path";
import { claude } from "./drivers/claude-code";
import { codex } from "./drivers/codex";
import { gemini } from "./drivers/gemini";
import { CONTRACT, governed } from "./governed";

const SPAWN = "treeward worktree spawn --rid R-1 --role builder --purpose 'Write the notes'";

describe.each([
  ["claude-code", claude],
  ["codex", codex],
  ["gemini", gemini],
])("%s", (id, client) => {
  test("a raw add is denied with our reason, and a harmless command is untouched", async () => {
    const box = await governed(id);

    await client(box, async (agent) => {
      const refusal = await agent.shell("git worktree add ../raw");
      expect(refusal).toMatch(/\[treeward:\w*REQUIRED\]/);
      expect(refusal).toContain("treeward worktree spawn");

      expect(await agent.shell("echo git worktree add ../raw")).toBe("git worktree add ../raw");
    });

    expect(box.linkedTrees()).toEqual([]);
  });

  test("a grant lets one add through, and no second", async () => {
    const box = await governed(id);
    box.data(["worktree", "auth", "grant", "--operation", "git-worktree", "--reason", "a one-off"]);

    await client(box, async (agent) => {
      expect(await agent.shell("git worktree add ../first")).toContain("Preparing worktree");
      expect(await agent.shell("git worktree add ../second")).toMatch(/\[treeward:\w*CONSUMED\]/);
    });

    expect(box.linkedTrees()).toEqual([join(box.root, "first")]);
  });

  test("the contract reaches the model, which spawns a lease and edits a file in it", async () => {
    const box = await governed(id);

    const tree = await client(box, async (agent) => {
      expect(agent.context()).toContain(CONTRACT);

      const path = await agent.shell(`${SPAWN} 2>/dev/null`);
      await agent.write(join(path, "notes.txt"), "made in a lease\n");
      return path;
    });

    expect(box.leaseAt(tree)).toMatchObject({ rid: "R-1", role: "builder", purpose: "Write the notes" });
    expect(box.read(join(tree, "notes.txt"))).toBe("made in a lease\n");
    expect(box.git("status", "--porcelain")).toBe("");
  });
});
