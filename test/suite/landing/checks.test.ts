import { expect, test } from "bun:test";
import { join } from "node:path";
import { eventually } from "../../support/sandbox";
import { expectAgreement } from "../leases/support";
import { expectRefusal, landing, ridsOf } from "./support";

const EIGHT = [..."abcdefgh"];

test("two leases that pass alone and fail together leave the target green", async () => {
  const files = { "lib.sh": "greet() { echo hello; }\n", "tests/old.sh": ". ./lib.sh; greet\n" };
  const check = 'for test in tests/*; do sh -e "$test" || exit; done';
  const box = landing({ files, check });
  const renames = box.leaseWith("renames", "sed -i.bak s/greet/welcome/ lib.sh tests/old.sh; rm *.bak tests/*.bak");
  const calls = box.leaseWith("calls", "cp tests/old.sh tests/new.sh");
  for (const { path } of [renames, calls]) box.sh(check, path);

  const { data, nextActions } = box.attempt("land", "renames", "calls");

  expect(data).toMatchObject({ landed: [{ rid: "renames" }], failed: [{ rid: "calls", code: "CHECK_FAILED" }] });
  expect([box.tip(), box.sh(check), ridsOf(await expectAgreement(box))]).toEqual([renames.tip, "hello", ["calls"]]);
  for (const text of [data.failed[0].message, box.read(data.failed[0].log)]) expect(text).toMatch(/greet: .*not found/);

  box.follow(nextActions.slice(0, -1));
  expect(() => box.sh(check, calls.path)).toThrow("greet");
  box.commitIn(calls.path, "cp tests/old.sh tests/new.sh");
  box.follow(nextActions.slice(-1));
  expect([box.sh(check), box.leases()]).toEqual(["hello\nhello", []]);
});

test("eight green leases cost one run, even at max_active", () => {
  const box = landing({ check: "test $(ls ?.txt | wc -l) = 8", settings: "[worktree]\nmax_active = 8" });
  for (const rid of EIGHT) box.leaseWith(rid);
  const { landed, checkRuns } = box.land("--all");
  expect([ridsOf(landed), checkRuns, box.checkRuns()]).toEqual([EIGHT, 1, 1]);
});

test("a bisection names each bad lease, and the target ends on a commit that has passed", () => {
  const box = landing({ check: 'test ! -e c.txt && test ! -e g.txt && git rev-parse HEAD >> "$HOME/passed"' });
  for (const rid of EIGHT) box.leaseWith(rid);
  const { landed, failed } = box.attempt("land", "--all").data;
  expect([ridsOf(landed), ridsOf(failed)]).toEqual([[..."abdefh"], ["c", "g"]]);
  expect(box.read(join(box.home, "passed"))).toContain(box.tip());
});

test("a lease that conflicted only with a bad one lands", () => {
  const box = landing({ check: "! grep -q bad README.md" });
  for (const rid of ["bad", "good"]) box.leaseWith(rid, `echo ${rid} > README.md`);
  expect(box.attempt("land", "--all").data).toMatchObject({
    landed: [{ rid: "good" }],
    failed: [{ code: "CHECK_FAILED" }],
  });
});

test("a target that fails by itself is named as the cause, and a lease that mends it lands", () => {
  const box = landing({ check: "test -e mend.txt" });
  for (const rid of "abcd") box.leaseWith(rid);
  const { message, data } = expectRefusal(box, ["--all"], "CHECK_FAILED");
  expect([message.match(/main fails the checks by itself/g).length, data.failed.length]).toEqual([1, 4]);
  box.leaseWith("mend");
  expect(box.land("--all").landed).toHaveLength(5);
});

test("checks run in a set-up tree of their own, which goes with all that they left", async () => {
  const settings = `[worktree]\nsetup = ["cp one.txt prepared || true"]\nports = ["PORT"]
[worktree.resources.db]\ncreate = 'mkdir -p "$HOME/dbs/$TREEWARD_LEASE_ID"'\ndestroy = 'rm -r "$HOME/dbs/$TREEWARD_LEASE_ID"'`;
  const check =
    'test -e prepared && test "$PORT" && echo "in $PWD" && touch junk && { sleep 600 & echo $! > "$HOME/pid"; }';
  const box = landing({ check, settings });
  const { path } = box.leaseWith("one");
  const { stderr, exitCode } = box.run(["worktree", "land", "one"]);

  expect(exitCode).toBe(0);
  expect(stderr).toContain("[2/2] check test -e prepared");
  expect([box.repo, path]).not.toContain(/^\W*in (\/.*)/m.exec(stderr)[1]);
  expect([await expectAgreement(box), box.sh("ls dbs", box.home), box.status()]).toEqual([[], "", ""]);
  expect(box.exec(["ps", "-o", "stat=", "-p", box.read(join(box.home, "pid")).trim()]).stdout).toMatch(/^(Z.*\n)?$/);
});

