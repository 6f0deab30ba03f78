import { expect, test } from "bun:test";
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { COMMIT, idleProcess, session, wired } from "./client";

test("it ends the lease from inside the tree, and keeps a branch that has commits", () => {
  const box = wired();
  const claude = session(box);
  const tree = claude.create("x");
  box.sh(COMMIT, tree);

  const answer = claude.send("WorktreeRemove", { worktree_path: tree, cwd: tree }, { cwd: tree });

  expect(answer).toMatchObject({ exitCode: 0, stdout: "", stderr: expect.stringContaining("agent/x") });
  expect(box.exists(tree)).toBe(false);
  expect(box.leases()).toEqual([]);
  expect(box.git("log", "-1", "--format=%s", "agent/x")).toBe("Add the feature");
});

test("uncommitted work comes back with the command that it prints", () => {
  const box = wired();
  const claude = session(box);
  const tree = claude.create("x");
  box.sh("echo staged > README.md && git add . && echo draft > draft.txt", tree);

  const { stderr } = claude.send("WorktreeRemove", { worktree_path: `${tree}/` });
  expect(box.exists(tree)).toBe(false);
  box.sh(/To undo: (.*)/.exec(stderr)[1]);

  expect(box.git("-C", tree, "status", "--short")).toBe("M  README.md\n?? draft.txt");
});

test("a path that is no lease of this repository removes nothing, and still exits 0", () => {
  const [box, other] = [wired(), wired()];
  const claude = session(box);
  const tree = claude.create("x");
  const foreign = session(other).create("x");
  const unmanaged = join(box.trees, "by-hand");
  box.git("worktree", "add", unmanaged);
  box.write(join(tree, "src/a.txt"), "");
  symlinkSync(box.repo, join(box.trees, "link"));
  const paths = [box.repo, box.root, box.trees, other.repo, foreign, unmanaged, join(tree, "src"), `${tree}/..`];

  for (const worktree_path of ["", undefined, 7, ".", "x", `${tree}-gone`, join(box.trees, "link"), ...paths]) {
    const answer = claude.send("WorktreeRemove", { worktree_path }, { cwd: tree });
    expect(answer).toMatchObject({ exitCode: 0, stdout: "", stderr: expect.stringMatching(/^treeward: /) });
  }

  for (const path of paths) expect(box.exists(path)).toBe(true);
  expect([box.leases().length, other.leases().length]).toEqual([1, 1]);
});

test("it exits 0 on a broken payload, flag or configuration", () => {
  const box = wired();
  const tree = session(box).create("x");
  const remove = (stdin, ...flags) => box.run(["worktree", "hook", "remove", ...flags], { stdin });
  box.write("treeward.toml", "[worktree");

  for (const answer of [remove("{"), remove(""), remove({}, "--nope"), remove({ worktree_path: tree })]) {
    expect(answer).toMatchObject({ exitCode: 0, stdout: "", stderr: expect.stringMatching(/^treeward: /) });
  }
  expect(box.exists(tree)).toBe(true);
});

test("a tree in which a process works goes only after that process", async () => {
  const box = wired();
  const claude = session(box);
  const tree = claude.create("x");
  const server = idleProcess(tree);

  const answer = claude.send("WorktreeRemove", { worktree_path: tree });
  expect(answer).toMatchObject({ exitCode: 0, stderr: expect.stringContaining(`pid ${server.pid}`) });
  expect(box.exists(tree)).toBe(true);

  await server.kill();
  claude.end();
  await box.onlyLeft();
});

test("a session that removed its tree does not get it back on resume", () => {
  const box = wired();
  const claude = session(box);
  claude.send("WorktreeRemove", { worktree_path: claude.create("x") });

  session(box).start("resume");

  expect(box.leases()).toEqual([]);
});
