// What the clients' sandbox settings change: where Claude Code's own trees go, and what doctor says.

import { describe, expect, test } from "bun:test";
import { dirname, join } from "node:path";
import { FOLDER_PREFIX } from "../../../src/engine/lifecycle/spares/make";
import { BINARY } from "../../support/sandbox";
import { fault, faults, wired } from "../doctor/support";
import { canUnshare, project } from "../leases/support";
import { withSpares } from "../spares/support";

const [ON, OFF] = [true, false].map((enabled) => ({ sandbox: { enabled } }));
const [USER, SHARED, LOCAL] = ["../home/.claude/settings.json", ".claude/settings.json", ".claude/settings.local.json"];
const innerRoot = (box) => join(box.repo, ".claude/worktrees");

describe("Claude Code's own trees", () => {
  test.each([
    [{ [USER]: ON }, true],
    [{ [SHARED]: ON }, true],
    [{ [LOCAL]: ON, [SHARED]: OFF }, true],
    [{ [LOCAL]: OFF, [USER]: ON }, false],
    [{ [USER]: `\uFEFF${JSON.stringify(ON)}\r\n` }, true],
    [{}, false],
  ])("with %j lie in its own folder: %p", (files, isInner) => {
    const box = project();
    for (const [file, settings] of Object.entries(files)) box.write(file, settings);
    expect(dirname(box.create("agent-a1").path)).toBe(isInner ? innerRoot(box) : box.trees);
    expect(box.git("status", "--porcelain", "-uall")).not.toContain("worktrees");
    expect(dirname(box.spawn().path)).toBe(box.trees);
  });

  test("stay in a root that the person chose", () => {
    const box = project({ settings: '[worktree]\nroot = "../mine"' });
    box.write(USER, ON);
    expect(box.create("one").path).toBe(join(box.root, "mine/one"));
  });

  test.each([
    ["a link", "mkdir ../elsewhere; ln -s ../../elsewhere .claude/worktrees"],
    ["files", "mkdir .claude/worktrees; touch .claude/worktrees/notes"],
  ])("do not go where the repository tracks %s", (_, script) => {
    const box = project({ files: { [SHARED]: ON } });
    box.sh(`${script}; git add -A; git commit -qm more`);
    expect(dirname(box.create("one").path)).toBe(box.trees);
  });

  test("are restored, watched and purged there, even once the sandbox is off", () => {
    const box = project();
    box.write(USER, ON);
    const { path } = box.create("one");
    box.write(USER, OFF);
    expect(dirname(box.create("two").path)).toBe(box.trees);
    box.must("release", "one");
    box.sh("rm -r .claude/worktrees");
    expect(box.must("restore", "one").lease.path).toBe(path);

    box.write(".claude/worktrees/stray/file", "x");
    expect(box.must("list").strays).toMatchObject([{ path: join(innerRoot(box), "stray") }]);
    box.sh("rm -r .claude/worktrees/stray");
    box.data(["uninstall", "--purge", "--yes"]);
    expect([box.exists(innerRoot(box)), box.read(".git/info/exclude").includes("worktrees")]).toEqual([false, false]);
  });

  test("lead a purge nowhere once the repository has put a link in their place", () => {
    const box = project();
    box.write(USER, ON);
    box.must("release", box.create("one").leaseId);
    box.sh(`mkdir ../elsewhere; rm -r .claude/worktrees; ln -s ../../elsewhere .claude/worktrees
      git add -f .claude/worktrees; git commit -qm link`);
    box.data(["uninstall", "--purge", "--yes"]);
    expect(box.exists("../elsewhere")).toBe(true);
  });

  test("come from spares, which follow them from the session's start", async () => {
    const box = withSpares();
    box.write(USER, ON);
    box.hook("session hook", { hook_event_name: "SessionStart", source: "startup" });
    await box.refilled(1);
    const [spare] = box.spares();
    expect([dirname(spare.path), box.git("status", "--porcelain")]).toEqual([innerRoot(box), ""]);
    const lease = box.create("agent-a1");
    expect([box.cameFrom(lease, spare), box.sh("sh node_modules/tool", lease.path)]).toEqual([true, "hello"]);
    box.drain();
  });

  test("leave no dead link under a spare's name", () => {
    const box = project();
    box.write(USER, ON);
    box.must("release", box.create("one").leaseId);
    box.sh(`ln -s one ${FOLDER_PREFIX}0123`, innerRoot(box));
    box.must("gc");
    expect(box.sh("ls -A", innerRoot(box))).toBe("");
  });

  test("share a spare with spawn, if nothing was prepared in it", () => {
    const box = withSpares({ prepare: [] });
    box.write(USER, ON);
    box.create("one");
    const [spare] = box.warm();
    const inode = box.sh(`ls -di ${spare.path}`).split(" ")[0];
    expect([dirname(spare.path), box.sh(`ls -di ${box.spawn().path}`)]).toEqual([
      innerRoot(box),
      `${inode} ${box.trees}/task`,
    ]);
    box.drain();
  });
});

