// When trees go without anyone asking.

import { expect, test } from "bun:test";
import { join } from "node:path";
import { eventually } from "../../support/sandbox";
import { COMMIT, idleProcess, session, wired } from "./client";

const kindsOf = (box, lease) => box.endingsOf(lease).map(({ kind }) => kind);

test("a sub-agent's stop releases nothing, and the session's end releases what holds no work", async () => {
  const box = wired();
  const claude = session(box);
  const trees = [claude.idleAgent("a1"), claude.idleAgent("a2", COMMIT), claude.idleAgent("a3", "touch draft.txt")];
  box.sweep();
  const [clean, committed, edited] = trees.map(box.leaseAt);

  expect(claude.send("SessionEnd", { reason: "other" })).toMatchObject({ stdout: "", stderr: "", exitCode: 0 });

  await box.onlyLeft(edited.path);
  expect(await box.keptReason(edited.path)).toContain("holds work");
  box.sweep();
  await eventually(() => {
    const kinds = [clean, committed, edited].map((lease) => kindsOf(box, lease));
    expect(kinds).toEqual([["autoRelease"], ["autoRelease"], ["autoRelease-skipped"]]);
  });
  expect(box.endingsOf(edited)[0].reason).toContain("holds work");
  expect(box.git("branch", "--format=%(refname:short)")).toBe("agent/agent-a2\nagent/agent-a3\nmain");
  expect(session(box, "s2").start()).toContain(`${edited.path} was kept: it holds work`);
});

test("a session's end leaves a person's trees and other sessions' alone", async () => {
  const box = wired();
  const claude = session(box);
  const staying = [
    claude.create("from-the-flag"),
    claude.create("entered", { prompt_id: "p1" }),
    box.data(["worktree", "spawn", "--rid", "by-hand", "--session", "s1"]).lease.path,
    session(box, "s2").idleAgent("b1"),
  ];
  claude.idleAgent("a1");

  claude.end();
  box.sweep();

  await box.onlyLeft(...staying);
});

test.each(["agent-pool", "wf_notes"])("a person's tree that is merely named %s outlives the session", (name) => {
  const box = wired();
  const claude = session(box);
  const tree = claude.create(name);
  claude.start("startup", tree);

  claude.end();
  box.sweep();

  expect(box.leases()).toMatchObject([{ path: tree, tenure: "person" }]);
});

test("a workflow's agent holds the tree it starts in, which ends with the session", async () => {
  const box = wired();
  const claude = session(box);
  const tree = claude.create("wf_01234567-89a-1");

  expect(claude.startAgent("a1", tree)).toContain(tree);
  expect(claude.before("Write", { file_path: join(box.repo, "a") }, { agent_id: "a1" })).toContain("OUTSIDE_LEASE");
  claude.stopAgent("a1");
  claude.end();

  await box.onlyLeft();
});

test("a sub-agent that runs spawn holds that lease, and its parent and sibling do not", async () => {
  const box = wired();
  const claude = session(box);
  const spawnAs = (agent_id, rid) => claude.shell(`treeward worktree spawn --rid ${rid}`, { agent_id }).stdout.trim();
  const [first, second] = [spawnAs("a1", "R-1"), spawnAs("a2", "R-2")];
  const write = (folder, agent_id) => claude.before("Write", { file_path: join(folder, "a.txt") }, { agent_id });

  expect(box.leaseAt(first)).toMatchObject({ holders: ["agent-a1"], ownerPid: claude.process.pid });
  expect([write(first, "a1"), write(box.repo, undefined), write(box.repo, "a3")]).toEqual(Array(3).fill(undefined));
  expect(write(box.repo, "a1")).toContain("OUTSIDE_LEASE");
  expect(write(second, "a1")).toContain("OUTSIDE_LEASE");

  for (const id of ["a1", "a2"]) claude.stopAgent(id);
  claude.end();
  await box.onlyLeft();
});

test("/clear releases nothing, and the leases end with the process's next session", async () => {
  const box = wired();
  const before = session(box);
  const trees = [before.idleAgent("a1"), before.busyAgent("a2")];
  const bystander = session(box, "s3").idleAgent("b1");

  before.end("clear");
  const after = session(box, "s2", before.process);
  after.start("clear");
  box.sweep();
  await box.onlyLeft(...trees, bystander);

  after.stopAgent("a2");
  after.end();
  await box.onlyLeft(bystander);
});

test("after its owner is killed, the next start collects the clean trees and tears each down once", async () => {
  const box = wired({ config: `[worktree]\nteardown = ['basename "$PWD" >> "$HOME/torn-down"']\n` });
  box.data(["trust", "--yes"]);
  const claude = session(box);
  claude.idleAgent("a1");
  claude.busyAgent("a2");
  claude.create("agent-a3");
  const edited = claude.idleAgent("a4", "touch draft.txt");
  await claude.process.kill();

  const briefings = ["s2", "s3"].map((id) => session(box, id).start());

  await box.onlyLeft(edited);
  for (const briefing of briefings) expect(briefing).toContain(edited);
  expect(box.read(join(box.home, "torn-down")).trim().split("\n").sort()).toEqual(["agent-a1", "agent-a2", "agent-a3"]);
});

