// A lease brings the commits that were made in it, and never one that it only took in and that was given up since.

import { describe, expect, test } from "bun:test";
import { delimiter, dirname } from "node:path";
import { adding, expectRefusal, landing, workOn } from "./support";

const NEW_GIT = process.env.TREEWARD_TEST_NEW_GIT;

/** Lands a lease. Its diff must show just the files `own`, and main must gain just those. */
function expectToBring(box, rid, own, ...flags) {
  const shown = box.must("diff", rid).patch.match(/(?<=^diff --git a\/)\S+(?=\.txt )/gm);
  const before = workOn(box);
  box.land(rid, ...flags);
  expect({ shown, landed: workOn(box) }).toEqual({ shown: own, landed: [...before, ...own].sort() });
}

function withOrigin(box) {
  box.sh("git clone -q --bare . ../origin.git; git remote add origin ../origin.git; git fetch -q origin");
  box.sh("git remote set-head origin main; git branch -qu origin/main");
  return box;
}

describe("what the target has lost since the lease started", () => {
  function afterUndo() {
    const box = landing();
    box.leaseWith("bad");
    box.land("bad");
    const { path, leaseId } = box.leaseWith("good");
    box.land("--undo");
    return { box, path, leaseId };
  }

  test.each(["merge", "squash", "rebase"])("does not return by a %s, and the board does not count it", (strategy) => {
    const { box } = afterUndo();
    box.must("discard", "bad");
    expect(box.leases()).toMatchObject([{ rid: "good", ahead: 1 }]);
    expectToBring(box, "good", ["good"], "--strategy", strategy);
    expect(box.git("log", "--format=%s")).not.toContain("bad");
  });

  test.each([
    "git rebase main",
    "git rebase --apply main",
    "git rebase -i main",
    "git pull --rebase . main",
    "git rebase main; git rebase --force-rebase main",
  ])("does not return as the copy that `%s` makes", (rebase) => {
    const { box, path } = afterUndo();
    box.sh(adding("other"));
    box.sh(`export GIT_SEQUENCE_EDITOR=:; ${rebase}`, path);
    box.must("release", "good");
    expectToBring(box, "good", ["good"]);
  });

  test("does not return with a lease whose record is from before it said what it was opened on", () => {
    const { box, leaseId } = afterUndo();
    box.rewrite({ leaseId }, { opened: undefined });
    expectToBring(box, "good", ["good"]);
  });

  test("is the lease's own once it is cherry-picked on purpose", () => {
    const { box, path } = afterUndo();
    box.sh(adding("other"));
    box.sh("git rebase --onto main HEAD~; git cherry-pick agent/bad", path);
    expectToBring(box, "good", ["bad", "good"]);
  });

  test("does not take along the lease's work that was squashed into it", () => {
    const { box, path } = afterUndo();
    box.sh(adding("other"));
    box.sh(`GIT_SEQUENCE_EDITOR="perl -i -pe 's/^pick/fixup/ if $. == 2'" git rebase -i main`, path);
    expectToBring(box, "good", ["bad", "good"]);
  });

  test("does not return with a lease that is stacked on that one", () => {
    const { box } = afterUndo();
    box.leaseWith("upper", undefined, "--from", "good");
    box.land("upper", "--into", "main");
    expect(workOn(box)).toEqual(["good", "upper"]);
  });

  test("does not return with a lease that has merged that one", () => {
    const { box } = afterUndo();
    box.sh("git merge --no-edit agent/good", box.leaseWith("third").path);
    expectToBring(box, "third", ["good", "third"]);
  });

  test.each([
    ["amended", "git rm -q key.txt; git commit -q --amend --no-edit"],
    [
      "purged",
      "FILTER_BRANCH_SQUELCH_WARNING=1 git filter-branch --index-filter 'git rm -q --cached --ignore-unmatch key.txt'",
    ],
  ])("a file that was %s away stays out of the history", (_, rewrite) => {
    const box = landing();
    box.sh(`echo secret > key.txt; ${adding("one")}`);
    box.leaseWith("good");
    box.sh(`${rewrite}; ${adding("two")}`);
    box.sh("git rebase main", box.leaseWith("fresh").path);
    expectToBring(box, "good", ["good"]);
    expect(box.git("log", "--format=%h", "main", "--", "key.txt")).toBe("");
  });

  test("own work that depends on it is refused with the conflict, and the advice gets it landed", () => {
    const box = landing();
    box.sh(adding("bad"));
    const { path } = box.leaseWith("good", "echo more >> bad.txt; echo good > good.txt");
    box.git("reset", "--hard", "HEAD~");
    expect(box.must("conflicts").conflicts).toMatchObject([{ paths: ["bad.txt"] }]);
    const [rebase, retry] = expectRefusal(box, ["good"], "CONFLICT").nextActions;
    box.sh(`! ${rebase}`);
    box.sh("git rm -q bad.txt; GIT_EDITOR=: git rebase --continue", path);
    box.follow([retry]);
    expect(workOn(box)).toEqual(["good"]);
  });
});

