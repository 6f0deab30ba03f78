import { describe, expect, test } from "bun:test";
import * as fs from "node:fs";
import { basename, join } from "node:path";
import { gated } from "./support";

describe("taking a leased tree away", () => {
  const box = gated();
  const { path } = box.spawn("one");
  box.sh("git worktree add -q --lock ../unmanaged");
  fs.symlinkSync(path, join(box.root, "link"));
  fs.symlinkSync(box.trees, join(box.root, "trees-link"));

  test.each([
    `rm -rf ${path}`,
    "cd ../app.worktrees && rm -r one/",
    "rm -rf ../app.worktrees",
    "rm -rf ../app.worktrees/*",
    "rm -rf ../trees-link/one",
    "rm -rf ../link/",
    "rm -rf ../trees-link/",
    `mv ${path} ../moved`,
    `rm ${path}/.git`,
    "rm -rf .git/worktrees/one",
    "rm .git/worktrees/one/locked",
    `git worktree unlock ${path}`,
    `git worktree unlock ${basename(path)}`,
    `git worktree remove -f -f ${path}`,
  ])("is governed: %s", (command) => {
    const { verdict, reason } = box.bash(command);
    expect(verdict).toBe("deny REQUIRED");
    expect(reason).toEndWith("treeward release one");
  });

  test.each([
    `rm -rf ${path}/build`,
    `rm -rf ${path}/*`,
    `rm ${path}/README.md`,
    "rm -rf ../link",
    "rm -rf ../unmanaged build *",
    "git worktree unlock ../unmanaged",
  ])("is not what this does: %s", (command) => {
    expect(box.bash(command).verdict).toBe("pass");
  });

  test("is governed from inside the tree too", () => {
    expect(box.bash("cd .. && rm -rf one", { cwd: path }).verdict).toBe("deny REQUIRED");
    expect(box.bash('rm -rf "$PWD"', { cwd: path }).verdict).toBe("deny REQUIRED");
  });
});

test("a root inside the repository is guarded like any other", () => {
  const box = gated({ config: '[worktree]\nroot = ".trees/agents"' });
  box.spawn("one");
  const verdicts = [".trees", ".trees/agents/one", ".trees/agents/one/src"].map(
    (path) => box.bash(`rm -r ${path}`).verdict,
  );
  expect(verdicts).toEqual(["deny REQUIRED", "deny REQUIRED", "pass"]);
});

describe("skills", () => {
  const box = gated({ config: '[gate]\ndenied_skills = ["acme:trees"]' });
  test.each(["superpowers:using-git-worktrees", "using-git-worktrees", "/using-git-worktrees", "acme:trees", "trees"])(
    "%s is denied, with what to run",
    (skill) => {
      const { verdict, reason } = box.call("Skill", { skill });
      expect(verdict).toBe("deny SKILL_DENIED");
      expect(reason).toContain("treeward spawn");
    },
  );
  test.each(["superpowers:brainstorming", "other:trees"])("%s passes", (skill) => {
    expect(box.call("Skill", { skill }).verdict).toBe("pass");
  });
});

describe("an agent's own worktree tools", () => {
  const STRICT = { config: '[gate]\nnative = "grant"' };
  const create = (box, name) =>
    box.run(["worktree", "hook", "create"], { stdin: { session_id: "s1", cwd: box.repo, prompt_id: "p1", name } });

  test("are free by default", () => {
    const box = gated();
    expect(box.call("EnterWorktree", { name: "x" }).verdict).toBe("pass");
    expect(box.call("Agent", { prompt: "x", isolation: "worktree" }).verdict).toBe("pass");
  });

  test('need a grant of their own under native = "grant"', () => {
    const box = gated(STRICT);
    box.grant();
    expect(box.call("EnterWorktree", {}).reason).toContain("--operation agent-isolation-worktree");
    expect(box.call("Agent", { prompt: "x", isolation: "worktree" }).verdict).toBe("deny REQUIRED");
    expect(box.call("Agent", { prompt: "x" }).verdict).toBe("pass");
  });

  test("spend one use across the gate and the create hook", () => {
    const box = gated(STRICT);
    box.grant("--operation", "agent-isolation-worktree");
    expect(box.call("Agent", { prompt: "x", isolation: "worktree" }).verdict).toBe("pass");
    expect(create(box, "agent-a1").exitCode).toBe(0);
    expect(create(box, "agent-a2").stderr).toContain("[treeward:CONSUMED]");
    expect(box.leases()).toHaveLength(1);
  });

  test("need it also when only the create hook sees them, but a person's start-up flag does not", () => {
    const box = gated(STRICT);
    expect(create(box, "wf_1-1")).toMatchObject({ exitCode: 1, stdout: "" });
    box.grant("--operation", "agent-isolation-worktree");
    expect(create(box, "wf_1-1").exitCode).toBe(0);
    expect(box.run(["worktree", "hook", "create"], { stdin: { cwd: box.repo, name: "mine" } }).exitCode).toBe(0);
  });
});
