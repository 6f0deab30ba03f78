// The real build scripts, in a project whose program is small enough to build many times.

import { describe, expect, test } from "bun:test";
import * as fs from "node:fs";
import { join } from "node:path";
import { PROJECT_DIR, sandbox } from "../support/sandbox";

const SCRIPTS = ["scripts/build.ts", "scripts/compile.ts", "scripts/stamp.ts"];
const SETTINGS = {
  "package.json": "{}",
  "package-lock.json": "{}",
  "bun.lock": "{}",
  "tsconfig.json": "{}",
  "bunfig.toml": "",
};
const EXTENSION = process.platform === "win32" ? ".exe" : "";
const isLinuxX64 = process.platform === "linux" && process.arch === "x64" && !fs.existsSync("/etc/alpine-release");

function builtProject() {
  const box = sandbox({
    files: {
      ...Object.fromEntries(SCRIPTS.map((name) => [name, fs.readFileSync(join(PROJECT_DIR, name), "utf8")])),
      ...SETTINGS,
      "src/main.ts": 'import word from "./word"; import name from "library"; console.log(word, name);',
      "src/word/index.ts": 'export default "hello";',
      "node_modules/library/index.js": 'export default "world";',
    },
  });
  const executable = join(box.repo, `dist/treeward${EXTENSION}`);
  const identity = () => fs.statSync(executable, { bigint: true, throwIfNoEntry: false })?.ino;
  const attempt = ({ bun = process.execPath, args = [], env } = {}) =>
    box.exec([bun, "scripts/build.ts", ...args], { env: { TREEWARD_BUILD_PORTABLE: "1", ...env } });
  /** Runs the build script, and says whether it put a new executable in place. */
  const builds = (options) => {
    const before = identity();
    expect(attempt(options)).toMatchObject({ exitCode: 0 });
    return identity() !== before;
  };
  expect(builds()).toBe(true);
  return { ...box, executable, attempt, builds, says: () => box.exec([executable]).stdout.trim() };
}

test("a build is skipped although a source has a new time and other files have changed", () => {
  const box = builtProject();
  fs.utimesSync(join(box.repo, "src/main.ts"), new Date(), new Date(Date.now() + 60_000));
  box.write("README.md", "changed");
  expect([box.builds(), box.says()]).toEqual([false, "hello world"]);
});

describe("it builds again after", () => {
  test.each([
    ["src/word/index.ts", "hello", "howdy", "howdy world"],
    ["node_modules/library/index.js", "world", "earth", "hello earth"],
  ])("an edit of %s that keeps its size and time", (name, from, to, said) => {
    const box = builtProject();
    const { atime, mtime } = fs.statSync(join(box.repo, name));
    box.write(name, box.read(name).replace(from, to));
    fs.utimesSync(join(box.repo, name), atime, mtime);
    expect([box.builds(), box.says(), box.builds()]).toEqual([true, said, false]);
  });

  test("a source is added that hides another, and after it is deleted", () => {
    const box = builtProject();
    box.write("src/word.ts", 'export default "goodbye";');
    expect([box.builds(), box.says()]).toEqual([true, "goodbye world"]);
    fs.rmSync(join(box.repo, "src/word.ts"));
    expect([box.builds(), box.says()]).toEqual([true, "hello world"]);
  });

  test("a change to any build script, lock file or settings file", () => {
    const box = builtProject();
    for (const name of [...SCRIPTS, ...Object.keys(SETTINGS)]) {
      box.write(name, `${box.read(name)}\n`);
      expect([name, box.builds()]).toEqual([name, true]);
    }
  });

  test.skipIf(!isLinuxX64).each([
    ["target", { args: ["--target", "bun-linux-x64"] }],
    ["TREEWARD_BUILD_PORTABLE", { env: { TREEWARD_BUILD_PORTABLE: "" } }],
    ["NODE_ENV", { env: { NODE_ENV: "development" } }],
  ])("a change of %s", (_, options) => {
    const box = builtProject();
    expect([box.builds(options), box.builds(options), box.builds()]).toEqual([true, false, true]);
  });

  test.skipIf(!isLinuxX64)("a change of Bun", () => {
    const box = builtProject();
    const bun = join(box.root, "bun");
    fs.copyFileSync(process.execPath, bun);
    expect(box.builds({ bun })).toBe(false);
    fs.appendFileSync(bun, "another release");
    expect(box.builds({ bun })).toBe(true);
  });

  test.each([
    ["deleted", (file) => fs.rmSync(file)],
    ["replaced", (file) => fs.writeFileSync(file, "#!/bin/sh\necho another program\n")],
    ["stripped of its permissions", (file) => fs.chmodSync(file, 0o444)],
  ])("the executable is %s", (_, damage) => {
    const box = builtProject();
    damage(box.executable);
    expect([box.builds(), box.says()]).toEqual([true, "hello world"]);
  });
});

test("a build that failed is not taken for done", () => {
  const box = builtProject();
  fs.rmSync(join(box.repo, "src/word/index.ts"));
  const failure = { exitCode: 1, stderr: expect.stringContaining("The build failed") };
  expect([box.attempt(), box.attempt()]).toMatchObject([failure, failure]);
});

test("a build during which a source changed is not taken for that of the earlier source", () => {
  const box = builtProject();
  const source = `import { edit } from "../edit" with { type: "macro" }; console.log(edit());`;
  box.write("edit.ts", `export const edit = () => Bun.write("src/added.ts", "edited meanwhile");`);
  box.write("src/main.ts", source);
  expect([box.builds(), box.exists("src/added.ts")]).toEqual([true, true]);
  fs.rmSync(join(box.repo, "src/added.ts"));
  expect(box.builds()).toBe(true);
});
