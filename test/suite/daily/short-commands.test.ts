import { describe, expect, test } from "bun:test";
import { join } from "node:path";
import { BINARY, eventually } from "../../support/sandbox";
import { gated } from "../gate/support";
import { expectUndone, guarded, WORK } from "../history/support";
import { commit, project } from "../leases/support";
import { session, wired } from "../sessions/client";

const SHORT = "spawn list status diff conflicts land discard release restore checkpoints rewind exec path".split(" ");

describe("short commands", () => {
  test("are the worktree commands of those names, and lead the help", () => {
    const box = project();
    for (const name of SHORT)
      expect(box.run([name, "--help"]).stdout).toBe(box.run(["worktree", name, "--help"]).stdout);
    expect(box.json(["ls"])).toMatchObject({ ok: true, command: "worktree list" });
    const [first] = box.run(["--help"]).stdout.split("\nSet up\n");
    expect(new Set(first.match(/^ {2}\S+ +/gm).map(({ length }) => length)).size).toBe(1);
    expect(SHORT.filter((name) => !first.includes(`\n  ${name} `))).toEqual([]);
    expect(box.run(["--help"]).stdout).not.toMatch(/^ {2}(gate enforce|session hook|worktree hook)/m);
  });

  test("are that to the gate as well", () => {
    const box = gated();
    const [own, other] = [box.subAgent("a1"), box.subAgent("a2")];
    const verdictOf = (words) => box.bash(`treeward ${words}`, own.fields).verdict;
    for (const words of [
      `release -f ${other.path}`,
      `release ${own.path} ${other.path} -f`,
      "release --all -f",
      `discard ${other.path}`,
      `rewind ${other.path}`,
      "land --no-check",
      "uninstall",
    ])
      expect(verdictOf(words), words).toBe("ask NEEDS_PERSON");
    for (const words of ["release -f", "release --all", "rewind", "ls", "uninstall --dry-run"])
      expect(verdictOf(words), words).toBe("pass");
    expect(verdictOf("exec --all -- git worktree add ../raw")).toBe("deny REQUIRED");
  });

  test("a git worktree command with an unreadable verb is not advised on as an add", () => {
    const { reason } = gated().bash('git worktree "$v"');
    expect(reason).toContain("cannot read the word after `git worktree`");
    expect(reason).not.toMatch(/start point|read the branch/);
  });

  test("a sub-agent holds the lease that it spawns by a positional rid", () => {
    const box = wired();
    const claude = session(box);
    claude.startAgent("a1");
    const path = claude.shell("treeward spawn fix", { agent_id: "a1" }).stdout.trim();
    expect(box.leaseAt(path)).toMatchObject({ rid: "fix", holders: ["agent-a1"] });
    expect(claude.shell("treeward release --all").stderr).toContain("still running");
    expect([box.json(["spawn"]).code, box.json(["spawn", "a", "--rid", "b"]).code]).toEqual(["USAGE", "USAGE"]);
  });

  test("release takes several or all, and goes on past one that stays", () => {
    const box = project();
    const leases = ["a", "b", "c", "d"].map((rid) => box.spawn(rid));
    box.write(join(leases[0].path, "draft"), "work");
    expect(box.attempt("release", "b", "typo").code).toBe("LEASE_NOT_FOUND");
    expect(box.attempt("release", "a", "b", "b")).toMatchObject({
      code: "HOLDS_WORK",
      data: { released: [{ lease: { rid: "b" } }], failed: [{ rid: "a" }] },
    });
    expect(box.attempt("release", "--all").data.released).toHaveLength(2);
    expect(box.leases()).toMatchObject([{ rid: "a" }]);
    expect(box.attempt("release", "a", "--all").code).toBe("USAGE");
  });

  test("exec --all runs in each, and exits with the first failure", () => {
    const box = project();
    for (const rid of ["a", "b", "c"]) box.spawn(rid);
    const { stdout, stderr, exitCode } = box.run([
      "exec",
      "--all",
      "--",
      "sh",
      "-c",
      'basename "$PWD"; test $TREEWARD_RID != b || exit 7',
    ]);
    expect([stdout, exitCode]).toEqual(["a\nb\nc\n", 7]);
    expect(stderr).toMatch(/status 7 in \w+ \(b\)/);
  });

  test.each(["exec task", "worktree exec --all"])("what `%s` destroys is saved in that tree", (words) => {
    const box = guarded();
    const { path } = box.spawn();
    box.sh(WORK, path);
    expectUndone(box, `treeward ${words} -- git clean -fd`, { tree: path, cwd: box.repo });
  });

  test("path gives a lease's folder, or the main checkout", () => {
    const box = project();
    const { path } = box.spawn();
    expect([box.sh("treeward path task"), box.sh("treeward path", path)]).toEqual([path, box.repo]);
  });

  test("no command that deletes is suggested for a mistyped word", () => {
    const box = project();
    for (const line of [
      "rm",
      "gx",
      "relase",
      "remove",
      "prun",
      "discrad",
      "uninstal",
      "worktree rm",
      "worktree cd",
      "worktree prun",
      "worktree relese",
    ])
      expect(box.json(line.split(" ")).message, line).not.toMatch(
        /Did you mean.*(gc|prune|release|discard|uninstall|remove|land|rewind)/,
      );
    expect(box.json(["spwan"]).message).toContain('Did you mean "treeward spawn"?');
  });

  test("a suggestion is for a slip, and not for any word of that length", () => {
    const box = project();
    const guessFor = (line) => /Did you mean (.*)\?/.exec(box.json(line.split(" ")).message)?.[1];
    for (const line of ["rm", "remove", "new", "create", "list --rm", "release --yes"])
      expect(guessFor(line), line).toBeUndefined();
    expect(["lst", "stauts", "worktree cd", "list --wacth"].map(guessFor)).toEqual([
      '"treeward list"',
      '"treeward status"',
      '"treeward cd"',
      "--watch",
    ]);
  });

  test("advice for agents is not shown at a person's terminal", async () => {
    const box = project();
    const shown = async (env) => {
      let screen = "";
      const terminal = { data: (_terminal, bytes) => (screen += Buffer.from(bytes)) };
      await Bun.spawn([BINARY, "spawn", "task"], { cwd: box.repo, env: { ...box.env, ...env }, terminal }).exited;
      await eventually(() => expect(screen).toContain("for 30m."));
      await Bun.sleep(100);
      return screen;
    };
    expect(await shown({})).not.toContain("A cd may last");
    expect(await shown({ CLAUDECODE: "1" })).toContain("A cd may last");
  });
});

