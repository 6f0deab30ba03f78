import { describe, expect, test } from "bun:test";
import { join } from "node:path";
import { projectOf } from "../../../src/engine/config/project";
import { unmanagedTrees } from "../../../src/engine/lifecycle/adopt";
import { performCleanup } from "../../../src/engine/lifecycle/cleanup/action";
import { openRepository } from "../../../src/engine/platform/git/repository";
import { registrationActions } from "../../../src/engine/upkeep/prune";
import { BINARY } from "../../support/sandbox";
import { bystander, commit, daysAgo, expectAgreement, project } from "./support";

const COUNTED_TEARDOWN = `[worktree]\nteardown = ['echo "$TREEWARD_RID" >> "$HOME/teardowns"']`;
const teardowns = (box) => box.read(join(box.home, "teardowns"));
const ridsOf = (box) => box.leases().map(({ rid }) => rid);
/** What a session's start or end runs in the background. */
const sweep = (box) => expect(box.run(["background", "sweep"]).exitCode).toBe(0);
const agentEvent = (box, event, id, pid) => box.hook("session hook", { hook_event_name: event, agent_id: id }, pid);

test("gc ends what expired and holds no work, says why the rest stays, and its dry run changes nothing", async () => {
  const box = project();
  box.spawn("fresh");
  box.spawnExpired("stale");
  box.write(join(box.spawnExpired("dirty").path, "draft"), "work");
  const state = () => box.sh("find . ../app.worktrees -type f -exec cksum {} + | sort");
  const before = state();
  const planned = box.must("gc", "--dry-run");
  expect(box.run(["worktree", "gc", "--dry-rn"]).exitCode).toBe(2);
  expect(state()).toBe(before);

  const { done, kept } = box.must("gc");
  expect(done).toMatchObject(planned.done);
  expect(done).toMatchObject([{ name: expect.stringContaining("stale"), reason: "it expired" }]);
  expect(kept.map(({ reason }) => reason)).toEqual([
    "it expired, but it holds work: 1 untracked file (draft)",
    expect.stringMatching(/^it has \d+m left/),
  ]);
  expect(await expectAgreement(box)).toHaveLength(2);
});

describe("a dead owner", () => {
  test("has its clean trees swept and torn down once, and its work kept", async () => {
    const box = project({ settings: COUNTED_TEARDOWN });
    await using client = bystander(box.root);
    box.create("agent-clean", client.pid);
    box.write(join(box.create("agent-dirty", client.pid).path, "draft"), "work");
    agentEvent(box, "SubagentStart", "clean", client.pid);
    sweep(box);
    expect(ridsOf(box)).toHaveLength(2);

    await client.stop();
    await Promise.all([1, 2, 3].map(() => box.start(["background", "sweep"])));
    expect(await expectAgreement(box)).toMatchObject([
      { rid: "agent-dirty", kept: expect.stringContaining("holds work") },
    ]);
    expect(teardowns(box)).toBe("agent-clean\n");
  });

  test("is not mistaken for the process that has its pid now", () => {
    const box = project();
    const lease = box.create("agent-a");
    box.rewrite(lease, { owner: { ...JSON.parse(box.read(box.leaseFile(lease))).owner, started: "earlier" } });
    expect(box.must("gc").done).toMatchObject([{ reason: "its owner is dead" }]);
  });
});

test("a sweep leaves a person's tree for seven idle days, and for ever if it has resources", () => {
  const box = project();
  box.rewrite(box.spawn("recent"), { expiresAt: daysAgo(6) });
  box.rewrite(box.spawn("forgotten"), { expiresAt: daysAgo(8) });
  box.configure(`[worktree.resources.db]\ncreate = "true"\ndestroy = "true"`);
  box.rewrite(box.spawn("database"), { expiresAt: daysAgo(80) });
  sweep(box);
  expect(ridsOf(box)).toEqual(["recent", "database"]);
  expect(box.must("gc").done).toHaveLength(2);
});

test("an agent's tool calls renew its lease, and write only below half its time", () => {
  const box = project();
  const lease = box.create("agent-a");
  const callWith = (minutesLeft) => {
    const expiresAt = new Date(Date.now() + minutesLeft * 60_000).toISOString();
    box.rewrite(lease, { expiresAt });
    box.hook("gate enforce", {
      hook_event_name: "PreToolUse",
      agent_id: "a",
      cwd: lease.path,
      tool_name: "Bash",
      tool_input: { command: "ls" },
    });
    return box.leases()[0].expiresAt > expiresAt;
  };
  expect([29, 10, -5].map(callWith)).toEqual([false, true, true]);
});