test("a setup that fails, or a check that overruns its time, fails the check", () => {
  const box = landing({
    check: "sleep 600",
    settings: 'check_timeout = "1s"\n[worktree]\nsetup = ["test ! -e bad.txt"]',
  });
  for (const rid of ["bad", "slow"]) box.leaseWith(rid);
  expect(expectRefusal(box, ["bad"], "CHECK_FAILED").message).toContain("test ! -e bad.txt");
  expect(expectRefusal(box, ["slow"], "CHECK_FAILED").message).toContain("timed out");
});

test("a check's control characters stay off the terminal", () => {
  const box = landing({ check: String.raw`printf '\033]0;title\007\033[2Jbroken\b\n'; exit 1` });
  box.leaseWith("one");
  const { stdout, stderr } = box.run(["worktree", "land", "one"]);
  expect(stderr).toContain("broken");
  for (const control of ["\x1b", "\x07", "\b"]) expect(stdout + stderr).not.toContain(control);
});

test("Ctrl-C during a check blames nobody, starts no other, and leaves no tree", async () => {
  const box = landing({ check: 'touch "$HOME/started"; sleep 600' });
  for (const rid of ["one", "two"]) box.leaseWith(rid);
  box.git("branch", "release");
  box.leaseWith("fix", undefined, "--base", "release");
  const [before, run] = [box.tip(), box.start(["--json", "worktree", "land", "--all"])];
  await eventually(() => expect(box.exists(join(box.home, "started"))).toBe(true));
  run.process.kill("SIGINT");
  expect((await run).json.message).toContain("interrupted by SIGINT");
  expect([box.tip(), box.checkRuns(), ridsOf(box.leases())]).toEqual([before, 1, ["one", "two", "fix"]]);
});

test("a target that moves during the checks is combined and checked again", () => {
  const commitOnce =
    'mkdir "$HOME/once" && cd "$HOME/../app" && touch theirs && git add theirs && git commit -qm Theirs';
  const box = landing({ check: `test -e theirs || { ${commitOnce}; }` });
  box.leaseWith("one");
  expect(box.land("one").checkRuns).toBe(2);
  expect([box.subjects(), box.status()]).toEqual([["Merge branch 'agent/one'", "Theirs", "init"], ""]);
});

test("untrusted checks stop the landing before -m commits, until they are trusted", () => {
  const box = landing({ config: `[land]\ncheck = ['echo run >> "$HOME/runs"']` });
  const { path, tip } = box.leaseWith("one");
  box.write(join(path, "draft"), "");
  const { nextActions } = expectRefusal(box, ["one", "-m", "Finish"], "TRUST_REQUIRED");
  expect([box.checkRuns(), box.tip("agent/one"), nextActions]).toEqual([0, tip, ["treeward trust"]]);

  expect(box.data(["trust", "--yes"]).commands).toMatchObject([{ where: "check" }]);
  box.land("one", "-m", "Finish");
  expect(box.checkRuns()).toBe(1);
});

test("a lease cannot change the checks that judge it, and --no-check skips them", () => {
  const box = landing({ config: '[land]\ncheck = ["false"]' });
  box.data(["trust", "--yes"]);
  const { tip } = box.leaseWith("one", "echo '[land]' > treeward.toml");
  expectRefusal(box, ["one"], "CHECK_FAILED");
  expect([box.land("one", "--no-check").checkRuns, box.tip()]).toEqual([0, tip]);
});

test("an untrusted repository cannot switch off the user's checks", () => {
  const box = landing({ check: "false", config: "[land]\ncheck = []" });
  box.leaseWith("one");
  expectRefusal(box, ["one"], "CHECK_FAILED");
  expect(box.data(["trust", "--yes"]).settings).toEqual([{ key: "land.check", value: [] }]);
  expect(box.land("one").checkRuns).toBe(0);
});

test("each target is checked by itself, even once the caller's own folder has gone", () => {
  const box = landing({ check: "true" });
  box.git("branch", "release");
  const { path } = box.leaseWith("one");
  box.leaseWith("fix", undefined, "--base", "release");
  const { landed, checkRuns } = box.data(["worktree", "land", "--all"], { cwd: path });
  expect([landed.map(({ target }) => target), checkRuns]).toEqual([["main", "release"], 2]);
});

