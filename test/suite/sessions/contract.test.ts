import { expect, test } from "bun:test";
import { join } from "node:path";
import { session, wired } from "./client";

const SPAWN = "treeward spawn --rid <rid> --role <role> --purpose <text>";

/** The commands in a text: those between backticks, and those that end a line. */
function commandsIn(text) {
  const quoted = [...text.matchAll(/`(treeward [^`]+)`/g)];
  const trailing = [...text.matchAll(/: (treeward [^`\n]+)$/gm)];
  return [...quoted, ...trailing].sort((a, b) => a.index - b.index).map(([, command]) => command);
}

const REWIND = "treeward rewind";
const isOrchestrators = (command) => /^treeward (land|discard) /.test(command);
const commandsForWorker = (text) =>
  commandsIn(text).filter((command) => !isOrchestrators(command) && command !== REWIND);

function filledIn(command, values = {}) {
  const all = { rid: "R-1", role: "dev", text: "'some words'", ...values };
  return command.replace(/<(\w+)>/g, (_, name) => all[name]);
}

function expectToWork(box, command, env = {}) {
  const { exitCode, stderr } = box.exec(["bash", "-c", command], { stdin: "A report.", env });
  expect({ command, exitCode, stderr }).toMatchObject({ exitCode: 0 });
}

test("sessions, sub-agents and dispatches get one contract, under 1,000 characters", () => {
  const box = wired();
  const claude = session(box);
  const contract = claude.start();

  expect(contract.length).toBeLessThan(1000);
  for (const phrase of [
    "MUST NOT take worktree decisions from the superpowers chain",
    "(brainstorming, writing-plans, subagent-driven-development, using-git-worktrees)",
    "reference material only",
    "Never run raw `git worktree add`",
    SPAWN,
    "cd <path> && ",
    "main checkout",
  ]) {
    expect(contract).toContain(phrase);
  }
  for (const source of ["resume", "clear", "compact", undefined]) expect(claude.start(source)).toBe(contract);
  expect(claude.startAgent("a1")).toBe(contract);
  expect(box.data(["sub-agent", "dispatch", "--role", "qa", "--rid", "R", "--prompt", "Go"]).prompt).toContain(
    contract,
  );
});

test("an agent with a lease is told its path, branch, ports and setup warnings", () => {
  const box = wired({ config: '[worktree]\nports = ["PORT"]\nsetup = ["true"]\n' });
  const claude = session(box);
  const [own, delegated] = [claude.create("x"), claude.create("agent-a1")];
  const briefings = { [own]: claude.start("startup", own), [delegated]: claude.startAgent("a1", delegated) };

  for (const [tree, briefing] of Object.entries(briefings)) {
    const { branch, ports, warnings } = box.leaseAt(tree);
    // The setup command is not trusted.
    for (const fact of [tree, branch, `PORT=${ports.PORT}`, warnings[0]]) expect(briefing).toContain(fact);
  }
  expect(briefings[delegated]).not.toContain(own);
});

test("the contract arrives despite a broken configuration and a damaged lease", () => {
  const box = wired();
  const claude = session(box);
  box.write("treeward.toml", "[worktree");
  box.write(join(box.state, "worktree-leases/abc.json"), "{");

  expect(claude.start()).toContain(SPAWN);
  expect(claude.startAgent("a1")).toContain(SPAWN);
});

test("every command in the contract works for a sub-agent", () => {
  const box = wired();
  const claude = session(box);
  const commands = commandsForWorker(claude.startAgent("a1")).map((command) => filledIn(command));

  expect(commands).toHaveLength(3);
  for (const command of commands) {
    expect(claude.before("Bash", { command }, { agent_id: "a1" })).toBeUndefined();
    expectToWork(box, command, claude.env);
  }
  expect(box.read(".treeward/_runtime/s1/dev/requests/R-1.md")).toBe("A report.");
  expect(box.leases()).toEqual([]);
});