describe("a busy tree", () => {
  test("waits for its sub-agent, whatever its TTL", () => {
    const box = project();
    const lease = box.create("agent-a");
    agentEvent(box, "SubagentStart", "a");
    box.rewrite(lease, { expiresAt: daysAgo(30) });
    expect(box.must("gc").kept[0].reason).toContain("in use by agent-a");
    agentEvent(box, "SubagentStop", "a");
    box.rewrite(lease, { expiresAt: daysAgo(1) });
    expect(box.must("gc").done).toHaveLength(1);
  });

  test("waits for a process, which list names; the caller and its ancestors do not count", async () => {
    const box = project();
    const { path } = box.spawnExpired();
    await using worker = bystander(join(path, "src"));
    expect(box.must("gc").done).toEqual([]);
    box.hook("worktree hook remove", { worktree_path: path });
    expect(box.run(["worktree", "list"]).stdout).toContain(`is in use by sleep (pid ${worker.pid})`);
    await worker.stop();
    const own = box.spawnExpired("own").path;
    box.exec(["sh", "-c", '"$0" worktree release; :', BINARY], { cwd: own });
    expect(box.exists(own)).toBe(false);
  });

  test("is noticed when it was entered while gc tore down another", () => {
    const box = project();
    const paths = ["one", "two"].map((rid) => box.spawnExpired(rid).path);
    const enterBoth = paths.map((path) => `(cd ${path} && { sleep 600 & echo $! >> $HOME/pids; })`).join("; ");
    box.configure(`[worktree]\nteardown = ['${enterBoth}; true']`);
    const { kept } = box.must("gc");
    box.sh("kill $(cat $HOME/pids) || true");
    expect(kept).toMatchObject([{ reason: expect.stringContaining("in use by") }]);
  });
});

