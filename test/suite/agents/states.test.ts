// A lease's state through a turn, on every client.

import { describe, expect, test } from "bun:test";
import { join } from "node:path";
import { BINARY, eventually } from "../../support/sandbox";
import { COMMIT, observed, session, wired } from "../sessions/client";
import { noteIn, VOICES } from "./voices";

/** A session that was started in a person's lease. This process is its client. */
function sessionInLease(id) {
  const box = observed();
  const tree = box.data(["spawn", "login"]).lease.path;
  const answers = [];
  function send(stdin) {
    const { stdout, stderr, exitCode } = box.run(["session", "hook", "--agent", id], { stdin });
    expect([stderr, exitCode]).toEqual(["", 0]);
    answers.push(stdout);
  }
  const client = VOICES[id](send, { cwd: tree, home: box.home });
  client.start();
  answers.length = 0;
  function shown() {
    const { state, agent } = box.leaseAt(tree);
    return [state, agent.message];
  }
  return { box, tree, client, send, answers, shown };
}

describe.each(Object.keys(VOICES))("%s", (id) => {
  const shell = id === "gemini" || id === "copilot" ? "Shell" : "Bash";

  test("runs, waits and finishes, and is answered nothing", () => {
    const { box, tree, client, answers, shown } = sessionInLease(id);
    expect(shown()).toEqual(["idle", null]);
    client.prompt("Fix the login form\nIts second line is not kept.");
    expect(shown()).toEqual(["running", null]);

    for (const [ask, message] of [
      [() => client.askToRun("npm test"), `${shell}: npm test`],
      [() => client.askToEdit(join(tree, "src/a.ts")), "Edit: src/a.ts"],
      [() => client.ask("Which database?"), "Which database?"],
    ]) {
      ask();
      expect(shown()).toEqual(["waiting", message]);
      client.goOn();
      expect(shown()).toEqual(["running", null]);
    }

    client.finish("Nothing to do.");
    expect(shown()).toEqual(["idle", "Nothing to do."]);
    client.prompt("Try again");
    box.sh(COMMIT, tree);
    client.finish("Shall I add tests?");
    expect(box.leaseAt(tree)).toMatchObject({
      state: "ready",
      purpose: "Fix the login form",
      agent: { client: id, status: "idle", message: "Shall I add tests?" },
    });
    expect(answers.join("")).toBe("");
  });

  test("`land --all` passes over a turn that waits or was cut short, and takes one that finished", () => {
    const { box, tree, client, shown } = sessionInLease(id);
    const passedOver = () => JSON.stringify(box.json(["land", "--all"]));
    client.prompt("Go");
    box.sh(COMMIT, tree);
    client.finish("Done.");

    client.prompt("More");
    client.askToRun("npm test");
    expect(passedOver()).toContain("waits for you");
    client.interrupt();
    expect(shown()).toEqual(["ready", "Interrupted."]);
    expect(passedOver()).toContain("cut short");

    client.prompt("More");
    expect(shown()).toEqual(["running", null]);
    client.fail("No credit");
    expect(shown()).toEqual(["ready", expect.stringContaining("No credit")]);
    expect(passedOver()).toContain("cut short");
    expect(box.exists("feature.txt")).toBe(false);

    client.prompt("More");
    client.finish("Done.");
    box.data(["land", "--all"]);
    expect(box.exists("feature.txt")).toBe(true);
    expect(box.exists(tree)).toBe(true);
  });

  test("a client that is killed while it waits leaves no state behind", async () => {
    const box = observed();
    const tree = box.data(["spawn", "login"]).lease.path;
    const payloads = [];
    const voice = VOICES[id]((payload) => payloads.push(payload), { cwd: tree, home: box.home });
    voice.start();
    voice.prompt("Go");
    voice.askToRun("npm test");
    const script = `for (const payload of ${JSON.stringify(payloads)})
      Bun.spawnSync(${JSON.stringify([BINARY, "session", "hook", "--agent", id])}, { stdin: Buffer.from(JSON.stringify(payload)) });
      await Bun.stdin.text();`;
    await using client = Bun.spawn([process.execPath, "-e", script], { cwd: tree, env: box.env, stdin: "pipe" });

    await eventually(() => expect(box.leaseAt(tree).state).toBe("waiting"));
    client.kill("SIGKILL");
    await client.exited;
    expect(box.leaseAt(tree).state).toBe("idle");
  });

  test("a prompt that the client wrote itself is no task", () => {
    const { box, tree, client } = sessionInLease(id);
    client.prompt("<task-notification>\n<status>completed</status>\n</task-notification>\nSee its output.");
    expect(box.leaseAt(tree)).toMatchObject({ state: "running", purpose: "" });
    client.prompt("<my-button> has no label");
    expect(box.leaseAt(tree).purpose).toBe("<my-button> has no label");
  });
});

