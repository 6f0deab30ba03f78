import { describe, expect, test } from "bun:test";
import { join } from "node:path";
import fc from "fast-check";
import { commit, expectAgreement, gitShim, project } from "./support";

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

describe("two clones that share a root", () => {
  function clones() {
    const box = project();
    const [root, other] = [join(box.root, "shared"), join(box.root, "other")];
    box.configure(`[worktree]\nroot = ${JSON.stringify(root)}`);
    box.git("clone", "-q", ".", other);
    return { box, root, other };
  }

  test("never get one folder when they race", async () => {
    const { box, other } = clones();
    const spawn = (cwd) => box.start(["worktree", "spawn", "--rid", "task"], { cwd });
    const results = await Promise.all(Array.from({ length: 6 }, () => [spawn(box.repo), spawn(other)]).flat());
    expect(results.filter(({ exitCode }) => exitCode !== 0)).toEqual([]);
    const leases = [box.repo, other].flatMap((cwd) => box.data(["worktree", "list"], { cwd }).leases);
    expect(new Set(leases.map(({ path }) => path)).size).toBe(12);
    expect(leases.map(({ folder }) => folder)).toEqual(Array(12).fill("tree"));
  });

  test("a spawn passes over a folder that the other has chosen and not yet filled", () => {
    const { box, root, other } = clones();
    const rival = `cd ${other} && treeward worktree spawn --rid task > ${box.root}/rival`;
    const env = gitShim(box, `case "$*" in "worktree add "*) (${rival});; esac`);
    const { lease } = box.data(["worktree", "spawn", "--rid", "task"], { env });
    expect([lease.path, box.read("../rival").trim()]).toEqual([join(root, "task"), join(root, "task-2")]);
  });

  test("a restore leaves alone a folder that the other takes at the last moment", () => {
    const { box, root } = clones();
    const { path, leaseId } = box.spawn();
    commit(box, path, "work");
    box.must("release", "task");
    const env = gitShim(box, `case "$*" in *for-each-ref*) mkdir -p ${path};; esac`);
    const { code, nextActions } = box.json(["worktree", "restore", "task"], { env });
    expect([code, box.sh(`ls -A ${path}`)]).toEqual(["PATH_TAKEN", ""]);
    box.sh(nextActions[0]);
    expect(box.read(join(root, leaseId, "work"))).toBe("work\n");
  });
});
