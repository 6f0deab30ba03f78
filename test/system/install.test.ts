import { describe, expect, setDefaultTimeout, test } from "bun:test";
import * as fs from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { version } from "../../package.json";
import { machineWith } from "./machine";

// These download and build.
setDefaultTimeout(900_000);

const NEWER = "99.0.0";
const SETTINGS = ".claude/settings.local.json";
const THIS_PLATFORM = `${process.platform === "darwin" ? "macos" : process.platform}-${process.arch}`;

/** Each takes a machine and installs the version that its source is at. */
const INSTALLS = {
  "the archive": {
    needs: ["bun", "file", "tar", "gzip"],
    install({ must, source, bin, box }) {
      must(["bun", "install", "--frozen-lockfile"]);
      must(["bun", "run", "release", THIS_PLATFORM]);
      const [sum, archive] = box.read(join(source, "dist/SHA256SUMS")).trim().split("  ");
      expect(Bun.SHA256.hash(fs.readFileSync(join(source, "dist", archive)), "hex")).toBe(sum);
      fs.mkdirSync(bin, { recursive: true });
      must(["tar", "-xzf", join("dist", archive), "-C", bin, "treeward"]);
    },
  },
  "the package from npm pack": {
    needs: ["node", "npm"],
    install({ must, source, box }) {
      must(["npm", "ci"]);
      const tarball = must(["npm", "pack"]).split("\n").at(-1);
      must(["npm", "install", "--global", join(source, tarball)], { cwd: box.home });
    },
  },
  "a git URL": {
    needs: ["node", "npm"],
    install({ must, source, box }) {
      must(["npm", "install", "--global", `git+${pathToFileURL(source)}`], { cwd: box.home });
    },
  },
  "scripts/install with only npm": { needs: ["node", "npm"], install: ({ must }) => must(["scripts/install"]) },
  "scripts/install with only Bun": { needs: ["bun"], install: ({ must }) => must(["scripts/install"]) },
};

test.each(Object.keys(INSTALLS))("installed from %s, it does the main job before and after an upgrade", (way) => {
  const { needs, install } = INSTALLS[way];
  const machine = machineWith(...needs);
  const { box, source } = machine;
  const withoutTheSource = (check) => {
    fs.renameSync(source, `${source}.away`);
    check();
    fs.renameSync(`${source}.away`, source);
  };

  install(machine);
  expect(box.exists(join(source, ".claude"))).toBe(false);
  withoutTheSource(() => {
    expect(box.exec(["treeward", "hooks", "install"]).exitCode).toBe(0);
    expectMainJob(box, version);
  });

  const settings = box.read(SETTINGS);
  machine.setVersion(NEWER);
  install(machine);
  withoutTheSource(() => expectMainJob(box, NEWER));
  expect(box.read(SETTINGS)).toBe(settings);
});

function expectMainJob(box, release) {
  const { hooks } = JSON.parse(box.read(SETTINGS));
  const lines = Object.values(hooks).flatMap((groups) => groups.flatMap(({ hooks }) => hooks));
  const [program, ...others] = new Set(lines.map(({ command }) => /^'([^']+)'( [a-z-]+)+$/.exec(command)?.[1]));
  expect(others).toEqual([]);
  expect(Bun.spawnSync(["file", "--brief", "-L", program]).stdout.toString()).toMatch(/^(ELF|Mach-O)/);
  expect(box.exec([program, "--version"]).stdout).toBe(`treeward ${release}\n`);

  const { checks } = box.exec(["treeward", "doctor", "--json"]).json.data;
  expect(checks.filter(({ status }) => status !== "ok")).toEqual([]);

  const call = { tool_name: "Bash", tool_input: { command: "git worktree add ../raw" }, tool_use_id: release };
  const stdin = { hook_event_name: "PreToolUse", session_id: "s", cwd: box.repo, ...call };
  expect(box.exec(["sh", "-c", hooks.PreToolUse[0].hooks[0].command], { stdin }).json.hookSpecificOutput).toMatchObject(
    {
      permissionDecision: "deny",
      permissionDecisionReason: expect.stringContaining("treeward spawn"),
    },
  );

  const tree = box.exec(["treeward", "worktree", "spawn", "--rid", `on-${release}`]).stdout.trim();
  expect(tree).toStartWith(box.trees);
  expect(box.read(join(tree, "README.md"))).toBe("hello\n");
}

describe("scripts/install", () => {
  test("wires the repository it is given, from wherever it is called", () => {
    const { must, source, box } = machineWith("bun");
    expect(must([join(source, "scripts/install"), "."], { cwd: box.repo })).not.toContain("not on your PATH");
    expectMainJob(box, version);
    expect(must(["git", "status", "--porcelain"])).toBe("");
  });

  test("says what to add to PATH and what to run next, and replaces a binary that is running", async () => {
    const { must, box } = machineWith("bun");
    const env = { TREEWARD_BIN_DIR: join(box.home, "my $tools") };
    const binary = join(env.TREEWARD_BIN_DIR, "treeward");
    const said = must(["scripts/install"], { env });
    expect(said).toContain("treeward hooks install");
    expect(must(["sh", "-c", `${/export PATH=.*/.exec(said)[0]}; command -v treeward`])).toBe(binary);

    // A gate that waits for its payload.
    const running = Bun.spawn([binary, "gate", "enforce"], { cwd: box.repo, env: box.env, stdin: "pipe" });
    must(["scripts/install"], { env });
    const call = { tool_name: "Bash", tool_input: { command: "git worktree add ../raw" } };
    running.stdin.write(JSON.stringify({ hook_event_name: "PreToolUse", session_id: "s", cwd: box.repo, ...call }));
    running.stdin.end();
    expect(await running.stdout.text()).toContain('"deny"');
    expect(fs.readdirSync(env.TREEWARD_BIN_DIR)).toEqual(["treeward"]);
  });

  test("installs nothing for a folder that is no repository, or without npm and Bun", () => {
    const { attempt, bin, box } = machineWith();
    const refusal = (cause) => ({ exitCode: 1, stderr: expect.stringContaining(cause) });
    expect(attempt(["scripts/install", box.home])).toMatchObject(refusal("is not a git repository"));
    expect(attempt(["scripts/install", box.repo])).toMatchObject(refusal("needs npm or Bun"));
    expect(box.exists(bin)).toBe(false);
  });
});

test.each([["node", "npm"], ["bun"]].map((tools) => [tools]))("scripts/test sets itself up with only %j", (tools) => {
  const { stderr, exitCode } = machineWith("bash", ...tools).attempt(["scripts/test", "cli.test.ts"]);
  expect(stderr).toMatch(/ [1-9]\d* pass\n 0 fail/);
  expect(exitCode).toBe(0);
});

test.each(["package-lock.json", "bun.lock"])("%s records no registry address", async (name) => {
  expect(await Bun.file(join(import.meta.dir, "../..", name)).text()).not.toMatch(/"resolved"|\.tgz/);
});
