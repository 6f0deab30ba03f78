import { describe, expect, test } from "bun:test";
import { adding, editLine, workOn } from "../landing/support";
import { team } from "./support";

const hook = (path, body) => `printf '#!/bin/sh\\n%s\\n' '${body}' > ${path}; chmod +x ${path}`;

test("it checks, publishes, remembers the name, and cannot be undone", () => {
  const box = team({ check: "test ! -e bad" });
  const lease = box.leaseWith("one", "touch bad");
  expect([box.attempt("push", "one").code, box.onOrigin("agent/one")]).toEqual(["CHECK_FAILED", ""]);
  const commit = box.commitIn(lease.path, "git mv bad good");
  const expected = { leaseId: lease.leaseId, rid: "one", remote: "origin", branch: "fix/one", commit, url: null };
  expect(box.must("push", "one", "--branch", "fix/one").pushed).toMatchObject([expected]);
  expect(box.row("one")).toMatchObject({ state: "pushed", check: { status: "passed" }, pr: null });

  const later = box.commitIn(lease.path, "touch more");
  expect(box.row("one").state).toBe("ready");
  box.must("release", "one");
  box.must("push", "agent/one");
  expect([box.onOrigin("fix/one"), box.onOrigin("agent/one")]).toEqual([later, ""]);
  expect(box.must("log").entries[0]).toMatchObject({
    kind: "push",
    summary: expect.stringContaining("cannot be undone"),
  });
  expect(box.attempt("undo")).toMatchObject({ code: "NOTHING_TO_UNDO", message: expect.stringContaining("is a push") });
});

test("it refuses uncommitted work, and the advice commits it", () => {
  const box = team();
  const lease = box.leaseWith("one");
  box.inTree(lease, "echo more > one.txt; touch two.txt");
  const { code, nextActions } = box.attempt("push", "one");
  expect([code, box.onOrigin("agent/one")]).toEqual(["HOLDS_WORK", ""]);
  box.follow(nextActions);
  expect(workOn(box, "origin/agent/one")).toEqual(["one", "two"]);
});

test("it never pushes to a target, whatever git's settings say", () => {
  const box = team();
  const before = box.onOrigin("main");
  const lease = box.leaseWith("one");
  box.leaseWith("top", undefined, "--from", "one");
  box.inTree(
    lease,
    "git branch -qu origin/main; git config push.default upstream; git config remote.origin.push +HEAD:main",
  );
  box.must("push", "one");
  for (const [rid, branch] of [
    ["one", "main"],
    ["top", "main"],
    ["top", "agent/one"],
  ])
    expect(box.attempt("push", rid, "--branch", branch).code).toBe("BRANCH_IN_USE");
  expect([box.onOrigin("main"), box.onOrigin("agent/one")]).toEqual([before, lease.tip]);
  expect(box.attempt("push", "one", "--branch", "a..b").code).toBe("USAGE");
});

test("a sub-agent's made-up name becomes one from its task", () => {
  const box = team();
  const lease = box.create("agent-a0123456789abcdef");
  box.rewrite(lease, { purpose: "Fix the NaN compare!" });
  box.commitIn(lease.path, "touch fix");
  expect(box.must("push", lease.leaseId).pushed[0].branch).toBe("agent/fix-nan-compare");
});

test("a colleague's branch of the same name is neither replaced nor taken in", () => {
  const box = team();
  box.leaseWith("one");
  const theirs = box.sh(
    `${adding("mate")}; git push -q origin HEAD:refs/heads/agent/one; git rev-parse HEAD`,
    box.mate,
  );
  box.git("fetch", "-q");
  expect(box.must("sync", "one").synced).toEqual([]);
  expect(box.attempt("push", "one", "--branch", "agent/one").code).toBe("BRANCH_IN_USE");
  expect([box.must("push", "one").pushed[0].branch, box.onOrigin("agent/one")]).toEqual(["agent/one-2", theirs]);
});

test("without a forge's tool, it gives the remote's link", () => {
  const box = team();
  box.sh(hook("../origin.git/hooks/post-receive", 'echo "Open one at https://forge.example/new/one"'));
  box.leaseWith("one");
  const { data, warnings } = box.attempt("push", "one", "--pr");
  expect([data.pushed[0].url, warnings.join()]).toEqual([
    "https://forge.example/new/one",
    expect.stringContaining("No request was opened"),
  ]);
});

