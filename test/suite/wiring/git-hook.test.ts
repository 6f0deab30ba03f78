import { describe, expect, test } from "bun:test";
import * as fs from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { sandbox } from "../../support/sandbox";
import { callHook, copyOfBinary, grantOneAdd, LOCAL, RAW_ADD } from "./support";

const HOOK = ".git/hooks/reference-transaction";
const AGENT = { CLAUDECODE: "1", CLAUDE_CODE_SESSION_ID: "s1" };
const GITS = [Bun.which("git"), process.env.TREEWARD_TEST_NEW_GIT].filter(Boolean);

describe.each(GITS)("with %s", (git) => {
  const hasConfigHooks = Bun.spawnSync([git, "hook", "-h"]).stdout.includes("hook list");
  function repository(options = {}) {
    const box = sandbox(options);
    box.env.PATH = dirname(git) + delimiter + box.env.PATH;
    const asAgent = (script, env = AGENT) => box.exec(["sh", "-ec", script], { env });
    const hookStatus = () => box.data(["hooks", "status"]).git;
    return { ...box, asAgent, hookStatus };
  }
  function guarded(options = {}) {
    const box = repository(options);
    box.data(["hooks", "install", "--git"]);
    return box;
  }

  test.each([
    [RAW_ADD, AGENT],
    [`${RAW_ADD} --detach`, { CODEX_THREAD_ID: "t1" }],
    [`git branch b && ${RAW_ADD} b`, { GEMINI_CLI: "1" }],
    [`${RAW_ADD} --lock`, AGENT],
  ])("an agent's `%s` is aborted with the gate's reason", (script, env) => {
    const box = guarded({ name: "it's äpp" });
    const { exitCode, stderr } = box.asAgent(script, env);
    expect(stderr).toMatch(/^\[treeward:\w*REQUIRED\]/m);
    expect(exitCode).not.toBe(0);
    expect(box.exists("../raw")).toBe(false);
    expect(box.git("worktree", "list").split("\n")).toHaveLength(1);
  });

  test("a person's add and treeward's own pass", () => {
    const box = guarded();
    box.sh(RAW_ADD);
    const { lease } = box.data(["worktree", "spawn", "--rid", "r1"], { env: AGENT });
    expect([box.exists("../raw/README.md"), box.exists(join(lease.path, "README.md"))]).toEqual([true, true]);
  });

  test("one grant lets one add through", () => {
    const box = guarded();
    grantOneAdd(box);
    expect(box.asAgent(RAW_ADD).exitCode).toBe(0);
    expect(box.asAgent(`${RAW_ADD}2`).exitCode).not.toBe(0);
  });

  test("a grant that the gate has spent is not asked for again", () => {
    const box = guarded();
    grantOneAdd(box);
    const call = { tool_name: "Bash", tool_input: { command: RAW_ADD }, tool_use_id: "t1" };
    expect(callHook(box, LOCAL, "PreToolUse", call).stdout).toBe("");
    expect(box.asAgent(RAW_ADD).exitCode).toBe(0);
    expect(box.asAgent(`${RAW_ADD}2`).exitCode).not.toBe(0);
  });

  test("ordinary work never starts the binary, and git works on without it", () => {
    const box = repository();
    const binary = copyOfBinary(box);
    box.exec([binary, "hooks", "install", "--git"]);
    box.sh("git worktree add -q --lock ../locked");
    fs.rmSync(binary);
    fs.writeFileSync(binary, `#!/bin/sh\ntouch ${box.root}/started\n`, { mode: 0o755 });
    const work = "echo x >> README.md; git stash -q; git stash pop -q; git commit -qam x; git reset -q --hard HEAD~";
    expect(box.asAgent(`${work}; cd ../locked; ${work}`).exitCode).toBe(0);
    expect(box.exists("../started")).toBe(false);

    fs.rmSync(binary);
    expect(box.asAgent(`${work}; ${RAW_ADD}`).exitCode).toBe(0);
    expect(box.hookStatus().drift).toEqual([`it calls ${binary}, which no longer exists`]);
    box.data(["doctor", "--fix"]);
    expect(box.hookStatus().verdict).toBe("in sync");
  });

  test("installing twice and uninstalling leaves git's config and hooks as they were", () => {
    const box = repository();
    const before = box.read(".git/config");
    box.data(["hooks", "install", "--git", "--dry-run"]);
    expect(box.hookStatus().verdict).toBe("absent");
    box.data(["hooks", "install", "--git"]);
    expect(box.data(["hooks", "install", "--git"]).changed).toBe(false);
    expect(box.hookStatus()).toMatchObject({ verdict: "in sync", mechanism: hasConfigHooks ? "config" : "file" });
    box.data(["hooks", "uninstall"]);
    expect([box.read(".git/config"), box.exists(HOOK)]).toEqual([before, false]);
  });

  test.each([
    [HOOK, "true"],
    [".husky/reference-transaction", "git config core.hooksPath .husky"],
  ])("someone else's %s is never edited, and ours can stand beside it", (file, setUp) => {
    const box = repository();
    const theirs = "#!/bin/sh\ntrue\n";
    box.write(file, theirs);
    box.sh(`chmod +x ${file}; ${setUp.replace(".husky", '"$PWD/.husky"')}`);
    const answer = box.json(["hooks", "install", "--git"]);
    expect(box.read(file)).toBe(theirs);
    if (!hasConfigHooks) {
      expect([answer.code, box.exists(LOCAL)]).toEqual(["HOOK_CONFLICT", false]);
      box.write(file, `${theirs}${answer.message.split("\n").at(-1)}\n`);
    }
    expect(box.hookStatus().verdict).toBe("in sync");
    expect(box.asAgent(RAW_ADD).stderr).toContain("[treeward:");
  });
});

test("doctor misses a hook that was deleted, and not one that was uninstalled", () => {
  const box = sandbox();
  const check = (...flags) => box.json(["doctor", ...flags]).data.checks.find(({ name }) => name === "git hook");
  box.data(["hooks", "install", "--git"]);
  box.sh("rm -f .git/hooks/reference-transaction; git config --remove-section hook.treeward || true");
  expect(check()).toMatchObject({ status: "fail", fix: "treeward hooks install --git" });
  expect(check("--fix").status).toBe("ok");
  box.data(["hooks", "uninstall"]);
  expect(check()).toBeUndefined();
});
