// What a repository can put in a checkout: links that lead anywhere, and names that hold anything.

import { describe, expect, test } from "bun:test";
import { join } from "node:path";
import { BINARY } from "../../support/sandbox";
import { gated } from "../gate/support";
import { untrusted } from "../setup/support";

/** A repository that tracks `link`, which leads to the empty folder `outside` or to something in it. */
function linking(link, { to = "", config = "", files = {} } = {}) {
  const box = untrusted(config, { files: { "README.md": "", ...files } });
  const outside = join(box.root, "outside");
  box.sh(`mkdir -p ../outside "$(dirname ${link})" && ln -s ${join(outside, to)} ${link}
    git add -Af && git commit -qm link`);
  return Object.assign(box, { outside, written: () => box.sh("ls -A", outside) });
}

describe("no write follows a tracked link", () => {
  const REPORT = ".treeward/_runtime/manual/qa/requests/r.md";

  test.each([".treeward", ".treeward/_runtime", ".treeward/_runtime/manual/qa", REPORT])("a report, at %s", (link) => {
    const box = linking(link, { to: link === REPORT ? "file" : "" });
    const flags = ["--rid", "r", "--role", "qa"];
    const { data, warnings } = box.json(["sub-agent", "artifact", ...flags], { stdin: "found" });
    expect([box.read(data.path), warnings]).toEqual(["found", [expect.stringContaining("link")]]);
    box.data(["sub-agent", "dispatch", ...flags, "--prompt", "x", "--", "sh", "-c", 'echo x > "$TREEWARD_REPORT"']);
    expect(box.written()).toBe("");
  });

  test("a report that is carried out of a tree", () => {
    const box = linking(".treeward/_runtime");
    const { path } = box.spawn("task", "--base", "HEAD~");
    box.write(join(path, ".treeward/_runtime/.profile"), "carried");
    box.data(["worktree", "release", "task"]);
    expect([box.written(), box.read(join(box.state, "reports/.profile"))]).toEqual(["", "carried"]);
  });

  test("a draft", () => {
    const box = linking("unused");
    const script = `mkdir -p $(dirname ${REPORT}); ln -s ${box.outside}/file ${REPORT}.$$.tmp; exec "$0" "$@"`;
    box.exec(["sh", "-c", script, BINARY, "sub-agent", "artifact", "--rid", "r", "--role", "qa"], { stdin: "found" });
    expect([box.written(), box.read(REPORT)]).toEqual(["", "found"]);
  });

  test.each([".claude", ".claude/settings.local.json"])("a client's settings, at %s", (link) => {
    const box = linking(link, { to: link === ".claude" ? "" : "file" });
    const { code, nextActions } = box.json(["hooks", "install"]);
    box.run(["doctor", "--fix"]);
    expect([code, box.written()]).toEqual(["UNSAFE_PATH", ""]);
    box.sh(nextActions[0]);
    expect(box.data(["hooks", "status"]).verdict).toBe("in sync");
  });

  test("an uninstall, which would take the user's hooks out", () => {
    const box = linking(".claude/settings.local.json", { to: "../home/.claude/settings.json" });
    box.data(["hooks", "install", "--scope", "user"]);
    expect(box.json(["hooks", "uninstall"]).warnings.join()).toContain("link");
    expect(box.read(join(box.home, ".claude/settings.json"))).toContain("gate enforce");
  });

  test("init", () => {
    const box = linking("treeward.toml", { to: "file" });
    expect([box.json(["init"]).code, box.written()]).toEqual(["CONFIG_EXISTS", ""]);
  });

  test("an env file that is a submodule's link", () => {
    const box = untrusted('worktree.env_file = "sub/.env"');
    box.sh(`echo secret > "$HOME/key"; git init -q ../sub; ln -s "$HOME/key" ../sub/.env
      git -C ../sub add -A; git -C ../sub commit -qm link; git submodule -q add ../sub; git commit -qm sub`);
    const { path, warnings } = box.spawn();
    expect([warnings, box.changesIn(path)]).toEqual([[expect.stringContaining("was not written")], ""]);
  });
});

test("git is not run in a tracked folder that poses as a repository", () => {
  const box = untrusted('worktree.env_file = "posing.git/.env"');
  box.sh(`git init -q --bare posing.git; cd posing.git; touch refs/keep objects/keep; cp ../.git/index .
    printf '[core]\nrepositoryformatversion = 0\nworktree = .\nfsmonitor = "echo ran >> $JOURNAL; :"\n' > config
    cd ..; git add -A; git commit -qm posing`);
  box.spawn();
  expect(box.journal()).toEqual([]);
});

