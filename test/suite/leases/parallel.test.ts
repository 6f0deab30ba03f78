import { expect, test } from "bun:test";
import { join } from "node:path";
import fc from "fast-check";
import { expectAgreement, project } from "./support";

const ROOMY = "[worktree]\nmax_active = 64";

test("fifty spawns at once give fifty trees, fifty leases and no stray branch", async () => {
  const box = project({ settings: ROOMY });
  const spawn = (_, index) => box.start(["worktree", "spawn", "--rid", `task-${index % 10}`]);
  const results = await Promise.all(Array.from({ length: 50 }, spawn));
  expect(results.filter(({ exitCode }) => exitCode !== 0)).toEqual([]);
  const leases = await expectAgreement(box);
  expect(leases.map(({ path }) => `${path}\n`).sort()).toEqual(results.map(({ stdout }) => stdout).sort());
  expect(leases.flatMap(({ work }) => work)).toEqual([]);
});

/** What a command may answer when another process has got there first. */
const LOST_RACES = ["LEASE_NOT_FOUND", "LEASE_IN_FLIGHT", "HOLDS_WORK", "PATH_TAKEN"];

test.each([1, 2])("mixed parallel commands leave git, disk and records in agreement (seed %d)", async (seed) => {
  const box = project({ settings: ROOMY });
  const leases = ["a", "b", "c", "d", "e", "f"].map((rid) => box.spawnExpired(rid));
  const withWork = leases.slice(0, 3);
  for (const { path, rid } of withWork) box.write(join(path, "draft"), rid);
  const id = fc.constantFrom(...leases.map(({ leaseId }) => leaseId));
  const command = fc.oneof(
    fc.constantFrom("1ms", "1h").map((ttl) => ["spawn", "--rid", "new", "--ttl", ttl]),
    fc.constantFrom(["gc"], ["gc"], ["prune"], ["list"]),
    ...[["renew"], ["release"], ["release", "--force"], ["restore"]].map((words) => id.map((name) => [...words, name])),
  );
  const work = async (commands) => {
    for (const words of commands) {
      const answer = (await box.start(["worktree", ...words, "--json"])).json;
      if (!answer.ok && !LOST_RACES.includes(answer.code)) throw new Error(JSON.stringify(answer));
    }
  };
  await Promise.all(fc.sample(fc.array(command, { minLength: 8, maxLength: 8 }), { seed, numRuns: 8 }).map(work));

  await expectAgreement(box);
  for (const { leaseId, rid } of withWork)
    expect(box.read(join(box.must("restore", leaseId).lease.path, "draft"))).toBe(rid);
});
