import { describe, expect, test } from "bun:test";
import { join } from "node:path";
import { expectAgreement, snapshot } from "../leases/support";
import { session } from "../sessions/client";
import { expectRefusal, landing, ridsOf } from "./support";

const STRATEGIES = ["merge", "squash", "rebase"];

test.each(STRATEGIES)(
  "--undo takes back a %s: the target, its checkout, the leases and the kept branches",
  async (strategy) => {
    const box = landing();
    const [live, ended] = [box.leaseWith("live"), box.leaseWith("ended")];
    box.must("release", "ended");
    box.write(join(live.path, "notes.log"), "ignored");
    box.write("README.md", "mine");
    const state = () => [snapshot(box, box.repo), snapshot(box, live.path), box.git("branch", "-v")];
    const before = state();
    box.land("--all", "--strategy", strategy);
    const landed = box.tip();
    box.dropUnreachable();

    expect([ridsOf(box.land("--undo", "--dry-run").undone), box.tip()]).toEqual([["live", "ended"], landed]);
    expect(box.land("--undo").undone).toMatchObject([{ path: live.path }, { branch: ended.branch, path: null }]);
    expect([state(), ridsOf(await expectAgreement(box))]).toEqual([before, ["live"]]);
    expectRefusal(box, ["--undo"], "NOTHING_TO_UNDO");
  },
);

test("landings are undone one after another, and a stacked lease gets its old target back", () => {
  const box = landing();
  const start = box.tip();
  box.leaseWith("lower");
  box.leaseWith("upper", undefined, "--from", "lower");
  box.leaseWith("other");
  for (const rid of ["lower", "other"]) box.land(rid);
  expectRefusal(box, ["--undo", "lower"], "TARGET_MOVED");
  for (const rid of ["other", "lower"]) expect(ridsOf(box.land("--undo").undone)).toEqual([rid]);
  expect([box.tip(), box.must("status", "upper").lease.target]).toEqual([start, "agent/lower"]);
});

test("an edit to a landed file stops the undo, and the advice sets it aside, staged and not", () => {
  const box = landing();
  const before = box.tip();
  box.leaseWith("one");
  box.land("one");
  box.sh("echo staged > one.txt; git add -u; echo mine > one.txt; echo older > one.txt.mine");
  const { nextActions } = expectRefusal(box, ["--undo"], "TARGET_DIRTY");
  expect(box.read("one.txt")).toBe("mine\n");
  box.follow(nextActions);
  expect([box.tip(), box.sh("cat one.txt* | sort")]).toEqual([before, "mine\nolder\nstaged"]);
});

describe("a landing on two targets", () => {
  const landedOnTwo = () => {
    const box = landing();
    const start = box.tip();
    box.git("branch", "dev");
    box.leaseWith("one");
    box.leaseWith("two", undefined, "--base", "dev");
    box.land("one", "two");
    return { box, start };
  };

  test("is undone on both", () => {
    const { box, start } = landedOnTwo();
    const { targets, undone } = box.land("--undo");
    expect(targets).toEqual(["main", "dev"].map((target) => ({ target, commit: start })));
    expect([ridsOf(undone), box.tip(), box.tip("dev")]).toEqual([["one", "two"], start, start]);
  });

  test("is undone on neither if one has moved on, and the advice covers both", () => {
    const { box, start } = landedOnTwo();
    box.commitIn(box.repo, "touch later");
    const { nextActions } = expectRefusal(box, ["--undo"], "TARGET_MOVED");
    expect(box.tip("dev")).not.toBe(start);
    box.follow(nextActions);
    expect([box.exists("one.txt"), box.tip("dev")]).toEqual([false, start]);
  });
});

test("the advice gets an undo past a file in its way", () => {
  const box = landing();
  box.leaseWith("one", "rm README.md");
  box.land("one");
  box.write("README.md", "mine");
  box.follow(expectRefusal(box, ["--undo"], "TARGET_DIRTY").nextActions);
  expect([box.read("README.md"), box.read("README.md.mine")]).toEqual(["hello\n", "mine"]);
});

describe("it gives the git revert instead", () => {
  const filesOnMain = (box) => box.git("ls-tree", "--name-only", "main").match(/\w+(?=\.txt)/g);

  test.each(STRATEGIES)("once the target has moved on after a %s", (strategy) => {
    const box = landing();
    for (const rid of ["one", "two"]) box.commitIn(box.leaseWith(rid).path, `touch more_${rid}.txt`);
    box.land("--all", "--strategy", strategy);
    box.commitIn(box.repo, "touch later.txt");
    box.follow(expectRefusal(box, ["--undo"], "TARGET_MOVED").nextActions);
    expect(filesOnMain(box)).toEqual(["later", "lines"]);
  });

  test("for a lease that had merged its target, onto a branch with no checkout", () => {
    const box = landing();
    const { path } = box.leaseWith("one");
    box.commitIn(box.repo, "touch earlier.txt");
    box.sh("git merge -q --no-edit main", path);
    box.land("one");
    box.commitIn(box.repo, "touch later.txt");
    box.git("switch", "-qc", "elsewhere");
    box.follow(expectRefusal(box, ["--undo"], "TARGET_MOVED").nextActions);
    expect(filesOnMain(box)).toEqual(["earlier", "later", "lines"]);
  });

  test("once the landing has been pushed", () => {
    const box = landing();
    box.leaseWith("one");
    box.land("one");
    box.sh("git init -q --bare ../origin.git; git remote add origin ../origin.git; git push -q origin main");
    expect(expectRefusal(box, ["--undo"], "TARGET_MOVED").message).toContain("has been pushed");
  });
});

test.each(["live", "kept"])("a %s lease whose name has been taken comes back under another", async (state) => {
  const box = landing();
  const { tip } = box.leaseWith("one");
  if (state === "kept") box.must("release", "one");
  box.land("one");
  const successor = box.spawn("one");
  const [{ branch }] = box.land("--undo").undone;
  expect(branch).not.toBe(successor.branch);
  expect(box.tip(branch)).toBe(tip);
  await expectAgreement(box);
});

test("a squash whose own commits git has dropped is not taken off the target", () => {
  const box = landing();
  const { leaseId } = box.leaseWith("one");
  box.land("one", "--strategy", "squash", "-m", "Squashed");
  box.git("update-ref", "-d", `refs/treeward/rescues/${leaseId}`);
  box.dropUnreachable();
  expect(expectRefusal(box, ["--undo"], "TARGET_MOVED").nextActions[0]).toContain("revert");
});

test("--undo calls a sub-agent's kept branch by its name on the board", () => {
  const box = landing();
  box.data(["hooks", "install"]);
  const client = session(box);
  client.start();
  const task = { description: "Fix the form", prompt: "Fix it.", isolation: "worktree" };
  client.before("Agent", task);
  const tree = client.idleAgent("a1", "touch form.txt && git add . && git commit -qm Form");
  client.after("Agent", task, { agentId: "a1" });
  box.must("release", tree);
  box.land("fix-form");
  expect(box.run(["land", "--undo"]).stdout).toContain("(fix-form) is on agent/agent-a1.");
});
