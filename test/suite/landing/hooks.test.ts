// What git's hooks may do to a landing. twin.test.ts compares the commits that they leave with plain git's.

import { describe, expect, test } from "bun:test";
import { join } from "node:path";
import { eventually } from "../../support/sandbox";
import { expectAgreement, gitShim } from "../leases/support";
import { expectRefusal, landing, ridsOf } from "./support";

/** Leases that each need a merge commit, and then these hooks. */
function withHooks(hooks, rids = ["one"], options = {}) {
  const box = landing(options);
  for (const rid of rids) box.leaseWith(rid);
  box.commitIn(box.repo, "touch other", "On main");
  for (const [event, body] of Object.entries(hooks)) box.write(`.git/hooks/${event}`, `#!/bin/sh\n${body}\n`);
  box.sh("chmod +x .git/hooks/*");
  return box;
}

const inHome = (box, name) => join(box.home, name);

test("a hook's refusal stops only its own lease, and each sees only what its lease adds", async () => {
  const refusing = 'git diff --cached --name-only | tee -a "$HOME/seen" | grep two && exit 1; exit 0';
  const box = withHooks({ "pre-merge-commit": refusing }, ["one", "two", "three"]);
  const { landed, failed } = box.attempt("land", "--all").data;
  expect([ridsOf(landed), failed.map(({ rid, code }) => [rid, code])]).toEqual([
    ["one", "three"],
    [["two", "GIT_FAILED"]],
  ]);
  expect(box.read(inHome(box, "seen"))).toBe("one.txt\ntwo.txt\nthree.txt\n");
  expect([box.exists("two.txt"), box.status(), ridsOf(await expectAgreement(box))]).toEqual([false, "", ["two"]]);
});

test.each(["merge", "squash"])("a hook of a %s has the setup and the remote, and runs once", (strategy) => {
  const hook = 'echo run >> "$HOME/runs"; test -e out/installed && git ls-remote --exit-code origin main';
  const box = withHooks({ "commit-msg": hook }, ["one"], {
    settings: '[worktree]\nsetup = ["mkdir out; touch out/installed"]',
  });
  box.sh("git clone -q --bare . ../origin.git; git remote add origin $PWD/../origin.git");
  box.land("one", "--strategy", strategy);
  expect([box.checkRuns(), box.exists("one.txt")]).toEqual([1, true]);
});

test("a hook is told that it is on the target, which has not moved and does not if the checks fail", () => {
  const hooks = {
    "commit-msg": 'git symbolic-ref HEAD > "$HOME/branch"',
    "reference-transaction": 'grep refs/heads/main >> "$HOME/moves"; exit 0',
  };
  const box = withHooks(hooks, ["one"], { check: "false" });
  expectRefusal(box, ["one"], "CHECK_FAILED");
  expect([box.read(inHome(box, "branch")), box.read(inHome(box, "moves"))]).toEqual(["refs/heads/main\n", ""]);
});

test("a hook that stashes and cleans up costs the person no stash", () => {
  const box = withHooks({
    "commit-msg": "git stash store $(git stash create); git stash drop; git gc --prune=now; git prune; true",
  });
  box.sh("for text in older newer; do echo $text > README.md; git stash -q; done");
  box.land("one");
  expect(box.sh("git show stash@{1}:README.md stash@{0}:README.md")).toBe("older\nnewer");
});

test.each(["merge", "rebase"])("a hook of a %s can read origin/HEAD, and its fetch leaves that a link", (strategy) => {
  const hook = "git symbolic-ref refs/remotes/origin/HEAD && git fetch --prune";
  const box = withHooks({ "prepare-commit-msg": hook });
  box.sh(`git clone -q --bare . ../origin.git; git remote add origin $PWD/../origin.git
    git fetch -q; git remote set-head origin main; git -C ../origin.git branch news main`);
  box.land("one", "--strategy", strategy);
  expect([box.git("symbolic-ref", "refs/remotes/origin/HEAD"), box.tip("origin/news")]).toEqual([
    "refs/remotes/origin/main",
    box.sh("git -C ../origin.git rev-parse main"),
  ]);
});

