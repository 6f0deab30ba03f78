// What fails where nobody is watching can still be seen.

import { describe, expect, test } from "bun:test";
import * as fs from "node:fs";
import { join } from "node:path";
import { editRecord, fault, faults, leaseFile, spawn, wired, wiredWithResource } from "./support";

const checkNamed = (box, wanted) => box.json(["doctor"]).data.checks.find(({ name }) => name === wanted);

describe("best-effort work", () => {
  function withUnwritableEvents() {
    const box = wired();
    box.write(join(box.state, "sessions"), "a file, where a folder should be");
    return [box, join(box.state, "failures.log")];
  }

  test("does not stop its command, and leaves a line that doctor shows", () => {
    const [box, log] = withUnwritableEvents();
    expect(spawn(box, "one").status).toBe("active");
    expect(box.read(log)).toMatch(/^\S+Z recording an event: .*sessions.*\n$/);
    expect(checkNamed(box, "failures").detail).toContain("recording an event");
  });

  test("keeps its log short by dropping the oldest lines", () => {
    const [box, log] = withUnwritableEvents();
    box.write(log, Array.from({ length: 3000 }, (_, index) => `${index} ${"x".repeat(100)}\n`).join(""));
    spawn(box, "one");
    expect(fs.statSync(log).size).toBeLessThan(256 * 1024);
    expect(box.read(log)).toMatch(/^1500 [\s\S]*recording an event.*\n$/);
  });
});

describe("the last sweep", () => {
  test("is reported with its errors, until one succeeds", () => {
    const box = wiredWithResource();
    expect(checkNamed(box, "sweep")).toMatchObject({ status: "ok", detail: "none has run yet" });
    spawn(box, "one");
    box.write("../busy", "");
    box.data(["worktree", "release", "one"]);
    box.run(["background", "sweep"]);
    const found = checkNamed(box, "sweep");
    expect(found).toEqual(fault("sweep", "warn", "destroy db"));

    box.sh(`rm ../busy && ${found.fix.split("run: ")[1]}`);
    expect(faults(box)).toEqual([]);
    expect(checkNamed(box, "sweep").detail).toContain("without errors");
  });

  test("is reported even if the configuration kept it from starting", () => {
    const box = wired();
    box.write("treeward.toml", "[worktree]\nttll = 1\n");
    expect(box.run(["background", "sweep"])).toMatchObject({ exitCode: 1, stderr: expect.stringContaining("ttll") });
    box.write("treeward.toml", "");
    expect(faults(box)).toEqual([fault("sweep", "warn", "ttll")]);
  });
});

test("doctor --fix says which repair failed, and why", () => {
  const box = wired();
  const lease = spawn(box, "old");
  editRecord(box, leaseFile(box, lease), { expiresAt: "2020-01-01T00:00:00.000Z" });
  box.sh("echo '*.log' >> .git/info/exclude");
  box.write(join(lease.path, "big.log"), "x".repeat(2000));
  box.write(join(box.home, ".config/treeward/config.toml"), '[worktree]\nrescue_max_size = "1KB"\n');
  const { data, warnings } = box.json(["doctor", "--fix"]);
  expect(data.fixed).toEqual([]);
  expect(data.unfixed).toMatchObject([{ name: "leases", error: expect.stringContaining("over the limit") }]);
  expect(warnings).toEqual([expect.stringContaining("The repair failed")]);
});

describe("TREEWARD_DEBUG", () => {
  const env = { TREEWARD_DEBUG: "1" };

  test("shows git's commands with their times and each move, and leaves stdout alone", () => {
    const box = wired();
    const { json, stderr } = box.run(["worktree", "spawn", "--rid", "a\x1b[2J", "--json"], { env });
    expect(json.ok).toBe(true);
    expect(stderr).toMatch(/^debug: .* git worktree add .*exit 0; [\d.]+ ms\)$/m);
    expect(stderr).toContain("activate, from creating to active");
    expect(stderr).not.toContain("\x1b");
    expect(box.run(["worktree", "list"]).stderr).toBe("");
  });

  test("shows what the gate decided, also when it has no objection", () => {
    const box = wired();
    const call = (command) =>
      box.run(["gate", "enforce"], { env, stdin: { tool_name: "Bash", tool_input: { command } } });
    expect(call("ls")).toMatchObject({ stdout: "", stderr: expect.stringContaining("no objection") });
    expect(call("git worktree add ../x").stderr).toContain("[treeward:REQUIRED]");
  });
});
