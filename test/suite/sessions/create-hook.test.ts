import { expect, test } from "bun:test";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { sandbox } from "../../support/sandbox";
import { COMMIT, session, wired } from "./client";

const CREATE = ["worktree", "hook", "create"];

function expectNothingMade(box) {
  expect(box.leases()).toEqual([]);
  expect(readdirSync(box.trees)).toEqual([]);
  expect(box.git("branch", "--format=%(refname:short)")).toBe("main");
}

test("it prints only the path of a leased tree, and ignores fields it does not know", () => {
  const box = wired({ name: "my 'app' é" });
  const claude = session(box);
  const path = join(box.trees, "feat-login");

  const answer = claude.send("WorktreeCreate", { name: "feat/login", version: 99, branch: "main", path: "/tmp/x" });

  expect(answer).toMatchObject({ stdout: `${path}\n`, exitCode: 0 });
  expect(box.leases()).toMatchObject([
    { path, branch: "agent/feat-login", sessionId: "s1", tenure: "person", ownerPid: claude.process.pid },
  ]);
  expect(box.git("-C", path, "branch", "--show-current")).toBe("agent/feat-login");
});

test("a name and a cwd are enough, from any folder, and with a BOM", () => {
  const box = sandbox();
  const stdin = `\ufeff${JSON.stringify({ name: "x", cwd: box.repo })}\r\n`;

  expect(box.run(CREATE, { stdin, cwd: box.home })).toMatchObject({ stdout: `${box.trees}/x\n`, exitCode: 0 });
});

test("a bad payload fails, names its fault and makes nothing", () => {
  const box = wired();
  const cwd = box.repo;
  const cases = [
    ["", /not JSON/],
    ["{name:", /not JSON/],
    [["x"], /not a JSON object/],
    [{ cwd }, /"name"/],
    [{ worktree_name: "x", cwd }, /"name"/],
    [{ name: "", cwd }, /"name"/],
    [{ name: 7, cwd }, /"name"/],
    [{ name: " ", cwd }, /is empty/],
    [{ name: "x" }, /"cwd"/],
    [{ name: "x", cwd: null }, /"cwd"/],
    [{ name: "x", cwd: box.home }, /repository/],
    ...["..", ".", "../x", "a/../../x", "/tmp/x", "..\\x", "C:\\x"].map((name) => [{ name, cwd }, /would escape/]),
  ];

  for (const [stdin, fault] of cases) {
    expect(box.run(CREATE, { stdin })).toMatchObject({ exitCode: 1, stdout: "", stderr: expect.stringMatching(fault) });
  }
  expectNothingMade(box);
});

test("an odd name stays text, inside the root", () => {
  const box = wired();
  const claude = session(box);

  for (const name of ["--force", "$(touch pwned)", "a\nb", "x.lock", ".git"]) {
    expect(join(claude.create(name), "..")).toBe(box.trees);
  }
  expect(box.leases()).toHaveLength(5);
  expect(box.exists("pwned")).toBe(false);
});

test("the same name gives the same tree with its edits, and names that clash give their own", () => {
  const box = wired();
  const tree = session(box).create("a/b");
  box.write(join(tree, "draft.txt"), "half done");
  const later = session(box, "s2");

  expect(later.create("a/b")).toBe(tree);
  expect(later.create("a-b")).toBe(`${tree}-2`);
  expect(later.create("a-b")).toBe(`${tree}-2`);
  expect(box.read(join(tree, "draft.txt"))).toBe("half done");
  expect(box.leases()).toHaveLength(2);
});

test.each([
  ["was released", (box, tree) => box.data(["worktree", "release", tree])],
  ["was deleted by hand", (box, tree) => box.exec(["rm", "-rf", tree])],
])("a name whose tree %s continues its branch", (_, lose) => {
  const box = wired();
  const claude = session(box);
  const tree = claude.create("x");
  box.sh(COMMIT, tree);
  lose(box, tree);

  expect(claude.create("x")).toBe(tree);
  expect(box.exists(join(tree, "feature.txt"))).toBe(true);
  expect(box.leases()).toMatchObject([{ branch: "agent/x" }]);
});

test("parallel calls with one name share one finished tree", async () => {
  const box = wired();
  const claude = session(box);
  const create = async () => {
    const answer = await claude.sendWithoutWaiting("WorktreeCreate", { name: "x" });
    return { ...answer, isCheckedOut: box.exists(join(box.trees, "x/README.md")) };
  };

  for (const answer of await Promise.all(Array.from({ length: 6 }, create))) {
    expect(answer).toMatchObject({ stdout: `${box.trees}/x\n`, exitCode: 0, isCheckedOut: true });
  }
  expect(box.leases()).toHaveLength(1);
  expect(box.git("branch", "--format=%(refname:short)")).toBe("agent/x\nmain");
});

test("parallel calls at max_active each displace an idle tree", async () => {
  const box = wired({ config: "[worktree]\nmax_active = 4\n" });
  const claude = session(box);
  for (const id of ["a1", "a2", "a3", "a4"]) claude.idleAgent(id);
  const names = ["agent-b1", "agent-b2", "agent-b3", "agent-b4"];

  const answers = await Promise.all(names.map((name) => claude.sendWithoutWaiting("WorktreeCreate", { name })));

  expect(answers).toMatchObject(names.map((name) => ({ stdout: `${join(box.trees, name)}\n` })));
  expect(box.leases()).toHaveLength(4);
});

test("a nested agent's tree goes beside its parent's", () => {
  const box = wired();
  const claude = session(box);

  expect(claude.create("agent-a2", { cwd: claude.busyAgent("a1") })).toBe(join(box.trees, "agent-a2"));
});

test("a checkout that fails is undone, with git's message, and the session stays where it was", () => {
  const box = wired();
  const claude = session(box);
  const tree = claude.create("first");
  box.sh("printf '#!/bin/sh\\necho broken hook >&2; exit 1' > .git/hooks/post-checkout; chmod +x .git/hooks/*");

  expect(claude.send("WorktreeCreate", { name: "second" })).toMatchObject({
    exitCode: 1,
    stdout: "",
    stderr: expect.stringContaining("broken hook"),
  });
  expect(box.leases()).toMatchObject([{ path: tree, holders: ["session-s1"] }]);
  expect(readdirSync(box.trees)).toEqual(["first"]);
});

test("the parent hears once of what its sub-agents' trees lack, and of setup that was skipped", () => {
  const box = wired();
  box.write(join(box.repo, "treeward.toml"), '[worktree]\nsetup = ["true"]');
  box.sh("git add treeward.toml; git commit -qm config; echo edited >> README.md");
  const client = session(box);
  for (const id of ["a0123456789abcde1", "a0123456789abcde2"]) client.create(`agent-${id}`, { prompt_id: "p1" });
  const launched = () => client.after("Agent", { prompt: "task" }, { agentId: "a0123456789abcde1" });

  const told = JSON.parse(launched()).hookSpecificOutput.additionalContext;

  expect([told.match(/uncommitted/g).length, told.match(/were skipped/g).length]).toEqual([1, 1]);
  expect(launched()).toBe("");
});
