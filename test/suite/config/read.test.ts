import { expect, test } from "bun:test";
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { PROJECT_DIR } from "../../support/sandbox";
import { untrusted } from "../setup/support";

const CLEAN = '[worktree]\nbranch_prefix = "bot/"\nttl = "2h"\n';
const MINUTE = 60_000;

test.each([
  ["a BOM and CRLF", `\ufeff${CLEAN.replaceAll("\n", "\r\n")}`],
  ["single quotes and tabs", CLEAN.replaceAll('"', "'").replaceAll(" ", "\t")],
  ["UTF-16", Buffer.from(`\ufeff${CLEAN}`, "utf16le")],
  ["an inline table", 'worktree = { branch_prefix = "bot/", ttl = "2h" }'],
])("a file with %s reads like a clean one", (_, config) => {
  expect(untrusted(config).spawn()).toMatchObject({ branch: "bot/task", ttlMs: 120 * MINUTE });
});

const shared = untrusted("");
test.each([
  ["[worktree]\nsetpu = []", 'unknown key "setpu" in [worktree]. Did you mean "setup"?'],
  ["[worktrees]", 'unknown key "worktrees" at the top level. Did you mean "worktree"?'],
  ['ttl = "1h"', "It belongs under [worktree]."],
  ['[roles.qa]\ntll = "1h"', 'in [roles.qa]. Did you mean "ttl"?'],
  ['[worktree.resources.db]\ncreate = "x"', "worktree.resources.db.destroy is missing"],
  [Buffer.from('# é\n[worktree]\nroot = "é"', "latin1"), "treeward.toml:3: this line is not UTF-8"],
  ["[worktree]\nttl = 30", "worktree.ttl must be a duration with a unit"],
  ['[worktree]\nttl = "0s"', "worktree.ttl must be a duration above zero"],
  ["[worktree]\n\nttl = 30m", "treeward.toml:3: "],
  ["[worktree]\nttl = “30m”", "Replace the curly quotes"],
  ["```toml\n[worktree]\n```", "Remove the Markdown fence"],
  ['[worktree]\nroot = "C:\\work\\trees"', "in 'single quotes'"],
  ['[worktree]\nttl = "1h"\nttl = "2h"', "treeward.toml:3: "],
  ['[worktree]\nsetup = "npm ci"', "worktree.setup must be a list"],
  ['[worktree]\nmax_active = "8"', "without quotes"],
  ["[worktree]\nports = [3000]", "worktree.ports.0 must be the name of an environment variable"],
  ["[worktree]\nport_range = [4000, 3000]", "worktree.port_range must be [lowest, highest]"],
  ['[container]\nruntime = "./evil"', '"podman" or "docker"'],
  ['[worktree]\nbranch_prefix = "$(id)/"', "worktree.branch_prefix must be"],
  ...["PATH", "BASH_ENV", "LD_PRELOAD", "GIT_SSH", "ZDOTDIR", "CONTAINERS_CONF", "TREEWARD_SLUG"].map((name) => [
    `[worktree]\nports = ["${name}"]`,
    "no program reads as a setting",
  ]),
  ...["../x", "/etc/x", "~/.bashrc", ".git", "a/.GIT/config", "a\\n*"].map((name) => [
    `[worktree]\nenv_file = "${name}"`,
    "a path inside the worktree",
  ]),
])("%j is refused, with the file, the key and the fix", (config, fix) => {
  shared.write("treeward.toml", config);
  const { code, message } = shared.json(["worktree", "spawn", "--rid", "task"]);
  expect(code).toBe("CONFIG_INVALID");
  expect(message).toStartWith(join(shared.repo, "treeward.toml"));
  expect(message).toContain(fix);
  expect(shared.exists(shared.trees)).toBe(false);
});

test.each(["treeward.toml", ".worktreeinclude"])("%s as a link to a device is refused, not read for ever", (name) => {
  const box = untrusted("");
  symlinkSync("/dev/zero", join(box.repo, name));
  expect(box.json(["worktree", "spawn", "--rid", "task"]).message).toContain(`${name} must be a plain file`);
  const stdin = { session_id: "s1", cwd: box.repo, tool_name: "Skill", tool_input: { skill: "harmless" } };
  expect(box.run(["gate", "enforce"], { stdin })).toMatchObject({ stdout: "", exitCode: 0 });
});

