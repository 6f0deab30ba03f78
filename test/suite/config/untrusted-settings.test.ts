import { describe, expect, test } from "bun:test";
import { join } from "node:path";
import { gated } from "../gate/support";
import { untrusted } from "../setup/support";

const warningsOf = (box) => box.json(["worktree", "list"]).warnings.join("\n");

describe("a setting that loosens", () => {
  const box = untrusted("");
  const configure = (repository, user) => {
    box.sh("rm -f .git/treeward/trust.json");
    box.write("treeward.toml", repository);
    box.userConfig(user);
  };

  test.each([
    ["worktree.caches", '["data"]', '["other"]'],
    ["worktree.rescue_keep", '"29d"'],
    ["worktree.rescue_keep", '"60d"', '"90d"'],
    ["events.keep", '"30d"'],
    ["worktree.ttl", '"1s"'],
    ["roles.qa.ttl", '"1s"'],
    ["worktree.setup_timeout", '"1ms"'],
    ["worktree.setup_timeout", '"1h"', '"5m"'],
    ["worktree.fetch_timeout", '"9d"'],
    ["worktree.max_active", "9", "2"],
    ["worktree.rescue_max_size", '"1TB"', '"2GB"'],
    ["worktree.rescue_max_size", '"1MB"'],
    ["worktree.ports", '["PORT","HTTPS_PROXY"]'],
    ["worktree.teardown", "[]", '["true"]'],
    ["gate.fence", "false"],
    ["gate.native", '"lease"', '"grant"'],
    ["container.runtime", '"docker"', '"podman"'],
  ])("%s = %s is named until trust, which shows it", (key, value, own = "") => {
    configure(`${key} = ${value}`, own && `${key} = ${own}`);
    expect(warningsOf(box)).toContain(key);
    expect(box.json(["trust"]).message).toContain(`${key} = ${value}`);
    expect(box.json(["trust", "--yes"])).toMatchObject({ data: { settings: [{ key }] }, warnings: [] });
    expect(warningsOf(box)).toBe("");
  });

  test("and none that tightens or repeats the user's own", () => {
    const same = 'worktree.caches = ["out"]\ngate.fence = false\n';
    const tighter = 'worktree.rescue_keep = "60d"\nworktree.max_active = 1\nworktree.ttl = "5m"\ngate.native = "grant"';
    configure(same + tighter, `${same}worktree.max_active = 2`);
    expect(warningsOf(box)).toBe("");
  });
});

test("an untrusted cache is saved, and the lease and doctor say why", () => {
  const box = untrusted('worktree.caches = ["data"]', { files: { ".gitignore": "data/\n" } });
  const { path, warnings } = box.spawn();
  expect(warnings.join()).toContain("worktree.caches");
  expect(box.run(["doctor"]).stdout).toMatch(/warn +trust .*worktree\.caches/);
  box.write(join(path, "data/labels.csv"), "mine");
  box.data(["worktree", "release", "task", "--force"]);
  box.data(["worktree", "restore", "task"]);
  expect(box.read(join(path, "data/labels.csv"))).toBe("mine");
  box.data(["trust", "--yes"]);
  expect(box.data(["worktree", "setup", "task"]).lease.warnings).toEqual([]);
});

test("a tiny rescue_max_size does not empty the checkpoints", () => {
  const box = untrusted('worktree.rescue_max_size = "1B"');
  box.write("draft", "mine");
  expect(box.data(["worktree", "checkpoint"]).checkpoint).toMatchObject({ files: ["draft"], leftOut: [] });
});

test("a shorter rescue_keep counts only at the value that was trusted", () => {
  const box = untrusted('worktree.rescue_keep = "7d"');
  box.data(["trust", "--yes"]);
  box.data(["worktree", "release", box.spawn().leaseId]);
  box.write("treeward.toml", 'worktree.rescue_keep = "1ms"');
  const endedAfterPrune = () => box.data(["worktree", "prune"]) && box.data(["worktree", "list", "--all"]).ended;
  expect(endedAfterPrune()).toHaveLength(1);
  box.data(["trust", "--yes"]);
  expect(endedAfterPrune()).toEqual([]);
});

test("an empty list does not switch the user's commands off", () => {
  const box = untrusted("worktree.setup = []");
  box.userConfig(`worktree.setup = ['echo mine >> "$JOURNAL"']`);
  box.spawn();
  expect(box.journal()).toEqual(["mine"]);
});

