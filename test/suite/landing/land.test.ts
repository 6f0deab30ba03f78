import { describe, expect, test } from "bun:test";
import { join } from "node:path";
import { addSubmodule, bystander, expectAgreement, snapshot } from "../leases/support";
import { editLine, expectRefusal, landing, ridsOf } from "./support";

test("a lease lands by a fast-forward, its checkout follows, and its tree and branch go", async () => {
  const box = landing();
  const [before, { leaseId, tip }] = [box.tip(), box.leaseWith("one")];

  const { landed, failed } = box.land("one");

  expect({ landed, failed }).toEqual({
    landed: [
      { leaseId, rid: "one", branch: "agent/one", tip, target: "main", before, commit: tip, added: [], kept: null },
    ],
    failed: [],
  });
  expect([box.tip(), box.read("one.txt"), box.status()]).toEqual([tip, "one\n", ""]);
  expect([await expectAgreement(box), box.branches()]).toEqual([[], ["main"]]);
  expect(box.git("reflog", "-1", "--format=%gs", "main")).toBe("treeward: land one");
});

test("without a name it lands the lease that one stands in, and says where to go", () => {
  const box = landing();
  const { path, leaseId } = box.leaseWith("one");
  const { stdout, stderr } = box.run(["worktree", "land"], { cwd: join(path, "src") });
  expect(stdout).toStartWith(`Landed ${leaseId} (one) on main`);
  expect(stderr).toContain("treeward land --undo");
  expect(stderr).toContain(`cd ${box.repo}`);
  expect(box.attempt("land").code).toBe("LEASE_NOT_FOUND");
});

test("a kept branch lands by its lease's name or its own, even when the lease's record has expired", () => {
  const box = landing();
  const leases = ["one", "two", "three"].map((rid) => box.leaseWith(rid));
  for (const { leaseId } of leases) box.must("release", leaseId);
  box.sh(`rm .git/treeward/ended-leases/${leases[2].leaseId}.json`);

  expect(ridsOf(box.land("one", "agent/two", "three", "agent/one").landed)).toEqual(["one", "two", "three"]);
  expect([box.branches(), box.must("list").awaitingMerge]).toEqual([["main"], []]);
  expect(expectRefusal(box, ["one"], "LEASE_NOT_FOUND").message).toContain("merged or deleted");
});

test("--all takes what has commits, and passes over running sub-agents and sessions", () => {
  const box = landing();
  box.leaseWith("live");
  box.must("release", box.leaseWith("ended").leaseId);
  box.spawn("empty");
  const [agent, session] = [box.create("agent-a1"), box.create("feature")];
  box.hook("session hook", { hook_event_name: "SubagentStart", agent_id: "a1", cwd: agent.path });
  box.hook("session hook", { hook_event_name: "SessionStart", source: "startup", cwd: session.path });
  for (const { path, rid } of [agent, session]) box.commitIn(path, `touch ${rid}`);

  const { landed, skipped } = box.land("--all");
  expect([ridsOf(landed), ridsOf(skipped)]).toEqual([
    ["live", "ended"],
    ["agent-a1", "feature"],
  ]);

  // By name their commits land, but their trees stay under them.
  expect(box.land("agent-a1", "feature").landed.map(({ kept }) => kept)).toEqual([
    "is in use by agent-a1",
    "is the tree of a running session",
  ]);
  expect(ridsOf(box.leases()).sort()).toEqual(["agent-a1", "empty", "feature"]);
  expect(box.run(["worktree", "land", "--all"])).toMatchObject({
    exitCode: 0,
    stdout: expect.stringContaining("nothing to land"),
  });
});

