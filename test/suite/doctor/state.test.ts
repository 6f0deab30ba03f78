import { beforeAll, describe, expect, test } from "bun:test";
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

const TORN = '{"schemaVersion": 1, "lea';

describe("a corrupt lease file", () => {
  test("is rebuilt with its work, its names and its resources", () => {
    const box = wiredWithResource();
    const lease = spawn(box, "API 7", "--role", "qa", "--session", "s1");
    box.write(join(lease.path, "draft.txt"), "mine");
    box.write(leaseFile(box, lease), TORN);
    const found = faults(box);
    expect(found).toEqual([fault("state", "fail", `${lease.leaseId}.json is corrupt`)]);
    expect(faultsAfterPasting(box, found[0])).toEqual([]);

    const { leaseId, rid, role, sessionId, path, branch } = lease;
    expect(box.data(["worktree", "list"]).leases).toMatchObject([{ leaseId, rid, role, sessionId, path, branch }]);
    expect(box.read(`${leaseFile(box, lease)}.corrupt`)).toBe(TORN);
    expect(box.data(["lease-stats"])).toMatchObject({ rate: { totalSpawn: 1 }, differences: { count: 0 } });
    box.data(["worktree", "prune"]);
    expect([box.read(join(path, "draft.txt")), box.exists("../db")]).toEqual(["mine", true]);
    box.data(["worktree", "release", leaseId, "--force"]);
    expect(box.exists("../db")).toBe(false);
  });

  test("without a tree is moved aside, never over an earlier one", () => {
    const box = wired();
    const file = leaseFile(box, { leaseId: "0123456789" });
    for (const content of ["first", "second"]) {
      box.write(file, content);
      expect(faultsAfterFix(box)).toEqual([]);
    }
    expect([box.read(`${file}.corrupt`), box.read(`${file}.corrupt-2`)]).toEqual(["first", "second"]);
  });
});

describe("every kind of record", () => {
  const FOLDERS = ["worktree-leases", "ended-leases", "kept-branches", "baselines", "ledger", "holders", "installs"];
  const FILES = ["worktree-auth", "trust", "tickets", "claims", "fetch", "lease-folders", "history/rescues/x"];
  const RECORDS = [...FOLDERS, "dispatches", "ended-dispatches"].map((folder) => `${folder}/x`).concat(FILES);
  const ofState = (found) => found.filter(({ name }) => name === "state");
  let box;
  let files;
  beforeAll(() => {
    box = wiredWithResource();
    files = RECORDS.map((name) => join(box.state, `${name}.json`));
  });

  test("from a newer treeward is reported, and --fix leaves it", () => {
    for (const file of files) box.write(file, { schemaVersion: 2 });
    const found = ofState(faultsAfterFix(box));
    for (const file of files) {
      expect(found).toContainEqual(fault("state", "fail", `${file} was written by a newer`, "Install"));
      expect(box.read(file)).toBe('{"schemaVersion":2}');
    }
  });

  test("that is corrupt is reported and kept, and only a ledger and a rescue wait for the person", () => {
    for (const file of files) box.write(file, TORN);
    const found = ofState(faults(box));
    for (const file of files) expect(found).toContainEqual(fault("state", "fail", `${file} is corrupt`));

    const left = ofState(faultsAfterFix(box));
    expect(left).toEqual([fault("state", "fail", "history/files"), fault("state", "fail", "resources by hand")]);
    for (const { fix } of left) box.sh(fix);
    expect(faults(box)).toEqual([fault("setup", "warn", "not trusted")]);
    for (const file of files) expect(box.read(`${file}.corrupt`)).toBe(TORN);
  });
});

test("a record that is JSON but lacks a field is corrupt too", () => {
  const box = wired();
  editRecord(box, leaseFile(box, spawn(box, "a")), { path: undefined });
  expect(faults(box)).toEqual([fault("state", "fail", 'bad field "path"')]);
});

test("a corrupt index of the gate's is made again", () => {
  const box = wired();
  spawn(box, "a", "--session", "s1");
  const files = ["lease-folders.json", "holders/spawner-s1.json"].map((name) => join(box.state, name));
  const before = files.map(box.read);
  for (const file of files) box.write(file, TORN);
  expect(faultsAfterFix(box)).toEqual([]);
  expect(files.map(box.read)).toEqual(before);
});

test("a lock that something wrote into stops every spawn until --fix", () => {
  const box = wired();
  box.write(join(box.state, "locks/leases"), "not a database ".repeat(20));
  expect(box.json(["worktree", "spawn", "--rid", "a"])).toMatchObject({ ok: false, nextActions: ["treeward doctor"] });
  expect(faults(box)).toEqual([fault("state", "fail", "not a lock")]);
  expect(faultsAfterFix(box)).toEqual([]);
  expect(spawn(box, "a").status).toBe("active");
});

test.skipIf(process.getuid() === 0)("a state folder that cannot be written", () => {
  const box = wired();
  fs.chmodSync(box.state, 0o555);
  const found = faults(box);
  expect(found).toEqual([fault("state", "fail", "not writable")]);
  expect(faultsAfterPasting(box, found[0])).toEqual([]);
});