test("the contract's way back works for a sub-agent in its tree", () => {
  const box = wired();
  const claude = session(box);
  const cwd = claude.create("agent-a1");
  expect(commandsIn(claude.startAgent("a1", cwd))).toContain(REWIND);
  for (const command of ["echo idea > notes", "git clean -f", REWIND]) claude.shell(command, { agent_id: "a1", cwd });
  expect(box.sh("cat notes", cwd)).toBe("idea");
});

test("the contract's commands for an orchestrator work for a session", () => {
  const box = wired();
  const claude = session(box);
  const commands = commandsIn(claude.start()).filter(isOrchestrators);

  expect(commands).toHaveLength(2);
  for (const [at, command] of commands.entries()) {
    const rid = `R-${at}`;
    box.sh(`git commit -q --allow-empty -m ${rid}`, claude.shell(filledIn(SPAWN, { rid })).stdout.trim());
    expect(claude.before("Bash", { command: filledIn(command, { rid }) })).toBeUndefined();
    expectToWork(box, filledIn(command, { rid }), claude.env);
  }
  expect([box.git("log", "--branches", "--format=%s"), box.leases()]).toEqual(["R-0\ninit", []]);
});

test("every command in a dispatch's prompt works, whatever its ids", () => {
  const box = wired();
  const flags = ["--role", "q a", "--rid", "it's #1", "--prompt", "Go", "--isolation", "none"];
  const { prompt, reportPath } = box.data(["sub-agent", "dispatch", ...flags]);
  const commands = commandsForWorker(prompt);

  expect(commands).toHaveLength(5);
  for (const command of commands) expectToWork(box, filledIn(command));
  expect(box.read(reportPath)).toBe("A report.");
});

test("spawn says how to stay in the tree, and that works", () => {
  const box = wired({ name: "my 'app'" });
  const { stdout, stderr } = session(box).shell(filledIn(SPAWN));

  expect(box.sh(`${/"(cd .* && )"/.exec(stderr)[1]}pwd`)).toBe(stdout.trim());
});

test.each([
  ["a raw add", () => ["Bash", { command: "git worktree add ../raw" }]],
  ["a raw remove", (tree) => ["Bash", { command: `git worktree remove ${tree}` }]],
  ["removing an unknown tree", () => ["Bash", { command: "git worktree remove ../other" }]],
  ["a raw prune", () => ["Bash", { command: "git worktree prune" }]],
  ["deleting a leased tree", (tree) => ["Bash", { command: `rm -rf ${tree}` }]],
  ["the denied skill", () => ["Skill", { skill: "superpowers:using-git-worktrees" }]],
  ["an agent's own worktree tool", () => ["EnterWorktree", { name: "x" }]],
  [
    "a grant to oneself",
    () => ["Bash", { command: "treeward worktree auth grant --operation git-worktree --reason x" }],
  ],
])("every command in the gate's reason against %s works", (_, callFor) => {
  const box = wired({ config: '[gate]\nnative = "grant"\n' });
  const { path, leaseId } = box.data(["worktree", "spawn", "--rid", "R-0"]).lease;
  const commands = commandsIn(session(box).before(...callFor(path)));

  expect(commands).not.toBeEmpty();
  for (const command of commands) expectToWork(box, filledIn(command, { lease: leaseId }));
});

test("the commands in the gate's reason against a corrupt grants file work", () => {
  const box = wired();
  box.write(join(box.state, "worktree-auth.json"), "{");
  const reason = session(box).before("Bash", { command: "git worktree add ../raw" });

  expect(reason).toContain("FILE_INVALID");
  for (const command of commandsIn(reason)) expectToWork(box, filledIn(command));
});

test.each([
  ["treeward.toml", '[worktree]\nttll = "1h"\n', /"ttll".*Did you mean "ttl"/],
  ["treeward.toml", "[worktree", /treeward\.toml:1/],
  ["../home/.config/treeward/config.toml", '[worktree]\nttl = "soon"\n', /config\.toml: worktree\.ttl/],
])("a session is told at its start that an error in %s has stopped the clean-up", (file, text, problem) => {
  const box = wired();
  const claude = session(box);
  box.write(file, text);

  const briefing = claude.start();

  expect(briefing).toMatch(problem);
  expect(briefing).toContain("no worktree is made or cleaned up");
});
