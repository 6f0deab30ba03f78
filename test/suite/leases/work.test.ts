import { describe, expect, test } from "bun:test";
import { join } from "node:path";
import { commit, expectRoundTrip, project, snapshot } from "./support";

const DIVERGE = `git branch -f side; echo ours > README.md; git commit -qam ours; git switch -q side
  echo theirs > README.md; git commit -qam theirs; git switch -q -`;
const CLONE = (folder) => `git init -q ${folder}; git -C ${folder} commit -q --allow-empty -m own`;

/** The kind of work that must be found, and how to leave it in a tree. */
const WORK = {
  "an edit": ["edited", "echo more >> README.md"],
  "an edit that keeps size and time": [
    "edited",
    "cp -p README.md ../t; echo HELLO > README.md; touch -r ../t README.md",
  ],
  "a deleted folder": ["edited", "rm -r src"],
  "a change of mode": ["edited", "chmod +x README.md"],
  "a file turned into a folder": ["edited", "rm README.md; mkdir README.md; echo x > README.md/inner"],
  "a folder turned into a link": ["edited", "rm -r src; ln -s /nowhere src"],
  "a staged version that is not on disk": ["staged", "echo new > README.md; git add -u; echo hello > README.md"],
  "a folder turned into a link to itself": ["untracked", "rm -r src; ln -s src src"],
  "a staged rename": ["staged", "git mv README.md NOTES.md"],
  "an intent to add": ["edited", "echo draft > src/draft; git add -N src/draft"],
  "an untracked file that status is told to hide": [
    "untracked",
    "git config status.showUntrackedFiles no; echo x > new",
  ],
  "an untracked folder with a cache's name": ["untracked", "mkdir target; echo x > target/plan.md"],
  "an edit under assume-unchanged": ["edited", "git update-index --assume-unchanged README.md; echo x >> README.md"],
  "an edit under skip-worktree": ["edited", "git update-index --skip-worktree README.md; echo x >> README.md"],
  "a deletion under skip-worktree": ["edited", "git update-index --skip-worktree README.md; rm README.md"],
  "an edit beside a split index": ["staged", "git update-index --split-index; echo x >> README.md; git add -u"],
  "an edit in a sparse checkout": ["edited", "git sparse-checkout set docs; echo x >> README.md"],
  "odd names": [
    "untracked",
    `for name in -rf 'a b ' $'line\\nbreak' '"q"' '\\' 日本 ':(top)*'; do echo x > "./$name"; done`,
  ],
  "names that are not UTF-8": ["untracked", `mkdir $'d\\xe9'; echo x > $'d\\xe9/caf\\xe9'; ln -s $'\\xff' $'l\\xfe'`],
  "a commit on a detached HEAD": ["commits", "git switch -q --detach; git commit -q --allow-empty -m lone"],
  "an orphan branch with no commit": ["staged", "git switch -q --orphan fresh; echo x > new; git add new"],
  "a merge conflict": ["operation", `${DIVERGE}; ! git merge side; git branch -qD side`],
  "a conflict beside a folder that merged cleanly": [
    "operation",
    `git switch -qc side; tee README.md src/a <<< theirs; git add -A; git commit -qm theirs; git switch -q -
     tee README.md src/b <<< ours; git add -A; git commit -qm ours; ! git merge side`,
  ],
  "a merge that awaits its commit": [
    "operation",
    `${DIVERGE}; git merge -s ours --no-commit side; git branch -qD side`,
  ],
  "a cherry-pick resolved to nothing": ["operation", `${DIVERGE}; ! git cherry-pick side; git checkout -q HEAD .`],
  "a rebase paused on a clean tree": ["operation", `${DIVERGE}; ! git rebase --exec false HEAD~`],
  "a bisect": ["operation", "git bisect start"],
  "a nested repository": ["repository", CLONE("vendor/lib")],
  "a repository in an ignored folder": ["repository", CLONE("out/deep/lib")],
  "a repository in a tracked folder": ["repository", CLONE("src")],
  "a repository in a cache": ["repository", CLONE("dist/site")],
  "a scoped package's repository": ["repository", CLONE("node_modules/@org/lib")],
  "an editable install's repository": ["repository", CLONE(".venv/src/lib")],
  "a Composer package's repository": [
    "repository",
    `echo {} > composer.json; echo vendor/ >> .gitignore; git add .; git commit -qm php; ${CLONE("vendor/acme/lib")}`,
  ],
  "a repository committed as a link": ["submodule", `${CLONE("lib")}; git add lib 2>&1; git commit -qm link`],
};

