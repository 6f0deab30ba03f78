import { expect, test } from "bun:test";
import { join } from "node:path";
import { sandbox } from "../../support/sandbox";
import { callHook, editSettings, LOCAL, settingsIn } from "../wiring/support";

const allowed = (box) => settingsIn(box).permissions.allow;

test("allow rules outlast a repair, stay out once taken out, and go at uninstall without the person's own", () => {
  const box = sandbox();
  const own = ["Bash(make *)", "Bash(treeward list *)"];
  box.write(LOCAL, { permissions: { allow: own } });

  box.data(["hooks", "install", "--allow"]);
  expect(allowed(box)).toContain("Bash(treeward worktree spawn *)");
  expect(allowed(box).filter((rule) => /land|discard|release|rewind|exec|gc/.test(rule))).toEqual([]);
  expect(allowed(box)).toEqual(expect.arrayContaining(["Bash(treeward ls *)", "Bash(treeward auth status *)"]));
  expect(allowed(box).filter((rule) => /teardown|setup|grant|trust|adopt|install|dispatch|hook /.test(rule))).toEqual(
    [],
  );
  editSettings(box, ({ permissions }) => {
    permissions.allow = permissions.allow.filter((rule) => !rule.includes("spawn"));
  });
  const chosen = allowed(box);

  expect(box.run(["hooks", "status"]).stdout).toContain("in sync");
  box.data(["hooks", "install"]);
  expect(allowed(box)).toEqual(chosen);
  box.data(["hooks", "uninstall"]);
  expect(settingsIn(box)).toEqual({ permissions: { allow: own } });
});

test.each(["codex", "opencode"])("--allow says that %s has no such rules", (agent) => {
  expect(sandbox().run(["hooks", "install", "--allow", "--agent", agent]).stderr).toContain("no setting for --allow");
});

test("an agent may repair the hooks, but the person is asked before it allows itself commands", () => {
  const box = sandbox();
  const decisionOn = (command) => box.data(["gate", "explain", command]).decision;

  expect([decisionOn("treeward hooks install"), decisionOn("treeward hooks install --allow")]).toEqual(["pass", "ask"]);
});

test("a session's start has its shell ask for ports once, and only where there are any", () => {
  const box = sandbox();
  const script = join(box.root, "prelude.sh");
  const start = () => callHook(box, LOCAL, "SessionStart", { source: "resume" }, { env: { CLAUDE_ENV_FILE: script } });
  box.data(["hooks", "install"]);
  start();
  expect(box.exists(script)).toBe(false);

  box.write("treeward.toml", '[worktree]\nports = ["PORT", "API_PORT"]\n');
  box.write(script, "export THEIRS=kept");
  start();
  start();

  const { path, ports } = box.data(["spawn", "one"]).lease;
  const seenIn = (cwd) =>
    box.exec(["bash", "-ec", '. "$0"; echo $THEIRS $PORT $API_PORT', script], { cwd }).stdout.trim();
  expect(box.read(script).match(/session env/g)).toHaveLength(1);
  expect([path, box.repo, box.root].map(seenIn)).toEqual([`kept ${ports.PORT} ${ports.API_PORT}`, "kept", "kept"]);
});
