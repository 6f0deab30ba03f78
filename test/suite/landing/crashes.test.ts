import { describe, expect, test } from "bun:test";
import { join } from "node:path";
import { eventually } from "../../support/sandbox";
import { CRASHES, expectAgreement, gitShim, killAtGit, snapshot } from "../leases/support";
import { editLine, landing, ridsOf } from "./support";

test("twenty landings at once all land, and leave the main checkout clean", async () => {
  const box = landing({ check: "true" });
  const rids = Array.from({ length: 20 }, (_, at) => box.leaseWith(`task-${at}`).rid);
  const results = await Promise.all(rids.map((rid) => box.start(["--json", "worktree", "land", rid])));
  expect(results.map(({ json }) => json.message ?? json.data.landed[0].rid)).toEqual(rids);
  expect(rids.map((rid) => box.read(`${rid}.txt`).trim())).toEqual(rids);
  expect([box.status(), box.checkRuns(), await expectAgreement(box), box.branches()]).toEqual(["", 20, [], ["main"]]);
});

/** A landing that needs a merge and edits, adds and deletes files, into a checkout with edits of its own. */
function readyToLand(options) {
  const box = landing(options);
  const lease = box.leaseWith("one", `${editLine(1, "one")}; git rm -qr src; mkdir docs; echo new > docs/new`);
  box.commitIn(box.repo, "touch other");
  box.sh("echo staged > README.md; git add -u; echo edited > README.md; touch draft");
  // The merge gets another id each time.
  const state = () => {
    const { files, git } = snapshot(box, box.repo);
    return { files, git: git.slice(1), tree: box.tip("main^{tree}") };
  };
  const before = state();
  box.land("one");
  const after = state();
  box.land("--undo");

  /** Returns which of the two it is. */
  async function expectWhole() {
    box.must("prune");
    const side = Bun.deepEquals(state(), before) ? "before" : "after";
    if (side === "after") expect(state()).toEqual(after);
    const leftovers = "-name '*.lock' -o -name 'index.treeward*' -o -name landing.json";
    // The trash is being emptied meanwhile.
    expect(box.sh(`find .git -name trash -prune -o '(' ${leftovers} ')' -print`)).toBe("");
    expect(ridsOf(await expectAgreement(box)).filter((rid) => rid !== "one")).toEqual([]);
    expect(box.branches()).toEqual(side === "before" ? ["agent/one", "main"] : ["main"]);
    return side;
  }
  return { box, lease, expectWhole };
}

/** Kills treeward at the first git whose arguments fit `pattern`, once `damage` has run in its place. */
function killAt(box, pattern, damage = ":") {
  const env = gitShim(box, `case "$*" in ${pattern}) (${damage}); kill -9 $PPID; exit 1;; esac`);
  expect(box.run(["worktree", "land", "one"], { env }).exitCode).not.toBe(0);
}

describe.each(Object.keys(CRASHES))("killed %s each git that it runs, then pruned", (when) => {
  test("a landing is wholly before or wholly after", async () => {
    const { box, lease, expectWhole } = readyToLand({ check: when === "after" ? "true" : "" });
    const sides = new Set();
    for (let step = 1; killAtGit(box, ["land", "one"], step, when); step++) {
      const side = await expectWhole();
      sides.add(side);
      if (side === "after") box.land("--undo");
      expect(box.sh("git rev-parse HEAD", lease.path)).toBe(lease.tip);
    }
    expect([...sides]).toEqual(["before", "after"]);
  }, 600_000);

  test("so is an undo", async () => {
    const { box, expectWhole } = readyToLand();
    const sides = new Set();
    box.land("one");
    for (let step = 1; killAtGit(box, ["land", "--undo"], step, when); step++) {
      const side = await expectWhole();
      sides.add(side);
      if (side === "after") continue;
      box.must("restore", "one");
      box.land("one");
    }
    expect([...sides]).toEqual(["after", "before"]);
  });
});

test("a checkout that was cut off halfway is finished, and an edit made since is kept", async () => {
  const { box, expectWhole } = readyToLand();
  killAt(box, '"read-tree -m"*', 'rm -r src lines.txt; mkdir docs; : > docs/new; touch "$GIT_INDEX_FILE.lock"');
  expect(() => box.git("commit", "-m", "Would revert the landing")).toThrow("index.lock");
  expect(box.run(["doctor"]).stdout).toContain("A landing was interrupted");
  expect(await expectWhole()).toBe("after");

  box.land("--undo");
  killAt(box, '"read-tree -m"*');
  box.write("lines.txt", "mine\n");
  box.must("prune");
  expect([box.read("lines.txt"), box.read("docs/new")]).toEqual(["mine\n", "new\n"]);
});

test("prune waits for a git that has survived the landing and is still writing files", async () => {
  const { box, expectWhole } = readyToLand();
  const [pid, done] = [join(box.home, "pid"), join(box.home, "done")];
  box.write(".git/info/attributes", "docs/new filter=slow");
  box.git(
    "config",
    "filter.slow.smudge",
    `if mkdir ${pid}.used; then kill -9 $(cat ${pid}); sleep 2; touch ${done}; fi 2>&-; cat`,
  );
  box.exec(["sh", "-c", `echo $$ > ${pid}; exec treeward worktree land one`]);
  box.must("prune");
  expect([box.exists(done), await expectWhole()]).toEqual([true, "after"]);
});

