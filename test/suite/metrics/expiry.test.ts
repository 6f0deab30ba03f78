import { expect, test } from "bun:test";
import { statSync } from "node:fs";
import { join } from "node:path";
import { eventually } from "../../support/sandbox";
import { daysAgo, project } from "../leases/support";
import { event, lease, streamPath, writeStream } from "./streams";

const aged = (days, stored) => ({ ...stored, ts: daysAgo(days) });
const denial = (days) => aged(days, event(0, "gate", { kind: "deny", code: "REQUIRED", subject: `${days} days` }));
const left = (box) => box.data(["audit", "log"]).events.map(({ detail }) => detail.subject ?? detail.leaseId);

test("prune drops what is over a year old, and keeps whole the leases that are live or ended since", () => {
  const box = project();
  const { leaseId } = box.spawn();
  const spawns = [leaseId, "old", "lately"].map((id) => aged(500, lease(0, "spawn", id)));
  const endings = [aged(400, lease(0, "release", "old")), denial(366), denial(364), aged(9, lease(0, "gc", "lately"))];
  writeStream(box, "manual", [...spawns, ...endings]);
  writeStream(box, "past", [denial(700)]);

  const before = left(box);
  expect(box.run(["worktree", "prune", "--dry-run"]).stdout).toContain("old events of 2 sessions");
  expect(left(box)).toEqual(before);
  box.must("prune");
  expect(left(box)).toEqual([leaseId, "lately", "364 days", "lately"]);
  expect(box.exists(join(box.state, "sessions/past"))).toBe(false);
  expect(box.data(["lease-stats"]).rate).toMatchObject({ totalSpawn: 2, estimatedActive: 1, totalTerminal: 1 });

  const { ino } = statSync(streamPath(box, "manual"));
  expect(box.run(["worktree", "prune"]).stdout).not.toContain("events");
  expect(statSync(streamPath(box, "manual")).ino).toBe(ino);
});

test("the sweep follows events.keep, and leaves a line that it cannot date", async () => {
  const box = project({ settings: '[events]\nkeep = "7d"' });
  box.spawn();
  writeStream(box, "past", [denial(8), denial(6)]);
  const file = streamPath(box, "past");
  box.write(file, `{"torn\n${box.read(file)}`);
  box.hook("session hook", { hook_event_name: "SessionStart", source: "startup" });
  await eventually(() => expect(box.read(file)).toMatch(/^\{"torn\n.*6 days.*\n$/));
});
