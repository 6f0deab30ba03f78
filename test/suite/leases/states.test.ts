import { describe, expect, test } from "bun:test";
import * as fs from "node:fs";
import { holdersOf } from "../../../src/engine/state/holders";
import * as moves from "../../../src/engine/state/transitions";
import { bystander, project } from "./support";

describe("a move from the wrong state", () => {
  const box = project();
  const lease = box.spawn();
  const state = { stateDir: box.state };

  test.each([
    ["active", () => moves.activate(state, lease.leaseId)],
    ["active", () => moves.cancelRelease(state, lease.leaseId)],
    ["active", () => moves.rollBackLease(state, lease.leaseId)],
    ["creating", () => moves.endLease(state, lease.leaseId, { kind: "gc" })],
    ["creating", () => moves.beginRelease(state, lease.leaseId)],
    ["restoring", () => moves.renewLease(state, lease.leaseId, "renew")],
    ["releasing", () => moves.takeOverAbandoned(state, lease.leaseId)],
  ])("is refused, and writes nothing: case %#, while %s", async (status, move) => {
    box.rewrite(lease, { status });
    const before = box.read(box.leaseFile(lease));
    await expect(Promise.try(move)).rejects.toMatchObject({ code: "LEASE_IN_FLIGHT" });
    expect(box.read(box.leaseFile(lease))).toBe(before);
  });
});

test("list, doctor and the board take the same leases for leaked", async () => {
  const box = project();
  const [gone, idle, dirty, busy, killed] = [
    box.spawn("gone"),
    ...["idle", "dirty", "busy"].map(box.spawnLeaked),
    box.spawn("killed"),
  ];
  box.spawn("sound");
  fs.rmSync(gone.path, { recursive: true });
  box.write(`${dirty.path}/draft.txt`, "mine");
  box.rewrite(killed, { status: "releasing" });
  await using _worker = bystander(busy.path);

  const expected = new Set([gone, idle, dirty, killed].map(({ leaseId }) => leaseId));
  const stats = box.data(["lease-stats"]);
  const details = box.json(["doctor"]).data.checks.map(({ detail }) => detail);
  expect(new Set(box.leases().flatMap(({ leaseId, leaked }) => (leaked ? leaseId : [])))).toEqual(expected);
  expect(new Set(details.flatMap((detail) => /^Lease (\w+) .* has leaked/.exec(detail)?.[1] ?? []))).toEqual(expected);
  expect(new Set(stats.leaked.map(({ leaseId }) => leaseId))).toEqual(expected);
  expect([stats.files.leaked, stats.rate.estimatedLeaked]).toEqual([4, 3]);

  for (const { clearWith } of stats.leaked) box.sh(clearWith);
  expect(box.leases().map(({ rid }) => rid)).toEqual(["busy", "sound"]);
});

describe("a record with words and no codes", () => {
  test("is kept for the reason that its words give", () => {
    const box = project();
    box.rewrite(box.spawn(), { kept: "holds work: 1 untracked file (a)" });
    expect(box.leases()).toMatchObject([{ kept: "holds work: 1 untracked file (a)", keptCode: "HOLDS_WORK" }]);
    expect(box.run(["worktree", "list"]).stdout).not.toContain("was kept");
  });

  test("is not torn down twice", () => {
    const box = project({ settings: `[worktree]\nteardown = ['echo ran >> "$HOME/teardowns"']` });
    const lease = box.spawn();
    box.must("teardown", "task");
    box.rewrite(lease, { setup: { done: ["torn down"], warnings: [] } });
    box.must("release", "task");
    expect(box.read(`${box.home}/teardowns`)).toBe("ran\n");
  });
});

test("holders are told apart, though sessions and names hold dashes", () => {
  const holders = ["agent-a-1", "session-s-1", "spawner-s-0", "dispatch-ab", "alias-s-1-my-name", "robot-7"];
  expect(holdersOf({ holders, currentSession: "s-1" }).map(({ key: _, ...holder }) => holder)).toEqual([
    { kind: "agent" },
    { kind: "session", sessionId: "s-1" },
    { kind: "spawner", sessionId: "s-0" },
    { kind: "dispatch" },
    { kind: "alias", sessionId: "s-1", name: "my-name" },
    { kind: "other" },
  ]);
});
