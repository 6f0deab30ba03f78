import { expect, test } from "bun:test";
import { join } from "node:path";
import { adding, editLine, workOn } from "../landing/support";
import { snapshot } from "../leases/support";
import { team } from "./support";

const CHECK = "! cat *.txt | grep bad";

test("it checks commits, uncommitted work and the fetched target together, and changes nothing", () => {
  const box = team({ check: "test -e one.txt -a -e loose.txt -a -e mate.txt" });
  const lease = box.leaseWith("one");
  box.inTree(lease, "touch loose.txt");
  box.matePushes("touch mate.txt");
  box.git("fetch", "-q");
  const before = [snapshot(box, lease.path), box.tip()];
  const [checked] = box.must("check", "one").checked;
  expect(checked).toMatchObject({ leaseId: lease.leaseId, rid: "one", passed: true, durationMs: expect.any(Number) });
  expect(box.row("one").check).toMatchObject({ status: "passed", log: checked.log });
  expect([snapshot(box, lease.path), box.tip(), box.leases().length]).toEqual([...before, 1]);
});

test("a result holds for its content and its commands", () => {
  const box = team({ check: CHECK });
  const lease = box.leaseWith("one");
  const statusAfter = (script) => {
    box.inTree(lease, script);
    return box.row("one").check?.status;
  };
  expect(statusAfter("echo more >> one.txt")).toBeUndefined();
  expect(statusAfter("treeward check")).toBe("passed");
  expect(statusAfter("git commit -qam More")).toBe("passed");
  expect(statusAfter("echo bad >> one.txt")).toBe("stale");
  expect([statusAfter("! treeward check"), box.row("one").state]).toEqual(["failed", "failed"]);
  expect(statusAfter("git checkout one.txt")).toBe("passed");
  box.matePushes("touch mate.txt");
  expect(statusAfter("git fetch -q")).toBe("stale");
  expect(statusAfter("treeward check; treeward sync")).toBe("passed");
  box.configure('[land]\ncheck = ["true"]');
  expect(statusAfter(":")).toBe("stale");
});

for (const strategy of ["merge", "squash", "rebase"]) {
  test(`a ${strategy} reuses a pass of the same content, and of no other`, () => {
    const box = team({ check: CHECK });
    box.leaseWith("one");
    box.leaseWith("two");
    box.sh(adding("main"));
    box.must("check", "--all");
    expect(box.land("one", "--strategy", strategy).checkRuns).toBe(0);
    expect(box.land("two", "--strategy", strategy).checkRuns).toBe(1);
    expect([box.checkRuns(), workOn(box)]).toEqual([3, ["main", "one", "two"]]);
  });
}

test("a failure is never reused, and --again overrules a pass", () => {
  const box = team({ check: 'test ! -e "$HOME/flaky"' });
  box.leaseWith("one");
  box.must("check", "one");
  box.write(join(box.home, "flaky"), "");
  expect(box.must("check", "one").checked).toMatchObject([{ reused: true }]);
  expect(box.attempt("check", "one", "--again").code).toBe("CHECK_FAILED");
  expect(box.attempt("land", "one").code).toBe("CHECK_FAILED");
  box.sh("rm ~/flaky");
  expect(box.land("one").checkRuns).toBe(1);
});

test("several attempts, kept branches among them, make one table", () => {
  const box = team({ check: CHECK });
  box.leaseWith("good", editLine(5, "good"));
  box.leaseWith("poor", editLine(5, "bad"));
  box.leaseWith("late", editLine(20, "ours"));
  box.spawn("empty");
  box.must("release", "good");
  box.commitIn(box.repo, editLine(20, "theirs"));
  const { stdout, exitCode } = box.run(["check", "--all"]);
  expect([exitCode, ...stdout.trim().split("\n")]).toEqual([
    1,
    expect.stringMatching(/^NAME +RESULT +TIME +FILES +LINES +CONFLICTS$/),
    expect.stringMatching(/^poor +failed +\S+ +1 +\+1 -1 +agent\/good$/),
    expect.stringMatching(/^late +conflict +1 +\+1 -1 +main$/),
    expect.stringMatching(/^agent\/good +passed +\S+ +1 +\+1 -1 +poor$/),
  ]);
  expect(box.must("list").awaitingMerge).toMatchObject([{ check: { status: "passed" } }]);
});

test("a check that fails during a landing shows on the board, whatever lands after it", () => {
  const box = team({ check: CHECK });
  box.leaseWith("poor", "echo bad > poor.txt");
  box.leaseWith("good");
  const [{ log }] = box.attempt("land", "--all").data.failed;
  expect(box.row("poor")).toMatchObject({ state: "failed", check: { status: "failed", log } });
});

test("without checks, or without trust in them, nothing counts as passed", () => {
  const box = team();
  box.leaseWith("one");
  expect(box.attempt("check", "one").code).toBe("CONFIG_INVALID");
  box.write("treeward.toml", '[land]\ncheck = ["true"]');
  expect([box.attempt("check", "one").code, box.attempt("push", "one").code]).toEqual([
    "TRUST_REQUIRED",
    "TRUST_REQUIRED",
  ]);
});

test("it names the work in a submodule, which no landing would bring", () => {
  const box = team({ check: "true" });
  box.sh("git config --global protocol.file.allow always; git clone -q --bare . ~/sub.git");
  const lease = box.leaseWith("one", "git submodule add -q ~/sub.git sub");
  box.inTree(lease, "echo bad > sub/README.md");
  expect(box.attempt("check", "one").warnings.join()).toContain("the work in sub is not checked");
});

test("the advice for a kept branch that fails behind its target leads to a pass", () => {
  const box = team({ check: "test ! -e one.txt -o ! -e mate.txt" });
  box.leaseWith("one");
  box.must("release", "one");
  box.matePushes("touch mate.txt");
  box.git("fetch", "-q");
  const { nextActions } = box.attempt("check", "one");
  box.follow(nextActions.slice(0, -1));
  box.commitIn(box.row("one").path, "rm mate.txt");
  expect(box.follow(nextActions.slice(-1))).toContain("passed");
});