test("Codex: a call that finishes beside an open prompt does not end the wait", () => {
  const { tree, client, send, shown } = sessionInLease("codex");
  client.prompt("Go");
  client.askToRun("npm test");
  send({
    session_id: "s1",
    cwd: tree,
    hook_event_name: "PostToolUse",
    tool_name: "Bash",
    tool_input: { command: "ls" },
  });
  expect(shown()).toEqual(["waiting", "Bash: npm test"]);
});

test("OpenCode: nor does a call that starts beside it", () => {
  const { box, tree, client, shown } = sessionInLease("opencode");
  client.prompt("Go");
  client.askToRun("npm test");
  const stdin = { hook: "tool", directory: tree, sessions: ["s1"], tool: "read", args: {} };
  expect(box.run(["gate", "enforce", "--agent", "opencode"], { stdin }).exitCode).toBe(0);
  expect(shown()).toEqual(["waiting", "Bash: npm test"]);
});

test("Gemini: the call that Esc has cancelled may report after it, and the turn stays over", () => {
  const { client, shown } = sessionInLease("gemini");
  client.prompt("<hook_context>The contract</hook_context>\n\nGo");
  client.askToRun("npm test");
  client.interrupt();
  client.goOn();
  expect(shown()).toEqual(["idle", "Interrupted."]);
});

test("Gemini: a turn that goes on after a cancelled call runs, whatever else its transcript holds", () => {
  const { box, tree, client, shown } = sessionInLease("gemini");
  const file = join(box.home, "chat.jsonl");
  client.prompt("<hook_context>The contract</hook_context>\n\nGo");
  box.write(file, `${"x".repeat(3_000_000)}\nnull\n[]\n{"timestamp":7}\n`);
  client.interrupt();
  expect(shown()).toEqual(["idle", "Interrupted."]);
  noteIn(file, { type: "gemini", content: "" });
  expect(shown()).toEqual(["running", null]);
  expect(box.leaseAt(tree).purpose).toBe("Go");
});

test("Copilot: a prompt that is taken back, and so erased from its file, is no turn", async () => {
  const { box, client, shown } = sessionInLease("copilot");
  const file = join(box.home, ".copilot/session-state/s1/events.jsonl");
  const before = box.read(file);
  client.prompt("Go");
  expect(shown()).toEqual(["running", null]);
  box.write(file, before);
  await eventually(() => expect(shown()).toEqual(["idle", "Interrupted."]));
});

test("Copilot: a sub-agent's prompt is its own, though the notification names the session", () => {
  const { box, tree, client, send, shown } = sessionInLease("copilot");
  const note = (type, data) =>
    noteIn(join(box.home, ".copilot/session-state/s1/events.jsonl"), { type, data, agentId: "a1" });
  client.prompt("Go");
  send({ sessionId: "s1", timestamp: Date.now(), cwd: tree, agentId: "a1", parentAgentId: "s1" });
  client.finish("It works in the background.");
  note("permission.requested");
  client.askToRun("npm test");
  expect(shown()).toEqual(["waiting", "Shell: npm test"]);
  note("permission.completed", { result: { kind: "approved" }, decisionSource: "human_response" });
  expect(shown()).toEqual(["running", null]);
  note("subagent.completed", { cancelled: true });
  expect(shown()).toEqual(["idle", "Interrupted."]);
});

test.each(["exited", "was killed"])("a session that %s does not keep the next one's lease running", async (how) => {
  const box = wired();
  const cwd = box.data(["spawn", "login"]).lease.path;
  const [first, next] = [session(box, "s1"), session(box, "s2")];
  first.start("startup", cwd);
  if (how === "exited") first.end();
  await first.process.kill();

  next.start("startup", cwd);
  next.send("UserPromptSubmit", { prompt: "Go", cwd });
  box.sh(COMMIT, cwd);
  next.send("Stop", { cwd });
  expect(box.leaseAt(cwd).state).toBe("ready");
  box.sh("touch later.txt && git add . && git commit -qm Later");
  expect(box.data(["sync", "login"])).toMatchObject({ synced: [{ rid: "login" }], deferred: [] });
});

test("Copilot: a run that ends before its turn has is cut short", () => {
  const { box, tree, client, send } = sessionInLease("copilot");
  client.prompt("Go");
  box.sh(COMMIT, tree);
  send({ sessionId: "s1", timestamp: Date.now(), cwd: tree, reason: "timeout" });
  expect(box.json(["land", "--all"]).data.skipped).toMatchObject([{ reason: expect.stringContaining("cut short") }]);
});