test("a hook that refuses, here or there, is shown and leaves no record", () => {
  for (const path of [".git/hooks/pre-push", "../origin.git/hooks/pre-receive"]) {
    const box = team();
    box.sh(hook(path, "echo Not today; exit 1"));
    box.leaseWith("one");
    expect(box.attempt("push", "one")).toMatchObject({
      code: "PUSH_REJECTED",
      message: expect.stringContaining("Not today"),
    });
    expect(box.row("one").pushed).toBeNull();
  }
});

describe("a reviewer's commit", () => {
  const reviewed = (options) => {
    const box = team(options);
    const lease = box.leaseWith("one", editLine(5, "ours"));
    box.must("push", "one");
    box.matePushes("echo mate > mate.txt");
    return { box, lease, review: () => box.matePushes("echo nit > nit.txt", "agent/one", "A nit") };
  };
  const published = (box) =>
    box.git("log", "--no-merges", "--format=%an: %s", "origin/main..origin/agent/one").split("\n").sort();
  const BOTH = ["Dev: Work of one", "Mate: A nit"];

  for (const strategy of ["merge", "rebase"]) {
    for (const isRewrittenFirst of [false, true]) {
      test(`is taken in by a ${strategy}${isRewrittenFirst ? ", after a rebase by hand" : ""}`, () => {
        const { box, lease, review } = reviewed();
        const theirs = review();
        if (isRewrittenFirst) box.inTree(lease, "git fetch -q; git rebase -q origin/main");
        const { code, nextActions } = box.attempt("push", "one");
        expect([code, box.onOrigin("agent/one")]).toEqual(["PUSH_REJECTED", theirs]);
        box.configure(`[sync]\nstrategy = "${strategy}"`);
        box.follow(nextActions);
        expect(published(box)).toEqual(BOTH);
        expect(box.must("sync", "one").synced).toEqual([]);
      });
    }
  }

  test("is not erased once the lease has dropped it, even after it was pushed again", () => {
    const { box, lease, review } = reviewed();
    review();
    box.must("sync", "one", "--strategy", "rebase");
    box.must("undo");
    expect(box.attempt("push", "one").code).toBe("PUSH_REJECTED");
    box.must("sync", "one", "--strategy", "rebase");
    box.must("push", "one");
    box.inTree(lease, "git reset -q --hard HEAD^");
    expect([box.attempt("push", "one").code, published(box)]).toEqual(["PUSH_REJECTED", BOTH]);
  });

  test("may be squashed with the lease's own", () => {
    const { box, lease, review } = reviewed();
    review();
    box.must("sync", "one");
    box.inTree(lease, "git reset -q --soft origin/main; git commit -qm 'All of it'; treeward push");
    expect([published(box), workOn(box, "origin/agent/one")]).toEqual([["Dev: All of it"], ["mate", "nit"]]);
  });

  test("that amends ours is not erased", () => {
    const { box, lease } = reviewed();
    box.sh(
      "git fetch -q; git checkout -q origin/agent/one; touch nit; git add nit; git commit -q --amend --no-edit; git push -qf origin HEAD:agent/one",
      box.mate,
    );
    box.inTree(lease, "git fetch -q; git rebase -q origin/main");
    expect(box.attempt("push", "one").code).toBe("PUSH_REJECTED");
  });

  for (const back of ["treeward undo", "git reset -q --hard ORIG; git rebase -q origin/main"]) {
    test(`that amends ours is not erased once it was taken in, after ${back}`, () => {
      const { box, lease } = reviewed();
      box.sh(
        "git fetch -q; git checkout -q origin/agent/one; touch nit; git add nit; git commit -q --amend --no-edit; git push -qf origin HEAD:agent/one",
        box.mate,
      );
      box.inTree(lease, `git tag ORIG; treeward sync; ${back}`);
      const { code, nextActions } = box.attempt("push", "one");
      expect(code).toBe("PUSH_REJECTED");
      box.follow(nextActions);
      expect(box.git("ls-tree", "--name-only", "origin/agent/one", "nit")).toBe("nit");
    });
  }

  test("is not erased from a branch that was first pushed with git", () => {
    const box = team();
    const lease = box.leaseWith("one");
    box.inTree(lease, "git push -qu origin HEAD");
    const theirs = box.matePushes("echo nit > nit.txt", "agent/one");
    box.inTree(lease, "treeward sync; treeward push; git reset -q --hard HEAD^");
    expect([box.attempt("push", "one").code, box.onOrigin("agent/one")]).toEqual(["PUSH_REJECTED", theirs]);
  });

  for (const hasOwnChange of [true, false]) {
    test(`that merges the target ${hasOwnChange ? "and mends something is not erased" : "may be dropped"} by a rebase`, () => {
      const { box, lease } = reviewed();
      const merge = `git merge -q --no-ff --no-commit origin/main; ${hasOwnChange ? "echo nit > nit.txt" : ""}`;
      const theirs = box.matePushes(merge, "agent/one");
      box.matePushes("echo later > later.txt");
      box.inTree(lease, "git fetch -q; git merge -q origin/agent/one; git rebase -q origin/main");
      const { ok, nextActions } = box.attempt("push", "one");
      expect([ok, box.onOrigin("agent/one") === theirs]).toEqual([!hasOwnChange, hasOwnChange]);
      if (hasOwnChange) box.follow(nextActions);
      expect(workOn(box, "origin/agent/one")).toEqual(["later", "mate", ...(hasOwnChange ? ["nit"] : [])]);
    });
  }

  for (const hasOwnChange of [true, false]) {
    test(`that resolves a conflict ${hasOwnChange ? "and mends more is not erased" : "may be dropped"} by a rebase`, () => {
      const box = team();
      const lease = box.leaseWith("one");
      box.must("push", "one");
      box.matePushes("echo mate > one.txt");
      const merge = `git merge -q origin/main || echo both > one.txt; ${hasOwnChange ? "echo nit > nit.txt" : ""}`;
      box.matePushes(`{ ${merge}\n} >/dev/null`, "agent/one");
      box.inTree(
        lease,
        `git fetch -q; git merge -q origin/agent/one; git rebase -q origin/main || echo mine > one.txt
        git add -A; GIT_EDITOR=: git rebase --continue`,
      );
      expect(box.attempt("push", "one").ok).toBe(!hasOwnChange);
    });
  }

  test("that arrives during the checks is not erased, although it has been fetched", () => {
    const sneak =
      "cd $HOME/../mate; git fetch -q; git checkout -q origin/agent/one; git commit -q --allow-empty -m Late; git push -q origin HEAD:agent/one; git -C ../app fetch -q";
    const { box, lease } = reviewed({ check: `if test -e late; then ${sneak}; fi` });
    box.inTree(lease, "touch late; git add late; git commit -q --amend --no-edit");
    expect(box.attempt("push", "one").message).toContain("has moved meanwhile");
    expect(box.git("-C", "../origin.git", "log", "-1", "--format=%s", "agent/one")).toBe("Late");
  });
});