test("an owner whose pid was reused counts as dead", () => {
  const box = wired();
  const file = join(box.state, "worktree-leases", `${box.leaseAt(session(box).busyAgent("a1")).leaseId}.json`);
  const record = JSON.parse(box.read(file));
  box.write(file, { ...record, owner: { ...record.owner, started: "earlier" } });

  box.sweep();

  expect(box.leases()).toEqual([]);
});

test("a working sub-agent keeps its tree past its TTL and its session's end, until it stops", async () => {
  const box = wired();
  const claude = session(box);
  const tree = claude.busyAgent("a1");
  box.age(tree, 60);
  box.data(["worktree", "gc"]);
  claude.end("resume");

  expect(await box.keptReason(tree)).toBe("is in use by agent-a1");
  expect(box.run(["worktree", "list"]).stdout).toContain("running");

  claude.stopAgent("a1");
  await box.onlyLeft();
});

test("a child that works in its parent's tree keeps it after the parent stopped", () => {
  const box = wired();
  const claude = session(box);
  const tree = claude.busyAgent("a1");
  claude.startAgent("a2", tree);
  claude.stopAgent("a1");
  box.age(tree, 60);

  box.sweep();
  expect(box.leases()).toMatchObject([{ kept: "is in use by agent-a2", holders: ["agent-a1"] }]);

  claude.stopAgent("a2");
  box.sweep();
  expect(box.leases()).toEqual([]);
});

test("a process in a tree holds up its release, and is named", async () => {
  const box = wired();
  const claude = session(box);
  const tree = claude.idleAgent("a1");
  const server = idleProcess(tree);

  claude.end();
  expect(await box.keptReason(tree)).toContain(`pid ${server.pid}`);
  expect(box.run(["worktree", "list"]).stdout).toContain(String(server.pid));

  await server.kill();
  session(box, "s2").start();
  await box.onlyLeft();
});

test.if(process.platform === "linux")("another treeward's git is no worker, but a git run by `exec` is", async () => {
  const box = wired();
  const claude = session(box);
  const [inspected, used] = [claude.idleAgent("a1"), claude.idleAgent("a2")];
  const [stdin, waitingGit] = ["pipe", ["git", "cat-file", "--batch"]];
  await using _inspector = Bun.spawn(waitingGit, { cwd: inspected, env: { ...box.env, TREEWARD_OWN_GIT: "1" }, stdin });
  await using _exec = Bun.spawn(["treeward", "worktree", "exec", used, "--", ...waitingGit], {
    cwd: box.repo,
    env: box.env,
    stdin,
  });
  await eventually(() => expect(box.leaseAt(used).busy).toEqual([expect.stringMatching(/^git /)]));

  claude.end();

  await box.onlyLeft(used);
  expect(await box.keptReason(used)).toContain("is in use by git");
});

test("a release that fails is recorded as failed, and the tree stays whole", async () => {
  const box = wired({ files: { ".gitignore": "out\n" } });
  const claude = session(box);
  const lease = box.leaseAt(claude.idleAgent("a1", "echo findings > out"));
  box.write(join(box.state, "history/rescues"), "a file where the folder should be");

  claude.end();

  expect(await box.keptReason(lease.path)).toContain("could not be released");
  expect(kindsOf(box, lease)).toEqual(["autoRelease-failed"]);
  expect(box.read(join(lease.path, "out"))).toBe("findings\n");
});

test("at max_active the longest idle tree goes, and never a busy, edited or just resumed one", async () => {
  const box = wired({ config: "[worktree]\nmax_active = 5\n" });
  const claude = session(box);
  const staying = [claude.busyAgent("a1"), claude.idleAgent("a2", "touch draft.txt"), claude.idleAgent("a3")];
  box.age(staying[2], 10);
  claude.before("SendMessage", { to: "a3" });
  claude.idleAgent("a4");
  staying.push(claude.idleAgent("a5"), claude.create("agent-a6"));

  await box.onlyLeft(...staying);
});

test("events about agents and sessions that we never saw are harmless", () => {
  const box = wired();
  const claude = session(box, "../../elsewhere");

  for (const event of ["SubagentStop", "SessionEnd", "PostToolUse"]) {
    expect(claude.send(event, { agent_id: "../a1" })).toMatchObject({ stdout: "", stderr: "", exitCode: 0 });
  }
  expect(box.exists(join(box.state, "worktree-leases"))).toBe(false);
});
