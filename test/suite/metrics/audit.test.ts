import { expect, test } from "bun:test";
import { sandbox } from "../../support/sandbox";
import { at, event, lease, MINUTE, transcript, writeStream } from "./streams";

function busyRepository() {
  const box = sandbox();
  const deny = (minute, code) => event(minute, "gate", { kind: "deny", code, subject: "git worktree add ../x" });
  const grant = (minute, kind) => event(minute, "grant", { kind, token: "t1", operation: "git-worktree" });
  const dispatch = (minute, kind, outcome) => event(minute, "dispatch", { kind, dispatchId: "d1", outcome });
  writeStream(box, "one", [deny(0, "REQUIRED"), grant(2, "grant"), grant(4, "use"), deny(6, "CONSUMED")]);
  writeStream(box, "two", [
    deny(1, "REQUIRED"),
    dispatch(3, "dispatch"),
    lease(3, "spawn", "a"),
    dispatch(5, "heartbeat"),
    dispatch(7, "finalize", "done"),
    lease(7, "autoRelease", "a", { reason: "finalized" }),
  ]);
  return box;
}

test("audit metrics sums up every category", () => {
  const box = busyRepository();
  expect(box.data(["audit", "metrics"])).toMatchObject({
    events: 10,
    sessions: 2,
    gate: { denied: 3, byCode: { REQUIRED: 2, CONSUMED: 1 } },
    grants: { issued: 1, used: 1, revoked: 0 },
    dispatches: { started: 1, finalized: 1, byOutcome: { done: 1 } },
    leases: { counts: { spawn: 1, autoRelease: 1 }, rate: { avgLifetimeMs: 4 * MINUTE } },
  });
  expect(transcript(box.run(["audit", "metrics"]))).toMatchSnapshot();
});

test("--session narrows an audit, and the caller's own session does not", () => {
  const box = busyRepository();
  const env = { TREEWARD_SESSION_ID: "one" };
  expect(box.data(["audit", "metrics"], { env }).events).toBe(10);
  expect(box.data(["audit", "log"], { env }).matched).toBe(10);
  expect(box.data(["audit", "metrics", "--session", "one"]).events).toBe(4);
  expect(box.data(["audit", "log", "--session", "one"]).matched).toBe(4);
});

test("audit log merges the sessions in order of time", () => {
  expect(transcript(busyRepository().run(["audit", "log"]))).toMatchSnapshot();
});

test("audit log filters by category and by age", () => {
  const box = busyRepository();
  const ago = (minutes) => new Date(Date.now() - minutes * MINUTE).toISOString();
  const recent = [180, 60].map((minutes) => ({ ...lease(0, "spawn", `${minutes}m`), ts: ago(minutes) }));
  writeStream(box, "today", recent);
  expect(box.data(["audit", "log", "--category", "gate"]).events.map(({ ts }) => ts)).toEqual([0, 1, 6].map(at));
  expect(box.data(["audit", "log", "--since", "2h"]).events).toMatchObject([{ detail: { leaseId: "60m" } }]);
  expect(box.run(["audit", "log", "--since", "1m"])).toMatchObject({ stdout: "", stderr: "No events match.\n" });
});

test("audit log keeps the newest events and says how many it left out", () => {
  const box = sandbox();
  for (const session of [0, 1, 2]) {
    const events = Array.from({ length: 300 }, (_, index) => lease(index * 3 + session, "renew", "a"));
    writeStream(box, `s${session}`, events);
  }
  const { data, warnings } = box.json(["audit", "log", "--limit", "4"]);
  expect(data.events.map(({ ts }) => ts)).toEqual([896, 897, 898, 899].map(at));
  expect(warnings).toEqual([expect.stringContaining("newest 4 of 900")]);
});

test.each([
  ["--since", "2"],
  ["--category", "leases"],
  ["--limit", "0"],
])("audit log %s %s is a usage error", (flag, value) => {
  const { stderr, exitCode } = sandbox().run(["audit", "log", flag, value]);
  expect(stderr).toContain(flag);
  expect(exitCode).toBe(2);
});
