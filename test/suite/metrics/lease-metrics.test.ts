import { describe, expect, test } from "bun:test";
import { sandbox } from "../../support/sandbox";
import { at, event, lease, MINUTE, transcript, writeStream } from "./streams";

const NO_EVENTS = {
  spawn: 0,
  renew: 0,
  release: 0,
  gc: 0,
  autoRelease: 0,
  "autoRelease-failed": 0,
  "autoRelease-skipped": 0,
};

function twoSessions() {
  const box = sandbox();
  // The later session is written first and sorts first, so only its timestamps can mark it as the most recent.
  writeStream(box, "later", [lease(10, "spawn", "b"), lease(12, "renew", "b"), lease(30, "gc", "b")]);
  writeStream(box, "sooner", [lease(0, "spawn", "a"), lease(11, "renew", "a"), lease(20, "release", "a")]);
  return box;
}

test("a repository with no events has seven zeros, and reading creates nothing", () => {
  const box = sandbox();
  expect(box.data(["lease-metrics", "--rate"])).toMatchObject({
    sessionId: null,
    counts: NO_EVENTS,
    tail: [],
    rate: { totalSpawn: 0, avgLifetimeMs: null, p99LifetimeMs: null },
  });
  expect(box.exists(box.state)).toBe(false);
});

describe("which session", () => {
  test("the flag wins over the environment", () => {
    const box = twoSessions();
    const env = { TREEWARD_SESSION_ID: "sooner" };
    expect(box.data(["lease-metrics"], { env })).toMatchObject({ sessionId: "sooner", counts: { release: 1, gc: 0 } });
    expect(box.data(["lease-metrics", "--session", "later"], { env }).counts).toMatchObject({ release: 0, gc: 1 });
  });

  test("with none named, it is the most recent, and says so", () => {
    const box = twoSessions();
    expect(box.data(["lease-metrics"])).toMatchObject({ sessionId: "later", sessionInferred: true });
    expect(transcript(box.run(["lease-metrics", "--rate"]))).toMatchSnapshot();
  });

  test("--all-sessions and --rate are independent", () => {
    const box = twoSessions();
    const all = box.data(["lease-metrics", "--all-sessions"]);
    expect(all).toMatchObject({ sessions: 2, counts: { spawn: 2 } });
    expect(all).not.toHaveProperty("rate");
    expect(box.data(["lease-metrics", "--rate"]).rate.totalSpawn).toBe(1);
    expect(box.data(["lease-metrics", "--rate", "--all-sessions"]).rate.totalSpawn).toBe(2);
  });
});

test("the tail is the five newest lease events of any session, oldest first", () => {
  const box = twoSessions();
  writeStream(box, "other", [event(99, "gate", { kind: "deny", code: "REQUIRED", subject: "git worktree add x" })]);
  const { tail } = box.data(["lease-metrics", "--all-sessions"]);
  expect(tail.map(({ ts }) => ts)).toEqual([10, 11, 12, 20, 30].map(at));
  expect(tail.at(-1)).toMatchObject({ kind: "gc", leaseId: "b", sessionId: "later" });
});

describe("the rate counts leases, not events", () => {
  const rateOf = (events) => {
    const box = sandbox();
    writeStream(box, "s", events);
    return box.data(["lease-metrics", "--rate"]).rate;
  };
  const spawn = lease(0, "spawn", "a");
  const expiredSpawn = lease(0, "spawn", "a", { expiresAt: at(30) });
  const failed = lease(1, "autoRelease-failed", "a");

  test.each([
    ["within its expiry", [spawn], "estimatedActive"],
    ["past its expiry", [expiredSpawn], "estimatedLeaked"],
    ["renewed past now", [expiredSpawn, lease(1, "renew", "a")], "estimatedActive"],
    ["renewed to a time now past", [spawn, lease(1, "renew", "a", { expiresAt: at(2) })], "estimatedLeaked"],
    ["whose automatic release was skipped", [spawn, lease(1, "autoRelease-skipped", "a")], "estimatedActive"],
    ["whose automatic release failed", [spawn, failed, failed], "estimatedLeaked"],
    ["released after a failure", [spawn, failed, lease(2, "release", "a")], "totalTerminal"],
    ["ended twice", [spawn, lease(1, "autoRelease", "a"), lease(2, "gc", "a")], "totalTerminal"],
    ["renewed just after its end", [spawn, lease(1, "gc", "a"), lease(2, "renew", "a")], "totalTerminal"],
    ["restored", [spawn, failed, lease(2, "gc", "a"), lease(3, "spawn", "a")], "estimatedActive"],
    ["whose spawn event is lost", [lease(1, "release", "a")], "totalTerminal"],
  ])("a lease %s", (_name, events, figure) => {
    const counted = { totalSpawn: 1, totalTerminal: 0, estimatedActive: 0, estimatedLeaked: 0, [figure]: 1 };
    expect(rateOf(events)).toMatchObject(counted);
  });

  test("p99 is the nearest rank, over ended leases only", () => {
    const lives = Array.from({ length: 200 }, (_, index) => 200 - index).flatMap((minutes) => [
      lease(0, "spawn", `l${minutes}`),
      lease(minutes, "release", `l${minutes}`),
    ]);
    expect(rateOf([spawn, ...lives])).toMatchObject({ avgLifetimeMs: 100.5 * MINUTE, p99LifetimeMs: 198 * MINUTE });
  });

  test("a restored lease's lifetime leaves out the time it was gone", () => {
    const events = [spawn, lease(2, "gc", "a"), lease(50, "spawn", "a"), lease(53, "release", "a")];
    expect(rateOf(events).avgLifetimeMs).toBe(5 * MINUTE);
  });
});
