// Advice calls a lease what the board calls it, unless that could lead to another.

import { expect, test } from "bun:test";
import { join } from "node:path";
import { commit, project } from "../leases/support";

/** Returns the command by which a release of a tree with work says to go on. */
function adviceOnRelease(box, lease, ...flags) {
  box.write(join(lease.path, "draft"), "work");
  return box
    .json(["release", lease.leaseId, ...flags], { cwd: flags.length > 0 ? box.root : box.repo })
    .nextActions.at(-1);
}

const undoIn = ({ stderr }) => /To undo: (.*)/.exec(stderr)[1];

test("a refusal and its undo name the lease, and both work as they stand", () => {
  const box = project();
  const lease = box.spawn("login");
  const advice = adviceOnRelease(box, lease);
  expect(advice).toBe("treeward release login --force");

  const undo = undoIn(box.exec(["sh", "-c", advice]));
  expect(undo).toBe("treeward restore login");
  box.sh(undo);
  expect(box.read(join(lease.path, "draft"))).toBe("work");
});

test.each([
  ["another lease has the same rid", (box) => box.spawn("login")],
  ["another lease's branch has that name", (box) => box.spawn("other", "--branch", "login")],
])("the branch stands where %s", (_, arrange) => {
  const box = project();
  arrange(box);
  const lease = box.spawn("login");
  const advice = adviceOnRelease(box, lease);
  expect(advice).toBe(`treeward release ${lease.branch} --force`);
  expect(JSON.parse(box.sh(`${advice} --json`)).data.lease.leaseId).toBe(lease.leaseId);
});

test.each([
  ["another lease's folder has that name", "a-b", (box) => box.spawn("a b")],
  ["the name would need quotes", "it's $(mine)", () => {}],
])("the id stands where %s", (_, rid, arrange) => {
  const box = project();
  arrange(box);
  const lease = box.spawn(rid);
  expect(adviceOnRelease(box, lease)).toBe(`treeward release ${lease.leaseId} --force`);
});

test("an ended lease of the same name matters only to restore", () => {
  const box = project();
  box.spawn("login");
  box.must("release", "login");
  const lease = box.spawn("login");
  const advice = adviceOnRelease(box, lease);
  expect(advice).toBe("treeward release login --force");
  expect(undoIn(box.exec(["sh", "-c", advice]))).toBe(`treeward restore ${lease.leaseId}`);
});

test("a kept branch of the same rid makes the board and the advice both give the branch", () => {
  const box = project();
  commit(box, box.spawn("login").path, "first");
  box.must("release", "login");
  const lease = box.spawn("login");
  expect(box.run(["list"]).stdout).toMatch(/^agent\/login-2 +login /m);
  expect(adviceOnRelease(box, lease)).toBe("treeward release agent/login-2 --force");
});

test("advice that was asked for from another repository does not reach that one's lease of the same name", () => {
  const [box, other] = [project({ name: "my app" }), project()];
  const [lease, namesake] = [box.spawn("login"), other.spawn("login")];
  const advice = adviceOnRelease(box, lease, "--project", "my app");
  expect(advice).toBe(`treeward release login --force --project '${box.repo}'`);

  const undo = undoIn(box.exec(["sh", "-c", advice], { cwd: other.repo }));
  expect([box.exists(lease.path), other.exists(namesake.path)]).toEqual([false, true]);
  box.sh(undo, other.repo);
  expect(box.read(join(lease.path, "draft"))).toBe("work");
});

test("advice in a sentence also says which repository it means", () => {
  const [box, other] = [project({ config: '[worktree]\nsetup = ["true"]\n' }), project()];
  const { warnings } = box.json(["spawn", "login", "--project", box.repo], { cwd: other.repo });
  expect(warnings.join()).toContain(`\`treeward trust --project ${box.repo}\``);

  const { reason } = other.data(["gate", "explain", `git -C ${box.repo} worktree add ../raw`]);
  expect(reason).toContain(`--reason <text> --project ${box.repo}\``);
});

test("a bare verb is the same command as its long form", () => {
  const box = project();
  const { token } = box.data(["auth", "grant", "--reason", "test"]);
  expect(box.json(["auth", "status"])).toEqual(box.json(["worktree", "auth", "status"]));
  expect(box.json(["auth", "revoke", token])).toMatchObject({ ok: true, command: "worktree auth revoke" });
  expect(box.json(["gc"])).toEqual(box.json(["worktree", "gc"]));
  expect(box.json(["worktree", "gc", "--wrong"]).nextActions).toEqual(["treeward gc --help"]);
});
