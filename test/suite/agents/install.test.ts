import { expect, test } from "bun:test";
import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { BINARY, sandbox } from "../../support/sandbox";
import { editSettings, LOCAL, settingsIn, userFile } from "../wiring/support";

const GEMINI_LOCAL = ".gemini/settings.json";
const timeouts = ({ hooks }) => Object.entries(hooks).map(([event, [group]]) => [event, group.hooks[0].timeout]);

test("Codex is wired for the user, in seconds, and told to trust the hooks", () => {
  const box = sandbox();
  const { data, nextActions } = box.json(["hooks", "install", "--agent", "codex"]);
  const settings = settingsIn(box, userFile(box, ".codex/hooks.json"));
  expect(settings.hooks.PreToolUse[0].hooks[0].command).toBe(`'${BINARY}' gate enforce --agent codex`);
  expect(Object.fromEntries(timeouts(settings))).toMatchObject({ PreToolUse: 600, SessionEnd: 3 });
  expect(nextActions[0]).toContain("/hooks");
  expect(data.tips[0]).toContain("--add-dir");
  expect(box.exists(box.trees)).toBe(true);
  expect(box.exists(userFile(box, ".codex/config.toml"))).toBe(false);
});

test("a repair keeps each Codex hook in its place, by which Codex remembers trust", () => {
  const box = sandbox();
  const file = userFile(box, ".codex/hooks.json");
  box.data(["hooks", "install", "--agent", "codex"]);
  editSettings(box, ({ hooks }) => hooks.PreToolUse.push({ hooks: [{ type: "command", command: "mine" }] }), file);
  const wanted = box.read(file);
  editSettings(box, ({ hooks }) => Object.assign(hooks.PreToolUse[0], { matcher: "Bash" }), file);
  box.data(["hooks", "install", "--agent", "codex"]);
  expect(box.read(file)).toBe(wanted);
});

test("Gemini is wired in milliseconds, gets the root in this repository only, and keeps its comments", () => {
  const box = sandbox();
  const file = userFile(box, ".gemini/settings.json");
  const original = '{\n  "ui": { "theme": "dark" } // easier on the eyes\n}\n';
  box.write(file, original);
  expect(box.json(["hooks", "install", "--agent", "gemini"]).warnings).toEqual([]);
  expect(box.read(file)).toContain('"dark" }, // easier on the eyes\n');
  expect(box.read(file)).not.toContain(box.trees);
  expect(settingsIn(box, GEMINI_LOCAL).context).toEqual({ includeDirectories: [box.trees] });
  expect(timeouts(settingsIn(box, GEMINI_LOCAL))[0]).toEqual(["BeforeTool", 600_000]);
  expect(box.git("status", "--porcelain")).toBe("");
  box.data(["hooks", "uninstall", "--agent", "gemini"]);
  expect([box.read(file), box.exists(".gemini")]).toEqual([original, false]);
});

test("Gemini settings that the team shares are left alone, and the person is told the flag", () => {
  const box = sandbox({ files: { [GEMINI_LOCAL]: "{}" } });
  const { nextActions } = box.json(["hooks", "install", "--agent", "gemini"]);
  expect(nextActions[0]).toMatch(/^gemini --include-directories .*app\.worktrees/);
  expect(box.read(GEMINI_LOCAL)).toBe("{}");
});

test("--agent all takes the agents found by program or by folder", () => {
  const box = sandbox();
  box.write("../bin/claude", "#!/bin/sh\n");
  fs.chmodSync(join(box.root, "bin/claude"), 0o755);
  fs.symlinkSync(Bun.which("git"), join(box.root, "bin/git"));
  fs.mkdirSync(userFile(box, ".codex"));
  const env = { PATH: `${join(box.root, "bin")}:${dirname(BINARY)}` };
  const { files } = box.data(["hooks", "install", "--agent", "all"], { env });
  expect(files.map(({ agent }) => agent)).toEqual(["claude-code", "codex"]);
  expect(box.data(["hooks", "status"]).agents.map(({ verdict }) => verdict)).toEqual(["in sync", "in sync"]);
});

test("one unreadable file stops the whole install", () => {
  const box = sandbox();
  box.write(userFile(box, ".codex/hooks.json"), "{,}");
  expect(box.json(["hooks", "install", "--agent", "claude-code", "--agent", "codex"]).code).toBe("SETTINGS_INVALID");
  expect(box.exists(LOCAL)).toBe(false);
});

test("an install keeps --strict for each client and scope, until --no-strict", () => {
  const box = sandbox();
  const places = [
    ["--agent", "claude-code", "--scope", "local"],
    ["--agent", "claude-code", "--scope", "user"],
    ["--agent", "copilot"],
    ["--agent", "opencode"],
  ];
  const installAll = (...flags) =>
    places.map((place) => {
      box.data(["hooks", "install", ...place, ...flags]);
      return box.data(["hooks", "status", ...place]).strict;
    });

  box.data(["hooks", "install", "--agent", "claude-code", "--agent", "copilot", "--strict"]);
  expect(installAll()).toEqual([true, false, true, false]);
  installAll("--strict");
  expect(installAll()).toEqual([true, true, true, true]);
  installAll("--no-strict");
  expect(installAll()).toEqual([false, false, false, false]);
  expect(box.json(["hooks", "install", "--strict", "--no-strict"]).code).toBe("USAGE");
});
