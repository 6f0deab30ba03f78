import { describe, expect, test } from "bun:test";
import { join } from "node:path";
import { commit, daysAgo, expectAgreement, project } from "./support";

const minutesOf = ({ ttlMs }) => ttlMs / 60_000;

test("a lease goes from spawn to release, and every session sees it", async () => {
  const box = project();
  const spawned = box.run([
    "worktree",
    "spawn",
    "--rid",
    "login",
    "--role",
    "dev",
    "--purpose",
    "Fix it",
    "--session",
    "s1",
  ]);
  const path = join(box.trees, "login");
  expect([spawned.stdout, spawned.exitCode]).toEqual([`${path}\n`, 0]);
  const [lease] = await expectAgreement(box);
  expect(lease).toMatchObject({
    rid: "login",
    role: "dev",
    purpose: "Fix it",
    sessionId: "s1",
    path,
    branch: "agent/login",
    baseCommit: box.git("rev-parse", "HEAD"),
    isolation: "worktree",
    status: "active",
  });
  commit(box, path, "feature.txt");
  expect(box.run(["worktree", "status"], { cwd: path }).stdout).toContain("agent/login, 1 commit ahead");

  expect(box.must("release", "login", "--session", "s2").lease.status).toBe("released");
  expect(await expectAgreement(box)).toEqual([]);
  expect(box.run(["worktree", "release", "login"]).stdout).toContain("had ended already");
  expect(box.attempt("renew", "login").nextActions).toEqual(["treeward restore login"]);
});

describe("time", () => {
  test("the TTL comes from the flag, the role, or the configuration", () => {
    const box = project();
    const ttlOf = (role, ...flags) => minutesOf(box.spawn("task", "--role", role, ...flags));
    expect([ttlOf("dev"), ttlOf("qa"), ttlOf("prd"), ttlOf("ui"), ttlOf("qa", "--ttl", "2h")]).toEqual([
      30, 15, 15, 60, 120,
    ]);
    box.configure(`[worktree]\nttl = "5m"\n[roles.qa]\nttl = "90s"`);
    expect([ttlOf("dev"), ttlOf("qa")]).toEqual([5, 1.5]);
    expect(box.run(["worktree", "spawn", "--rid", "x", "--ttl", "30"]).exitCode).toBe(2);
  });

  test("renew saves an expired lease from gc", () => {
    const box = project();
    box.spawnExpired();
    const asked = Date.now();
    const { lease } = box.must("renew", "task", "--ttl", "2h");
    expect(Date.parse(lease.expiresAt)).toBeGreaterThanOrEqual(asked + 7_200_000);
    expect(box.must("gc").done).toEqual([]);
  });
});

describe("naming a lease", () => {
  test("by id, prefix, rid, branch, path or where one stands, live or ended", () => {
    const box = project();
    const { leaseId, path } = box.spawn("fix/login");
    box.spawn("other");
    const names = [leaseId, leaseId.slice(0, 6), "fix/login", "agent/fix-login", path, "../app.worktrees/fix-login/"];
    const found = (args, cwd) => box.data(["worktree", "status", ...args], { cwd }).lease.leaseId;
    for (const name of [...names, join(path, "src")]) expect(found([name])).toBe(leaseId);
    expect([found(["--lease-id", leaseId]), found([], join(path, "src")), found(["--project", path])]).toEqual(
      Array(3).fill(leaseId),
    );
    box.must("release", leaseId);
    for (const name of names) expect(found([name])).toBe(leaseId);
  });

  test("a shared rid is ambiguous, and lists the candidates", () => {
    const box = project();
    const twins = [box.spawn(), box.spawn()];
    const { code, message } = box.attempt("release", "task");
    expect(code).toBe("LEASE_AMBIGUOUS");
    for (const { leaseId } of twins) expect(message).toContain(leaseId);
    expect(box.leases()).toHaveLength(2);
  });

  test("no name, an empty one or a short slip never picks the only lease", () => {
    const box = project();
    const { leaseId } = box.spawn();
    const codes = [[], [""], [leaseId[0]], ["../../x"]].map((name) => box.attempt("release", "--force", ...name).code);
    expect(codes).toEqual(["LEASE_NOT_FOUND", "USAGE", "LEASE_NOT_FOUND", "LEASE_NOT_FOUND"]);
  });
});

describe("the git lock", () => {
  test("names the owner of the day, and stops a forced git removal", () => {
    const box = project();
    const { leaseId, path } = box.spawn();
    const { exitCode, stderr } = box.exec(["git", "worktree", "remove", "--force", path]);
    expect([exitCode, box.exists(path)]).toEqual([128, true]);
    expect(stderr).toContain(`treeward lease ${leaseId} (task), owned by a person`);
    box.hook("session hook", { hook_event_name: "SessionStart", source: "compact" });
    box.hook("session hook", {
      hook_event_name: "PostToolUse",
      tool_name: "EnterWorktree",
      tool_response: { worktreePath: path },
    });
    expect(box.git("worktree", "list", "--porcelain")).toContain(`owned by pid ${process.pid}`);
  });

  test.each([[["--reason", "on my USB disk"]], [[]]])("a person's own lock %j is never lifted", (reason) => {
    const box = project();
    const { path } = box.spawnExpired();
    box.git("worktree", "unlock", path);
    box.git("worktree", "lock", ...reason, path);
    expect(box.attempt("release", "task", "--force").code).toBe("NOT_REMOVABLE");
    expect(box.must("gc").kept[0].reason).toContain("locked by someone else");
    box.sh("mv ../app.worktrees/task ../unplugged");
    expect(box.must("prune").done).toEqual([]);
    expect(box.read(".git/worktrees/task/locked").trim()).toBe(reason[1] ?? "");
  });
});

