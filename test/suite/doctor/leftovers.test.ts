import { describe, expect, test } from "bun:test";
import * as fs from "node:fs";
import { join } from "node:path";
import {
  editRecord,
  fault,
  faults,
  faultsAfterFix,
  faultsAfterPasting,
  leaseFile,
  spawn,
  wired,
  wiredWithResource,
} from "./support";

function expired(box) {
  const lease = spawn(box, "old");
  editRecord(box, leaseFile(box, lease), { expiresAt: "2020-01-01T00:00:00.000Z" });
  return lease;
}

describe("a leaked lease", () => {
  test("is ended by --fix if it is clean, while one in its time stays", () => {
    const box = wired();
    const [old, fresh] = [expired(box), spawn(box, "fresh")];
    expect(faults(box)).toEqual([fault("leases", "warn", "(old) has leaked: it expired", "treeward gc")]);
    expect(faultsAfterFix(box)).toEqual([]);
    expect([old, fresh].map(({ path }) => box.exists(path))).toEqual([false, true]);
  });

  test("with work is left by --fix, and its own fix saves the work", () => {
    const box = wired();
    const draft = join(expired(box).path, "draft.txt");
    box.write(draft, "mine");
    const found = faultsAfterFix(box);
    expect(found).toEqual([fault("leases", "warn", "holds work")]);
    expect(faultsAfterPasting(box, found[0])).toEqual([]);
    box.data(["worktree", "restore", "old"]);
    expect(box.read(draft)).toBe("mine");
  });

  test("with a resource is left by --fix, since restore could not bring its data back", () => {
    const box = wiredWithResource();
    expired(box);
    const found = faultsAfterFix(box);
    expect(box.exists("../db")).toBe(true);
    expect(faultsAfterPasting(box, found[0])).toEqual([]);
    expect(box.exists("../db")).toBe(false);
  });

  test("is no fault while a process works in it", () => {
    const box = wired();
    const worker = Bun.spawn(["cat"], { cwd: expired(box).path, stdin: "pipe" });
    try {
      expect(faults(box)).toEqual([]);
    } finally {
      worker.kill();
    }
  });

  test("whose folder was deleted is left to prune", () => {
    const box = wired();
    fs.rmSync(spawn(box, "gone").path, { recursive: true });
    const found = faultsAfterFix(box);
    expect(found).toEqual([fault("leases", "warn", "its folder is gone", "prune")]);
    expect(faultsAfterPasting(box, found[0])).toEqual([]);
  });
});

test("a spawn that was killed is cleared by --fix, which saves what it had written", () => {
  const box = wired({
    config: '[worktree]\nsetup = ["test -e ../killed || { touch half ../killed; kill -9 $PPID; }"]',
  });
  box.data(["trust", "--yes"]);
  box.run(["worktree", "spawn", "--rid", "cut"]);
  expect(faults(box)).toEqual([fault("leases", "warn", "interrupted while creating", "prune")]);
  expect(faultsAfterFix(box)).toEqual([]);
  expect(box.exists(join(box.data(["worktree", "restore", "cut"]).lease.path, "half"))).toBe(true);
});

test("an owed teardown is never run by --fix", () => {
  const box = wiredWithResource();
  spawn(box, "api");
  box.write("../busy", "");
  box.run(["worktree", "release", "api"]);
  fs.rmSync(join(box.root, "busy"));
  const found = faultsAfterFix(box);
  expect(found).toEqual([fault("teardown", "warn", "destroy db")]);
  expect(faultsAfterPasting(box, found[0])).toEqual([]);
  expect(box.exists("../db")).toBe(false);
});

test.each([
  ["has no lease", "true"],
  ["its folder is gone", 'rm -r "$tree"'],
  ["it is locked", 'git worktree lock "$tree" && rm -r "$tree"'],
])("an unmanaged tree is left by --fix: %s", (detail, then) => {
  const box = wired();
  box.sh(`tree="../it's raw"; git worktree add -q -b raw "$tree"; ${then}`);
  const found = faultsAfterFix(box);
  expect(found).toEqual([fault("unmanaged", "warn", detail)]);
  expect(faultsAfterPasting(box, found[0])).toEqual([]);
});

test("--fix follows a leased tree that git moved", () => {
  const box = wired();
  const moved = join(box.root, "elsewhere");
  box.git("worktree", "move", "--force", "--force", spawn(box, "api").path, moved);
  expect(faults(box)).toEqual([fault("leases", "warn", `moved to ${moved}`, "prune")]);
  expect(faultsAfterFix(box)).toEqual([]);
  expect(box.data(["worktree", "status", "api"]).lease.path).toBe(moved);
});