test("a port does not take a variable away from the user's commands", () => {
  const box = untrusted('worktree.ports = ["NPM_CONFIG_IGNORE_SCRIPTS"]');
  const commands = `['echo "is $NPM_CONFIG_IGNORE_SCRIPTS" >> "$JOURNAL"']`;
  box.userConfig(`[worktree]\nprepare = ${commands}\nsetup = ${commands}`);
  box.env.NPM_CONFIG_IGNORE_SCRIPTS = "true";
  box.spawn();
  expect(box.journal()).toEqual(["is true", "is true"]);
});

test("of a list of ports, only the names that lack the word PORT wait for trust", () => {
  const box = untrusted('worktree.ports = ["PORT", "DISABLE_ERROR_REPORTING", "API_PORT2"]');
  expect(Object.keys(box.spawn().ports)).toEqual(["PORT", "API_PORT2"]);
  box.data(["trust", "--yes"]);
  expect(Object.keys(box.spawn("second").ports)).toHaveLength(3);
});

test("env_file does not write a client's settings", () => {
  const box = untrusted('worktree.env_file = ".gemini/settings.json"');
  expect(box.exists(`${box.spawn().path}/.gemini`)).toBe(false);
});

test("the gate follows a looser rule only after trust", () => {
  const box = gated({ config: '[gate]\nnative = "lease"\nfence = false' });
  const { fields } = box.subAgent("a1");
  box.write(join(box.home, ".config/treeward/config.toml"), 'gate.native = "grant"');
  const verdicts = () => [
    box.call("EnterWorktree", { name: "x" }).verdict,
    box.call("Write", { file_path: join(box.repo, "f"), content: "" }, fields).verdict,
  ];
  expect(verdicts()).toEqual(["deny REQUIRED", "deny OUTSIDE_LEASE"]);
  box.data(["trust", "--yes"]);
  expect(verdicts()).toEqual(["pass", "pass"]);
});

test("a record from before settings needed trust covers its commands and its root, and no more", () => {
  const box = untrusted(`[worktree]\nroot = "~/.agents"\ncaches = ["data"]\nsetup = ['echo ran >> "$JOURNAL"']`);
  const commands = [
    ["setup", 'echo ran >> "$JOURNAL"'],
    ["worktree root", join(box.home, ".agents")],
  ];
  const digest = new Bun.CryptoHasher("sha256").update(JSON.stringify(commands)).digest("hex");
  box.write(".git/treeward/trust.json", { schemaVersion: 1, digest, commands });
  const { path, warnings } = box.spawn();
  expect([path, box.journal()]).toEqual([join(box.home, ".agents/task"), ["ran"]]);
  expect(warnings).toEqual([expect.stringContaining("worktree.caches")]);
});

describe("a root", () => {
  const files = { "src/a.ts": "", ".github/.keep": "", ".claude/settings.json": "{}" };

  test.each(["src", "SRC", "src/trees", ".github", "notes", "node_modules", "~/Documents", "../a\\nb"])(
    "at %p needs trust, and hides nothing until then",
    (root) => {
      const box = untrusted(`worktree.root = "${root}"`, { files });
      box.sh('mkdir notes "$HOME/Documents" && touch notes/mine "$HOME/Documents/mine"');
      const { path, warnings } = box.spawn();
      expect([path, warnings]).toEqual([
        join(box.trees, "task"),
        expect.arrayContaining([expect.stringContaining("worktree.root")]),
      ]);
      box.write("src/new.ts", "");
      expect(box.changesIn(box.repo)).toBe("?? notes/mine\n?? src/new.ts");
      const [{ value }] = box.data(["trust", "--yes"]).settings;
      expect(box.spawn("after").path).toBe(join(value, "after"));
    },
  );

  test("of its own needs none, whatever turns up in it later", () => {
    const box = untrusted('worktree.root = ".claude/worktrees"', { files });
    box.spawn("first");
    box.write(".claude/worktrees/stray/file", "");
    expect(box.spawn()).toMatchObject({ path: join(box.repo, ".claude/worktrees/task"), warnings: [] });
  });

  test("of the user's follows the user's link, and not the repository's", () => {
    const box = untrusted("");
    box.userConfig('worktree.root = ".trees"');
    box.sh('mkdir "$HOME/plugins" && ln -s "$HOME/plugins" .trees');
    expect(box.spawn("own").path).toBe(join(box.home, "plugins/own"));
    box.git("add", ".trees");
    expect(box.spawn().path).toBe(join(box.trees, "task"));
  });
});
