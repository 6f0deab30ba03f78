import { describe, expect, test } from "bun:test";
import * as fs from "node:fs";
import { join } from "node:path";
import { trustHash } from "../../../src/agents/codex/trust";
import { BINARY, sandbox } from "../../support/sandbox";
import {
  callHook,
  copyOfBinary,
  editSettings,
  grantOneAdd,
  LOCAL,
  RAW_ADD,
  settingsIn,
  userFile,
} from "../wiring/support";
import { fault, faults, faultsAfterFix, wired } from "./support";

const SHARED = ".claude/settings.json";

test("a fresh install is green, under a first line for bug reports", () => {
  const box = wired();
  expect(faults(box)).toEqual([]);
  const { stdout } = box.run(["doctor"]);
  expect(stdout).toMatch(/^treeward \d\S+, \w+\/\w+, git \d+\.\d+\.\d+\n/);
  expect(stdout).toMatch(/^ok +claude-code gate /m);
});

test("proving the gate spends no grant and records no event", () => {
  const box = wired();
  grantOneAdd(box);
  const log = () => box.run(["audit", "log", "--json"]).stdout;
  const before = log();
  expect(faults(box)).toEqual([]);
  expect(log()).toBe(before);
  expect(callHook(box, LOCAL, "PreToolUse", { tool_name: "Bash", tool_input: { command: RAW_ADD } }).stdout).toBe("");
});

describe("the machine", () => {
  function pathWith(box, programs) {
    const bin = join(box.root, "bin");
    fs.mkdirSync(bin);
    for (const program of programs) fs.symlinkSync(Bun.which(program), join(bin, program));
    return { env: { PATH: bin } };
  }

  test("no git", () => {
    const box = wired();
    expect(faults(box, pathWith(box, ["sh"]))).toEqual([fault("git", "fail", "not found", "Install git")]);
  });

  test("an old git", () => {
    const box = wired();
    const options = pathWith(box, ["sh"]);
    const script = `#!/bin/sh\n[ "$1" = --version ] && echo git version 2.30.2 || exec ${Bun.which("git")} "$@"\n`;
    fs.writeFileSync(join(options.env.PATH, "git"), script, { mode: 0o755 });
    expect(faults(box, options)).toEqual([fault("git", "fail", "2.30.2")]);
  });

  test("no sh", () => {
    const box = wired();
    expect(faults(box, pathWith(box, ["git"]))).toEqual([fault("sh", "warn", "not found")]);
  });

  test("no repository", () => {
    const box = sandbox();
    expect(faults(box, { cwd: box.home })).toEqual([fault("repository", "fail", "not in a git repository")]);
  });

  test("a bad config", () => {
    const box = wired();
    box.write("treeward.toml", "[worktree]\nmax_activ = 3");
    expect(faults(box)).toEqual([fault("config", "fail", 'Did you mean "max_active"')]);
  });
});

describe("the root", () => {
  test("missing", () => {
    const box = wired();
    fs.rmdirSync(box.trees);
    expect(faults(box)).toEqual([fault("root", "fail", "missing", "mkdir")]);
    expect(faultsAfterFix(box)).toEqual([]);
  });

  test("a file in its place, which --fix leaves", () => {
    const box = wired();
    fs.rmdirSync(box.trees);
    box.write(box.trees, "mine");
    expect(faultsAfterFix(box)).toEqual([fault("root", "fail", "not a folder")]);
  });

  test.skipIf(process.getuid() === 0)("unwritable", () => {
    const box = wired();
    fs.chmodSync(box.trees, 0o555);
    expect(faults(box)).toEqual([fault("root", "fail", "not writable", "chmod")]);
  });
});

