// Our create hook replaces the client's own worktree code. Each test runs the client with and without it.

import { describe, expect, test } from "bun:test";
import { join } from "node:path";
import { sandbox } from "../../support/sandbox";
import { claude } from "../drivers/claude-code";
import { governed } from "../governed";

/** Gives the repository an origin, and pushes to `ref` there a commit that the repository has never seen. */
function pushFromElsewhere(box, ref, subject) {
  box.git("clone", "--bare", ".", "../origin.git");
  box.git("remote", "add", "origin", "../origin.git");
  box.git("fetch", "origin");
  box.git("remote", "set-head", "origin", "main");
  box.git("clone", "../origin.git", "../elsewhere");
  box.git("-C", "../elsewhere", "commit", "--allow-empty", "-m", subject);
  box.git("-C", "../elsewhere", "push", "origin", `HEAD:${ref}`);
}

const setWorktreeOptions = (box, worktree) => box.write(".claude/settings.json", { worktree });
const inWorktree = (box, name, command) => claude(box, { args: ["-w", name] }, (agent) => agent.shell(command));
const subjectIn = (box, name) => inWorktree(box, name, "git log -1 --format=%s");

describe.each([
  ["on its own", sandbox],
  ["with treeward", (options) => governed("claude-code", options)],
])("Claude Code %s", (_, repository) => {
  test.each(["refs/pull/12/head", "refs/merge-requests/12/head"])("`-w '#12'` starts from origin's %s", async (ref) => {
    const box = await repository();
    pushFromElsewhere(box, ref, "The proposed change");

    expect(await subjectIn(box, "#12")).toBe("The proposed change");
  });

  test.each([
    [undefined, "Pushed by a colleague"],
    ["fresh", "Pushed by a colleague"],
    ["head", "Not pushed yet"],
  ])("baseRef %p starts from the commit %p", async (baseRef, subject) => {
    const box = await repository();
    pushFromElsewhere(box, "main", "Pushed by a colleague");
    box.git("commit", "--allow-empty", "-m", "Not pushed yet");
    // The client skips its fetch when the last one was recent.
    box.sh("rm .git/FETCH_HEAD");
    setWorktreeOptions(box, { baseRef });

    expect(await subjectIn(box, "x")).toBe(subject);
  });

  test("sparsePaths, symlinkDirectories and .worktreeinclude shape the tree", async () => {
    const files = {
      ".gitignore": "node_modules/\n.env\n",
      ".worktreeinclude": ".env\n",
      "web/index.html": "",
      "api/server.ts": "",
    };
    const box = await repository({ files });
    box.write(".env", "KEY=1\n");
    box.write("node_modules/dependency/index.js", "");
    setWorktreeOptions(box, { sparsePaths: ["web"], symlinkDirectories: ["node_modules", "missing"] });

    const tree = await inWorktree(box, "x", "pwd");

    expect(box.sh("ls", tree).split("\n")).toEqual(["node_modules", "web"]);
    expect(box.sh("realpath node_modules", tree)).toBe(join(box.repo, "node_modules"));
    expect(box.read(join(tree, ".env"))).toBe("KEY=1\n");
  });
});

// The hook is told only the name `pr-13`, which a person may also have typed as a plain name.
test("`-w '#13'` with no such request starts from trunk, and the agent is told", async () => {
  const box = await governed("claude-code");
  pushFromElsewhere(box, "refs/pull/12/head", "Another change");

  await claude(box, { args: ["-w", "#13"] }, async (agent) => {
    expect(agent.context()).toContain("Pull request #13 could not be fetched");
    expect(await agent.shell("git log -1 --format=%s")).toBe("init");
  });
});