describe("max_active", () => {
  test("collects the longest idle tree that holds no work, and refuses with a list when none is left", () => {
    const box = project({ settings: "[worktree]\nmax_active = 3" });
    for (const id of ["dirty", "older", "newer"]) {
      box.create(`agent-${id}`);
      for (const event of ["SubagentStart", "SubagentStop"]) agentEvent(box, event, id);
    }
    box.write(join(box.trees, "agent-dirty/draft"), "work");
    box.spawn("first");
    expect(ridsOf(box)).toEqual(["agent-dirty", "agent-newer", "first"]);
    box.spawn("second");
    const { code, message } = box.attempt("spawn", "--rid", "third");
    expect(code).toBe("MAX_ACTIVE");
    for (const row of [/agent-dirty .* holds work/, /first .* a person's/, /second/]) expect(message).toMatch(row);
  });

  test("is not held up by a lease whose folder is gone", () => {
    const box = project({ settings: "[worktree]\nmax_active = 1" });
    box.sh('rm -r "$PWD"', box.spawn("deleted").path);
    box.spawn("next");
    expect(ridsOf(box)).toEqual(["next"]);
  });

  test("holds against a race", async () => {
    const box = project({ settings: "[worktree]\nmax_active = 3" });
    await Promise.all(Array.from({ length: 8 }, () => box.start(["worktree", "spawn", "--rid", "task"])));
    expect(await expectAgreement(box)).toHaveLength(3);
  });
});

test("the remove hook deletes nothing but a leased tree, whose work it saves, and always exits 0", () => {
  const [box, other] = [project(), project()];
  const { path } = box.spawn();
  box.git("worktree", "add", "-q", "--detach", "../raw");
  const named = [
    "",
    ".",
    box.repo,
    box.root,
    box.trees,
    join(path, "src"),
    join(box.root, "raw"),
    other.repo,
    other.spawn().path,
    7,
  ];
  const everything = () => box.sh(`find ${box.root} ${other.root} | sort`);
  const before = everything();
  for (const worktree_path of named) expect(box.hook("worktree hook remove", { worktree_path }).exitCode).toBe(0);
  expect(everything()).toBe(before);

  box.write(join(path, "draft"), "work");
  box.hook("worktree hook remove", { worktree_path: `${path}/` });
  expect(box.exists(path)).toBe(false);
  box.must("restore", "task");
  expect(box.read(join(path, "draft"))).toBe("work");
});

describe("prune", () => {
  test.each([
    ["by hand", "rm -r ../app.worktrees/task"],
    ["by git, forced twice", "git worktree remove -ff ../app.worktrees/task"],
  ])("ends a lease whose folder was deleted %s, tears it down and frees its name", async (_, script) => {
    const box = project({ settings: COUNTED_TEARDOWN });
    const { path } = box.spawn();
    box.sh(script);
    expect(box.attempt("list").nextActions).toEqual(["treeward prune"]);
    expect(box.must("prune", "--dry-run").done).toMatchObject([{ reason: "its folder is gone" }]);
    expect(ridsOf(box)).toEqual(["task"]);
    box.must("prune");
    expect([await expectAgreement(box), teardowns(box)]).toEqual([[], "task\n"]);
    expect(box.spawn()).toMatchObject({ path, branch: "agent/task" });
  });

  test.each([
    ["has no .git", "rm trees/task/.git"],
    ["has lost git's record", "rm -r .git/worktrees/task"],
  ])("moves aside a husk that %s, and asks nothing of the repository around it", (_, script) => {
    const box = project({ settings: `${COUNTED_TEARDOWN}\nroot = "trees"` });
    const { path } = box.spawn();
    box.write(join(path, "draft"), "work");
    box.sh(script);
    box.must("prune");
    const [husk] = box.must("prune").kept;
    expect([box.read(join(husk.path, "draft")), teardowns(box)]).toEqual(["work", "task\n"]);
    expect([box.spawn().path, box.git("status", "--porcelain")]).toEqual([path, ""]);
  });

  test("leaves alone another checkout that has taken a lease's place", () => {
    const box = project();
    const { path } = box.spawn();
    box.sh("git worktree remove -ff ../app.worktrees/task; git worktree add -q -b mine ../app.worktrees/task");
    box.must("prune");
    expect(box.must("list")).toMatchObject({ leases: [], unmanaged: [{ path, branch: "mine", folder: "tree" }] });
  });

  test("drops a stale registration, and keeps its detached commit and its index", () => {
    const box = project();
    const path = join(box.root, "raw");
    box.git("worktree", "add", "-q", "--detach", path);
    const tip = commit(box, path, "lone.txt");
    box.sh('echo staged > lone.txt; git add -u; rm -r "$PWD"', path);
    box.must("prune");
    expect(box.git("worktree", "list")).not.toContain(path);
    box.dropUnreachable();
    box.must("restore", path);
    expect(box.sh("git rev-parse HEAD; git show :lone.txt", path)).toBe(`${tip}\nstaged`);
  });

  test("reports a teardown that fails as a failure, until it succeeds", () => {
    const box = project({ settings: `[worktree]\nteardown = ['test -e "$HOME/fixed"']` });
    box.spawnExpired();
    for (const verb of ["gc", "prune"]) expect(box.attempt(verb)).toMatchObject({ ok: false, code: "CLEANUP_FAILED" });
    box.write(join(box.home, "fixed"), "");
    box.must("prune");
    expect(box.must("list").owed).toEqual([]);
  });
});

describe("after a move", () => {
  test.each([
    ["of the repository", "mkdir new; mv app new", "new/app", "app.worktrees/task"],
    ["of the repository with its trees", "mkdir new; mv app* new", "new/app", "new/app.worktrees/task"],
    ["of a tree, by git", "git -C app worktree move -ff ../app.worktrees/task ../there", "app", "there"],
  ])("%s, gc takes nothing and prune mends the lease", (_, script, repo, tree) => {
    const box = project();
    box.sh("echo x > new; git add new", box.spawnExpired().path);
    box.sh(script, box.root);
    const [cwd, path] = [join(box.root, repo), join(box.root, tree)];
    const must = (...args) => box.data(["worktree", ...args], { cwd });
    expect(must("gc").done).toEqual([]);
    expect(must("prune").done).toMatchObject([{ kind: "link" }]);
    expect(box.data(["worktree", "status"], { cwd: path }).lease).toMatchObject({ path, work: [{ kind: "staged" }] });
    must("release", "task", "--force");
    must("restore", "task");
    expect(box.sh("git status --porcelain", path)).toBe("A  new");
  });

  test("of the whole project, an ended lease comes back in the new root", () => {
    const box = project();
    box.spawn();
    box.must("release", "task");
    box.sh("mkdir new; mv app* new", box.root);
    const { lease } = box.data(["worktree", "restore", "task"], { cwd: join(box.root, "new/app") });
    expect(lease.path).toBe(join(box.root, "new/app.worktrees/task"));
  });
});

test("prune leaves a stale registration alone once another process has dealt with it", async () => {
  const box = project();
  const path = join(box.trees, "task");
  box.sh(`git worktree add -q --detach ${path} && rm -r ${path}`);
  const repository = projectOf(await openRepository(box.repo));
  const plan = registrationActions(repository, unmanagedTrees(repository));

  box.git("worktree", "prune");
  expect(await performCleanup(plan, { dryRun: false })).toMatchObject([{ outcome: "kept" }]);
  const { leaseId } = box.spawn("task");
  expect(await performCleanup(plan, { dryRun: false })).toMatchObject([{ outcome: "kept" }]);
  expect(box.leases()).toMatchObject([{ leaseId, path, folder: "tree" }]);
});
