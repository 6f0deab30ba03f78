// Commands under real read-only mounts, and under a root that is only in memory.

import { describe, expect, test } from "bun:test";
import { join } from "node:path";
import { BINARY, eventually } from "../../support/sandbox";
import { canUnshare, commit, project } from "../leases/support";

const IN_CLAUDE = { CLAUDECODE: "1", SANDBOX_RUNTIME: "1" };

/** Runs a treeward command line with these paths mounted read-only. */
function withReadOnly(box, paths, line, env = IN_CLAUDE) {
  const mounts = paths.map((path) => `mount --bind -o ro '${path}' '${path}'`).join("; ");
  return box.exec(["unshare", "-m", "sh", "-ec", `${mounts}; cd "$PWD"; "$0" --json ${line}`, BINARY], { env }).json;
}

/** Every name, and the content of every file, in the repository and beside it. */
/** The log is compared by its entries, since one that is called off leaves a trace in the file's bytes. */
const everything = (box) =>
  box.sh(
    "find app* -path '*/locks' -prune -o -name 'log.sqlite*' -o -type f -exec cksum {} + -o -print | sort",
    box.root,
  ) + JSON.stringify(box.data(["log"]).entries);

/** Something for each command to do. */
async function busyProject() {
  const box = project();
  box.data(["hooks", "install"]);
  for (const name of ["landed", "task"]) commit(box, box.spawn(name).path, name);
  box.must("land", "landed");
  box.must("checkpoint", "task");
  box.write(join(box.trees, "task/draft"), "work");
  box.spawnLeaked("leaked");
  box.sh("git worktree add -q ../app.worktrees/raw; git worktree add -q ../stale; rm -r ../stale");
  await eventually(() => expect(box.sh("ls -A trash", box.state)).toBe(""));
  box.configure("[worktree]\nspares = 1");
  return box;
}

describe.if(canUnshare)("a command that may not write what it needs", () => {
  const ADDING = ["spawn new", "restore landed", "warm", "land --undo"].map((line) => `worktree ${line}`);
  const REMOVING = ["release task --force", "release --all", "discard task", "land task -m Finish"];
  const OF_ROOT = [
    ...ADDING,
    ...REMOVING.map((line) => `worktree ${line}`),
    "sub-agent dispatch --role qa --rid R-1 --prompt Test -- true",
    "uninstall --purge --yes",
  ];
  const OF_GIT = ["adopt ../app.worktrees/raw", "gc", "prune", "rewind task"].map((line) => `worktree ${line}`);

  test.each([
    [".git/worktrees", [...OF_ROOT, ...OF_GIT, "uninstall"]],
    [".git", [...OF_ROOT, ...OF_GIT, "uninstall", "worktree checkpoint task"]],
    ["../app.worktrees", [...OF_ROOT, "worktree rewind task", "worktree gc"]],
  ])("changes nothing and names the setting, with %s read-only", async (folder, lines) => {
    const box = await busyProject();
    const before = everything(box);
    for (const line of lines) {
      const { code, message } = withReadOnly(box, [join(box.repo, folder)], line);
      expect({ line, code, message, after: everything(box) }).toEqual({
        line,
        code: "NOT_WRITABLE",
        after: before,
        message: expect.stringContaining("sandbox.excludedCommands"),
      });
    }
  });

  test("does what needs no more than it has", async () => {
    const box = await busyProject();
    box.sh("rm draft", join(box.trees, "task"));
    const lines = ["list", "renew task", "diff task", "checkpoint task", "gc --dry-run", "land task --keep"];
    for (const line of lines)
      expect({ line, ...withReadOnly(box, [".git/worktrees"], `worktree ${line}`) }).toMatchObject({ line, ok: true });
    expect(box.read("task")).toBe("task\n");
  });

  test("gives a person no advice on a sandbox, and doctor gives an agent the same", async () => {
    const box = await busyProject();
    expect(withReadOnly(box, [".git/worktrees"], "worktree spawn new", {}).message).toBe(
      `${box.repo}/.git/worktrees is read-only here. Nothing was changed.`,
    );
    const { checks } = withReadOnly(box, [".git/worktrees"], "doctor").data;
    expect(checks.find(({ name }) => name === "root")).toMatchObject({
      status: "fail",
      fix: expect.stringContaining("sandbox.excludedCommands"),
    });
  });

  test("neither lands on nor rewinds a checkout in which one of the files is guarded", () => {
    const box = project({ files: { ".mcp.json": "old", a: "old" } });
    const { path } = box.spawn();
    box.write(join(path, "a"), "new");
    commit(box, path, ".mcp.json");
    expect(withReadOnly(box, [".mcp.json"], "worktree land task --keep").code).toBe("NOT_WRITABLE");
    expect([box.git("log", "--format=%s"), box.read("a")]).toEqual(["init", "old"]);

    box.must("checkpoint", ".");
    box.sh("echo edited | tee .mcp.json a");
    expect(withReadOnly(box, [".mcp.json"], "worktree rewind .").code).toBe("NOT_WRITABLE");
    expect(box.read("a")).toBe("edited\n");
  });
});

