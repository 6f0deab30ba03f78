// The clients in whose folder treeward has a whole file.

import { describe, expect, test } from "bun:test";
import { renameSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { sandbox } from "../../support/sandbox";
import { copyOfBinary, grantOneAdd, RAW_ADD, userFile } from "../wiring/support";

const COPILOT_FILE = ".copilot/hooks/treeward.json";

const judge = (box, tool_name, tool_input) =>
  box.run(["gate", "enforce"], { stdin: { session_id: "s1", cwd: box.repo, tool_name, tool_input } }).stdout;

describe.each([
  { id: "copilot", path: COPILOT_FILE, variable: "COPILOT_HOME", moved: "hooks/treeward.json" },
  {
    id: "opencode",
    path: ".config/opencode/plugins/treeward.js",
    variable: "XDG_CONFIG_HOME",
    moved: "opencode/plugins/treeward.js",
  },
])("$id", ({ id, path, variable, moved }) => {
  const hooks = (command, ...flags) => ["hooks", command, "--agent", id, ...flags];
  function installed(...flags) {
    const box = sandbox();
    box.data(hooks("install", ...flags));
    return { box, file: userFile(box, path) };
  }

  test("an install is in sync and proven by doctor, and an uninstall leaves no folder of its making", () => {
    const { box, file } = installed();
    expect(box.data(hooks("status"))).toMatchObject({ file, scope: "user", verdict: "in sync", strict: false });
    expect(box.data(hooks("install")).changed).toBe(false);
    expect(box.data(["doctor"]).checks).toContainEqual(expect.objectContaining({ name: `${id} gate`, status: "ok" }));

    box.data(hooks("uninstall"));
    expect(box.exists(dirname(dirname(file)))).toBe(false);
    expect(box.data(hooks("status")).verdict).toBe("absent");
  });

  test("a dry run writes nothing, and the client's variable moves the file", () => {
    const box = sandbox();
    const { files } = box.data(hooks("install", "--dry-run"), { env: { [variable]: join(box.root, "moved") } });
    expect(files).toMatchObject([{ file: join(box.root, "moved", moved), changed: true }]);
    expect(box.exists("../moved")).toBe(false);
  });

  test.each([
    ["deleted", (_, file) => rmSync(file)],
    ["cut short", (box, file) => box.write(file, box.read(file).slice(0, 40))],
    ["edited", (box, file) => box.write(file, box.read(file).replace("600", "6"))],
  ])("doctor fails on a file that was %s, and --fix brings it back with --strict", (_, damage) => {
    const { box, file } = installed("--strict");
    const written = box.read(file);
    damage(box, file);
    expect(box.run(["doctor"]).exitCode).toBe(1);
    box.data(["doctor", "--fix"]);
    expect(box.read(file)).toBe(written);
  });

  test("CRLF is no drift, and a binary that has moved is, whatever its path holds", () => {
    const box = sandbox();
    const file = userFile(box, path);
    const binary = copyOfBinary(box, `it's "$&" here/treeward`);
    box.exec([binary, ...hooks("install")]);
    box.write(file, box.read(file).replaceAll("\n", "\r\n"));
    expect(box.exec([binary, "doctor"]).exitCode).toBe(0);
    renameSync(binary, `${binary}.old`);
    expect(box.data(hooks("status")).drift).toEqual([`hooks call ${binary}, which no longer exists`]);
  });

  test("someone else's file of that name is neither replaced nor removed", () => {
    const box = sandbox();
    box.write(userFile(box, path), "// mine\n");
    expect(box.json(hooks("install")).code).toBe("HOOK_CONFLICT");
    box.data(hooks("uninstall"));
    expect(box.read(userFile(box, path))).toBe("// mine\n");
  });

  test("it has no local scope, and --agent all passes it over there", () => {
    const { box, file } = installed();
    expect(box.json(hooks("install", "--scope", "local")).code).toBe("USAGE");
    box.data(["hooks", "uninstall", "--agent", "all", "--scope", "local"]);
    expect(box.exists(file)).toBe(true);
  });

  test("no agent changes or removes the file unasked, though it may write beside it", () => {
    const { box, file } = installed();
    expect(judge(box, "Write", { file_path: file, content: "" })).toContain("NEEDS_PERSON");
    expect(judge(box, "Bash", { command: `rm -r ${dirname(file)}` })).toContain("NEEDS_PERSON");
    expect(judge(box, "Write", { file_path: join(dirname(file), "other"), content: "" })).toBe("");
  });
});

describe("Copilot", () => {
  test("a file from before the hooks for turns is said to lack them, and --fix adds them", () => {
    const box = sandbox();
    const file = userFile(box, COPILOT_FILE);
    box.data(["hooks", "install", "--agent", "copilot"]);
    const written = box.read(file);
    const { userPromptSubmitted, agentStop, ...hooks } = JSON.parse(written).hooks;
    box.write(file, { version: 1, hooks });

    const status = box.data(["hooks", "status"]);
    expect(status.drift.slice(1)).toEqual(["the userPromptSubmitted hook is missing", "the agentStop hook is missing"]);
    expect([...new Set(status.hooks.map(({ event }) => event))]).toEqual(Object.keys(hooks));
    box.data(["doctor", "--fix"]);
    expect(box.read(file)).toBe(written);
  });

  test("a file that a formatter has been over is in sync", () => {
    const box = sandbox();
    const file = userFile(box, COPILOT_FILE);
    box.data(["hooks", "install", "--agent", "copilot"]);
    box.write(file, JSON.stringify(JSON.parse(box.read(file)), null, "\t"));
    expect(box.data(["hooks", "status"]).verdict).toBe("in sync");
  });

  test.each([".github/copilot/settings.local.json", "../home/.copilot/settings.json"])(
    "%s may be changed, but not so as to switch hooks off",
    (file_path) => {
      const box = sandbox();
      box.data(["hooks", "install", "--agent", "copilot"]);
      expect(judge(box, "Write", { file_path, content: '{"model":"x"}' })).toBe("");
      expect(judge(box, "Write", { file_path, content: '{"disableAllHooks":true}' })).toContain("NEEDS_PERSON");
    },
  );

  test("Claude Code's hook leaves a call to Copilot's own, for as long as that one has a binary", () => {
    const box = sandbox();
    const binary = copyOfBinary(box);
    box.exec([binary, "hooks", "install", "--agent", "copilot"]);
    const call = { cwd: box.repo, tool_name: "Bash", tool_input: { command: RAW_ADD } };
    const borrowed = (stdin) => box.run(["gate", "enforce"], { stdin, env: { COPILOT_CLI: "1" } }).stdout;
    const fromCopilot = { ...call, timestamp: "2026-12-25T15:40:16.541Z" };

    expect(borrowed(fromCopilot)).toBe("");
    // Claude Code itself, started from Copilot's shell.
    expect(borrowed(call)).toContain("[treeward:");
    rmSync(binary);
    expect(borrowed(fromCopilot)).toContain("[treeward:");
  });

  test("a file with a byte order mark, which Copilot skips, is drift, and Claude Code's hook judges instead", () => {
    const box = sandbox();
    const file = userFile(box, COPILOT_FILE);
    box.data(["hooks", "install", "--agent", "copilot"]);
    box.write(file, `\ufeff${box.read(file)}`);
    const stdin = { timestamp: 1, cwd: box.repo, tool_name: "Bash", tool_input: { command: RAW_ADD } };

    expect(box.data(["hooks", "status"]).drift).toEqual(["it starts with a byte order mark"]);
    expect(box.run(["gate", "enforce"], { stdin, env: { COPILOT_CLI: "1" } }).stdout).toContain("[treeward:");
  });

  test("a call that reaches the gate in both spellings spends one grant", () => {
    const box = sandbox();
    grantOneAdd(box);
    const args = { command: RAW_ADD };
    const own = (timestamp) => {
      const stdin = { sessionId: "s1", timestamp, cwd: box.repo, toolName: "bash", toolArgs: args };
      return box.run(["gate", "enforce", "--agent", "copilot"], { stdin }).stdout;
    };
    const timestamp = new Date(1798213216541).toISOString();
    const stdin = { session_id: "s1", timestamp, cwd: box.repo, tool_name: "Bash", tool_input: args };

    expect([own(1798213216541), box.run(["gate", "enforce"], { stdin }).stdout]).toEqual(["", ""]);
    expect(own(1798213216999)).toContain("CONSUMED");
  });
});