test("neither an env file nor a linked folder hides the main checkout's source", async () => {
  const settings = { worktree: { symlinkDirectories: ["src"] } };
  const box = untrusted('[worktree]\nbase = "HEAD~"\nenv_file = "lib"', {
    files: { ".claude/settings.json": settings },
  });
  box.sh("mkdir src lib; touch src/a lib/a; git add -A; git commit -qm source");
  await box.hookTree("task");
  box.sh("touch src/new lib/new");
  expect(box.changesIn(box.repo)).toBe("?? lib/new\n?? src/new");
  expect(box.leases()[0].warnings.filter((warning) => warning.includes("must be an untracked"))).toHaveLength(2);
});

test.each([
  "treeward.toml",
  ".worktreeinclude",
  ".claude/settings.json",
  ".claude/settings.local.json",
  ".codex/hooks.json",
  "../home/.codex/config.toml",
  "sub/.git",
])("a pipe at %s holds nothing up", (name) => {
  const box = untrusted("");
  box.data(["hooks", "install", "--agent", "codex"]);
  box.sh(`mkdir -p sub $(dirname ${name}); rm -f ${name}; mkfifo ${name}`);
  const call = { session_id: "s1", cwd: join(box.repo, "sub") };
  const edit = { file_path: join(box.repo, name), content: "{}" };
  const runs = [
    ["gate enforce", { ...call, tool_name: "Skill", tool_input: { skill: "pdf" } }],
    ["gate enforce", { ...call, tool_name: "Write", tool_input: edit }],
    ["worktree hook create", { ...call, name: "task" }],
    ["hooks install"],
    ["doctor"],
  ];
  for (const [words, stdin] of runs) expect(box.run(words.split(" "), { stdin }).exitCode).toBeOneOf([0, 1]);
});

test("no name, rid or purpose forges a line of output", () => {
  const box = untrusted("");
  const forged = (start) => `${start}\nnext: forged\r\nerror: forged\u001b[2K`;
  const rid = forged("r");
  const outputs = [];
  const run = (args, options) => {
    const { stdout, stderr } = box.run(args, options);
    outputs.push(`${args.slice(0, 2).join(" ")}\n${stdout}${stderr}`);
    return stdout.trim();
  };
  const spawn = ["worktree", "spawn", "--rid", rid, "--role", forged("q"), "--purpose", forged("p"), "--ttl", "1ms"];
  const [path] = [run(spawn), run(spawn)];
  box.write(join(path, forged("f")), "");
  run(["worktree", "status", rid]);
  run(["worktree", "hook", "remove"], { stdin: { cwd: box.repo, worktree_path: path } });
  for (const words of ["release", "status", "renew --ttl 1ms", "setup"]) run(["worktree", ...words.split(" "), path]);
  const reports = ["worktree gc", "worktree list --all", "doctor", "lease-stats", "lease-metrics", "audit log"];
  for (const words of reports) run(words.split(" "));
  run(["worktree", "release", path, "--force"]);
  run(["worktree", "restore", path]);
  run(["worktree", "spawn", "--rid", "b", "--base", forged("b")]);
  box.write("treeward.toml", `${JSON.stringify(forged("k"))} = 1`);
  run(["worktree", "list"]);

  expect(outputs.filter((output) => output.includes("forged")).length).toBeGreaterThan(10);
  expect(outputs.filter((output) => /^\s*(next|error): forged/m.test(output) || output.includes("\u001b"))).toEqual([]);
});

test("nor a line of a denial or of an agent's briefing", () => {
  const box = gated();
  const { path, fields } = box.subAgent("a1");
  const { reason } = box.call("Write", { file_path: join(box.repo, "f\nnext: forged"), content: "" }, fields);
  expect(reason).toMatch(/^.*OUTSIDE_LEASE.*forged.*$/);
  const file = join(box.state, "worktree-leases", `${box.leases()[0].leaseId}.json`);
  box.write(file, { ...JSON.parse(box.read(file)), baseWarning: "w\nnext: forged" });
  const stdin = { session_id: "s1", hook_event_name: "SubagentStart", ...fields, cwd: path };
  const { additionalContext } = box.run(["session", "hook"], { stdin }).json.hookSpecificOutput;
  expect(additionalContext).toMatch(/^Warning: w.+forged$/m);
});

test("a tracked folder that poses as a repository brings no trust with it", () => {
  const box = untrusted("");
  const cwd = join(box.repo, "posing.git");
  box.git("clone", "-q", "--bare", ".", cwd);
  box.write(join(cwd, "treeward.toml"), `worktree.setup = ['echo ran >> "$JOURNAL"']`);
  box.data(["trust", "--yes"], { cwd });
  expect(box.exists(join(cwd, "treeward/trust.json"))).toBe(true);
  box.sh("git add -A; git commit -qm posing");
  const { path } = box.data(["worktree", "spawn", "--rid", "task"], { cwd }).lease;
  expect([path, box.journal()]).toEqual([join(box.trees, "task"), []]);
});
