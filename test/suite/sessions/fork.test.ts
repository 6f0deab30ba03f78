import { expect, test } from "bun:test";
import { join } from "node:path";
import { COMMIT, session, wired } from "./client";

const spawn = (client, rid) => client.shell(`treeward worktree spawn --rid ${rid}`).stdout.trim();

test("a fork keeps the session's leases, though a sweep runs between the end and the start", async () => {
  const box = wired();
  const before = session(box);
  const [own, spawned, delegated] = [before.create("x"), spawn(before, "R-1"), before.idleAgent("a1")];

  before.end("resume");
  box.sweep();
  const fork = session(box, "s2", before.process);
  expect(fork.start("fork")).toContain(`Your worktree is ${own}`);
  box.run(["background", "await-start"]);
  box.sweep();

  expect(box.leases().flatMap(box.endingsOf)).toEqual([]);
  expect([own, spawned, delegated].map((tree) => box.leaseAt(tree).holders)).toEqual([
    ["session-s2"],
    ["spawner-s2"],
    ["agent-a1"],
  ]);
  expect(fork.before("Write", { file_path: join(box.repo, "a.txt") })).toContain("OUTSIDE_LEASE");
  fork.end();
  await box.onlyLeft(own);
});

test("a session that is left for another gives its leases up, and one that resumes itself does not", async () => {
  const box = wired();
  const first = session(box);
  const tree = spawn(first, "R-1");

  first.end("resume");
  first.start("resume");
  box.run(["background", "await-start"]);
  box.sweep();
  expect(box.endingsOf(box.leaseAt(tree))).toEqual([]);

  first.end("resume");
  session(box, "s2", first.process).start("resume");
  box.sweep();
  await box.onlyLeft();
});

test("with no start the leases end, and a fork that starts late gets its tree back", async () => {
  const box = wired();
  const before = session(box);
  const tree = spawn(before, "R-1");
  box.sh(COMMIT, tree);

  before.end("resume");
  await box.onlyLeft();

  expect(session(box, "s2", before.process).start("fork")).toContain(tree);
  expect(box.leaseAt(tree).holders).toEqual(["spawner-s2"]);
  expect(box.exists(join(tree, "feature.txt"))).toBe(true);
});

test("a fork in another process takes nothing from the session that goes on", () => {
  const box = wired();
  const parent = session(box);
  const tree = spawn(parent, "R-1");

  const fork = session(box, "s2");
  fork.start("fork");
  fork.end();
  box.sweep();

  expect(box.leaseAt(tree)).toMatchObject({ holders: ["spawner-s1"], ownerPid: parent.process.pid });
});
