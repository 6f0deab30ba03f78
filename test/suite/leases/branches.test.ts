import { describe, expect, test } from "bun:test";
import { join } from "node:path";
import { eventually } from "../../support/sandbox";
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
  ["a person's local branch", false, "git switch -qc review; git merge -q --no-edit agent/task; git switch -q main"],
  ["a fast-forwarded one", false, "git switch -qc review HEAD~; git merge -q agent/task; git switch -q main"],
  ["a mere copy of it", true, "git branch review agent/task"],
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

describe("a setting that hides a difference does not make a branch merged", () => {
  const link = (digit) => `git update-index --add --cacheinfo 160000,${digit.repeat(40)},sub`;

  test.each([
    "git config -f .gitmodules submodule.sub.ignore all",
    "git config submodule.sub.ignore all",
    "git config diff.ignoreSubmodules all",
  ])("%s", (setting) => {
    const box = project();
    box.sh(`git init -q ../sub; git -C ../sub commit -q --allow-empty -m 1`);
    box.sh(`git -c protocol.file.allow=always submodule -q add ../sub sub; ${setting}; git commit -qam sub`);
    const { path } = box.spawn();
    box.sh(`echo more >> README.md; git add README.md; ${link("1")}; git commit -qm both`, path);
    box.sh("echo more >> README.md; git commit -qm 'only the file' README.md");
    expect(box.must("release", "task", "--force").branch).toMatchObject({ kept: true });
  });

  test("a merge driver that drops the branch's side", () => {
    const box = project({ files: { lock: "0\n", ".gitattributes": "lock merge=ours\n" } });
    box.git("config", "merge.ours.driver", "true");
    box.sh("echo mine > lock; echo new > new; git add -A; git commit -qm both", box.spawn().path);
    commit(box, box.repo, "lock", "theirs\n");
    commit(box, box.repo, "new", "new\n");
    expect(box.must("release", "task").branch).toMatchObject({ kept: true });
  });

  test("a replacement that grafts it onto trunk", () => {
    const { box } = leaseWithCommits();
    box.git("replace", "--graft", "main", "main~", "agent/task");
    expect(box.must("release", "task").branch).toMatchObject({ kept: true });
  });
});

describe("a branch that the agent made", () => {
  const awaiting = (box) =>
    box
      .must("list")
      .awaitingMerge.map(({ branch }) => branch)
      .sort();

  test.each([
    "git branch spare",
    "git branch -c spare",
    "git push -q . HEAD:refs/heads/spare",
    "git switch -qc spare; git switch -q -",
    "git branch spare; git rebase -q main",
    "git switch -qc spare main; git merge -q --no-edit agent/task",
  ])("with `%s` does not make its own merged, then or later", (script) => {
    const { box, path } = leaseWithCommits();
    box.sh(script, path);
    expect(box.must("release", "task")).toMatchObject({ branch: { kept: true }, sideBranches: [{ name: "spare" }] });
    box.must("gc");
    expect(awaiting(box)).toEqual(["agent/task", "spare"]);
  });

  test.each(["git switch -qc feature", "git branch -m feature"])(
    "with `%s` names the lease, is listed until it is merged, and is never deleted",
    (script) => {
      const box = project();
      const { path, leaseId } = box.spawn();
      box.sh(script, path);
      commit(box, path, "feature.txt");
      expect(box.must("status", "feature").lease.leaseId).toBe(leaseId);
      expect(box.run(["worktree", "release", "feature"]).stdout).toContain(
        "Kept the branch feature: 1 commit to merge.",
      );
      box.spawn("again", "--branch", "feature");
      box.must("release", "again");
      expect(awaiting(box)).toEqual(["feature"]);
      box.sh("git merge -q feature; treeward worktree gc; treeward background sweep");
      expect([awaiting(box), box.branches()]).toEqual([[], ["feature", "main"]]);
    },
  );

  test("is found after the agent has left it, unlike one without commits or one that it only looked at", () => {
    const box = project();
    box.sh("GIT_COMMITTER_DATE='2020-01-01 00:00' git branch theirs $(git commit-tree -p HEAD -m x HEAD^{tree})");
    const { path } = box.spawn();
    box.sh("git switch -q theirs; git switch -qc empty main; git switch -qc first", path);
    commit(box, path, "first.txt");
    box.sh("git switch -q agent/task", path);
    expect(box.must("release", "task").sideBranches).toEqual([{ name: "first", commits: 1 }]);
  });

  test("in a live tree does not vouch for a kept one", () => {
    const { box } = leaseWithCommits();
    box.must("release", "task");
    box.sh("git switch -qc sequel agent/task", box.spawn("next").path);
    box.must("gc");
    expect(box.branches()).toContain("agent/task");
  });
});