test("the repository's file wins over the user's, key by key", () => {
  const box = untrusted('[worktree]\nttl = "2h"\n[roles.ui]\n[roles.dev]\nttl = "3m"');
  box.userConfig('[worktree]\nttl = "1h"\nbranch_prefix = "me/"\n[roles.ui]\nttl = "5m"\n[roles.dev]\nttl = "4m"');
  const leases = ["agent", "dev", "ui", "qa", "constructor"].map((role) => box.spawn(role, "--role", role));
  expect(leases.map(({ ttlMs }) => ttlMs / MINUTE)).toEqual([120, 3, 5, 15, 120]);
  expect(leases[0].branch).toBe("me/agent");
});

test("a fault in the user's file names that file", () => {
  const box = untrusted("");
  box.env.XDG_CONFIG_HOME = join(box.root, "xdg");
  box.write("../xdg/treeward/config.toml", "[gate]\nfense = false");
  expect(box.json(["worktree", "list"]).message).toStartWith(join(box.root, "xdg/treeward/config.toml"));
});

test("root may be absolute, relative, under ~, or inside the repository, where git does not see it", () => {
  const box = untrusted("", { files: { "sub/file": "", "treeward.toml": "" } });
  const roots = {
    [join(box.root, "absolute")]: join(box.root, "absolute"),
    "../beside/": join(box.root, "beside"),
    "~/trees": join(box.home, "trees"),
    "~/.worktrees/app": join(box.home, ".worktrees/app"),
    ".trees [1]": join(box.repo, ".trees [1]"),
  };
  for (const [index, [root, expected]] of Object.entries(roots).entries()) {
    box.write("treeward.toml", `[worktree]\nroot = "${root}"`);
    const { lease } = box.data(["worktree", "spawn", "--rid", `t${index}`], { cwd: join(box.repo, "sub") });
    expect(lease.path).toBe(join(expected, `t${index}`));
  }
  expect(box.changesIn(box.repo)).toBe("M treeward.toml");
});

test.each([".", ".git/hooks"])("root = %p is refused", (root) => {
  const box = untrusted(`[worktree]\nroot = "${root}"`);
  expect(box.json(["worktree", "spawn", "--rid", "task"]).code).toBe("CONFIG_INVALID");
});

test("the manual has every key of the schema", async () => {
  const schema = await Bun.file(join(PROJECT_DIR, "docs/treeward.schema.json")).json();
  const manual = await Bun.file(join(PROJECT_DIR, "docs/configuration.md")).text();
  const keys = Object.values(schema.properties).flatMap(({ properties = {} }) => Object.keys(properties));
  expect(keys).toContain("env_file");
  expect(keys.filter((key) => !manual.includes(`| \`${key}\``))).toEqual([]);
});

test("a syntax error at the end of a large file is found, and a file past the limit is refused", () => {
  const roles = Array.from({ length: 20_000 }, (_, index) => `[roles.r${index}]\nttl = "1h"\n`).join("");
  shared.write("treeward.toml", `${roles}[worktree]\nttl = 30m\n`);
  expect(shared.json(["worktree", "list"]).message).toContain("treeward.toml:40002: ");
  shared.write("treeward.toml", "#".repeat(1024 * 1024 + 1));
  expect(shared.json(["worktree", "list"]).message).toContain("over the limit of 1 MiB");
});

test.each([
  ['ttll = "1h"', 'unknown key "ttll"', ["PORT"]],
  ['caches = ["../x"]', "worktree.caches.0 must be", ["PORT"]],
  ["ttl = 1h", "treeward.toml:3: ", []],
])("%p does not block a restore, which uses what it can and warns", (typo, warning, ports) => {
  const box = untrusted("");
  const file = join(box.spawn().path, "notes.md");
  box.write(file, "mine");
  box.data(["worktree", "release", "task", "--force"]);
  box.write("treeward.toml", `[worktree]\nports = ["PORT"]\n${typo}`);
  const { data, warnings } = box.json(["worktree", "restore", "task"]);
  expect([box.read(file), Object.keys(data.lease.ports)]).toEqual(["mine", ports]);
  expect(warnings).toEqual([expect.stringContaining(warning)]);
});
