// What we write for PowerShell, read by a real one where there is one on PATH.

import { describe, expect, test } from "bun:test";
import { cpSync } from "node:fs";
import { join } from "node:path";
import { quoteBinary } from "../../../src/engine/wiring/command-line";
import { BINARY } from "../../support/sandbox";
import { gated, RAW_ADD, readAnswer } from "../gate/support";
import { evaluateOn } from "./support";

const AWKWARD = "D’Arcy O'Neil $HOME, (1)";
const prefixFor = (box, path) => {
  const hint = evaluateOn("win32", "sessions/briefing", `howToStayIn(${JSON.stringify({ path })})`, box.env);
  return /"(.*)"/.exec(hint)[1];
};

test("the fence follows the cd that we advise, and answers in PowerShell's quoting", () => {
  const box = gated({ name: "o'neil" });
  const { path, fields } = box.subAgent("a1");
  const commitIn = (folder) => box.call("PowerShell", { command: `${prefixFor(box, folder)}git commit` }, fields);
  expect(commitIn(path).verdict).toBe("pass");
  expect(commitIn(box.repo).reason).toEndWith(`git -C '${path.replace("'", "''")}' commit`);
});

describe.skipIf(!Bun.which("pwsh"))("a real PowerShell", () => {
  const pwsh = (box, line, options) => box.exec(["pwsh", "-NoProfile", "-NonInteractive", "-Command", line], options);

  test("runs a command in the tree, and none if the tree has gone", () => {
    const box = gated({ name: AWKWARD });
    const { path } = box.spawn("task");
    const line = `${prefixFor(box, path)}git rev-parse --show-toplevel`;
    expect(pwsh(box, line).stdout).toBe(`${path}\n`);
    box.data(["worktree", "release", "task"]);
    expect(pwsh(box, line).stdout).toBe("");
  });

  test("runs the hook line", () => {
    const box = gated();
    const binary = join(box.root, AWKWARD, "treeward");
    cpSync(BINARY, binary);
    const stdin = box.payload("PowerShell", { command: RAW_ADD });
    const answer = pwsh(box, `${quoteBinary(binary, "powershell")} gate enforce`, { stdin });
    expect(readAnswer(answer).verdict).toBe("deny REQUIRED");
  });
});
