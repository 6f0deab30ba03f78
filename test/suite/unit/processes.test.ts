// macOS cannot be run here, so its answers are given as text, or by this machine's ps and lsof.

import { describe, expect, test } from "bun:test";
import { join } from "node:path";
import { parseLsof, usesByLsof } from "../../../src/engine/platform/occupants";
import {
  identify,
  livenessOf,
  parseProcStat,
  parsePsRow,
  psQuery,
  thisProcess,
} from "../../../src/engine/platform/process";
import { sandbox } from "../../support/sandbox";
import { evaluateOn } from "../platforms/support";

describe("a row of macOS's ps", () => {
  test.each([
    [
      "Ss       1 Mon Mar  3 09:05:07 2025     /Applications/My Editor 2024.app/Contents/MacOS/My Editor\n",
      1,
      "My Editor",
    ],
    ["S+   48213 Mon Mar  3 09:05:07 2025     -zsh\n", 48213, "-zsh"],
  ])("%j", (row, parentPid, name) => {
    expect(parsePsRow(7, row)).toEqual({ pid: 7, parentPid, name, started: "Mon Mar  3 09:05:07 2025" });
  });

  test.each(["", "Z+   48213 Mon Mar  3 09:05:07 2025     <defunct>\n"])("%j is no live process", (row) => {
    expect(parsePsRow(7, row)).toBeUndefined();
  });

  test.skipIf(!Bun.which("/bin/ps"))("as a real ps answers our query", () => {
    const ask = () =>
      parsePsRow(process.pid, Bun.spawnSync(psQuery(process.pid), { env: { LC_ALL: "C" } }).stdout.toString());
    expect(ask()).toMatchObject({ parentPid: process.ppid, started: expect.stringMatching(/ \d\d:\d\d:\d\d \d{4}$/) });
  });
});

describe("lsof's list", () => {
  test("has names with spaces and with bytes that it escapes", () => {
    expect(parseLsof("p1\nfcwd\nn/\np502\nfcwd\nn/Users/zo\\xc3\\xab/my app\n")).toEqual([
      { pid: 1, path: "/" },
      { pid: 502, path: "/Users/zoë/my app" },
    ]);
  });

  test.skipIf(!Bun.which("lsof"))("as a real lsof gives it", () => {
    const path = join(sandbox({ files: { "登录 é/file": "" } }).repo, "登录 é");
    const worker = Bun.spawn(["cat"], { cwd: path, stdin: "pipe" });
    try {
      expect(usesByLsof(Bun.which("lsof"))).toContainEqual({ pid: worker.pid, path });
    } finally {
      worker.kill();
    }
  });
});

// In a mount namespace of its own, a ps that only fails can be put in the real one's place.
const WITHOUT_PS = ["unshare", "--mount", "sh", "-c", 'mount --bind /bin/false /bin/ps && exec "$@"', "sh"];
const canHidePs = Bun.which("unshare") && Bun.spawnSync([...WITHOUT_PS, "true"]).success;

test.skipIf(!Bun.which("lsof") || !canHidePs)("on macOS, what lsof finds counts although ps cannot describe it", () => {
  const { repo, env } = sandbox();
  const worker = Bun.spawn(["cat"], { cwd: repo, stdin: "pipe" });
  const folder = JSON.stringify(repo);
  const ask = (expression) => evaluateOn("darwin", "platform/occupants", expression, env, WITHOUT_PS);
  try {
    // It may be a person's shell.
    expect(ask(`stopOccupants(${folder})`)).toEqual([]);
    const running = ask(`occupantFinder()(${folder}).filter(isStillRunning).map(describeOccupant)`);
    expect(running).toEqual([`a process (pid ${worker.pid})`]);
  } finally {
    worker.kill();
  }
});

test("a line of /proc is read past any name, and a zombie has ended", () => {
  const stat = (state) => `7 (a) S (b) ${state} 912 ${"0 ".repeat(17)}4242 0\n`;
  expect(parseProcStat(stat("S"), "boot")).toEqual({ pid: 7, parentPid: 912, name: "a) S (b", started: "boot+4242" });
  expect(parseProcStat(stat("Z"), "boot")).toBeUndefined();
});

describe("liveness", () => {
  test("follows a real process", async () => {
    const child = Bun.spawn(["cat"], { stdin: "pipe" });
    const id = identify(child.pid);
    expect(livenessOf(id)).toBe("alive");
    child.kill();
    await child.exited;
    expect(livenessOf(id)).toBe("dead");
  });

  test.each([
    ["a reused pid", { started: "earlier" }, "dead"],
    ["another machine", { scope: "elsewhere" }, "unknown"],
    ["a start time that could not be learnt", { started: "" }, "unknown"],
  ])("of %s", (_, change, expected) => expect(livenessOf({ ...thisProcess(), ...change })).toBe(expected));
});
