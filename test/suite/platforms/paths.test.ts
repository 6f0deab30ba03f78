import { expect, test } from "bun:test";
import { posix, win32 } from "node:path";
import { wiring as claudeCode } from "../../../src/agents/claude-code/wiring";
import { wiring as codex } from "../../../src/agents/codex/wiring";
import { wiring as gemini } from "../../../src/agents/gemini/wiring";
import { findShell } from "../../../src/engine/platform/children";
import { foldCase, fromGitBash, isWithin, spellingsOf, withForwardSlashes } from "../../../src/engine/platform/paths";
import { quoteBinary } from "../../../src/engine/wiring/command-line";
import { hookShell } from "../../../src/engine/wiring/json-hooks/targets";
import { gated } from "../gate/support";

const WIRING = { "claude-code": claudeCode, codex, gemini };

test.each([
  ["C:\\src\\app", "c:/SRC/App/lib", true],
  ["C:\\src\\app", "C:\\src\\app\\..cache", true],
  ["C:\\src\\app", "C:\\src\\app.worktrees\\a", false],
  ["C:\\src\\app", "C:\\src\\app\\..\\other", false],
  ["C:\\src\\app", "D:\\src\\app", false],
  ["\\\\nas\\code\\app", "\\\\nas\\code\\app\\lib", true],
  ["\\\\nas\\code\\app", "C:\\app", false],
])("on Windows, %s holds %s: %p", (parent, child, expected) => expect(isWithin(parent, child, win32)).toBe(expected));

test("a backslash is a separator for git only on Windows", () => {
  expect([win32, posix].map((rules) => withForwardSlashes("a\\b/c", rules))).toEqual(["a/b/c", "a\\b/c"]);
});

test.each([
  ["/c/src/app", "C:/src/app"],
  ["/D", "D:/"],
  ["/cygdrive/c/src", "C:/src"],
  ["/dev/null", "/dev/null"],
  ["//n/share", "//n/share"],
  ["c/src", "c/src"],
])("Git Bash's %s is %s on Windows alone", (given, expected) => {
  expect([win32, posix].map((rules) => fromGitBash(given, rules))).toEqual([expected, given]);
});

test("names that macOS takes for one are folded to one", () => {
  expect(["SETTINGS.É", "ſettings.é", "settings.e\u0301"].map(foldCase)).toEqual(Array(3).fill("settings.é"));
});

test("a path is respelled from its end, since the folders above may need their capitals", () => {
  expect(spellingsOf("/Me/a/.X/Y")).toEqual(["/Me/a/.X/Y", "/Me/a/.X/y", "/Me/a/.x/y", "/me/a/.x/y"]);
});

test.skipIf(process.platform !== "linux")("where case matters, another spelling is another file", () => {
  const box = gated();
  box.data(["hooks", "install"]);
  const write = (file_path) => box.call("Write", { file_path, content: "{}" }).verdict;
  expect([".claude/settings.local.json", ".Claude/Settings.local.json"].map(write)).toEqual([
    "ask NEEDS_PERSON",
    "pass",
  ]);
});

const GIT = "C:\\Program Files\\Git";
test.each([
  ["darwin", {}, "/bin/sh"],
  ["darwin", { sh: "/opt/homebrew/bin/sh" }, "/opt/homebrew/bin/sh"],
  ["win32", { sh: "C:\\msys64\\usr\\bin\\sh.exe", git: `${GIT}\\cmd\\git.exe` }, "C:\\msys64\\usr\\bin\\sh.exe"],
  ["win32", { git: `${GIT}\\cmd\\git.exe` }, `${GIT}\\bin\\sh.exe`],
  ["win32", { git: `${GIT}\\mingw64\\bin\\git.EXE` }, `${GIT}\\bin\\sh.exe`],
  ["win32", { git: `${GIT}\\clangarm64\\bin\\git.exe` }, `${GIT}\\bin\\sh.exe`],
  ["win32", { git: "C:\\scoop\\shims\\git.exe" }, "sh.exe"],
  ["win32", {}, "sh.exe"],
])("the shell on %s with %j", (platform, onPath, expected) => {
  expect(findShell(platform, (name) => onPath[name] ?? null)).toBe(expected);
});

// wiring/units.test.ts has the same for Windows.
test.each(["claude-code", "codex", "gemini"])("%s's hook command on macOS is for sh", (id) => {
  const quoted = quoteBinary("/Users/o'neil/Application Support/treeward", hookShell(WIRING[id], "darwin"));
  expect(quoted).toBe(`'/Users/o'\\''neil/Application Support/treeward'`);
});