describe("uncommitted work", () => {
  const DIRTY = "echo edited > README.md; git rm -q lines.txt; mkdir new; echo a > 'new/a b*'; echo x > debug.log";

  test("is refused, with the command that commits and lands it", () => {
    const box = landing();
    const { path } = box.leaseWith("one");
    box.sh(DIRTY, path);
    const before = snapshot(box, path);

    const { data, nextActions } = expectRefusal(box, ["one"], "HOLDS_WORK");
    expect(data.failed[0].paths.sort()).toEqual(["README.md", "lines.txt", "new/a b*"]);
    expect(snapshot(box, path)).toEqual(before);

    box.follow(nextActions);
    expect(box.git("show", "--format=%s", "--name-status")).toBe(
      "Finish one\n\nM\tREADME.md\nD\tlines.txt\nA\tnew/a b*",
    );
    expect(box.leases()).toEqual([]);
  });

  test("-m runs the user's hooks, and leaves out what setup made", () => {
    const box = landing({ settings: '[worktree]\nsetup = ["echo made > generated.txt"]' });
    box.sh("printf '#!/bin/sh\\necho Hooked >> \"$1\"' > .git/hooks/commit-msg; chmod +x .git/hooks/commit-msg");
    box.write(join(box.spawn("one").path, "work.txt"), "work");
    box.land("one", "-m", "$(touch pwned) `x`");
    expect(box.git("show", "--format=%B", "--name-only").split(/\n+/)).toEqual([
      "$(touch pwned) `x`",
      "Hooked",
      "work.txt",
    ]);
  });

  test("what only a submodule holds is not committed, even by -m", () => {
    const box = landing();
    addSubmodule(box);
    box.write(join(box.leaseWith("one").path, "sub/draft"), "");
    expect(expectRefusal(box, ["one", "-m", "x"], "HOLDS_WORK").data.failed[0].paths).toEqual(["sub/draft"]);
  });

  test("a paused merge is not committed, even by -m", () => {
    const box = landing();
    const { path } = box.leaseWith("one", editLine(1, "one"));
    box.commitIn(box.repo, editLine(1, "main"));
    box.sh("git merge main || true", path);
    expect(expectRefusal(box, ["one", "-m", "x"], "HOLDS_WORK").message).toContain("a paused merge");
  });
});

describe("a conflict", () => {
  const conflicting = () => {
    const box = landing();
    box.leaseWith("one", editLine(1, "one"));
    return { box, two: box.leaseWith("two", editLine(1, "two")) };
  };
  const RESOLVE = { merge: "git commit -qam Resolve", rebase: "git add -u; GIT_EDITOR=true git rebase --continue" };

  test("stops only its own lease, and touching one file in two places is none", () => {
    const { box, two } = conflicting();
    box.leaseWith("three", editLine(20, "three"));
    const before = snapshot(box, two.path);

    const { json, exitCode } = box.run(["--json", "worktree", "land", "--all"]);
    expect([exitCode, json.code, ridsOf(json.data.landed)]).toEqual([1, "CONFLICT", ["one", "three"]]);
    expect(json.data.failed).toMatchObject([
      { leaseId: two.leaseId, rid: "two", code: "CONFLICT", paths: ["lines.txt"] },
    ]);
    expect([snapshot(box, two.path), box.status()]).toEqual([before, ""]);
  });

  test.each([
    ["merge", "live"],
    ["squash", "live"],
    ["rebase", "live"],
    ["merge", "ended"],
    ["merge", "expired"],
  ])("under %s, the advice resolves it in a lease that is %s", (strategy, state) => {
    const { box, two } = conflicting();
    box.land("one");
    if (state !== "live") box.must("release", "two");
    if (state === "expired") box.sh(`rm .git/treeward/ended-leases/${two.leaseId}.json`);
    const { nextActions } = expectRefusal(box, ["two", "--strategy", strategy], "CONFLICT");

    expect(() => box.follow(nextActions.slice(0, -1))).toThrow("CONFLICT (content)");
    box.sh(`echo both > lines.txt; ${RESOLVE[strategy] ?? RESOLVE.merge}`, box.leases()[0].path);
    box.follow(nextActions.slice(-1));
    expect([box.read("lines.txt"), box.leases(), box.branches()]).toEqual(["both\n", [], ["main"]]);
  });
});

describe("a landed lease stays", () => {
  test("with --keep, and lands again later", () => {
    const box = landing();
    const { path } = box.leaseWith("one", editLine(1, "first"));
    box.land("one", "--keep", "--strategy", "squash");
    box.commitIn(path, "sed -i.bak s/first/second/ lines.txt; rm *.bak");
    box.land("one", "--strategy", "squash");
    expect([box.subjects(), box.branches()]).toEqual([["More work", "Work of one", "init"], ["main"]]);
    expect(box.read("lines.txt")).toStartWith("second\n");
  });

  test("while a process works in it", async () => {
    const box = landing();
    await using sleeper = bystander(box.leaseWith("one").path);
    expect(box.land("one").landed[0].kept).toContain(`pid ${sleeper.pid}`);
    expect(box.branches()).toEqual(["agent/one", "main"]);
  });

  test.each([
    ["touch late.txt", "holds work"],
    ["git commit -q --allow-empty -m late", "has gained commits"],
  ])("if its tree gains work meanwhile: %s", (late, reason) => {
    const box = landing({ check: `cd ../one && ${late}` });
    const { tip } = box.leaseWith("one");
    expect(box.land("one").landed[0].kept).toContain(reason);
    expect([box.tip(), ridsOf(box.leases())]).toEqual([tip, ["one"]]);
  });
});