const WAYS_IN = [
  "git merge --no-edit main",
  "git merge --no-edit $(git rev-parse main)",
  "git merge --no-edit $(git rev-parse main~)",
  `git merge --no-commit main; git commit -m "Catch up with 'them'"`,
  "git rebase main",
  "git rebase --apply main",
  "git pull --no-rebase --no-edit . main",
  "git pull --rebase . main",
  "git reset --hard main; git cherry-pick ORIG_HEAD",
  "own=$(git rev-parse HEAD); git checkout -B agent/good main; git cherry-pick $own",
  "git switch -c again main; git cherry-pick agent/good",
  "echo edit >> README.md; git stash; git rebase main; git stash drop",
  "git bisect start main main~2; git bisect reset; git merge --no-edit main",
  "git merge --no-edit main~; git merge --no-edit main; git reset --hard HEAD~",
];

function expectNoReturn(box, wayIn) {
  const { path } = box.leaseWith("good");
  box.leaseWith("bad", `${adding("worse")}; echo bad > bad.txt`);
  box.land("bad");
  box.sh(`${wayIn}; ${adding("later")}`, path);
  box.land("--undo");
  expectToBring(box, "good", ["good", "later"]);
}

describe("an undone landing does not return", () => {
  test.each(WAYS_IN)("after `%s`", (wayIn) => expectNoReturn(landing(), wayIn));

  test.skipIf(!NEW_GIT).each(WAYS_IN.slice(4, 10))("after `%s` in a current git, with reftable", (wayIn) => {
    const box = landing();
    box.env.PATH = dirname(NEW_GIT) + delimiter + box.env.PATH;
    box.git("refs", "migrate", "--ref-format=reftable");
    expectNoReturn(box, wayIn);
  });

  test("with a tree that was released and restored", () => {
    const box = landing();
    const { path } = box.leaseWith("good");
    box.sh(adding("bad"));
    box.sh("git merge --no-edit main", path);
    box.must("release", "good");
    box.must("restore", "good");
    box.git("reset", "--hard", "HEAD~");
    expectToBring(box, "good", ["good"]);
  });

  test("with a lease that got it from one that landed on its branch", () => {
    const box = landing();
    box.leaseWith("lower");
    const { path } = box.leaseWith("upper", undefined, "--from", "lower");
    box.sh(adding("bad"));
    box.sh("git merge --no-edit main", path);
    box.land("upper");
    box.git("reset", "--hard", "HEAD~");
    expectToBring(box, "lower", ["lower", "upper"]);
  });

  test("from between the lease's own commits, where diff warns, land refuses, and the advice takes it out", () => {
    const box = landing();
    const { path } = box.leaseWith("good");
    box.sh(`${adding("bad")}; ${adding("worse")}`);
    box.sh(`git merge --no-edit main; ${adding("later")}`, path);
    box.sh(`git reset --hard HEAD~2; ${adding("other")}`);
    box.sh("git rebase main", path);
    expect(box.attempt("diff", "good").warnings).toEqual([expect.stringContaining("cannot land as shown")]);
    box.follow(expectRefusal(box, ["good"], "CONFLICT").nextActions);
    expect(workOn(box)).toEqual(["good", "later", "other"]);
  });
});

