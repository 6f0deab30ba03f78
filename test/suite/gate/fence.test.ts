import { describe, expect, test } from "bun:test";
import * as fs from "node:fs";
import { join } from "node:path";
import { gated } from "./support";

const OUTSIDE = "deny OUTSIDE_LEASE";
const writing = (box, file_path, fields) => box.call("Write", { file_path, content: "x" }, fields);

describe("a lease's holder", () => {
  const box = gated({ files: { "src/a.ts": "" } });
  const [{ path, fields }, other] = [box.subAgent("a1"), box.subAgent("a2")];
  box.sh("git worktree add -q ../unmanaged && git init -q ../elsewhere");
  fs.symlinkSync(box.repo, join(box.root, "link"));

  test.each([box.repo, other.path, join(box.root, "link")])("may not edit %s, and is told the right path", (tree) => {
    const { verdict, reason } = writing(box, join(tree, "src/new/b.ts"), fields);
    expect(verdict).toBe(OUTSIDE);
    expect(reason).toEndWith(join(path, "src/new/b.ts"));
  });

  test.each([
    `git -C ${box.repo} commit -m x`,
    `cd ${other.path}/src && git checkout -- .`,
    `GIT_DIR=${box.repo}/.git git reset`,
  ])("may not run %s", (command) => {
    const { verdict, reason } = box.bash(command, fields);
    expect(verdict).toBe(OUTSIDE);
    expect(reason).toContain(`git -C ${path}`);
  });

  test("reads anywhere, and writes in its tree, in scratch folders and in the reports folder", () => {
    const open = [path, box.home, "/tmp", join(box.repo, ".treeward/_runtime/s1"), join(box.root, "elsewhere")];
    for (const folder of open) expect(writing(box, join(folder, "f.md"), fields).verdict).toBe("pass");
    const commands = [
      "git commit -am x",
      `git -C ${box.repo} log; cat ${other.path}/src/a.ts`,
      "git -C ../../elsewhere add .",
    ];
    for (const command of commands) expect(box.bash(command, fields).verdict).toBe("pass");
  });

  test("is never someone who only stands in the tree", () => {
    expect(box.bash(`cd ${box.repo} && git merge agent/agent-a1`, { cwd: path }).verdict).toBe("pass");
    expect(writing(box, join(box.repo, "f"), { cwd: path, agent_id: "plain" }).verdict).toBe("pass");
  });
});

test("a sub-agent that runs spawn is fenced until it releases, and a main session is not", () => {
  const box = gated();
  const env = { CLAUDECODE: "1", CLAUDE_CODE_SESSION_ID: "s1" };
  const plain = { agent_id: "p1" };
  box.bash("treeward worktree spawn --rid one", plain);
  box.bash("treeward worktree spawn --rid two");
  box.spawn("two", { env });
  const { path } = box.spawn("one", { env });

  expect([box.bash("git commit -m x", plain).verdict, box.bash("git commit -m x").verdict]).toEqual([OUTSIDE, "pass"]);
  expect(box.bash(`cd ${path} && git commit -m x`, plain).verdict).toBe("pass");
  box.data(["worktree", "release", "one"]);
  expect(box.bash("git commit -m x", plain).verdict).toBe("pass");
});

test("a root inside the repository is not the main checkout", () => {
  const box = gated({ config: '[worktree]\nroot = ".trees"' });
  const [{ path, fields }, other] = [box.subAgent("a1"), box.subAgent("a2")];
  const verdicts = [path, other.path, box.repo].map((tree) => writing(box, join(tree, "f"), fields).verdict);
  expect(verdicts).toEqual(["pass", OUTSIDE, OUTSIDE]);
});

test("the main checkout's config switches it off, and the agent's own copy does not", () => {
  const box = gated();
  const { path, fields } = box.subAgent("a1");
  box.write(join(path, "treeward.toml"), "[gate]\nfence = false");
  expect(writing(box, join(box.repo, "f"), fields).verdict).toBe(OUTSIDE);
  box.write("treeward.toml", "[gate]\nfence = false");
  box.data(["trust", "--yes"]);
  expect(writing(box, join(box.repo, "f"), fields).verdict).toBe("pass");
});