describe("the target", () => {
  test("is the branch that the lease started from, or the one that --into names", () => {
    const box = landing();
    box.sh("git branch release; git branch other");
    const [fix, moved] = [box.leaseWith("fix", undefined, "--base", "release"), box.leaseWith("moved")];
    const before = snapshot(box, box.repo);
    box.land("fix");
    box.land("moved", "--into", "other");
    expect([box.tip("release"), box.tip("other")]).toEqual([fix.tip, moved.tip]);
    expect([snapshot(box, box.repo), box.branches()]).toEqual([before, ["main", "other", "release"]]);
  });

  test("that does not exist is made by the advice", () => {
    const box = landing();
    const [before, { tip }] = [box.tip(), box.leaseWith("one")];
    box.follow(expectRefusal(box, ["one", "--into", "new"], "BASE_NOT_FOUND").nextActions);
    expect([box.tip("new"), box.tip()]).toEqual([tip, before]);
  });

  test("is never the lease's own branch, and the advice lands it on its target", () => {
    const box = landing();
    const { tip } = box.leaseWith("one");
    const { nextActions } = expectRefusal(box, ["one", "--into", "agent/one"], "BASE_NOT_FOUND");
    expect([box.tip("agent/one"), ridsOf(box.leases())]).toEqual([tip, ["one"]]);
    box.follow(nextActions);
    expect(box.tip()).toBe(tip);
  });

  test("has the commits of a lease that is on it, so the advice only releases that", () => {
    const box = landing();
    box.git("switch", "-qc", "elsewhere");
    const { tip } = box.leaseWith("one", undefined, "--branch", "main");
    box.follow(expectRefusal(box, ["one"], "BASE_NOT_FOUND").nextActions);
    expect([box.tip(), box.leases()]).toEqual([tip, []]);
  });

  test("is made by the advice for a lease that has none", () => {
    const box = landing();
    box.sh("git switch -q --detach; git branch -D main");
    const { tip } = box.leaseWith("one");
    const { code, nextActions } = box.attempt("land", "one");
    box.follow(nextActions);
    expect([code, box.tip()]).toEqual(["BASE_NOT_FOUND", tip]);
  });

  test("does not move for a lease with no commits, even if that started from a remote that is ahead", () => {
    const box = landing();
    box.commitIn(box.repo, "touch theirs");
    box.sh(
      "git clone -q --bare . ../origin.git; git remote add origin ../origin.git; git fetch -q; git reset -q --hard @^",
    );
    const before = box.tip();
    box.spawn("empty", "--base", "origin/main");
    expect(box.land("empty").landed).toMatchObject([{ before, commit: before }]);
    expectRefusal(box, ["--undo"], "NOTHING_TO_UNDO");
  });

  test("that only a remote has is made by the advice", () => {
    const box = landing();
    box.sh(
      "git clone -q --bare . ../origin.git; git -C ../origin.git branch next; git remote add origin ../origin.git; git fetch -q",
    );
    const { tip } = box.leaseWith("one", undefined, "--base", "origin/next");
    box.follow(expectRefusal(box, ["one"], "BASE_NOT_FOUND").nextActions);
    expect(box.tip("next")).toBe(tip);
  });

  test("may be in a bare repository", () => {
    const box = landing();
    box.sh("git clone -q --bare . ../bare.git");
    const inBare = (...args) => box.data(["worktree", ...args], { cwd: join(box.root, "bare.git") });
    for (const rid of ["one", "two"]) box.commitIn(inBare("spawn", "--rid", rid).lease.path, `touch ${rid}`);
    expect(ridsOf(inBare("land", "--all").landed)).toEqual(["one", "two"]);
    expect(box.git("--git-dir=../bare.git", "ls-tree", "--name-only", "main", "one", "two")).toBe("one\ntwo");
  });

  test("is never pushed, and a branch that treeward did not make is never deleted", () => {
    const box = landing();
    box.sh("git clone -q --bare . ../origin.git; git remote add origin ../origin.git; git fetch -q; git branch mine");
    const [before, { tip }] = [box.tip(), box.leaseWith("one", undefined, "--branch", "mine")];
    box.land("one");
    expect([box.tip(), box.tip("mine"), box.git("--git-dir=../origin.git", "rev-parse", "main")]).toEqual([
      tip,
      tip,
      before,
    ]);
  });
});

