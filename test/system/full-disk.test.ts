// Needs the right to mount a small file system.

import { afterEach, expect, test } from "bun:test";
import { join } from "node:path";
import { commit, expectAgreement, project, snapshot } from "../suite/leases/support";

const PAGE = 4096;
const mounts = [];

afterEach(() => {
  for (const folder of mounts.splice(0)) Bun.spawnSync(["umount", "--lazy", folder]);
});

function projectOnSmallDisk() {
  const box = project();
  mounts.push(box.root);
  // The shell still stands in the folder that the mount covers, and copies from there.
  box.sh(`mount -t tmpfs -o size=4m tmpfs ${box.root} && cp -a . ${box.root}`, box.root);
  return box;
}

/** Runs a command with more and more room, until it fits. `check` sees the state after each failure. */
async function withEverMoreRoom(box, args, check) {
  const ballast = join(box.root, "ballast");
  for (let pages = 0; ; pages++) {
    box.sh(`cat /dev/zero > ${ballast} || truncate -s -${pages * PAGE} ${ballast}`);
    const answer = box.attempt(...args);
    box.sh(`rm ${ballast}`);
    if (answer.ok) return expect(pages).toBeGreaterThan(3);
    expect(answer).toMatchObject({ code: "DISK_FULL" });
    box.must("prune");
    await check(await expectAgreement(box));
  }
}

test("a spawn that runs out of room says so, and leaves nothing after prune", async () => {
  const box = projectOnSmallDisk();
  await withEverMoreRoom(box, ["spawn", "--rid", "task"], (leases) => expect(leases).toEqual([]));
  expect(await expectAgreement(box)).toMatchObject([{ branch: "agent/task", work: [] }]);
});

test("a release or a restore that runs out of room says so, and loses nothing", async () => {
  const box = projectOnSmallDisk();
  const { path } = box.spawn();
  commit(box, path, "feature.txt");
  box.sh("echo staged > README.md; git add -u; seq 5000 > draft; echo A=1 > .env", path);
  const before = snapshot(box, path);
  const expectWorkBack = () => {
    box.must("restore", "task");
    expect(snapshot(box, path)).toEqual(before);
  };
  await withEverMoreRoom(box, ["release", "task", "--force"], expectWorkBack);
  await expectAgreement(box);
  await withEverMoreRoom(box, ["restore", "task"], (leases) => expect(leases).toEqual([]));
  expectWorkBack();
});

test("no spare is made on a disk that is nearly full, and a spawn goes on without", () => {
  const box = projectOnSmallDisk();
  box.configure("[worktree]\nspares = 2");
  expect(box.attempt("warm")).toMatchObject({ code: "DISK_FULL", message: expect.stringContaining("no spare") });
  expect([box.must("list").spares, box.spawn().status]).toEqual([[], "active"]);
});

test("a landing that runs out of room leaves no file cut short", () => {
  const box = projectOnSmallDisk();
  const { path } = box.spawn();
  box.sh("yes | head -c 1000000 > README.md; git commit -qam Big", path);
  box.sh("cat /dev/zero > ../ballast || truncate -s -400K ../ballast");
  expect(box.attempt("land", "task").ok).toBe(false);
  box.sh("rm ../ballast");
  box.must("prune");
  expect(box.git("status", "--porcelain")).toBe("");
  if (box.leases().length > 0) box.must("land", "task");
  expect(box.read("README.md")).toHaveLength(1_000_000);
});
