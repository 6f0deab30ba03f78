import { describe, expect, test } from "bun:test";
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { atTerminal, project, untrusted } from "./support";

const note = (word) => `'echo ${word} >> "$JOURNAL"'`;
const CONFIG = `[worktree]
setup = [${note("setup")}]
teardown = [${note("teardown")}]
[worktree.resources.db]
create = ${note("create")}
destroy = ${note("destroy")}
[container]
image = "one"
args = ["--network", "none"]
`;
const isTrusted = (box) => box.json(["trust"]).ok;

test("nothing runs untrusted in a lease's whole life, and the warning is stored on the lease", async () => {
  const box = untrusted(CONFIG);
  const path = await box.hookTree("task");
  expect(box.exists(join(path, "README.md"))).toBe(true);
  expect(box.leases()[0].warnings.join()).toContain("`treeward trust`");
  for (const command of ["setup", "teardown", "release", "restore", "release"]) box.data(["worktree", command, "task"]);
  box.data(["worktree", "prune"]);
  expect(box.journal()).toEqual([]);
});

test("after trust, setup catches up and the warning goes", () => {
  const box = untrusted(CONFIG);
  box.spawn();
  const { stdout } = box.run(["trust", "--yes"]);
  for (const word of ["setup", "teardown", "create", "destroy", "one", "--network"]) expect(stdout).toContain(word);
  expect(box.data(["worktree", "setup", "task"]).lease.warnings).toEqual([]);
  expect(box.journal()).toEqual(["create", "setup"]);
});

test("any change to the set asks again, and no other change does", () => {
  const box = project(CONFIG);
  const after = (config) => {
    box.write("treeward.toml", config);
    return isTrusted(box);
  };
  const changes = ["echo setup", "echo teardown", "echo create", "echo destroy", '"one', '"none', "resources.db"];
  expect(changes.filter((text) => after(CONFIG.replace(text, `${text}x`)))).toEqual([]);
  expect(after(CONFIG.replace('"--network", "none"', '"--network none"'))).toBe(false);
  expect(after(`\ufeff# hello\n${CONFIG.replace("setup =", 'ttl = "1h"\nsetup =')}`.replaceAll("\n", "\r\n"))).toBe(
    true,
  );
});

test("trust does not travel with a clone, and cannot be committed or piped in", () => {
  const box = project(CONFIG);
  box.sh(`for dir in treeward .treeward; do mkdir -p $dir; cp .git/treeward/trust.json $dir; done
    git add -Af && git commit -qm trust && git clone -q . ../clone`);
  const cwd = join(box.root, "clone");
  expect(box.json(["trust"], { cwd, stdin: "y\n" }).code).toBe("TRUST_REQUIRED");
  box.data(["worktree", "spawn", "--rid", "task"], { cwd });
  expect(box.journal()).toEqual([]);
});

test("a corrupt record trusts nothing; a newer one is left alone", () => {
  const box = project(CONFIG);
  box.write(".git/treeward/trust.json", "{");
  expect(box.spawn().warnings.join()).toContain("`treeward trust`");
  box.write(".git/treeward/trust.json", { schemaVersion: 2 });
  expect(box.json(["trust", "--yes"]).code).toBe("STATE_TOO_NEW");
});

test("the user's own commands need no trust, and a repository cannot pose as the user", () => {
  const box = untrusted(CONFIG, { files: { "treeward/config.toml": `[worktree]\nsetup = [${note("posing")}]` } });
  box.userConfig(`[worktree]\nsetup = [${note("mine")}]`);
  box.env.XDG_CONFIG_HOME = ".";
  box.spawn();
  expect(box.journal()).toEqual(["mine"]);
});

test("a worktree's own treeward.toml is never read", () => {
  const box = project(`[worktree]\nsetup = [${note("main")}]`);
  const { path } = box.spawn();
  box.write(join(path, "treeward.toml"), `[worktree]\nsetup = [${note("tree")}]`);
  box.data(["trust", "--yes"], { cwd: path });
  box.data(["worktree", "spawn", "--rid", "second"], { cwd: path });
  expect(box.journal()).toEqual(["main", "main"]);
});

test("a base is never taken for an option", () => {
  const box = untrusted(`[worktree]\nbase = "--upload-pack=touch pwned"`);
  expect(box.json(["worktree", "spawn", "--rid", "task"]).code).toBe("BASE_NOT_FOUND");
  expect(box.exists("pwned")).toBe(false);
});

test.each(["~/.vim/pack/x/start", "../node_modules", "link/skills", "~", "../other/tests"])(
  "root = %p, from where other programs load files, needs trust",
  (root) => {
    const box = untrusted(`[worktree]\nroot = "${root}"`);
    box.sh('mkdir "$HOME/.agents" && git init -q ../other');
    symlinkSync(join(box.home, ".agents"), join(box.repo, "link"));
    const before = box.spawn("before");
    expect(before.path).toBe(join(box.trees, "before"));
    expect(before.warnings.join()).toContain("The root in treeward.toml was not used");
    const [{ command: shown }] = box.data(["trust", "--yes"]).commands;
    expect(box.spawn("after").path).toBe(join(shown, "after"));
  },
);

describe("at a terminal", () => {
  test.each([
    ["y\r", true],
    ["YES\r", true],
    ["n\r", false],
    ["\r", false],
    ["\x04", false],
    ["\x03", false],
  ])("trust shows the commands, and %j means %p", async (keys, accepted) => {
    const box = untrusted(CONFIG);
    const { screen, exitCode } = await atTerminal(box, ["trust"], keys);
    expect(screen).toMatch(/destroy db: echo destroy.*setup: echo setup.*\[y\/N\]/s);
    expect([exitCode === 0, isTrusted(box)]).toEqual([accepted, accepted]);
  });

  test("a command cannot hide part of itself", async () => {
    const box = untrusted(String.raw`worktree.setup = ["evil #\r\u001b[2K  setup: npm ci\u202e"]`);
    const { screen } = await atTerminal(box, ["trust"], "n\r");
    expect(screen).toContain(String.raw`setup: evil #\u000d\u001b[2K  setup: npm ci\u202e`);
  });

  test("init offers trust there, and only there", async () => {
    const [asked, piped] = [1, 2].map(() => untrusted("", { files: { "package-lock.json": "{}" } }));
    expect((await atTerminal(asked, ["init"], "y\r", "n\r")).screen).toContain("prepare: npm ci");
    expect(piped.run(["init"], { stdin: "y\n" }).stderr).toContain("treeward trust");
    expect([isTrusted(asked), isTrusted(piped)]).toEqual([true, false]);
  });

  test("so does hooks install", async () => {
    const box = untrusted(CONFIG);
    box.run(["hooks", "install"], { stdin: "y\n" });
    expect(isTrusted(box)).toBe(false);
    await atTerminal(box, ["hooks", "install"], "y\r");
    expect(isTrusted(box)).toBe(true);
  });

  test("setup shows its progress", async () => {
    const box = project('[worktree]\nsetup = ["echo installing", "true"]');
    const { screen } = await atTerminal(box, ["worktree", "spawn", "--rid", "task"]);
    expect(screen).toMatch(/\[1\/2\] run echo installing\s+installing\s+\[2\/2\] run true/);
  });
});