describe("another lease's work", () => {
  test.each([
    ["by name", "agent/bad", ":"],
    ["by id", "$(git rev-parse agent/bad)", ":"],
    ["by id, before it went on", "$(git rev-parse agent/bad)", adding("worse")],
  ])("that was merged %s does not land once it is discarded", (_, revision, afterwards) => {
    const box = landing();
    const [bad, good] = [box.leaseWith("bad"), box.leaseWith("good")];
    box.sh(`git merge --no-edit ${revision}`, good.path);
    box.sh(afterwards, bad.path);
    box.must("discard", "bad");
    expectToBring(box, "good", ["good"]);
  });

  test("that was merged by id does not land once it is amended away", () => {
    const box = landing();
    const [bad, good] = [box.leaseWith("bad"), box.leaseWith("good")];
    box.sh(`git merge --no-edit ${bad.tip}`, good.path);
    box.sh("git mv bad.txt better.txt; git commit -q --amend --no-edit", bad.path);
    expectToBring(box, "good", ["good"]);
  });

  test.each(["git merge --no-edit agent/lower", "git rebase main"])(
    "does not land with the lease above it after `%s` and a discard",
    (takeIn) => {
      const box = landing();
      const lower = box.leaseWith("lower");
      const upper = box.leaseWith("upper", undefined, "--from", "lower");
      box.sh(adding("more"), lower.path);
      box.sh(adding("other"));
      box.sh(takeIn, upper.path);
      box.must("discard", "lower");
      expectToBring(box, "upper", ["upper"]);
    },
  );

  test("that came along is back on its branch after a clean-up and an undo", () => {
    const box = landing();
    box.leaseWith("lower");
    box.leaseWith("upper", undefined, "--from", "lower");
    box.must("release", "lower");
    box.land("upper", "--into", "main");
    box.must("gc");
    box.land("--undo");
    expect([workOn(box), workOn(box, "agent/lower")]).toEqual([[], ["lower"]]);
    box.land("upper", "--into", "main");
    expect(workOn(box)).toEqual(["lower", "upper"]);
  });
});

describe("a lease keeps", () => {
  test.each([
    ["merge", "git merge --no-edit main"],
    ["squash", "git merge --no-edit main"],
    ["squash", "git reset --hard main"],
    ["rebase", "git rebase main"],
  ])("its own work that landed by a %s, came back by `%s`, and was undone", (strategy, takeIn) => {
    const box = landing();
    const { path } = box.leaseWith("good");
    box.sh(adding("other"));
    box.land("good", "--keep", "--strategy", strategy);
    box.sh(`${takeIn}; ${adding("later")}`, path);
    box.land("--undo");
    expectToBring(box, "good", ["good", "later"], "--strategy", strategy);
  });

  test("its own commit that a rebase skipped for the copy in a lease that is discarded since", () => {
    const box = landing();
    const { path } = box.leaseWith("good");
    box.sh("git cherry-pick agent/good", box.leaseWith("bad").path);
    box.sh("git rebase agent/bad", path);
    box.must("discard", "bad");
    expectToBring(box, "good", ["good"]);
  });

  test("what it merged from a colleague's branch, though that has gone", () => {
    const box = landing();
    box.sh(`git switch -qc colleague; ${adding("theirs")}; git switch -q main`);
    box.sh("git merge --no-edit colleague; git branch -D colleague", box.leaseWith("good").path);
    expectToBring(box, "good", ["good", "theirs"]);
  });

  test("what it merged from a lease that was built on it, though that is discarded", () => {
    const box = landing();
    const { path } = box.leaseWith("lower");
    box.leaseWith("helper", undefined, "--from", "lower");
    box.sh("git merge agent/helper", path);
    box.must("discard", "helper");
    expectToBring(box, "lower", ["helper", "lower"]);
  });

  test("the commits of the branch that it was opened on, also after a rebase", () => {
    const box = landing();
    box.sh(`git switch -qc colleague; ${adding("theirs")}; git switch -q main; ${adding("other")}`);
    box.sh("git rebase main", box.leaseWith("good", undefined, "--branch", "colleague").path);
    expectToBring(box, "good", ["good", "theirs"]);
  });

  test("what it has pushed to a deploy remote", () => {
    const box = withOrigin(landing());
    box.sh("git clone -q --bare . ../staging.git; git remote add staging $PWD/../staging.git");
    box.sh("git push -q staging HEAD:main", box.leaseWith("good").path);
    expectToBring(box, "good", ["good"]);
  });
});

test("the person's own branch is not taken for one that its lease made", () => {
  const box = landing();
  const cwd = `${box.root}/staging`;
  box.git("worktree", "add", "-q", "-b", "dev", cwd);
  box.sh(adding("base"), cwd);
  box.sh(adding("feature"), box.data(["worktree", "spawn", "--rid", "one", "--base", "head"], { cwd }).lease.path);
  box.data(["land", "one"], { cwd });
  box.must("gc");
  expect([workOn(box, "dev"), box.must("list").awaitingMerge]).toEqual([["base", "feature"], []]);
});