test("exec runs in the tree, passes words as they are, and hands on the exit status", () => {
  const box = project();
  const { path, leaseId } = box.spawn();
  const script = 'printf "%s\\n" "$PWD" "$TREEWARD_LEASE_ID" "$1" "$(git branch --show-current)"; cat; exit 7';
  const { stdout, exitCode } = box.run(["worktree", "exec", "task", "--", "sh", "-c", script, "sh", "$(a) --json"], {
    stdin: "input",
    env: { GIT_DIR: join(box.repo, ".git") },
  });
  expect([stdout, exitCode]).toEqual([`${path}\n${leaseId}\n$(a) --json\nagent/task\ninput`, 7]);
  expect(box.attempt("exec", "task", "--", "no-such-program").code).toBe("COMMAND_NOT_FOUND");
  box.sh("rm .git", path);
  expect(box.attempt("exec", "task", "--", "true").code).toBe("LEASE_NOT_FOUND");
});

describe("unmanaged trees", () => {
  test("are listed with age, size and work at risk, and are never deleted", () => {
    const box = project();
    const path = join(box.root, "by hand");
    box.git("worktree", "add", "-q", "-b", "mine", path);
    commit(box, path, "feature.txt");
    box.write(join(path, "draft"), new Uint8Array(100_000).fill(1));
    const [tree] = box.must("list", "--size").unmanaged;
    expect(tree).toMatchObject({ path, branch: "mine", ahead: 1, work: [{ kind: "untracked", paths: ["draft"] }] });
    expect(box.run(["worktree", "list", "--size"]).stdout).toMatch(
      /by hand +mine +\d+[sm] +1 +[\d.]+ KB +1 untracked file/,
    );
    expect([...box.must("gc").done, ...box.must("prune").done]).toEqual([]);
    expect(box.attempt("release", path, "--force").code).toBe("LEASE_NOT_FOUND");
  });

  test("can be adopted, released and restored, and keep their branch", () => {
    const box = project();
    const path = join(box.root, "experiment");
    box.git("worktree", "add", "-q", "-b", "mine", path);
    box.write(join(path, ".env"), "A=1");
    expect(box.must("adopt", "../experiment").lease).toMatchObject({ rid: "experiment", path, branch: "mine" });
    expect(box.must("list").unmanaged).toEqual([]);
    for (const other of [path, box.repo, box.home]) expect(box.attempt("adopt", other).code).toBe("NOT_ADOPTABLE");
    box.must("release", "experiment");
    expect([box.exists(path), box.branches()]).toEqual([false, ["main", "mine"]]);
    box.must("restore", "experiment");
    expect(box.read(join(path, ".env"))).toBe("A=1");
  });
});

describe("list", () => {
  test("fits 80 columns, and still tells long paths apart", () => {
    const box = project();
    const long = "a-request-with-a-very-long-name-日本語-".repeat(2);
    const { path, leaseId } = box.spawn(`${long}1`, "--role", "an-unusually-long-role");
    box.rewrite({ leaseId }, { expiresAt: daysAgo(8) });
    box.sh("echo x >> README.md; tee a-file-with-a-long-name another-file-with-a-long-name <<< x", path);
    commit(box, box.spawn(`${long}2`).path, "feature.txt");
    box.must("release", `${long}2`);
    box.run(["background", "sweep"]);
    box.git("worktree", "add", "-q", "--detach", join(box.root, long, "tree-one"));
    const { stdout, stderr } = box.run(["worktree", "list", "--all", "--size"], { env: { COLUMNS: "80" } });
    expect(stderr).toBe("");
    expect(stdout).toMatch(/^NAME +STATE .*AT RISK +SIZE\na-request-with\S*…\S*-1 +idle /);
    expect(stdout).toMatch(/was\s+kept.*awaiting merge.*Unmanaged.*tree-one.*Ended/s);
    expect(stdout.split("\n").filter((line) => Bun.stringWidth(line) > 80)).toEqual([]);
  });

  test("no command lets a control character reach the terminal", () => {
    const box = project();
    const nasty = "a\x1b]0;x\x07\r\x9b\u202eb";
    const outputs = [
      box.run(["worktree", "spawn", "--rid", nasty, "--role", nasty, "--purpose", nasty, "--ttl", "1ms"]),
    ];
    box.write(join(outputs[0].stdout.trim(), nasty), "x");
    box.git("worktree", "add", "-q", "--detach", join(box.root, nasty));
    const commands = [
      ["status", nasty],
      ["gc"],
      ["list"],
      ["renew", nasty],
      ["release", nasty],
      ["status", `${nasty}?`],
    ];
    commands.push(["release", nasty, "--force", "--reason", nasty], ["list", "--all"], ["restore", nasty]);
    for (const args of [...commands, ["adopt", join(box.root, nasty)]]) outputs.push(box.run(["worktree", ...args]));
    for (const [index, { stdout, stderr }] of outputs.entries()) {
      if (index > 0) expect(stdout + stderr).toContain("\\u001b");
      expect((stdout + stderr).replaceAll("\n", "")).not.toMatch(/[\p{Cc}\u202e]/u);
    }
    expect(box.leases()[0].rid).toBe(nasty);
  });
});