test("the tree of a running check is in no conflict", () => {
  const box = landing({ check: 'echo edited > README.md; treeward --json worktree conflicts > "$HOME/conflicts"' });
  box.leaseWith("one");
  box.leaseWith("two", "echo two > one.txt");
  box.commitIn(box.repo, "touch other");
  const before = box.must("conflicts");
  box.land("one");
  expect(JSON.parse(box.read(join(box.home, "conflicts"))).data).toEqual(before);
});

test("checks see every file, even if the checkout is sparse", () => {
  const box = landing({ files: { "src/a": "", "lib/b": "" }, check: "! grep -r BROKEN . --exclude=.git" });
  box.git("sparse-checkout", "set", "src");
  box.leaseWith("one", "git sparse-checkout add lib; echo BROKEN > lib/b");
  expect(expectRefusal(box, ["one"], "CHECK_FAILED").message).toContain("lib/b:BROKEN");
});

test("checks never judge what a spare has built from the target", () => {
  const settings = '[worktree]\nspares = 1\nprepare = ["mkdir -p out; cp README.md out"]';
  const box = landing({ check: "! grep BROKEN out/README.md", settings });
  box.leaseWith("one", "echo BROKEN > README.md");
  box.must("warm");
  expect(expectRefusal(box, ["one"], "CHECK_FAILED").message).toContain("BROKEN\n");
});

test("a check that rewrites a file of the landing has failed, and names it", () => {
  const box = landing({ check: "echo fixed | tee README.md > lines.txt" });
  box.leaseWith("one", "echo BROKEN > README.md");
  expect(expectRefusal(box, ["one"], "CHECK_FAILED").message).toContain("rewrote README.md, so");
});

test("what a passing check has written is not kept", () => {
  const box = landing({ check: "head -c 5000000 /dev/urandom > coverage.xml" });
  box.leaseWith("one");
  box.land("one");
  expect(box.sh("find .git -size +1000k -not -path '*/trash/*' 2> /dev/null || true")).toBe("");
});

test("the target's checks run while the main checkout is on an older branch", () => {
  const box = landing();
  box.git("branch", "old");
  box.commitIn(box.repo, `printf '[land]\\ncheck = ["false"]\\n' > treeward.toml`);
  box.data(["trust", "--yes"]);
  box.leaseWith("one");
  box.git("switch", "-q", "old");
  expectRefusal(box, ["one"], "CHECK_FAILED");
});

test("if nobody has accepted those checks, nothing lands, and the advice leads to them", () => {
  const box = landing();
  box.git("branch", "old");
  box.commitIn(box.repo, `printf '[land]\\ncheck = ["false"]\\n' > treeward.toml`);
  box.leaseWith("one");
  box.git("switch", "-q", "old");
  const { nextActions } = expectRefusal(box, ["one"], "TRUST_REQUIRED");
  box.follow([nextActions[0], `${nextActions[1]} --yes`]);
  expectRefusal(box, ["one"], "CHECK_FAILED");
});

test.each([
  ["discarded", (box) => box.must("discard", "bad")],
  ["reset", (box, { path }) => box.sh("git reset -q --hard HEAD^", path)],
])("a lease that is %s during the checks does not land, and the others do", async (_, withdraw) => {
  const box = landing({ check: 'touch "$HOME/started"; until test -e "$HOME/go"; do sleep .05; done' });
  const [bad] = [box.leaseWith("bad"), box.leaseWith("good")];
  const run = box.start(["--json", "worktree", "land", "--all"]);
  await eventually(() => expect(box.exists(join(box.home, "started"))).toBe(true));
  withdraw(box, bad);
  box.write(join(box.home, "go"), "");
  expect((await run).json.data).toMatchObject({ landed: [{ rid: "good" }], failed: [{ rid: "bad" }] });
  expect([box.exists("bad.txt"), box.exists("good.txt"), box.checkRuns()]).toEqual([false, true, 2]);
});

test("several leases that fail noisily get a short block each, with its log and its own steps", () => {
  const box = landing({ check: "ls ?.txt || exit 0; seq 200; ls ?.txt; exit 1" });
  for (const rid of "abc") box.leaseWith(rid);
  const { stderr } = box.run(["worktree", "land", "--all"]);
  const blocks = stderr.split(/^(?=.*did not land\. )/m).slice(1);
  expect(blocks).toHaveLength(3);
  for (const [at, block] of blocks.entries()) {
    expect(block).toMatch(new RegExp(`The log is /[^]*land ${"abc"[at]}\\n`));
    expect(block.trim().split("\n").length).toBeLessThan(10);
  }
  expect(stderr.split("\n").length).toBeLessThan(40);
});