test("it publishes no commit that the lease only took in and that has been undone", () => {
  const box = team();
  box.leaseWith("first");
  box.land("first");
  box.leaseWith("second", undefined, "--base", "main");
  box.land("--undo");
  box.follow(box.attempt("push", "second").nextActions);
  expect(workOn(box, "origin/agent/second")).toEqual(["second"]);
});

test("it pushes to no other lease's target, and to no usual trunk", () => {
  const box = team();
  box.sh("git branch release; git push -q origin release main:develop");
  box.leaseWith("fix", undefined, "--base", "release");
  box.leaseWith("one");
  for (const branch of ["release", "develop"])
    expect([box.attempt("push", "one", "--branch", branch).code, box.onOrigin(branch)]).toEqual([
      "BRANCH_IN_USE",
      box.tip(),
    ]);
});

describe("a lease keeps its one branch on the remote", () => {
  const KILLED = `${hook("$(git rev-parse --git-common-dir)/../../origin.git/hooks/post-receive", "rm $0; kill -9 $(cat $HOME/pid)")}
    sh -c 'echo $$ > $HOME/pid; exec treeward push --branch fix/one' || true
    for _ in $(seq 300); do git rev-parse -q --verify origin/fix/one && break; sleep 0.1; done`;
  const CASES = [
    ["a plain push", "git push -q origin HEAD", "agent/one"],
    ["a plain push under another name", "git push -qu origin HEAD:fix/one", "fix/one"],
    ["a rename of its branch", "treeward push; git branch -m nicer", "agent/one"],
    ["a rename of the remote", "treeward push --branch fix/one; git remote rename origin hub", "fix/one"],
    ["a kill between the push and its record", KILLED, "fix/one"],
    ["the same, if git was killed too", `${KILLED}; git branch -qdr origin/fix/one`, "fix/one"],
  ];
  for (const [name, script, branch] of CASES) {
    test(`after ${name}`, () => {
      const box = team();
      const lease = box.leaseWith("one");
      box.inTree(lease, script);
      expect(box.row("one", "--fetch").state).toBe("pushed");
      const amended = box.inTree(lease, "echo better > one.txt; git commit -qa --amend -m Better; git rev-parse HEAD");
      box.must("push", "one");
      expect(box.git("-C", "../origin.git", "branch", "--format=%(refname:short)")).toBe(`${branch}\nmain`);
      expect(box.onOrigin(branch)).toBe(amended);
    });
  }
});

