import { describe, expect, test } from "bun:test";
import * as fs from "node:fs";
import { join } from "node:path";
import { BINARY } from "../../support/sandbox";
import { ALIASES, labelled } from "../unit/commands/reading";
import { gated, RAW_ADD, readAnswer } from "./support";

test("every labelled command gets its verdict from the binary", () => {
  const box = gated({ files: { "README.md": "hi\n", "src/a.ts": "x\n" } });
  for (const [name, value] of Object.entries(ALIASES)) box.git("config", `alias.${name}`, value);
  box.sh("git worktree add -q ../old");
  const wrong = labelled("commands.jsonl").filter(({ command, expect: label }) => {
    return box.bash(command).verdict !== (label === "governed" ? "deny REQUIRED" : "pass");
  });
  expect(wrong).toEqual([]);
});

test("a denial starts with its code and ends with the command that works", () => {
  const { reason } = gated().bash(RAW_ADD);
  expect(reason).toStartWith("[treeward:REQUIRED] git worktree add needs a grant.");
  expect(reason).toEndWith("treeward spawn --rid raw --branch raw --base head");
});

test.each(["Monitor", "PowerShell"])("the %s tool is read too", (tool) => {
  const box = gated();
  expect(box.call(tool, { command: `cd .; ${RAW_ADD}` }).verdict).toBe("deny REQUIRED");
  expect(box.call(tool, { command: `echo '${RAW_ADD}'` }).verdict).toBe("pass");
});

test("outside a repository it is silent, unless the command reaches into one", () => {
  const box = gated();
  expect(box.bash(RAW_ADD, { cwd: box.home }).verdict).toBe("pass");
  expect(box.call("Skill", { skill: "using-git-worktrees" }, { cwd: box.home }).verdict).toBe("pass");
  expect(box.bash(`git -C ${box.repo} worktree add ../x`, { cwd: box.home }).verdict).toBe("deny REQUIRED");
});

describe("an unreadable payload exits 1 with a message", () => {
  const box = gated();
  test.each([
    ["", "not JSON"],
    ["{", "not JSON"],
    ["[]", "not a JSON object"],
    ["{}", '"tool_name"'],
  ])("%p", (stdin, problem) => {
    const { stdout, stderr, exitCode } = box.run(["gate", "enforce"], { stdin });
    expect({ stdout, exitCode }).toEqual({ stdout: "", exitCode: 1 });
    expect(stderr).toContain(problem);
  });
});

test.each(["utf8", "utf16le"])("a payload in %s with a BOM reads like a clean one", (encoding) => {
  const box = gated();
  box.write(
    "../payload",
    Buffer.from(`\ufeff${JSON.stringify(box.payload("Bash", { command: RAW_ADD }))}\r\n`, encoding),
  );
  expect(readAnswer(box.exec(["sh", "-c", "cat ../payload | treeward gate enforce"])).verdict).toBe("deny REQUIRED");
});

test("a payload over 32 MB and a command nested over 100 deep are refused", () => {
  const box = gated();
  expect(box.bash(`echo ${"x".repeat(33 * 2 ** 20)}`).verdict).toBe("deny TOO_LARGE");
  expect(box.bash(`${"echo $(".repeat(150)}ls${")".repeat(150)}`).verdict).toBe("deny TOO_COMPLEX");
  expect(box.bash(`cat > notes <<'EOF'\n${`${RAW_ADD}\n`.repeat(40_000)}EOF`).verdict).toBe("pass");
});

test("broken config and state never deny a free call, and never pass a governed one", () => {
  const box = gated();
  const { fields, path } = box.subAgent("a1");
  box.write("treeward.toml", "[gate\n");
  for (const file of new Bun.Glob("**/*.json").scanSync(box.state)) box.write(join(box.state, file), "{oops");
  box.write(join(box.state, "worktree-auth.json"), "{oops");
  box.write(join(box.state, "tickets.json"), "{oops");

  for (const command of [
    "ls",
    "git commit -m 'git worktree add'",
    "rm -rf build $TMPDIR/x",
    "treeward worktree list",
  ]) {
    expect(box.bash(command, fields).verdict).toBe("pass");
  }
  expect(box.call("Write", { file_path: join(path, "a"), content: "" }, fields).verdict).toBe("pass");
  expect(box.bash(RAW_ADD).verdict).toBe("deny FILE_INVALID");
  expect(box.bash(`rm -r ${path}`).verdict).toBe("deny FILE_INVALID");
});

test("a governed call is denied when its grant cannot be spent", () => {
  const box = gated();
  box.grant();
  fs.rmSync(join(box.state, "locks"), { recursive: true });
  box.write(join(box.state, "locks"), "a file in the way");
  expect(box.bash(RAW_ADD).verdict).toBe("deny ERROR");
});

test("it starts no process for a call that only reads, and needs nothing on PATH", () => {
  const box = gated();
  const { fields } = box.subAgent("a1");
  box.write("../bin/git", `#!/bin/sh\n: > ${box.root}/started\n`);
  fs.chmodSync(join(box.root, "bin/git"), 0o755);
  const env = { PATH: join(box.root, "bin") };
  for (const command of ["ls -la", "git status && git log -3", 'echo "$HOME"', "git worktree list"]) {
    expect([box.bash(command, { env }).verdict, box.bash(command, { env, ...fields }).verdict]).toEqual([
      "pass",
      "pass",
    ]);
  }
  expect(box.exists("../started")).toBe(false);
});

test("it obeys neither the .env nor the bunfig.toml of the folder it runs in", () => {
  const files = {
    ".env": "TREEWARD_PROBE=1\n",
    "bunfig.toml": 'preload = ["./preload.js"]\n',
    "preload.js": 'require("fs").writeFileSync("ran", "")',
  };
  const box = gated({ files });
  box.grant();
  const stdin = box.payload("Bash", { command: RAW_ADD });
  expect(readAnswer(box.exec([BINARY, "gate", "enforce"], { stdin })).verdict).toBe("pass");
  expect(box.exists("ran")).toBe(false);
});

describe("gate explain", () => {
  test("shows the operations, the decision and why", () => {
    const box = gated();
    const { stdout, exitCode } = box.run(["gate", "explain", "cd /tmp && git -C . worktree add -b b x"]);
    expect(exitCode).toBe(0);
    expect(stdout).toStartWith("found git worktree add /tmp/x on b\ndeny  [treeward:REQUIRED] ");
    expect(box.run(["gate", "explain", "git worktree list"]).stdout).toBe("pass  Nothing in it is governed.\n");
  });

  test("spends nothing and records nothing", () => {
    const box = gated();
    box.data(["gate", "explain", RAW_ADD]);
    const { token } = box.grant();
    expect(box.data(["gate", "explain", RAW_ADD])).toMatchObject({ decision: "pass", grants: [token] });
    expect(box.grants()).toMatchObject([{ usesLeft: 1 }]);
    expect(box.events("gate")).toEqual([]);
  });
});

test("every deny, ask, grant, use and revoke is an event", () => {
  const box = gated();
  box.bash(RAW_ADD);
  box.bash("treeward trust --yes");
  box.bash("ls");
  box.grant("--uses", "2");
  box.bash(RAW_ADD);
  box.data(["worktree", "auth", "revoke", "--all"]);
  expect(box.events("gate")).toMatchObject([
    { kind: "deny", code: "REQUIRED" },
    { kind: "ask", code: "NEEDS_PERSON" },
  ]);
  expect(box.events("grant").map(({ kind }) => kind)).toEqual(["grant", "use", "revoke"]);
});