test("a git that died holding the branch's lock is cleared away", async () => {
  const { box, expectWhole } = readyToLand();
  killAt(box, '"update-ref -m treeward"*', 'echo "$5" > .git/refs/heads/main.lock; touch .git/HEAD.lock');
  expect(await expectWhole()).toBe("before");
});

test("a check that outlives its landing is stopped", async () => {
  const { box, expectWhole } = readyToLand({
    check: 'test ! -e "$HOME/crash" || { echo $$ > "$HOME/pid"; kill -9 $PPID; sleep 600; }',
  });
  box.write(join(box.home, "crash"), "");
  box.run(["worktree", "land", "one"]);
  expect(await expectWhole()).toBe("before");
  expect(box.exec(["ps", "-o", "stat=", "-p", box.read(join(box.home, "pid")).trim()]).stdout).toMatch(/^(Z.*\n)?$/);
});

test("the next landing finishes an interrupted one, and so does the sweep", async () => {
  const { box } = readyToLand();
  box.leaseWith("two");
  killAt(box, '"read-tree -m"*');
  box.land("two");
  expect([box.exists("docs/new"), box.branches()]).toEqual([true, ["main"]]);

  box.leaseWith("one");
  killAt(box, '"read-tree -m"*');
  box.hook("session hook", { hook_event_name: "SessionStart", source: "startup" });
  await eventually(() => expect([box.exists("one.txt"), box.branches()]).toEqual([true, ["main"]]));
});

test("prune and gc leave a running landing alone", () => {
  const box = landing({
    check: 'cd "$HOME/../app" && treeward worktree prune && treeward worktree gc && test -e "$OLDPWD/one.txt"',
  });
  const { tip } = box.leaseWith("one");
  box.land("one");
  expect(box.tip()).toBe(tip);
});

test("a corrupt log stops a landing until it has been moved aside as doctor says, and holds up no other work", () => {
  const box = landing();
  box.leaseWith("one");
  box.write(join(box.state, "history/log.sqlite"), "no database".repeat(100));
  expect(box.attempt("land", "one")).toMatchObject({ code: "STATE_CORRUPT", nextActions: ["treeward doctor"] });
  box.write(join(box.spawn("other").path, "draft"), "work");
  box.must("release", "other", "--force");
  expect(box.read(join(box.must("restore", "other").lease.path, "draft"))).toBe("work");
  box.sh(box.json(["doctor"]).data.checks.find(({ name }) => name === "state").fix);
  expect(box.land("one").landed).toHaveLength(1);
});

test("a filter that fails both ways leaves the checkout locked, until prune can finish", () => {
  const box = landing({ files: { ".gitattributes": "*.bin filter=remote\n", "data.bin": "1\n" } });
  box.sh(`git config filter.remote.smudge 'test ! -e ~/offline && cat'; git config filter.remote.clean cat`);
  box.git("config", "filter.remote.required", "true");
  const { tip } = box.leaseWith("one", "echo 2 > data.bin; touch feature");
  box.write(join(box.home, "offline"), "");

  const { message, nextActions } = box.attempt("land", "one");
  expect([message.includes("stays locked"), nextActions]).toEqual([true, ["treeward prune"]]);
  box.attempt("prune");
  expect(() => box.git("commit", "-am", "Would revert the landing")).toThrow("index.lock");
  expect(box.branches()).toContain("agent/one");

  box.sh("rm ~/offline");
  box.follow(nextActions);
  expect([box.tip(), box.status(), box.read("data.bin"), box.branches()]).toEqual([tip, "", "2\n", ["main"]]);
});

test("a file that git left cut short is not taken for the person's edit", () => {
  const box = landing();
  const { tip } = box.leaseWith("one", "seq 20000 > lines.txt");
  killAt(box, '"read-tree -m"*', "seq 20000 | head -c 8192 > lines.txt");
  box.must("prune");
  expect([box.tip(), box.status()]).toEqual([tip, ""]);
});

test("an edit since the kill, to a file that the landing deletes, stays and reverts nothing", () => {
  const box = landing();
  box.leaseWith("one", "git rm -q README.md; touch feature");
  killAt(box, '"read-tree -m"*');
  box.write("README.md", "mine\n");
  box.must("prune");
  expect([box.status(), box.read("README.md"), box.exists("feature")]).toEqual(["?? README.md", "mine\n", true]);
});

test.each([
  ["committed the old files", "git commit -qm Reverts"],
  ["reset the target", "git reset -q --hard HEAD^"],
])("if someone has lifted the lock and %s, the lease's branch stays", (_, script) => {
  const box = landing();
  const { tip } = box.leaseWith("one");
  killAt(box, '"read-tree -m"*');
  box.sh(`rm .git/index.lock; ${script}`);
  box.must("prune");
  expect([box.exists("one.txt"), box.tip("agent/one")]).toEqual([false, tip]);
});

test("uninstall --purge first finishes a killed landing", () => {
  const box = landing();
  const { tip } = box.leaseWith("one");
  killAt(box, '"read-tree -m"*');
  box.data(["uninstall", "--purge", "--yes"]);
  expect([box.tip(), box.status(), box.exists(".git/index.lock")]).toEqual([tip, "", false]);
});
