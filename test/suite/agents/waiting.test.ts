// What the engine makes of waits and last messages, in Claude Code's payloads.

import { describe, expect, test } from "bun:test";
import { readdirSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { eventually } from "../../support/sandbox";
import { COMMIT, session, wired } from "../sessions/client";
import { editSettings, settingsIn } from "../wiring/support";
import { noteIn } from "./voices";

const request = (command, fields) => ({ tool_name: "Bash", tool_input: { command }, ...fields });
const NOTICE = { notification_type: "permission_prompt", message: "Claude needs your permission" };

/** A session in the middle of a turn, in a person's lease. */
function inTurn(client) {
  const box = wired();
  const tree = box.data(["spawn", "login"]).lease.path;
  const claude = session(box, "s1", client);
  const say = (event, fields) => claude.send(event, { cwd: tree, ...fields });
  claude.start("startup", tree);
  say("UserPromptSubmit", { prompt: "Go" });
  return { box, tree, claude, say, shown: () => shownAt(box, tree) };
}

function shownAt(box, tree) {
  const { state, agent } = box.leaseAt(tree);
  return [state, agent.message];
}

test("the hooks for prompts run in the background, and one that no longer does is drift", () => {
  const box = wired();
  for (const event of ["PermissionRequest", "Notification", "Elicitation", "ElicitationResult", "PostToolBatch"])
    expect(settingsIn(box).hooks[event][0].hooks[0].async).toBe(true);
  editSettings(box, ({ hooks }) => delete hooks.PermissionRequest[0].hooks[0].async);
  expect(box.json(["hooks", "status"]).data.drift).toEqual(["the PermissionRequest hook's entry was changed"]);
});

test("a plan, a page and an MCP server's question are named", () => {
  const { say, shown } = inTurn();
  say("PermissionRequest", { tool_name: "ExitPlanMode", tool_input: {} });
  expect(shown()).toEqual(["waiting", "A plan waits for your approval."]);
  say("PermissionRequest", { tool_name: "WebFetch", tool_input: { url: "https://example.com/a" } });
  expect(shown()).toEqual(["waiting", "WebFetch: https://example.com/a"]);
  say("PermissionRequest", { tool_name: "mcp__db__run", tool_input: { query: "drop table users" } });
  expect(shown()).toEqual(["waiting", "mcp__db__run: drop table users"]);
  say("Elicitation", { mcp_server_name: "tracker", message: "Which project?" });
  expect(shown()).toEqual(["waiting", "tracker: Which project?"]);
  say("ElicitationResult", { action: "decline" });
  expect(shown()).toEqual(["running", null]);
});

describe("late events", () => {
  test("a notification tells only of a prompt that nothing else has", () => {
    const { say, shown } = inTurn();
    say("Notification", { notification_type: "idle_prompt", message: "Claude is waiting for your input" });
    expect(shown()).toEqual(["running", null]);
    say("Notification", NOTICE);
    expect(shown()).toEqual(["waiting", NOTICE.message]);
    say("PermissionRequest", request("npm test"));
    say("Notification", NOTICE);
    expect(shown()).toEqual(["waiting", "Bash: npm test"]);
  });

  test.each([
    ["PostToolBatch", ["running", null]],
    ["Interrupt", ["idle", "Interrupted."]],
    ["Stop", ["idle", null]],
  ])("a notification after %s changes nothing", (event, expected) => {
    const { say, shown } = inTurn();
    say("PermissionRequest", request("npm test"));
    say(event);
    say("Notification", NOTICE);
    expect(shown()).toEqual(expected);
  });

  test("a hook that is overtaken changes nothing", async () => {
    const { box, tree, claude, say, shown } = inTurn();
    /** Starts a hook, and gives it its payload only after `meanwhile`. */
    async function overtaken(hook_event_name, fields, meanwhile) {
      const env = { ...box.env, ...claude.env };
      const hook = Bun.spawn(["treeward", "session", "hook"], { cwd: tree, env, stdin: "pipe" });
      await Bun.sleep(1000);
      meanwhile();
      hook.stdin.write(JSON.stringify({ session_id: "s1", cwd: tree, hook_event_name, ...fields }));
      hook.stdin.end();
      expect(await hook.exited).toBe(0);
    }

    await overtaken("PostToolBatch", {}, () => say("PermissionRequest", request("npm test")));
    expect(shown()).toEqual(["waiting", "Bash: npm test"]);
    await overtaken("PermissionRequest", request("ls"), () => say("Interrupt"));
    expect(shown()).toEqual(["idle", "Interrupted."]);
    say("PostToolBatch");
    expect(shown()).toEqual(["idle", "Interrupted."]);
  });

  test("a call shows that the wait is over, where nothing else has", () => {
    const { tree, claude, say, shown } = inTurn();
    say("PermissionRequest", request("npm test"));
    claude.shell("true", { cwd: tree });
    expect(shown()).toEqual(["running", null]);
  });
});

test.if(process.platform === "linux")(
  "a command that was allowed runs, and only in the tree where it was",
  async () => {
    const box = wired();
    const claude = session(box, "s1", process);
    claude.start();
    const [allowed, other] = ["a1", "a2"].map((agent_id) => {
      const cwd = claude.busyAgent(agent_id);
      claude.send("PermissionRequest", request("cat - # the tests", { agent_id, cwd }));
      return cwd;
    });
    expect(shownAt(box, allowed)).toEqual(["waiting", "Bash: cat - # the tests"]);

    await Bun.sleep(20);
    await using _command = Bun.spawn(["sh", "-c", "true; cat - # the tests\ntrue"], { cwd: allowed, stdin: "pipe" });
    await eventually(() => expect(shownAt(box, allowed)).toEqual(["running", null]));
    expect(shownAt(box, other)[0]).toBe("waiting");
  },
);

test("sessions in the main checkout and in an unmanaged tree are listed while they last", async () => {
  const box = wired();
  const raw = join(box.root, "raw");
  box.git("worktree", "add", "-q", raw);
  const [main, other] = [session(box, "s1"), session(box, "s2")];
  main.start();
  main.send("UserPromptSubmit", { prompt: "Tidy up" });
  main.startAgent("a1");
  main.send("PermissionRequest", request("npm test", { agent_id: "a1" }));
  other.start("startup", raw);
  other.send("UserPromptSubmit", { prompt: "Look around", cwd: raw });
  other.send("Stop", { last_assistant_message: "All is well.", cwd: raw });

  expect(box.data(["list"]).sessions.toSorted((a, b) => a.sessionId.localeCompare(b.sessionId))).toMatchObject([
    { path: box.repo, isMain: true, purpose: "Tidy up", agent: { status: "waiting", message: "Bash: npm test" } },
    { path: raw, isMain: false, purpose: "Look around", agent: { status: "idle", message: "All is well." } },
  ]);
  other.end();
  await main.process.kill();
  expect(box.data(["list"]).sessions).toEqual([]);
});

describe("a sub-agent", () => {
  test("has its closing question kept after its session has ended", async () => {
    const box = wired();
    const claude = session(box);
    const tree = claude.busyAgent("a1");
    box.sh("touch draft.txt", tree);
    claude.send("SubagentStop", { agent_id: "a1", cwd: tree, last_assistant_message: "Shall I drop the old column?" });
    claude.end();
    await claude.process.kill();
    await box.keptReason(tree);
    expect(box.leaseAt(tree).agent).toMatchObject({ status: "idle", message: "Shall I drop the old column?" });
  });

  test("that is interrupted works no more, and its work stays cut short after its session", async () => {
    const box = wired();
    const claude = session(box);
    const [cwd, transcript_path] = [claude.create("agent-a1"), join(box.home, "s1.jsonl")];
    claude.send("SubagentStart", { agent_id: "a1", cwd, transcript_path });
    box.sh("touch draft.txt", cwd);
    claude.send("Interrupt");
    expect(shownAt(box, cwd)).toEqual(["running", null]);

    const message = { content: [{ type: "text", text: "[Request interrupted by user]" }] };
    noteIn(join(box.home, "s1/subagents/agent-a1.jsonl"), { type: "user", message });
    expect(shownAt(box, cwd)).toEqual(["idle", "Interrupted."]);
    expect(box.run(["release", cwd]).stderr).not.toContain("still running");
    claude.end();
    await claude.process.kill();
    await box.keptReason(cwd);
    box.sweep();
    expect(shownAt(box, cwd)).toEqual(["idle", "Interrupted."]);
  });

  test("that waits past its lease's time has neither leaked nor is collected", () => {
    const box = wired();
    const claude = session(box);
    const cwd = claude.busyAgent("a1");
    claude.send("PermissionRequest", request("npm test", { agent_id: "a1", cwd }));
    box.age(cwd, 24 * 60);
    box.sweep();
    box.run(["gc"]);
    expect(box.leaseAt(cwd)).toMatchObject({ state: "waiting", leaked: false });
  });
});

test("a main session counts in a lease that it spawned only in a turn in which it writes there", () => {
  const box = wired();
  const claude = session(box);
  claude.start();
  claude.send("UserPromptSubmit", { prompt: "Go" });
  const [used, unused] = ["used", "unused"].map(
    (rid) => JSON.parse(claude.shell(`treeward spawn --rid ${rid} --json`).stdout).data.lease.path,
  );
  claude.shell(`cd ${used} && ${COMMIT}`);
  expect([used, unused].map((tree) => box.leaseAt(tree).state)).toEqual(["running", "idle"]);

  claude.send("PermissionRequest", request("npm test"));
  box.age(used, 24 * 60);
  box.sweep();
  box.run(["gc"]);
  expect(box.leaseAt(used)).toMatchObject({ state: "waiting", leaked: false });

  claude.shell(`cd ${used} && true`);
  claude.send("Stop", { last_assistant_message: "Done." });
  claude.send("UserPromptSubmit", { prompt: "Something else" });
  expect(shownAt(box, used)).toEqual(["ready", "Done."]);
});

test("what is kept is short, has no control characters, and is closed to other users", () => {
  const { box, tree, claude, say } = inTurn();
  const text = `SECRET \x1b[2J\x1b]0;title\x07\r\u202e\0${"word ".repeat(100_000)}Is that right?`;
  const other = session(box, "s2");
  other.send("UserPromptSubmit", { prompt: text });
  other.send("PermissionRequest", request(text));
  say("Stop", { last_assistant_message: text });
  const gone = claude.busyAgent("a1");
  claude.send("SubagentStop", { agent_id: "a1", cwd: gone, last_assistant_message: text });
  box.data(["release", gone]);

  const [{ purpose, agent }] = box.data(["list"]).sessions;
  for (const [kept, most] of [
    [purpose, 200],
    [agent.message, 500],
    [box.leaseAt(tree).agent.message, 500],
  ]) {
    expect(kept).toMatch(/SECRET word [\w ]+ … [\w ]+Is that right\?$/);
    expect(kept.length).toBeLessThanOrEqual(most);
  }

  const isClosed = (path) => path !== box.state && ((statSync(path).mode & 0o077) === 0 || isClosed(dirname(path)));
  const files = readdirSync(box.state, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map(({ parentPath, name }) => join(parentPath, name))
    .filter((file) => box.exists(file) && box.read(file).includes("SECRET"));
  expect(files.length).toBeGreaterThan(2);
  expect(files.filter((file) => !isClosed(file))).toEqual([]);
});