test.each(["merge", "rebase"])("a hook of a %s that updates submodules leaves the person's alone", (strategy) => {
  const box = withHooks({}, []);
  box.sh("git init -q ../lib; git -C ../lib commit -qm One --allow-empty");
  const add = 'git submodule -q add "$HOME/../lib"';
  box.leaseWith("one", add);
  box.commitIn(box.repo, "touch more");
  box.sh(`git switch -qc trial; ${add}; git commit -qm Trial`);
  box.write(".git/hooks/prepare-commit-msg", "#!/bin/sh\ngit submodule update --init\n");
  box.sh("chmod +x .git/hooks/*");
  box.land("one", "--strategy", strategy);
  expect([box.sh("git -C lib rev-parse --show-toplevel"), box.status()]).toEqual([join(box.repo, "lib"), ""]);
});

describe("the tags and notes that a hook makes", () => {
  /** Each run numbers its tag after those that it sees. */
  const MARKING = `n=$(($(git tag | wc -l) + 1)); git tag -am Built build-$n
    git notes append -m "note $n" $(git rev-list --max-parents=0 HEAD)`;
  const marks = (box) => box.sh("git tag; git log --format=%N main").split("\n").filter(Boolean);

  describe.each(["merge", "squash", "rebase"])("in a %s", (strategy) => {
    test("are kept for the leases that land, and for no other", () => {
      const box = withHooks({ "prepare-commit-msg": MARKING }, ["one", "two", "three"], { check: "test ! -e two.txt" });
      expect(ridsOf(box.attempt("land", "--all", "--strategy", strategy).data.landed)).toEqual(["one", "three"]);
      expect(marks(box)).toEqual(["build-1", "build-2", "note 1", "note 2"]);
      expect(box.git("cat-file", "-t", "build-2")).toBe("tag");
    });

    test("are not left behind by a landing that fails", () => {
      const box = withHooks({ "prepare-commit-msg": MARKING }, ["one"], { check: "false" });
      expectRefusal(box, ["one", "--strategy", strategy], "CHECK_FAILED");
      expect(box.git("for-each-ref", "refs/tags", "refs/notes")).toBe("");
    });
  });

  test.each(["merge", "rebase"])("are kept by a sync with a %s", (strategy) => {
    const box = withHooks({ "prepare-commit-msg": MARKING });
    box.must("sync", "one", "--strategy", strategy);
    expect(marks(box)).toEqual(["build-1", "note 1"]);
  });

  test("are kept with git's own notes when a rebase ends in a fast-forward that git must allow", () => {
    const box = withHooks({ "post-rewrite": "git tag rewritten" });
    box.sh("git config merge.ff only; git config notes.rewriteRef refs/notes/commits; git notes add -m seen agent/one");
    box.land("one", "--strategy", "rebase");
    expect(marks(box)).toEqual(["rewritten", "seen"]);
  });

  test("take nothing from those that were made during the checks", () => {
    const check = "git tag build-1 main^; git notes add -m mine main";
    const box = withHooks({ "commit-msg": MARKING }, ["one"], { check });
    const { stderr } = box.run(["worktree", "land", "one"]);
    expect([marks(box), box.tip("build-1")]).toEqual([["build-1", "mine", "note 1"], box.tip("main^^")]);
    expect(stderr).toContain("A hook set refs/tags/build-1");
  });

  test("are kept when prune finishes a killed landing", () => {
    const box = withHooks({ "commit-msg": MARKING });
    box.run(["worktree", "land", "one"], {
      env: gitShim(box, 'case "$*" in update-ref*refs/tags/*) kill -9 $PPID; exit 1;; esac'),
    });
    expect([box.exists("one.txt"), box.git("tag")]).toEqual([true, ""]);
    box.must("prune");
    expect(marks(box)).toEqual(["build-1", "note 1"]);
  });
});

