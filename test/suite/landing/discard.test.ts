import { expect, test } from "bun:test";
import { join } from "node:path";
import { daysAgo, expectAgreement, snapshot } from "../leases/support";
import { landing } from "./support";

test("a discarded lease and its branch go, and restore brings both back with the uncommitted work", async () => {
  const box = landing();
  const { path, leaseId } = box.leaseWith("one");
  box.spawn("empty");
  box.sh("echo staged > README.md; git add -u; touch draft", path);
  const before = snapshot(box, path);

  expect(box.must("discard", "one", "empty").discarded).toMatchObject([
    { leaseId, branch: "agent/one" },
    { branch: "agent/empty" },
  ]);
  expect([await expectAgreement(box), box.branches()]).toEqual([[], ["main"]]);
  expect(box.must("discard", "one").discarded).toMatchObject([{ leaseId, branch: null }]);

  box.dropUnreachable();
  expect(box.must("restore", "one").lease.branch).toBe("agent/one");
  expect(snapshot(box, path)).toEqual(before);
});

test.each([
  ["as it was kept", () => {}],
  [
    "that has moved since",
    (box) => box.sh("git branch -f agent/one $(git commit-tree -p agent/one -m More agent/one^{tree})"),
  ],
  ["whose lease has expired", (box, record) => box.sh(`rm ${record}`)],
  [
    "whose lease is about to expire",
    (box, record) => box.rewrite({}, { ending: { ...JSON.parse(box.read(record)).ending, at: daysAgo(29) } }, record),
  ],
])("a kept branch %s can be restored for weeks after its discard", (_, meanwhile) => {
  const box = landing();
  const { leaseId } = box.leaseWith("one");
  box.must("release", "one");
  meanwhile(box, join(box.state, `ended-leases/${leaseId}.json`));
  const tip = box.tip("agent/one");

  const { stdout, stderr } = box.run(["worktree", "discard", "agent/one"]);
  expect([box.branches(), box.must("list").awaitingMerge]).toEqual([["main"], []]);
  expect(/restored until (\S+)\./.exec(stdout)[1] > daysAgo(-14)).toBe(true);

  box.dropUnreachable();
  box.sh(/To undo: (.*)/.exec(stderr)[1]);
  expect(box.tip("agent/one")).toBe(tip);
});

test("a branch that treeward did not make stays, and a stacked lease is pointed out", () => {
  const box = landing();
  box.git("branch", "mine");
  box.leaseWith("one", undefined, "--branch", "mine");
  box.leaseWith("lower");
  const upper = box.leaseWith("upper", undefined, "--from", "lower");
  expect(box.attempt("discard", "one", "lower").warnings).toEqual([
    "The branch mine stays, because treeward did not make it.",
    `Lease ${upper.leaseId} (${upper.rid}) was built on it. It still has the commits that it started from, but they will not land.`,
  ]);
  expect(box.branches()).toEqual(["agent/upper", "main", "mine"]);
});

test("a wrong name discards nothing, and a tree that cannot be saved does not stop the others", () => {
  const box = landing();
  const { path } = box.leaseWith("one");
  box.leaseWith("two");
  expect([box.attempt("discard", "one", "typo").code, box.leases().length]).toEqual(["LEASE_NOT_FOUND", 2]);
  expect(box.attempt("discard").code).toBe("USAGE");

  box.sh("git worktree add -q --detach nested", path);
  const { code, data } = box.attempt("discard", "one", "two");
  expect({ code, ...data }).toMatchObject({
    code: "NOT_REMOVABLE",
    discarded: [{ rid: "two" }],
    failed: [{ rid: "one" }],
  });
  expect(box.branches()).toEqual(["agent/one", "main"]);
});