describe("doctor", () => {
  const sandboxFaults = (box, env = {}) => faults(box, { env }).filter(({ name }) => name.endsWith(" sandbox"));

  test("says what Claude Code's sandbox refuses, until it is opened", () => {
    const box = wired({ config: '[worktree]\nroot = "../mine"' });
    box.write(USER, ON);
    expect(faults(box)).toMatchObject([
      fault("claude-code sandbox", "warn", "cannot commit", ".claude/worktrees"),
      fault("claude-code sandbox", "warn", "spawn, release and land", "excludedCommands"),
    ]);
    box.write(SHARED, { sandbox: { excludedCommands: ["treeward *", "git *"] } });
    expect(faults(box)).toEqual([]);
  });

  test("knows the sandboxes of Codex, Copilot and Gemini", () => {
    const box = wired({}, "--agent", "codex", "--agent", "copilot", "--agent", "gemini");
    expect(sandboxFaults(box)).toEqual([]);
    const mode = 'sandbox_mode = "workspace-write"';
    box.write("../home/.codex/config.toml", mode);
    box.write("../home/.copilot/settings.json", ON);
    box.write(".gemini/settings.json", { ...JSON.parse(box.read(".gemini/settings.json")), tools: { sandbox: true } });
    expect(sandboxFaults(box)).toMatchObject([
      fault("codex sandbox", "warn", "read-only", `--add-dir ${join(box.repo, ".git")}`),
      fault("gemini sandbox", "warn", "tools.sandbox"),
      fault("copilot sandbox", "warn", "hides", `--add-dir ${box.trees}`),
    ]);

    const roots = JSON.stringify([join(box.repo, ".git"), box.trees]);
    box.write("../home/.codex/config.toml", `${mode}\n[sandbox_workspace_write]\nwritable_roots = ${roots}`);
    expect(sandboxFaults(box, { GEMINI_SANDBOX: "false" })).toMatchObject([{ name: "copilot sandbox" }]);
  });
});

describe.if(canUnshare)("Claude Code's managed settings", () => {
  /** Runs treeward where `../etc` lies over the machine's own. */
  const managed = (box, files, args, options = {}) => {
    for (const [name, settings] of Object.entries(files)) box.write(`../etc/claude-code/${name}`, settings);
    const script = `mount -t overlay -o lowerdir=${box.root}/etc:/etc none /etc; exec "$0" "$@"`;
    return box.exec(["unshare", "-m", "sh", "-ec", script, BINARY, ...args], options);
  };
  const ONLY_MANAGED = { allowManagedHooksOnly: true };

  test.each([
    [{ "managed-settings.json": { disableAllHooks: false, ...ONLY_MANAGED } }, "allowManagedHooksOnly"],
    [{ "managed-settings.d/10-hooks.json": ONLY_MANAGED }, "10-hooks.json"],
    [{ "managed-settings.json": { disableAllHooks: true } }, "disableAllHooks"],
  ])("fail doctor when they switch our hooks off: %j", (files, named) => {
    const { checks } = managed(wired(), files, ["doctor", "--json"]).json.data;
    expect(checks.filter(({ status }) => status !== "ok")).toMatchObject([
      fault("claude-code enabled", "fail", named, "Ask whoever manages"),
    ]);
  });

  test("do not if our hooks are among them, and the key counts nowhere else", () => {
    const box = wired();
    box.write(USER, ONLY_MANAGED);
    expect(faults(box)).toEqual([]);
    const files = { "managed-settings.json": { ...ONLY_MANAGED, hooks: JSON.parse(box.read(LOCAL)).hooks } };
    expect(managed(box, files, ["doctor"]).exitCode).toBe(0);
  });

  test("turn the sandbox on over the person's", () => {
    const box = project();
    box.write(LOCAL, OFF);
    const stdin = { session_id: "s1", cwd: box.repo, name: "one" };
    const { stdout } = managed(box, { "managed-settings.json": ON }, ["worktree", "hook", "create"], { stdin });
    expect(stdout.trim()).toBe(join(innerRoot(box), "one"));
  });
});