test("a prediction runs no hook", () => {
  const events = ["pre-merge-commit", "commit-msg", "pre-commit", "pre-rebase", "post-checkout", "post-merge"];
  const box = withHooks(Object.fromEntries(events.map((event) => [event, `echo run ${event} >> "$HOME/runs"`])));
  for (const strategy of ["merge", "squash", "rebase"])
    expect(box.land("one", "--dry-run", "--strategy", strategy).landed).toHaveLength(1);
  box.must("conflicts");
  expect(box.checkRuns()).toBe(0);
});

test("if no tree can be made for the hooks, git runs nowhere else in its place", async () => {
  const box = withHooks({ "commit-msg": "true" }, ["one", "two"]);
  box.write("README.md", "my edit\n");
  const [before, env] = [box.tip(), gitShim(box, 'case "$*" in *"worktree add"*) exit 128;; esac')];
  const { data } = box.json(["worktree", "land", "--all"], { env });
  expect([ridsOf(data.failed), box.tip(), box.read("README.md")]).toEqual([["one", "two"], before, "my edit\n"]);
  expect(ridsOf(await expectAgreement(box))).toEqual(["one", "two"]);
});

test.each([
  ["commit-msg", "merge", "SIGKILL"],
  ["commit-msg", "squash", "SIGTERM"],
  ["post-rewrite", "rebase", "SIGKILL"],
])("a landing that is killed in %s, in a %s, by %s, leaves nothing after prune", async (event, strategy, signal) => {
  const box = withHooks({
    [event]: 'mkdir "$HOME/started" || exit 0; until test -e "$HOME/go"; do sleep .05; done; touch "$HOME/ended"',
  });
  const [before, run] = [box.tip(), box.start(["worktree", "land", "one", "--strategy", strategy])];
  await eventually(() => expect(box.exists(inHome(box, "started"))).toBe(true));
  run.process.kill(signal);
  await run.process.exited;
  box.write(inHome(box, "go"), "");
  await eventually(() => expect(box.exists(inHome(box, "ended"))).toBe(true));

  box.must("prune");
  expect([box.tip(), box.status(), box.exists(join(box.state, "workbench"))]).toEqual([before, "", false]);
  expect(ridsOf(await expectAgreement(box))).toEqual(["one"]);
  expect(box.land("one", "--strategy", strategy).landed).toHaveLength(1);
});

test("a landing that is killed in post-merge is finished by prune", async () => {
  const box = withHooks({ "post-merge": 'kill -9 $(cat "$HOME/pid")' });
  box.exec(["sh", "-c", 'echo $$ > "$HOME/pid"; exec treeward worktree land one']);
  box.must("prune");
  expect([box.exists("one.txt"), box.status(), box.branches(), await expectAgreement(box)]).toEqual([
    true,
    "",
    ["main"],
    [],
  ]);
});

test("what the person commits during a hook stays, and the work is merged again", () => {
  const theirs =
    'unset GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE; cd "$HOME/../app"; touch mine; git add mine; git commit -qm Mine';
  const box = withHooks({ "pre-merge-commit": `mkdir "$HOME/once" || exit 0; ${theirs}` });
  box.land("one");
  expect([box.subjects(), box.status()]).toEqual([["Merge branch 'agent/one'", "Mine", "On main", "init"], ""]);
});

test("post-merge may commit, and may run treeward", () => {
  const box = withHooks({ "post-merge": "treeward worktree prune; touch built; git add built; git commit -qm Built" });
  box.land("one");
  expect([box.subjects()[0], box.status(), box.branches()]).toEqual(["Built", "", ["main"]]);
});

test("post-merge does not run in a checkout that has left the target during the checks", () => {
  const check = 'git -C "$HOME/../app" switch -qc elsewhere';
  const box = withHooks({ "post-merge": "touch told" }, ["one"], { check });
  box.land("one");
  expect([box.git("show", "main:one.txt"), box.status()]).toEqual(["one", ""]);
});
