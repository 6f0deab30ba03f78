import { describe, expect, test } from "bun:test";
import * as fs from "node:fs";
import { join } from "node:path";
import { BINARY, sandbox } from "../../support/sandbox";
import { callHook, DENY_RULE, editSettings, LOCAL, RAW_ADD, settingsIn, userFile } from "./support";

const install = (box, ...flags) => box.data(["hooks", "install", ...flags]);
const uninstall = (box, ...flags) => box.data(["hooks", "uninstall", ...flags]);
const status = (box, ...flags) => box.data(["hooks", "status", ...flags]);
const theirHook = { matcher: "Bash", hooks: [{ type: "command", command: "other-tool gate enforce" }] };
const THEIRS = { model: "opus", permissions: { deny: ["Read(.env)"] }, hooks: { PreToolUse: [theirHook] } };

test("a local install writes every hook, the deny rule and the root, and git sees nothing", () => {
  const box = sandbox();
  install(box);
  const { hooks, permissions } = settingsIn(box);
  const entry = (words) => [{ type: "command", command: `'${BINARY}' ${words}`, timeout: 600 }];
  const inBackground = [{ ...entry("session hook")[0], async: true }];
  expect(hooks).toEqual({
    PreToolUse: [
      {
        matcher:
          "^(Bash|PowerShell|Monitor|Write|Edit|MultiEdit|NotebookEdit|Skill|Agent|EnterWorktree|SendMessage|mcp__.*)$",
        hooks: entry("gate enforce"),
      },
    ],
    PreSkillShellCommand: [{ hooks: entry("gate enforce") }],
    PostToolUse: [{ matcher: "Agent|EnterWorktree|ExitWorktree", hooks: entry("session hook") }],
    SessionStart: [{ hooks: entry("session hook") }],
    SessionEnd: [{ hooks: entry("session hook") }],
    SubagentStart: [{ hooks: entry("session hook") }],
    SubagentStop: [{ hooks: entry("session hook") }],
    UserPromptSubmit: [{ hooks: entry("session hook") }],
    Stop: [{ hooks: entry("session hook") }],
    StopFailure: [{ hooks: entry("session hook") }],
    Interrupt: [{ hooks: entry("session hook") }],
    PermissionRequest: [{ hooks: inBackground }],
    Notification: [{ matcher: "permission_prompt|elicitation_dialog", hooks: inBackground }],
    Elicitation: [{ hooks: inBackground }],
    ElicitationResult: [{ hooks: inBackground }],
    PostToolBatch: [{ hooks: inBackground }],
    WorktreeCreate: [{ hooks: entry("worktree hook create") }],
    WorktreeRemove: [{ hooks: entry("worktree hook remove") }],
  });
  expect(permissions).toEqual({ deny: [DENY_RULE], additionalDirectories: [box.trees] });
  expect(box.exists(box.trees)).toBe(true);
  expect(box.git("status", "--porcelain")).toBe("");
});

test("uninstalling leaves no file, folder or exclude line that the install made", () => {
  const box = sandbox();
  const excludes = box.read(".git/info/exclude");
  install(box);
  box.write("treeward.toml", "a broken configuration is no obstacle");
  uninstall(box);
  expect(box.exists(".claude")).toBe(false);
  expect(box.read(".git/info/exclude")).toBe(excludes);
  expect(box.exists(box.trees)).toBe(true);
});

test("from a linked worktree, the main checkout's settings are written", () => {
  const box = sandbox();
  box.git("worktree", "add", "-q", "../linked");
  box.data(["hooks", "install"], { cwd: join(box.root, "linked") });
  expect([box.exists(LOCAL), box.exists("../linked/.claude")]).toEqual([true, false]);
});