describe.each(["merge", "squash", "rebase"])("a stack, by %s", (strategy) => {
  const stack = () => {
    const box = landing();
    box.leaseWith("lower", editLine(1, "lower"));
    box.leaseWith("upper", "sed -i.bak s/lower/upper/ lines.txt; rm *.bak", "--from", "lower");
    box.commitIn(box.repo, "touch other");
    return box;
  };

  test("hands its target up when the lower lease lands", () => {
    const box = stack();
    box.land("lower", "--strategy", strategy);
    expect(box.leases()).toMatchObject([{ rid: "upper", target: "main" }]);
    box.land("upper", "--strategy", strategy);
    expect([box.read("lines.txt").split("\n")[0], box.branches()]).toEqual(["upper", ["main"]]);
    expect(box.subjects()).toHaveLength(4);
  });

  test("lands from the bottom, in whatever order it is named", () => {
    const box = stack();
    const { landed } = box.land("upper", "lower", "--strategy", strategy);
    expect(landed).toMatchObject([
      { rid: "lower", target: "main" },
      { rid: "upper", target: "main" },
    ]);
    expect([box.read("lines.txt").split("\n")[0], box.branches()]).toEqual(["upper", ["main"]]);
  });
});

test("a lease does not bring in the one below it, if that could not land", () => {
  const box = landing();
  box.leaseWith("lower", editLine(1, "lower"));
  box.leaseWith("upper", undefined, "--from", "lower");
  box.commitIn(box.repo, editLine(1, "main"));
  expect(expectRefusal(box, ["--all"], "CONFLICT").data.failed[1].message).toContain("It is stacked on");
});

test.each([[[]], [["--into", "main"]]])(
  "a stack waits for a lease with uncommitted work, and lands by the advice: %j",
  (flags) => {
    const box = landing();
    const lower = box.leaseWith("lower");
    box.leaseWith("upper", undefined, "--from", "lower");
    box.leaseWith("top", undefined, "--from", "upper");
    box.write(join(lower.path, "draft.txt"), "");
    const before = box.git("branch", "-v");

    const { data, nextActions } = expectRefusal(box, ["top", "lower", "upper", ...flags], "HOLDS_WORK");
    expect([ridsOf(data.failed), box.git("branch", "-v")]).toEqual([["lower", "upper", "top"], before]);
    box.follow(nextActions);
    expect([box.branches(), box.exists("draft.txt"), box.exists("top.txt")]).toEqual([["main"], true, true]);
  },
);

test("--all passes over what is stacked on a running agent's lease", () => {
  const box = landing();
  const agent = box.create("agent-a1");
  box.hook("session hook", { hook_event_name: "SubagentStart", agent_id: "a1", cwd: agent.path });
  const tip = box.commitIn(agent.path, "git switch -qc renamed; touch work");
  box.leaseWith("upper", undefined, "--from", "agent-a1");
  box.leaseWith("top", undefined, "--from", "upper");
  const { landed, skipped } = box.land("--all");
  expect([landed, ridsOf(skipped), box.tip("renamed")]).toEqual([[], ["agent-a1", "upper", "top"], tip]);
});

test("each lease that fails has a block of its own, with its next step", () => {
  const box = landing();
  for (const rid of ["one", "two"]) box.write(join(box.spawn(rid).path, rid), "");
  const { stderr } = box.run(["worktree", "land", "one", "two"]);
  expect(stderr).toMatch(/^(error: \w+ \((one|two)\) did not land\..*\nnext: treeward land \2 .*\n){2}$/);
});

test("--dry-run gives the real run's plan, and changes nothing", () => {
  const box = landing({ check: "true" });
  box.leaseWith("one", editLine(1, "one"));
  const { path } = box.spawn("two");
  box.sh(editLine(1, "two"), path);
  const state = () => [snapshot(box, box.repo).git, snapshot(box, path), box.git("for-each-ref"), box.checkRuns()];
  const before = state();
  const outcome = (...flags) => {
    const { landed, failed } = box.attempt("land", "--all", "-m", "Finish", ...flags).data;
    return [ridsOf(landed), failed.map(({ rid, code, paths }) => [rid, code, paths])];
  };

  const planned = outcome("--dry-run");
  expect(state()).toEqual(before);
  expect(planned).toEqual([["one"], [["two", "CONFLICT", ["lines.txt"]]]]);
  expect(outcome()).toEqual(planned);
});

test.each([[["one", "--all"]], [["one", "-m", " "]], [["--undo", "--keep"]], [["--strategy", "octopus"]], [[""]]])(
  "wrong words are a usage error: %j",
  (args) => {
    const box = landing();
    expect(box.run(["worktree", "land", ...args]).exitCode).toBe(2);
  },
);