describe("the sweep", () => {
  /** A kept branch, and a later change to its file that has to be compared with it. */
  function withKeptBranch() {
    const { box } = leaseWithCommits();
    box.must("release", "task");
    commit(box, box.repo, "src/app.py", "# header\ndef main():\n    one()\n    two()\n");
    return box;
  }

  test("compares nothing again until its files change on trunk", () => {
    const box = withKeptBranch();
    const sweep = () => box.run(["background", "sweep"], { env: { TREEWARD_DEBUG: "1" } }).stderr;
    expect(sweep()).toContain("merge-tree");
    expect(sweep()).not.toMatch(/merge-tree|diff-tree|rev-list/);
    commit(box, box.repo, "elsewhere.txt");
    expect(sweep()).not.toContain("merge-tree");
    box.sh(LANDINGS.squashed);
    sweep();
    expect(box.branches()).toEqual(["main"]);
  });

  test("runs alone, and once more for all that were asked for meanwhile", async () => {
    const box = withKeptBranch();
    const [log, go] = [join(box.root, "log"), join(box.root, "go")];
    const hold = `echo start >> ${log}; until [ -e ${go} ]; do sleep 0.05; done; echo end >> ${log}`;
    const env = gitShim(box, `case "$*" in for-each-ref*refs/remotes/) ${hold};; esac`);
    const sweep = () => box.start(["background", "sweep"], { env });
    const first = sweep();
    await eventually(() => expect(box.exists(log)).toBe(true));
    let ended = 0;
    const later = [sweep(), sweep(), sweep()].map((run) => run.then(() => ended++));
    await eventually(() => expect(ended).toBe(2)).finally(() => box.write(go, ""));
    await Promise.all([first, ...later]);
    expect(box.read(log)).toBe("start\nend\nstart\nend\n");
  });

  test.each(["gc", "prune"])("`%s --dry-run` leaves no answer and no object behind", async (command) => {
    const box = withKeptBranch();
    await eventually(() => expect(box.sh("ls .git/treeward/trash")).toBe(""));
    const everything = () => box.sh("find .git -type f | sort | xargs cksum");
    const before = everything();
    box.must(command, "--dry-run");
    expect(everything()).toBe(before);
  });
});

describe("in a partial clone", () => {
  const LINES = Array.from({ length: 30 }, (_, line) => `${line}\n`).join("");

  function partialClone(...flags) {
    const box = project({ files: { long: LINES, "far/.gitignore": "*.tmp\n" } });
    box.sh("git config uploadpack.allowFilter true; git config uploadpack.allowAnySHA1InWant true");
    const cwd = join(box.root, "clone");
    box.git("clone", "-q", "--filter=blob:none", ...flags, `file://${box.repo}`, cwd);
    const must = (...words) => box.data(["worktree", ...words], { cwd });
    return { box, cwd, must, path: must("spawn", "--rid", "task").lease.path };
  }

  test("a merge that only the remote could confirm counts once it has been fetched", () => {
    const { box, cwd, must, path } = partialClone();
    commit(box, path, "long", `mine\n${LINES}`);
    commit(box, box.repo, "long", `${LINES}theirs\n`);
    commit(box, box.repo, "long", `mine\n${LINES}theirs\n`);
    box.sh("git fetch -q; git config remote.origin.uploadpack 'touch ../asked; git-upload-pack'", cwd);
    expect(must("release", "task").branch).toMatchObject({ kept: true });
    box.sh("treeward background sweep", cwd);
    expect(box.exists("../asked")).toBe(false);
    box.sh("git log -p origin/main; treeward background sweep", cwd);
    expect([box.exists("../asked"), box.sh("git branch --list 'agent/*'", cwd)]).toEqual([true, ""]);
  });

  test("a look at a tree still fetches what it cannot do without", () => {
    const { box, must, path } = partialClone("--sparse");
    box.write(join(path, "far/scratch.tmp"), "");
    expect(must("status", "task").lease.work).toEqual([]);
  });
});
