import { expect, test } from "bun:test";
import { join } from "node:path";
import { claude } from "../drivers/claude-code";
import { governed } from "../governed";

const DENIED = "superpowers:using-git-worktrees";

/** A plugin with one skill on our list and one that is not; returns the flags that load it. */
function superpowers(box) {
  const plugin = join(box.root, "superpowers");
  box.write(join(plugin, ".claude-plugin/plugin.json"), { name: "superpowers" });
  for (const skill of ["using-git-worktrees", "brainstorming"]) {
    box.write(join(plugin, "skills", skill, "SKILL.md"), `---\ndescription: A skill\n---\nThe steps of ${skill}.\n`);
  }
  return ["--plugin-dir", plugin];
}

test("the denied skill is blocked, and its neighbour loads", async () => {
  const box = await governed("claude-code");

  await claude(box, { args: superpowers(box) }, async (agent) => {
    expect(await agent.call("Skill", { skill: DENIED })).toContain("[treeward:");
    await agent.call("Skill", { skill: "superpowers:brainstorming" });

    expect(agent.context()).not.toContain("The steps of using-git-worktrees");
    expect(agent.context()).toContain("The steps of brainstorming");
  });
});

test("the deny rule blocks it even with hooks switched off", async () => {
  const box = await governed("claude-code");
  const args = [...superpowers(box), "--settings", JSON.stringify({ disableAllHooks: true })];

  await claude(box, { args }, async (agent) => {
    expect(await agent.call("Skill", { skill: DENIED })).toContain("blocked by permission rules");
    expect(agent.context()).not.toContain("The steps of using-git-worktrees");
  });
});

test.each([[[]], [["--strict"]]])("a skill's inline shell passes the gate, installed with %j", async (flags) => {
  const box = await governed("claude-code");
  box.data(["hooks", "install", ...flags]);
  box.write("README.md", "the person's edit\n");
  const commands = { raw: "git worktree add ../raw", reset: "git checkout -q README.md" };
  for (const [name, command] of Object.entries(commands)) {
    box.write(join(box.home, ".claude/skills", name, "SKILL.md"), `---\ndescription: A skill\n---\n!\`${command}\`\n`);
  }

  await claude(box, async (agent) => {
    await agent.call("Skill", { skill: "raw" });
    expect(agent.context()).toMatch(/\[treeward:\w*REQUIRED\]/);
    await agent.call("Skill", { skill: "reset" });
  });

  expect([box.linkedTrees(), box.read("README.md")]).toEqual([[], "hello\n"]);
  box.data(["worktree", "rewind"]);
  expect(box.read("README.md")).toBe("the person's edit\n");
});
