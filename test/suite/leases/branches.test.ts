import { describe, expect, test } from "bun:test";
import { commit, gitShim, project } from "./support";

const LANDINGS = {
  merged: "git merge -q --no-edit agent/task",
  rebased: "git cherry-pick main..agent/task",
  squashed: "git merge -q --squash agent/task; git commit -qm squash",
};

/** A lease with two commits, and a trunk that has moved on. */
function leaseWithCommits() {
  const box = project();
  const { path } = box.spawn();
  commit(box, path, "src/app.py", "def main():\n    one()\n    three()\n");
  commit(box, path, "feature.txt");
  commit(box, box.repo, "unrelated.txt");
  return { box, path };
}

test("an unmerged branch stays, is named, awaits merge, and goes at the gc after its merge", () => {
  const { box } = leaseWithCommits();
  expect(box.run(["worktree", "release", "task"]).stdout).toContain("Kept the branch agent/task: 2 commits to merge.");
  expect(box.must("list").awaitingMerge).toMatchObject([{ branch: "agent/task", ahead: 2 }]);
  expect(box.must("gc").kept).toMatchObject([{ name: "agent/task", reason: "it awaits merge" }]);
  box.sh(LANDINGS.squashed);
  expect(box.must("gc", "--dry-run").done).toMatchObject([{ name: "agent/task" }]);
  expect(box.branches()).toContain("agent/task");
  box.must("gc");
  expect([box.branches(), box.must("list").awaitingMerge]).toEqual([["main"], []]);
});

describe.each(Object.keys(LANDINGS))("a %s branch", (how) => {
  test("is deleted, although trunk has since changed the same lines", () => {
    const { box } = leaseWithCommits();
    box.sh(LANDINGS[how]);
    commit(box, box.repo, "src/app.py", "def main():\n    one()\n    four()\n");
    expect(box.must("release", "task").branch).toMatchObject({ kept: false });
    expect(box.branches()).toEqual(["main"]);
  });

  test.each([
    ["of indentation", "sed -i 's/    three/three/' src/app.py"],
    ["of mode", "chmod +x feature.txt"],
    ["that undoes the last", "git rm -q feature.txt"],
    ["of nothing", "true"],
  ])("stays with one more change %s", (_, script) => {
    const { box, path } = leaseWithCommits();
    box.sh(LANDINGS[how]);
    box.sh(`${script}; git commit -qam more --allow-empty`, path);
    expect(box.must("release", "task").branch).toMatchObject({ kept: true });
  });
});

test.each([
  ["indentation", "  x\n", "\tx\n"],
  ["a byte that is not UTF-8", Uint8Array.of(0xe9, 10), Uint8Array.of(0xe8, 10)],
  ["binary content", Uint8Array.of(0, 1), Uint8Array.of(0, 2)],
])("a branch stays when trunk's copy of it differs in %s", (_, mine, theirs) => {
  const box = project();
  commit(box, box.spawn().path, "file", mine);
  commit(box, box.repo, "file", theirs);
  expect(box.must("release", "task").branch).toMatchObject({ kept: true });
});

test.each([
  ["the remote's trunk", false, "git update-ref refs/remotes/origin/main agent/task"],
  ["a person's local branch", false, "git branch review agent/task"],
  ["its own pushed copy", true, "git update-ref refs/remotes/origin/agent/task agent/task"],
  ["another lease's branch", true, "treeward worktree spawn --rid next --base agent/task"],
])("a branch contained in %s: kept is %p", (_, kept, script) => {
  const { box } = leaseWithCommits();
  box.sh(script);
  expect(box.must("release", "task").branch).toMatchObject({ kept });
});

test("two branches of ours at one commit do not vouch for each other", () => {
  const { box } = leaseWithCommits();
  const tip = box.spawn("next", "--base", "agent/task").baseCommit;
  for (const rid of ["task", "next"]) box.must("release", rid);
  box.must("gc");
  expect(box.git("branch", "--contains", tip)).toContain("agent/task");
});

test("a branch that gains a commit after the check stays", () => {
  const { box } = leaseWithCommits();
  box.sh(LANDINGS.merged);
  const late = box.git("commit-tree", "-p", "agent/task", "-m", "late", "HEAD^{tree}");
  const env = gitShim(box, `case "$*" in "update-ref "*"-d "*) git update-ref refs/heads/agent/task ${late};; esac`);
  expect(box.data(["worktree", "release", "task"], { env }).branch).toMatchObject({ kept: true });
  expect(box.git("rev-parse", "agent/task")).toBe(late);
});

test("a branch we did not make, or that is checked out elsewhere, is never deleted", () => {
  const { box } = leaseWithCommits();
  box.git("branch", "theirs");
  box.spawn("borrowed", "--branch", "theirs");
  for (const rid of ["borrowed", "task"]) box.must("release", rid);
  box.sh(`${LANDINGS.merged}; git worktree add -q ../look agent/task`);
  box.must("gc");
  expect(box.branches()).toEqual(["agent/task", "main", "theirs"]);
});