describe("install then uninstall gives the original bytes", () => {
  test.each([
    ["two spaces", `${JSON.stringify(THEIRS, null, 2)}\n`],
    ["tabs, CRLF and a BOM", `\ufeff${JSON.stringify(THEIRS, null, "\t").replaceAll("\n", "\r\n")}\r\n`],
    ["one line", JSON.stringify(THEIRS)],
    ["empty containers", '{\n    "hooks": { "PreToolUse": [ ] },\n    "permissions": {\n    }\n}'],
    ["an empty object", "{ }\n"],
    ["a blank file", "\n"],
    ["a repeated key", '{"hooks": {"Stop": []}, "hooks": {}}'],
    ["the same skill already denied", `{"permissions": {"deny": ["${DENY_RULE}"]}}`],
  ])("%s", (_, original) => {
    const box = sandbox();
    box.write(LOCAL, original);
    install(box);
    expect(status(box).verdict).toBe("in sync");
    expect(install(box).changed).toBe(false);
    uninstall(box);
    expect(box.read(LOCAL)).toBe(original);
  });
});

test("new lines follow the file's indentation and line ends, and the other entries stay", () => {
  const box = sandbox();
  const format = (settings) => JSON.stringify(settings, null, "\t").replaceAll("\n", "\r\n");
  box.write(LOCAL, format(THEIRS));
  install(box);
  expect(box.read(LOCAL)).toBe(format(settingsIn(box)));
  expect(settingsIn(box).hooks.PreToolUse[0]).toEqual(theirHook);
});

test("what the person adds after the install survives the uninstall", () => {
  const box = sandbox();
  install(box);
  editSettings(box, ({ hooks, permissions }) => {
    permissions.deny.push("Read(.env)");
    hooks.PreToolUse[0].hooks.push(theirHook.hooks[0]);
  });
  uninstall(box);
  expect(settingsIn(box)).toEqual({
    hooks: { PreToolUse: [{ matcher: expect.any(String), hooks: theirHook.hooks }] },
    permissions: { deny: ["Read(.env)"] },
  });
  expect(box.git("status", "--porcelain")).toBe("");
});

test("a symlink into dotfiles stays a link, and the file keeps its mode", () => {
  const box = sandbox();
  const real = userFile(box, "dotfiles/claude.json");
  box.write(real, "{}");
  box.sh(`chmod 600 ${real} && mkdir .claude && ln -s ${real} ${LOCAL}`);
  for (const step of [install, uninstall]) {
    expect(step(box).changed).toBe(true);
    expect(fs.readlinkSync(join(box.repo, LOCAL))).toBe(real);
    expect(fs.statSync(real).mode & 0o777).toBe(0o600);
  }
  expect(box.read(real)).toBe("{}");
});

test.each([
  ['{\n  // mine\n  "model": "opus"\n}', "line 2, column 3: a comment"],
  ['{\r\n  "model": "opus",\r\n}', "line 2, column 18: a trailing comma"],
  ['{"model": “opus”}', "line 1, column 11: JSON needs straight double quotes"],
  ['{"model": "opus"', "line 1, column 17: not valid JSON"],
  ["[]", "must be one JSON object"],
  ['{\n"hooks": []}', "line 2, column 10: hooks must be an object"],
  ['{"hooks": {"PreToolUse": [{"command": "x"}]}}', 'hooks.PreToolUse.0 must be an object with a "hooks" list'],
  ['{"model": 5}', "model must be a string"],
  [Buffer.from("\ufeff{}", "utf16le"), "UTF-16"],
])("settings that the client would drop are refused: %#", (content, message) => {
  const box = sandbox();
  box.write(LOCAL, content);
  expect(box.json(["hooks", "install"])).toMatchObject({
    code: "SETTINGS_INVALID",
    message: expect.stringContaining(message),
  });
  expect(fs.readFileSync(join(box.repo, LOCAL))).toEqual(Buffer.from(content));
  expect(box.exists(box.trees)).toBe(false);
});

test("--dry-run shows the diff and makes nothing", () => {
  const box = sandbox();
  const { stdout } = box.run(["hooks", "install", "--dry-run"]);
  expect(stdout).toContain(`+++ ${join(box.repo, LOCAL)}`);
  expect(stdout).toMatch(/^\+.*gate enforce/m);
  expect([".claude", box.trees, box.state].filter(box.exists)).toEqual([]);
});