describe("what exists only in a tree stops release and gc, and comes back after a forced release", () => {
  test.each(Object.keys(WORK))("%s", (name) => {
    const [kind, script] = WORK[name];
    const box = project();
    const lease = box.spawnExpired();
    box.sh(script, lease.path);
    const before = snapshot(box, lease.path);

    expect(box.must("status", "task").lease.work.map((work) => work.kind)).toContain(kind);
    expect(box.attempt("release", "task")).toMatchObject({ ok: false, code: "HOLDS_WORK" });
    expect(box.must("gc").kept[0].reason).toContain("holds work");
    expect(snapshot(box, lease.path)).toEqual(before);
    expectRoundTrip(box, lease);
  });
});

test("a refusal names the work and the way on", () => {
  const box = project();
  const { path } = box.spawn();
  box.sh("echo x >> README.md; echo x > notes.txt", path);
  const { stdout, stderr, exitCode } = box.run(["worktree", "release"], { cwd: join(path, "src") });
  expect({ stdout, exitCode }).toEqual({ stdout: "", exitCode: 1 });
  expect(stderr).toContain("1 edited file (README.md); 1 untracked file (notes.txt)");
  expect(stderr).toContain("treeward release task --force");
});

test.each([
  ["a sparse checkout", "git sparse-checkout set docs"],
  ["a detached HEAD on a branch's commit", "git switch -q --detach"],
  ["a flagged file that is unchanged", "git update-index --skip-worktree README.md"],
  ["a linked package", "mkdir node_modules; ln -s ../../../app node_modules/app"],
  ["a pipe", "mkdir out; mkfifo out/pipe"],
])("%s is not work", (_, script) => {
  const box = project();
  const { path } = box.spawn();
  box.sh(script, path);
  expect(box.attempt("release", "task").ok).toBe(true);
  expect(box.exists(path)).toBe(false);
});

test("a tree that cannot be inspected stays, even under force", () => {
  const box = project();
  const { path } = box.spawn();
  box.write(".git/worktrees/task/index", "garbage");
  expect(box.attempt("release", "task", "--force")).toMatchObject({ code: "NOT_REMOVABLE" });
  expect(box.exists(join(path, "README.md"))).toBe(true);
});

test("a paused rebase can be continued after a restore, and gives back its autostash", () => {
  const box = project();
  const lease = box.spawn();
  commit(box, lease.path, "README.md", "mine\n");
  commit(box, lease.path, "later.txt");
  commit(box, box.repo, "README.md", "trunk\n");
  box.sh("echo stashed > src/util.py; ! git rebase --autostash main", lease.path);
  expectRoundTrip(box, lease);

  box.sh("echo both > README.md; git add README.md; GIT_EDITOR=true git rebase --continue", lease.path);
  expect(box.sh("git branch --show-current; git rev-list --count main..; cat later.txt src/util.py", lease.path)).toBe(
    "agent/task\n2\nlater.txt\nstashed",
  );
});

test.each([
  ["reset away", "git reset -q --hard HEAD~"],
  ["amended", "git commit -q --amend -m other"],
  ["on a branch deleted since", "git switch -q --detach HEAD~; git branch -qD agent/task"],
])("a commit that was %s is pinned, through a restore and a second release too", (_, script) => {
  const box = project();
  const { path } = box.spawn();
  const abandoned = commit(box, path, "idea.txt");
  box.sh(script, path);
  for (const verb of ["release", "restore", "release"]) box.must(verb, "task");
  box.dropUnreachable();
  expect(box.git("show", `${abandoned}:idea.txt`)).toBe("idea.txt");
});

describe("another worktree inside the tree", () => {
  test.each([
    ["in an ignored folder", "git worktree add -q --detach out/inner"],
    ["deep in a cache", "git worktree add -q --detach node_modules/a/b/inner"],
    ["of another repository", `${CLONE("../other")}; git -C ../other worktree add -q --detach "$PWD/out/inner"`],
    ["whose outer tree is a husk", "git worktree add -q --detach out/inner; rm .git"],
  ])("%s stops every removal", (_, script) => {
    const box = project();
    const { path } = box.spawnExpired();
    box.sh(script, path);
    expect(box.attempt("release", "task", "--force")).toMatchObject({ code: "NOT_REMOVABLE" });
    expect(box.hook("worktree hook remove", { worktree_path: path }).stderr).toContain("nested worktree");
    expect([...box.must("gc").done, ...box.must("prune").done]).toEqual([]);
    expect(box.sh("find . -path '*/inner/.git' | wc -l", path)).toBe("1");
  });
});
