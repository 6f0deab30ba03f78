import { expect, test } from "bun:test";
import { sandbox } from "../../support/sandbox";
import { AS_AGENT } from "../leases/support";
import { at, lease, MINUTE, writeStream } from "./streams";

test("a repository with no leases says so", () => {
  const box = sandbox();
  expect(box.run(["lease-stats"])).toMatchObject({ stdout: "No leases yet.\n", stderr: "", exitCode: 0 });
  expect(box.data(["lease-stats"])).toMatchObject({ perRid: [], timeline: null, differences: { count: 0 } });
});

test("leases are grouped by rid, role and isolation, across sessions whichever is the caller's", () => {
  const box = sandbox();
  const singles = Array.from({ length: 30 }, (_, index) => lease(0, "spawn", String(index + 10)));
  const retried = { rid: "zz", role: "qa", isolation: "container" };
  writeStream(box, "one", [...singles, lease(0, "spawn", "a", retried), lease(1, "gc", "a", retried)]);
  writeStream(box, "two", [lease(2, "spawn", "b", { ...retried, expiresAt: at(3) })]);

  const { perRid, perRole, perIsolation } = box.data(["lease-stats"], { env: { TREEWARD_SESSION_ID: "one" } });
  expect(perRid).toHaveLength(20);
  expect(perRid.slice(0, 2)).toEqual([
    { rid: "zz", count: 2, active: 0, leaked: 1 },
    { rid: "rid-10", count: 1, active: 1, leaked: 0 },
  ]);
  expect(perRole).toMatchObject([
    { role: "dev", count: 30 },
    { role: "qa", count: 2 },
  ]);
  expect(perIsolation.map(({ isolation }) => isolation)).toEqual(["worktree", "container"]);
});

test("the timeline has the most leases alive at once in each step, however briefly they lived", () => {
  const box = sandbox();
  // Sixty steps of a day each, so that the test's own seconds move nothing across a boundary.
  const start = Date.now() - 60 * 1440 * MINUTE;
  const on = (day, kind, id) => ({ ...lease(0, kind, id), ts: new Date(start + day * 1440 * MINUTE).toISOString() });
  writeStream(box, "one", [on(0, "spawn", "a"), on(2.5, "gc", "a"), on(58.5, "spawn", "a")]);
  writeStream(box, "two", [on(1.2, "spawn", "b"), on(1.3, "gc", "b"), on(1.5, "spawn", "c"), on(1.5, "gc", "c")]);
  writeStream(box, "three", [on(4.5, "spawn", "d"), on(4.5, "gc", "d")]);
  expect(box.data(["lease-stats"]).timeline.peaks).toEqual([1, 2, 1, 0, 1, ...Array(53).fill(0), 1, 1]);
});

test("the Prometheus text", () => {
  const box = sandbox();
  const oddRole = { role: 'say "hi"\\\n', isolation: "container", expiresAt: at(1) };
  const events = [lease(0, "spawn", "a"), lease(1.5, "release", "a"), lease(0, "spawn", "b", oddRole)];
  writeStream(box, "s", events);
  const { stdout, exitCode } = box.run(["lease-stats", "--format", "prometheus"]);
  expect(stdout.replaceAll(box.repo, "/src/app")).toMatchSnapshot();
  expect(exitCode).toBe(0);
});

test("--json and --format prometheus do not go together", () => {
  expect(sandbox().json(["lease-stats", "--format", "prometheus"]).code).toBe("USAGE");
});

test("a lease counts under the rid and role that a renewal corrected", () => {
  const box = sandbox();
  writeStream(box, "s1", [lease(0, "spawn", "a"), lease(1, "renew", "a", { rid: "login", role: "qa" })]);
  expect(box.data(["lease-stats"])).toMatchObject({ perRid: [{ rid: "login" }], perRole: [{ role: "qa" }] });
});

test("the board's command clears a leaked lease that holds work", () => {
  const box = sandbox();
  box.write(
    `${box.data(["worktree", "spawn", "--rid", "a", "--ttl", "1ms"], { env: AS_AGENT }).lease.path}/draft.txt`,
    "mine",
  );
  const [{ reason, clearWith }] = box.data(["lease-stats"]).leaked;
  expect(reason).toContain("draft.txt");
  box.sh(clearWith);
  expect(box.data(["lease-stats"]).leaked).toEqual([]);
});