test("--strict makes only the gate block on failure, and is no drift", () => {
  const box = sandbox();
  install(box, "--strict");
  expect(box.read(LOCAL).match(/"onFailure": "block"/g)).toHaveLength(2);
  expect(settingsIn(box).hooks.PreToolUse[0].hooks[0].onFailure).toBe("block");
  expect(settingsIn(box).hooks.PreSkillShellCommand[0].hooks[0].onFailure).toBe("block");
  expect(status(box)).toMatchObject({ verdict: "in sync", strict: true });
});

test("status follows the list of denied skills, and installing again repairs drift", () => {
  const box = sandbox({ config: '[gate]\ndenied_skills = ["old"]' });
  expect(status(box)).toMatchObject({ verdict: "absent", permissionsDenyOnDisk: [] });
  install(box);
  box.write("treeward.toml", '[gate]\ndenied_skills = ["new"]');
  expect(status(box)).toMatchObject({
    verdict: "drifted",
    permissionsDenyEntries: [DENY_RULE, "Skill(new)"],
    permissionsDenyOnDisk: [DENY_RULE, "Skill(old)"],
  });
  install(box);
  expect(status(box).verdict).toBe("in sync");
  expect(settingsIn(box).permissions.deny).toEqual([DENY_RULE, "Skill(new)"]);
});

test("the user scope needs no repository, follows CLAUDE_CONFIG_DIR and takes nothing from a repository", () => {
  const box = sandbox({ config: '[gate]\ndenied_skills = ["mine"]' });
  const env = { CLAUDE_CONFIG_DIR: userFile(box, "claude") };
  expect(box.json(["hooks", "install"], { cwd: box.home }).nextActions).toEqual([
    "treeward hooks install --scope user",
  ]);
  box.data(["hooks", "install", "--scope", "user"], { env, cwd: box.home });
  expect(box.data(["hooks", "install", "--scope", "user"], { env }).changed).toBe(false);
  expect(settingsIn(box, userFile(box, "claude/settings.json")).permissions).toEqual({ deny: [DENY_RULE] });
  box.data(["hooks", "uninstall", "--scope", "user"], { env });
  expect(box.exists(env.CLAUDE_CONFIG_DIR)).toBe(false);
});

test("two scopes get the same commands, which the client runs once", () => {
  const box = sandbox();
  install(box);
  install(box, "--scope", "user");
  expect(settingsIn(box, userFile(box, ".claude/settings.json")).hooks).toEqual(settingsIn(box).hooks);
  expect(box.json(["hooks", "uninstall"]).nextActions).toEqual(["treeward hooks uninstall --scope user"]);
});

test("spaces, quotes and non-ASCII in every path, through a symlink that is kept", () => {
  const box = sandbox({ name: `it's "my" äpp $HOME` });
  const link = join(box.repo, "..", `bin "é" it's $(x)`, "treeward");
  box.write(`${link}.txt`, "");
  fs.symlinkSync(BINARY, link);
  expect(box.exec([link, "hooks", "install"]).exitCode).toBe(0);
  expect(box.read(LOCAL)).not.toContain(BINARY);
  expect(status(box).verdict).toBe("in sync");
  const answer = callHook(box, LOCAL, "PreToolUse", { tool_name: "Bash", tool_input: { command: RAW_ADD } });
  expect(answer.json.hookSpecificOutput.permissionDecision).toBe("deny");
  expect(callHook(box, LOCAL, "WorktreeCreate", { name: "x" }).stdout).toBe(`${join(box.trees, "x")}\n`);
  uninstall(box);
  expect(box.exists(LOCAL)).toBe(false);
});

test("uninstall reaches the copies in worktrees, which keep the rest and can still be released", () => {
  const box = sandbox({ files: { ".gitignore": LOCAL, ".worktreeinclude": LOCAL, [LOCAL]: '{ "model": "mine" }' } });
  box.data(["hooks", "install"]);
  const copy = join(box.data(["worktree", "spawn", "--rid", "task"]).lease.path, LOCAL);
  expect(box.read(copy)).toContain("gate enforce");
  box.data(["hooks", "uninstall"]);
  expect(settingsIn(box, copy)).toEqual({ model: "mine" });
  box.data(["worktree", "release", "task"]);
});
