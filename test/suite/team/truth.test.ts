// The target counts together with its upstream, and a merge on the remote is seen by git alone.

import { describe, expect, test } from "bun:test";
import { adding, editLine, workOn } from "../landing/support";
import { team } from "./support";

describe("a target that is behind its upstream", () => {
  test("is measured as last fetched, and only --fetch fetches", () => {
    const box = team();
    box.leaseWith("one", editLine(1, "ours"));
    box.matePushes(editLine(1, "theirs"));
    expect(box.row("one")).toMatchObject({ state: "ready", behind: 0, conflicts: [] });
    const conflicts = [{ with: "origin/main", paths: ["lines.txt"] }];
    expect(box.row("one", "--fetch")).toMatchObject({ state: "idle", behind: 1, conflicts });
  });

  test("is brought up by a landing, and an undo puts it back", () => {
    const box = team();
    const before = box.tip();
    box.leaseWith("one");
    const theirs = box.matePushes("echo mate > mate.txt");
    box.git("fetch", "-q");
    box.land("one", "--strategy", "squash");
    expect([workOn(box), box.tip("main^"), box.status()]).toEqual([["mate", "one"], theirs, ""]);
    box.must("undo");
    expect(box.tip()).toBe(before);
  });

  test("is what the advice for a conflict takes in", () => {
    const box = team();
    const lease = box.leaseWith("one", editLine(1, "ours"));
    box.matePushes(editLine(1, "theirs"));
    box.git("fetch", "-q");
    const { code, nextActions } = box.attempt("land", "one");
    box.exec(["bash", "-c", nextActions[0]]);
    expect([code, box.inTree(lease, "git status --porcelain")]).toEqual(["CONFLICT", "UU lines.txt"]);
  });
});

test("a target that has diverged is named, and both sides count", () => {
  const box = team();
  box.leaseWith("one");
  box.matePushes("echo mate > mate.txt");
  box.sh(adding("local"));
  expect(box.row("one", "--fetch").behind).toBe(2);
  const refused = box.attempt("sync", "one", "--strategy", "rebase");
  expect(refused).toMatchObject({
    code: "TARGET_MOVED",
    message: expect.stringContaining("diverged from origin/main"),
  });
  expect(box.attempt("land", "one", "--keep").warnings.join()).toContain("main has diverged from origin/main");
  box.follow(refused.nextActions);
  expect(box.row("one").behind).toBe(0);
});

test("a remote that is down leaves the board as it was, with a warning", () => {
  const box = team();
  box.leaseWith("one");
  box.sh("mv ../origin.git ../away.git");
  expect(box.attempt("list", "--fetch")).toMatchObject({
    ok: true,
    warnings: [expect.stringContaining("Could not fetch from origin")],
  });
  const { code, nextActions } = box.attempt("sync", "one");
  expect(code).toBe("FETCH_FAILED");
  expect(box.follow(nextActions)).toContain("is up to date");
});

describe("a lease that was merged on the remote", () => {
  const MERGES = {
    squash: "git merge -q --squash origin/agent/one; git commit -qm Squashed",
    merge: "git merge -q --no-ff --no-edit origin/agent/one",
    rebase: "git cherry-pick ..origin/agent/one",
  };
  for (const [name, merge] of Object.entries(MERGES)) {
    for (const how of ["treeward push", "git push -qu origin HEAD"]) {
      test(`by a ${name}, after ${how}, is never landed again and is collected`, () => {
        const box = team();
        const lease = box.leaseWith("one");
        box.inTree(lease, `${adding("two")}; ${how}`);
        expect(box.row("one").state).toBe("pushed");
        box.matePushes("echo mate > mate.txt");
        box.sh(`${merge}; git push -q origin HEAD:main :agent/one`, box.mate);
        box.matePushes("echo later > one.txt");
        expect(box.row("one", "--fetch")).toMatchObject({ state: "merged", ahead: 0, conflicts: [] });

        const before = box.tip();
        expect([box.land("--all").landed, box.tip()]).toEqual([[], before]);
        expect(box.attempt("push", "one").code).toBe("PUSH_REJECTED");
        box.must("gc");
        expect([box.leases(), box.branches()]).toEqual([[], ["main"]]);
      });
    }
  }

  test("is not landed again although nobody has fetched since, and lands with a warning if the remote is down", () => {
    const box = team();
    for (const rid of ["one", "two"]) box.inTree(box.leaseWith(rid), "treeward push");
    box.squashOnOrigin("agent/one");
    const before = box.tip();
    box.attempt("land", "one");
    expect(box.tip()).toBe(before);

    box.sh("mv ../origin.git ../away.git");
    const { ok, warnings } = box.attempt("land", "two");
    expect([ok, warnings]).toEqual([true, [expect.stringContaining("may have been merged")]]);
  });

  for (const wasFetched of [true, false]) {
    test(`with a reviewer's commit that was ${wasFetched ? "" : "never "}fetched, is merged`, () => {
      const box = team();
      box.inTree(box.leaseWith("one"), "treeward push");
      box.matePushes(wasFetched ? "echo better > one.txt" : "echo nit > nit.txt", "agent/one");
      if (wasFetched) box.must("list", "--fetch");
      box.squashOnOrigin("agent/one");
      expect(box.row("one", "--fetch").state).toBe("merged");
      box.must("gc");
      expect(box.branches()).toEqual(["main"]);
    });
  }

  test("stays if it has gained work, and then brings only that", () => {
    const box = team();
    const lease = box.leaseWith("one");
    box.inTree(lease, "treeward push");
    box.squashOnOrigin("agent/one");
    box.inTree(lease, "echo more > one.txt");
    expect(box.row("one", "--fetch").state).toBe("idle");
    box.must("gc");
    box.inTree(lease, "git commit -qam More");
    box.must("gc");
    expect(box.row("one")).toMatchObject({ state: "ready", ahead: 1, conflicts: [] });
    box.follow(box.attempt("push", "one").nextActions);
    expect(box.git("log", "--format=%s", "origin/main..origin/agent/one")).toBe("More");
  });

  test("counts as unmerged again after a revert", () => {
    const box = team();
    box.inTree(box.leaseWith("one"), "treeward push");
    box.squashOnOrigin("agent/one");
    box.matePushes("git revert --no-commit HEAD");
    expect(box.row("one", "--fetch")).toMatchObject({ state: "ready", ahead: 1 });
  });

  test("hands the lease above it on to the trunk, with only its own commits", () => {
    const box = team();
    const low = box.leaseWith("low", "echo 1 > f.txt");
    box.inTree(low, "echo 2 > f.txt; git commit -qam Two; git push -q origin HEAD");
    box.leaseWith("top", "echo 3 > f.txt", "--from", "low");
    box.squashOnOrigin("agent/low", { keep: true });
    box.git("pull", "-q");
    box.must("release", "low");
    box.land("top");
    expect([box.read("f.txt"), box.subjects("origin/main..")]).toEqual(["3\n", ["Work of top"]]);
  });
});

test("a branch that has gone from the remote unmerged is shown, kept, and can be pushed again", () => {
  const box = team();
  const { tip } = box.leaseWith("one");
  box.must("push", "one");
  box.sh("git push -q origin :agent/one", box.mate);
  expect(box.row("one", "--fetch")).toMatchObject({ state: "ready", pushed: { commit: null } });
  expect(box.run(["list"]).stdout).toContain("has lost its branch on origin");
  box.must("gc");
  box.must("push", "one");
  expect(box.onOrigin("agent/one")).toBe(tip);
});
