// The figures come from the events alone. Here they are held against the lease files after random lifecycles.

import { expect, test } from "bun:test";
import * as fs from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { sandbox } from "../../support/sandbox";

/** Past before the next command can start, or far off: never a race. */
const ttl = fc.constantFrom("1ms", "2h");
const step = fc.record({
  action: fc.constantFrom(
    ..."spawn spawn adopt renew release force restore restore dirty gc dispatch dispatch finalize finalize".split(" "),
  ),
  pick: fc.nat(),
  ttl,
  rid: fc.constantFrom("login", "cart", "登录"),
  role: fc.constantFrom("dev", "qa"),
  session: fc.constantFrom("s1", "s2"),
});

function recordsIn(box, folder) {
  const dir = join(box.state, folder);
  return (box.exists(dir) ? fs.readdirSync(dir) : [])
    .map((name) => JSON.parse(box.read(join(dir, name))))
    .sort((a, b) => a.createdAt.localeCompare(b.createdAt));
}

function perform(box, { action, pick, ttl, rid, role, session }, index) {
  const oneOf = (folder) => recordsIn(box, folder).find((_, at, all) => at === pick % all.length);
  const [live, ended, dispatch] = ["worktree-leases", "ended-leases", "dispatches"].map(oneOf);
  const terms = ["--rid", rid, "--role", role, "--ttl", ttl];
  if (action === "dirty" && live) box.write(join(live.path, "draft.txt"), "work");
  if (action === "adopt") box.git("worktree", "add", "--detach", `../raw-${index}`);
  const args = {
    spawn: ["worktree", "spawn", ...terms],
    adopt: ["worktree", "adopt", `../raw-${index}`, ...terms],
    renew: live && ["worktree", "renew", live.leaseId, "--ttl", ttl],
    release: live && ["worktree", "release", live.leaseId],
    force: live && ["worktree", "release", live.leaseId, "--force"],
    restore: ended && ["worktree", "restore", ended.leaseId, "--as", `back-${index}`],
    gc: ["worktree", "gc"],
    dispatch: ["sub-agent", "dispatch", ...terms.with(1, `${rid}-${index}`), "--prompt", "Go"],
    finalize: dispatch && ["sub-agent", "finalize", dispatch.dispatchId, "--outcome", "done"],
  }[action];
  if (!args) return "nothing";
  const { code = "ok" } = box.json([...args, "--session", session]);
  expect(["ok", "HOLDS_WORK"]).toContain(code);
  return `${action} ${code}`;
}

function expectFiguresToMatchFiles(box) {
  const [live, ended] = [recordsIn(box, "worktree-leases"), recordsIn(box, "ended-leases")];
  const all = [...live, ...ended];
  const leaked = live.filter(({ ttlMs }) => ttlMs === 1);
  const shareOf = (field, value) => {
    const [count, onFile, lost] = [all, live, leaked].map(
      (some) => some.filter((lease) => lease[field] === value).length,
    );
    return { count, active: onFile - lost, leaked: lost };
  };
  const rateOf = ({ count, active, leaked }) => ({
    totalSpawn: count,
    totalTerminal: count - active - leaked,
    estimatedActive: active,
    estimatedLeaked: leaked,
  });
  const groups = (field) =>
    new Set(
      [...new Set(all.map((lease) => lease[field]))].map((value) => ({ [field]: value, ...shareOf(field, value) })),
    );

  const stats = box.data(["lease-stats"]);
  expect(stats.rate).toMatchObject(rateOf(shareOf("isolation", "worktree")));
  expect(stats.rate.avgLifetimeMs === null).toBe(ended.length === 0);
  expect(new Set(stats.perRole)).toEqual(groups("role"));
  expect(new Set(stats.perRid)).toEqual(groups("rid"));
  expect(stats.differences).toEqual({ count: 0, examples: [] });
  // The events go by the clock alone. On file, a person's tree has not leaked by expiring.
  const ofAgents = leaked.filter(({ tenure }) => tenure === "agent");
  expect(new Set(stats.leaked.map(({ leaseId }) => leaseId))).toEqual(new Set(ofAgents.map(({ leaseId }) => leaseId)));
  for (const session of ["s1", "s2"]) {
    const { rate } = box.data(["lease-metrics", "--rate", "--session", session]);
    expect(rate).toMatchObject(rateOf(shareOf("sessionId", session)));
  }
  return stats.counts;
}

test("after any lifecycle, the figures agree with the lease files", () => {
  const seen = new Set();
  const property = fc.property(fc.array(step, { minLength: 16, maxLength: 16 }), (steps) => {
    const box = sandbox();
    for (const [index, each] of steps.entries()) seen.add(perform(box, each, index));
    for (const [kind, count] of Object.entries(expectFiguresToMatchFiles(box))) if (count > 0) seen.add(kind);
  });
  fc.assert(property, { seed: 7, numRuns: 6, unbiased: true, endOnFailure: true });
  expect([...seen]).toEqual(
    expect.arrayContaining(["spawn", "renew", "release", "gc", "autoRelease", "restore ok", "adopt ok"]),
  );
});