test("a colleague's branch that took the name after ours had gone is neither taken in nor pushed to", () => {
  const box = team();
  box.leaseWith("one");
  box.must("push", "one");
  box.sh("git push -q origin :agent/one", box.mate);
  box.must("list", "--fetch");
  const theirs = box.sh(
    `${adding("mate")}; git push -q origin HEAD:refs/heads/agent/one; git rev-parse HEAD`,
    box.mate,
  );
  expect(box.must("sync", "one").synced).toEqual([]);
  const { code, nextActions } = box.attempt("push", "one");
  box.follow(nextActions.map((action) => action.replace("<name>", "mine")));
  expect([code, box.onOrigin("agent/one"), workOn(box, "origin/mine")]).toEqual(["BRANCH_IN_USE", theirs, ["one"]]);
});

test("a remote that pushes elsewhere than it fetches from is named, and the advice gets the push through", () => {
  const box = team();
  box.sh(`git clone -q --bare . ../fork.git; git config remote.origin.pushurl "${box.root}/fork.git"`);
  const lease = box.leaseWith("one");
  box.must("push", "one");
  const commit = box.commitIn(lease.path, "touch more");
  const { message, nextActions } = box.attempt("push", "one");
  expect(message).toContain("pushes to another repository");
  box.follow(nextActions.map((action) => action.replace("<url>", "../fork.git")));
  expect(box.git("-C", "../fork.git", "rev-parse", "agent/one")).toBe(commit);
});

test("a setting that pushes only submodules does not keep the lease back", () => {
  const box = team();
  box.git("config", "push.recurseSubmodules", "only");
  const { tip } = box.leaseWith("one");
  box.must("push", "one");
  expect(box.onOrigin("agent/one")).toBe(tip);
});

test("a plain undo stops at a push that was killed, and not at one that was refused", () => {
  const box = team();
  box.leaseWith("one");
  box.spawn("later");
  box.sh(hook("../origin.git/hooks/pre-receive", "rm $0; exit 1"));
  expect(box.attempt("push", "one").code).toBe("PUSH_REJECTED");
  expect(box.must("undo", "--dry-run").undone.kind).toBe("spawn");

  box.sh(`${hook("../origin.git/hooks/post-receive", "kill -9 $(cat $HOME/pid)")}
    sh -c 'echo $$ > $HOME/pid; exec treeward push one' || true`);
  expect(box.onOrigin("agent/one")).toBe(box.tip("agent/one"));
  expect(box.attempt("undo").code).toBe("NOTHING_TO_UNDO");
  expect(box.row("later")).toBeDefined();
});

test("the advice for a kept branch that lacks a reviewer's commit gets it pushed", () => {
  const box = team();
  const lease = box.leaseWith("one");
  const [{ branch }] = box.must("push", "one").pushed;
  const ours = box.commitIn(lease.path, "touch more.txt");
  box.must("release", "one");
  const reviewed = box.matePushes("touch nit.txt", branch);
  box.follow(box.attempt("push", "one").nextActions);
  expect(box.git("branch", "-r", "--contains", reviewed, "--contains", ours)).toBe(`origin/${branch}`);
});
