import { describe, expect, test } from "bun:test";
import { dirname, join } from "node:path";
import { BINARY } from "../support/sandbox";
import { processIn, project } from "./support";

const inGitBash = (path) => `/${path[0].toLowerCase()}${path.slice(2).replaceAll("\\", "/")}`;

describe.skipIf(process.platform !== "win32")("on Windows", () => {
  test("Git Bash's paths get past neither the gate nor the fence", () => {
    const box = project();
    const tree = box.treeOfSubAgent();
    const shell = (command, fields) => box.objection("Bash", { command }, fields);
    expect(shell(`rm -rf '${inGitBash(tree)}'`)).toContain("Removing the leased worktree");
    expect(shell(`echo > '${inGitBash(box.state)}/trust.json'`)).toContain("changes treeward's state");

    const holder = { agent_id: "a1", cwd: tree };
    expect(shell(`cd '${inGitBash(box.repo)}' && git commit -m x`, holder)).toContain("OUTSIDE_LEASE");
    expect(shell(`git -C '${inGitBash(box.repo)}' commit -m x`, holder)).toContain("OUTSIDE_LEASE");
    expect(shell(`cd '${inGitBash(tree)}' && git commit -m x`, holder)).toBe("");
  });

  test("a tree that another process stands in is reported as in use, and stays whole", async () => {
    const box = project();
    const tree = box.spawn("task");
    const occupant = await processIn(tree);
    const refused = box.json(["worktree", "release", "task"]);
    occupant.kill();
    await occupant.exited;
    expect(refused).toMatchObject({ code: "NOT_REMOVABLE", message: expect.stringContaining("is in use") });
    expect(box.read(join(tree, "README.md"))).toBe("hello\n");
    box.data(["worktree", "release", "task"]);
  });

  test("a refused rename is tried again", async () => {
    const box = project();
    const { leaseId, path } = box.data(["worktree", "spawn", "--rid", "task"]).lease;
    // It lets go a moment after the release has saved the tree, which is the last step before the rename.
    const record = JSON.stringify(join(box.state, "worktree-leases", `${leaseId}.json`));
    const isSaved = `await Bun.file(${record}).json().then((lease) => lease.ending, () => false)`;
    const occupant = await processIn(path, `while (!(${isSaved})) await Bun.sleep(20); await Bun.sleep(300)`);
    const released = box.json(["worktree", "release", "task"]);
    occupant.kill();
    expect(released).toMatchObject({ ok: true });
  });

  test.each([
    ["PowerShell", {}, `o''neil.worktrees\\task' -ErrorAction Stop; `],
    ["Git Bash", { MSYSTEM: "MINGW64" }, `o'\\''neil.worktrees\\task' && `],
  ])("hints suit %s", (_, env, expected) => {
    const { hint } = project({ name: "o'neil" }).data(["worktree", "spawn", "--rid", "task"], { env });
    expect(hint).toContain(expected);
  });

  test("what starts a client suits PowerShell", () => {
    const box = project();
    const { stdout, stderr } = box.run(["hooks", "install", "--agent", "copilot", "--agent", "codex"]);
    expect(stdout + stderr).toContain(`; copilot --add-dir '${box.trees}'`);
    expect(stdout + stderr).toContain(`codex --add-dir '${join(box.repo, ".git")}' --add-dir '${box.trees}'`);
  });

  test("the env file is the same from either shell", () => {
    const box = project({ files: { "treeward.toml": '[worktree]\nports = ["PORT"]\nenv_file = ".env"\n' } });
    box.data(["trust"]);
    expect(box.read(join(box.spawn("task"), ".env"))).toMatch(/^PORT=\d+$/m);
  });

  function installedLine(box, ...folders) {
    box.data(["hooks", "install"], { env: { PATH: [dirname(Bun.which("git")), ...folders].join(";") } });
    return JSON.parse(box.read(box.settings)).hooks.PreToolUse[0].hooks[0].command;
  }

  test("the hook line is for Git Bash where there is one", () => {
    const box = project();
    box.write("../shells/sh.exe", "");
    expect(installedLine(box, join(box.root, "shells"))).toBe(`'${BINARY.replaceAll("\\", "/")}' gate enforce`);
  });

  // Git for Windows brings its own.
  test.skipIf(Bun.which("sh"))("and otherwise for PowerShell", () => {
    expect(installedLine(project())).toBe(`& '${BINARY}' gate enforce`);
  });

  test("a hook finds its client without PowerShell", () => {
    const box = project();
    const env = { PATH: dirname(Bun.which("git")) };
    box.hook(["worktree", "hook", "create"], { hook_event_name: "WorktreeCreate", name: "task" }, { env });
    const [{ leaseId }] = box.data(["worktree", "list"]).leases;
    const { owner } = JSON.parse(box.read(join(box.state, "worktree-leases", `${leaseId}.json`)));
    expect(owner).toMatchObject({ pid: process.pid, started: expect.stringMatching(/^\d{17}0$/) });
  });
});