describe("hooks that --fix repairs", () => {
  test("never installed", () => {
    const box = sandbox();
    expect(faults(box)).toContainEqual(fault("claude-code hooks", "fail", "absent", "treeward hooks install"));
    expect(faultsAfterFix(box)).toEqual([]);
  });

  test.each([
    ["SessionEnd hook is missing", ({ hooks }) => delete hooks.SessionEnd],
    ["matcher was changed", ({ hooks }) => Object.assign(hooks.PreToolUse[0], { matcher: "Write" })],
    ["doubled", ({ hooks }) => hooks.WorktreeCreate.push(hooks.WorktreeCreate[0])],
    ["permissions.deny lacks", ({ permissions }) => permissions.deny.pop()],
  ])("%s, keeping --strict", (detail, edit) => {
    const box = wired({}, "--strict");
    const installed = settingsIn(box);
    editSettings(box, edit);
    expect(faults(box)).toEqual([fault("claude-code hooks", "fail", detail, "hooks install --strict")]);
    expect(box.data(["doctor", "--fix"]).fixed).toHaveLength(1);
    expect(settingsIn(box)).toEqual(installed);
  });

  test("a binary that moved", () => {
    const box = sandbox();
    const binary = copyOfBinary(box);
    box.exec([binary, "hooks", "install"]);
    fs.rmSync(binary);
    expect(faults(box)).toEqual([fault("claude-code hooks", "fail", `${binary}, which no longer exists`)]);
    expect(faultsAfterFix(box)).toEqual([]);
  });

  test("a command that is not this treeward is reported, never run", () => {
    const box = wired();
    box.write("treeward", "#!/bin/sh\ntouch ran\n");
    box.sh("chmod +x treeward");
    box.write(LOCAL, box.read(LOCAL).replaceAll(BINARY, "./treeward"));
    expect(faults(box)).toEqual([fault("claude-code hooks", "fail", "is not this treeward")]);
    expect(box.exists("ran")).toBe(false);
  });
});

describe("settings that --fix leaves to the person", () => {
  const rival = { hooks: { WorktreeCreate: [{ hooks: [{ type: "command", command: "make-tree.sh" }] }] } };
  const ours = { hooks: { PreToolUse: [{ hooks: [{ type: "command", command: "treeward gate enforce" }] }] } };
  test.each([
    [{ disableAllHooks: true }, fault("claude-code enabled", "fail", "disableAllHooks")],
    [rival, fault("claude-code create hook", "fail", "make-tree.sh")],
    [ours, fault("claude-code doubled", "warn", "doubled")],
    [{ permissions: { deny: ["UseSkill(a:b)"] } }, fault("claude-code deny rule", "warn", "inert", "to Skill(a:b)")],
    [{ model: 5 }, fault("claude-code settings", "warn", "model must be a string")],
  ])("%j", (settings, expected) => {
    const box = wired();
    box.write(SHARED, settings);
    box.git("add", SHARED);
    expect(faultsAfterFix(box)).toEqual([expected]);
    expect(box.read(SHARED)).toBe(JSON.stringify(settings));
  });

  test("a comment in the file that holds our hooks", () => {
    const box = wired();
    box.write(LOCAL, `// mine\n${box.read(LOCAL)}`);
    expect(faultsAfterFix(box)).toEqual([fault("claude-code settings", "fail", "line 1, column 1: a comment")]);
  });

  test("the nearer scope can switch hooks on again", () => {
    const box = wired();
    box.write(userFile(box, ".claude/settings.json"), { disableAllHooks: true });
    editSettings(box, (settings) => Object.assign(settings, { disableAllHooks: false }));
    expect(faults(box)).toEqual([]);
  });
});

describe("the other agents", () => {
  test("Codex fails until the person trusts each hook as it now stands", () => {
    const box = wired({}, "--agent", "codex");
    const [file, config] = ["hooks.json", "config.toml"].map((name) => userFile(box, `.codex/${name}`));
    expect(faultsAfterFix(box)).toEqual([fault("codex trust", "fail", "PreToolUse", "/hooks")]);
    expect(box.exists(config)).toBe(false);

    const tables = Object.entries(settingsIn(box, file).hooks).flatMap(([event, groups]) =>
      groups.map(({ matcher, hooks }, group) => {
        const key = `${file}:${event.replace(/\B[A-Z]/g, "_$&").toLowerCase()}:${group}:0`;
        return `[hooks.state."${key}"]\ntrusted_hash = "${trustHash({ event, matcher, fields: hooks[0] })}"\n`;
      }),
    );
    box.write(config, tables.join(""));
    expect(faults(box)).toEqual([]);
    box.write(config, `${tables.join("")}enabled = false\n`);
    expect(faults(box)).toEqual([fault("codex trust", "fail", ": PostToolUse.")]);
  });

  test("Gemini is green until its hooks are switched off, or its settings gain a BOM", () => {
    const box = wired({}, "--agent", "gemini");
    const file = userFile(box, ".gemini/settings.json");
    expect(faults(box)).toEqual([]);
    editSettings(box, (settings) => Object.assign(settings, { hooksConfig: { enabled: false } }), file);
    box.write(file, `\ufeff${box.read(file)}`);
    expect(faults(box)).toEqual([
      fault("gemini settings", "fail", "byte order mark"),
      fault("gemini enabled", "fail", "hooksConfig.enabled"),
    ]);
  });
});