describe.if(canUnshare)("a root in memory", () => {
  const spawnAfter = (box, mounts, ...flags) => {
    const script = `${mounts}; "$0" --json worktree spawn task`;
    return box.exec(["unshare", "-m", ...flags, "sh", "-ec", script, BINARY]).json;
  };
  const COVER = "mkdir -p ../app.worktrees; mount -t tmpfs none ../app.worktrees";

  test.each([[[]], [["-pf", "--mount-proc"]]])("that will go with the command gets no tree: %j", (flags) => {
    const box = project();
    expect(spawnAfter(box, COVER, ...flags).message).toContain("would vanish");
    expect([box.leases(), box.branches()]).toEqual([[], ["main"]]);
  });

  test("that the person chose is used", () => {
    const box = project({ settings: '[worktree]\nroot = "../app.worktrees"' });
    expect(spawnAfter(box, COVER).ok).toBe(true);
  });

  /** Runs treeward as Copilot's sandbox does, which shows only the repository and `folders`. */
  function inBubblewrap(box, line, ...folders) {
    const shown = [box.repo, box.home, ...folders].flatMap((folder) => ["--bind", folder, folder]);
    const confinement = ["--unshare-pid", "--dev-bind", "/", "/", "--proc", "/proc", "--tmpfs", box.root, ...shown];
    const argv = ["bwrap", "--die-with-parent", ...confinement, BINARY, "--json", ...line.split(" ")];
    return box.exec(argv, { env: { COPILOT_CLI: "1" } }).json;
  }
  const hasBubblewrap = Boolean(Bun.which("bwrap"));

  test.if(hasBubblewrap)("that hides a tree does not let it be cut off", () => {
    const box = project();
    box.write(join(box.spawn().path, "draft"), "work");
    const before = everything(box);
    const lines = ["release task", "release task --force", "discard task"].map((line) => `worktree ${line}`);
    for (const line of [...lines, "uninstall --purge --yes"]) {
      expect({ line, ...inBubblewrap(box, line), after: everything(box) }).toMatchObject({
        line,
        code: "NOT_WRITABLE",
        after: before,
        message: expect.stringContaining("copilot --add-dir"),
      });
    }
    expect(inBubblewrap(box, "worktree release task --force", box.trees).ok).toBe(true);
  });

  test.if(hasBubblewrap)("with the real one lent, a release empties the trash before the sandbox ends", () => {
    const box = project();
    box.write(join(box.spawn().path, "node_modules/tool"), "x");
    expect(inBubblewrap(box, "worktree release task --force", box.trees).ok).toBe(true);
    expect(box.sh("ls -A trash", box.state)).toBe("");
  });

  test.if(hasBubblewrap)("that bubblewrap put in the place of a chosen one gets no tree", () => {
    const box = project({ settings: '[worktree]\nroot = "../trees"' });
    box.sh("mkdir ../trees");
    const spawnWith = (...folders) => inBubblewrap(box, "worktree spawn task", ...folders);
    expect(spawnWith().message).toMatch(/would vanish.*copilot --add-dir/s);
    expect(box.exists(spawnWith(join(box.root, "trees")).data.lease.path)).toBe(true);
  });
});