test("a repository with a treeward.toml says that its hooks are not wired, until they are", () => {
  const box = project({ config: "[worktree]\n" });
  const advice = () => [["spawn", "task"], ["list"]].map((args) => box.json(args).nextActions);
  const [[command], same] = advice();
  expect([same, box.run(["list"]).stderr]).toEqual([[command], expect.stringContaining("no agent's hooks are wired")]);
  box.sh(command);
  expect(advice()).toEqual([[], []]);
});

describe("uninstall", () => {
  function inUse() {
    const box = project({
      settings:
        '[worktree]\nenv_file = "lease.env"\nports = ["PORT"]\nteardown = [\'touch "$HOME/down-$TREEWARD_RID"\']',
    });
    box.sh("printf 'mine\\r\\n' >> .git/info/exclude; git worktree add -q --lock ../theirs");
    const exclude = box.read(".git/info/exclude");
    box.data(["hooks", "install", "--git", "--agent", "claude-code", "--agent", "codex"]);
    const [live, ended] = [box.spawn("live"), box.spawn("ended")];
    for (const { path } of [live, ended]) {
      commit(box, path, "feature");
      box.write(join(path, "draft"), "work");
    }
    box.must("checkpoint", "live");
    box.must("release", "ended", "--force");
    const traces = () =>
      box.sh(
        "grep -rlE 'gate (enforce|git-hook)' . || true; git -C app worktree list --porcelain | grep 'locked treeward' || true",
        box.root,
      );
    return { box, live, exclude, traces };
  }

  test("takes out hooks, locks and exclude lines, and leaves trees, branches and rescues", () => {
    const { box, live, exclude, traces } = inUse();
    const before = traces();
    box.data(["uninstall", "--dry-run"]);
    expect(traces()).toBe(before);

    box.data(["uninstall"]);
    expect([traces(), box.read(".git/info/exclude"), box.read(join(live.path, "draft"))]).toEqual([
      "",
      exclude,
      "work",
    ]);
    expect(box.git("worktree", "list", "--porcelain").match(/^locked/gm)).toHaveLength(1);
    expect(box.read(join(box.must("restore", "ended").lease.path, "draft"))).toBe("work");
  });

  test("keeps the user's hooks while another repository needs them", () => {
    const { box } = inUse();
    box.data(["hooks", "install", "--scope", "user"]);
    box.sh("git clone -q app other; cd other; treeward spawn task", box.root);
    expect(box.run(["uninstall"]).stderr).toContain(`in use in ${join(box.root, "other")}`);
    expect(box.read(join(box.home, ".claude/settings.json"))).toContain("gate enforce");
  });

  test("--purge lists what would be lost, and needs a yes", async () => {
    const { box, live, exclude, traces } = inUse();
    const { code, message, nextActions } = box.json(["uninstall", "--purge"]);
    expect([code, box.exists(live.path)]).toEqual(["USAGE", true]);
    for (const loss of [
      "(live), with 1 untracked file (draft)",
      "branch agent/live, with 1 commit that main lacks",
      "branch agent/ended",
      "(ended), with 1 untracked file",
      "1 checkpoint",
    ])
      expect(message).toContain(loss);

    let screen = "";
    const terminal = { data: (_terminal, bytes) => (screen += Buffer.from(bytes)) };
    const asking = Bun.spawn([BINARY, "uninstall", "--purge"], { cwd: box.repo, env: box.env, terminal });
    await eventually(() => expect(screen).toContain("Delete it? [y/N]"));
    asking.terminal.write("\n");
    expect([await asking.exited, box.exists(live.path)]).toEqual([1, true]);

    box.sh(nextActions[0]);
    expect([traces(), box.read(".git/info/exclude"), box.git("for-each-ref", "--format=%(refname:short)")]).toEqual([
      "",
      exclude,
      "main\ntheirs",
    ]);
    expect([box.state, box.trees, join(box.home, "down-live"), "../theirs"].map(box.exists)).toEqual([
      false,
      false,
      true,
      true,
    ]);
  });

  test("--purge asks at the terminal when its output goes to a file", async () => {
    const { box, live } = inUse();
    let screen = "";
    const terminal = { data: (_terminal, bytes) => (screen += Buffer.from(bytes)) };
    const line = ["sh", "-c", 'exec "$0" uninstall --purge >../output', BINARY];
    await using asking = Bun.spawn(line, { cwd: box.repo, env: box.env, terminal });
    await eventually(() => expect(screen).toContain("Delete it? [y/N]"));
    asking.terminal.write("y\n");
    expect([await asking.exited, box.exists(live.path)]).toEqual([0, false]);
    expect(box.read("../output")).not.toContain("Delete it?");
  });

  test("--purge lists exactly the unmerged branches that it deletes, wherever their trees stand", () => {
    const box = project();
    const [left, detached, adopted] = ["left", "detached", "adopted"].map((rid) => box.spawn(rid).path);
    for (const path of [left, detached, adopted]) commit(box, path, "feature", path);
    box.sh("git switch -qc theirs main; git commit -qm theirs --allow-empty", left);
    box.sh("git switch -q --detach main", detached);
    box.sh("treeward release adopted; git switch -q agent/adopted");

    const { lost } = box.data(["uninstall", "--purge", "--yes"]);

    expect(lost.filter((line) => line.includes("commit that main lacks")).sort()).toEqual([
      "The branch agent/detached, with 1 commit that main lacks.",
      "The branch agent/left, with 1 commit that main lacks.",
    ]);
    expect(box.git("for-each-ref", "--format=%(refname:short)")).toBe("agent/adopted\nmain\ntheirs");
  });

  test("--purge deletes nothing for good while a tree has to stay", () => {
    const { box, live } = inUse();
    box.sh(`git worktree unlock ${live.path}; git worktree lock --reason mine ${live.path}`);
    expect(box.json(["uninstall", "--purge", "--yes"]).code).toBe("NOT_REMOVABLE");
    expect(box.read(join(box.must("restore", "ended").lease.path, "draft"))).toBe("work");
  });
});
