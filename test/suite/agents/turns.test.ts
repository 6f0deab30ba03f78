// A prompt's arrival and a turn's end, in each client's own payloads.

import { describe, expect, test } from "bun:test";
import { chmodSync, mkdirSync, rmSync, symlinkSync } from "node:fs";
import { delimiter, join } from "node:path";
import { agentById } from "../../../src/agents/registry";
import { sessionKey } from "../../../src/engine/state/holders";
import { addNotices, takeTexts } from "../../../src/engine/state/notices";
import { sandbox } from "../../support/sandbox";
import { callHook, copyOfBinary, LOCAL, settingsIn, userFile } from "../wiring/support";

const NEWS = "A sub-agent has finished.";

const named = (hook_event_name, fields) => ({ session_id: "s1", hook_event_name, ...fields });
const native = (fields) => ({ sessionId: "s1", timestamp: 1798608177981, ...fields });
const borrowed = (event, fields) => named(event, { timestamp: "2026-12-30T05:22:57.981Z", ...fields });

const PROMPTS = [
  ["claude-code", named("UserPromptSubmit", { prompt: "go" }), true],
  ["gemini", borrowed("BeforeAgent", { prompt: "go" }), true],
  ["codex", named("UserPromptSubmit", { prompt: "go" }), false],
  ["copilot", native({ prompt: "go" }), false],
  ["claude-code", borrowed("UserPromptSubmit", { prompt: "go" }), false],
  ["opencode", { hook: "prompt", sessions: ["s1"] }, false],
];

const TURN_ENDS = [
  ["claude-code", named("Stop", { stop_hook_active: false })],
  ["claude-code", named("StopFailure", { error: "rate_limit" })],
  ["claude-code", named("Interrupt", { source: "user", reason: "stop" })],
  ["codex", named("Stop", { stop_hook_active: false })],
  ["codex", named("Interrupt")],
  ["gemini", borrowed("AfterAgent", { prompt: "go", prompt_response: "Done." })],
  ["copilot", native({ stopReason: "end_turn" })],
  ["claude-code", borrowed("Stop", { stop_reason: "end_turn" })],
  ["opencode", { hook: "idle", sessions: ["s1"] }],
];

/** Sends a payload to a session that has news waiting. */
async function sendWithNews(id, payload) {
  const box = sandbox();
  const state = { stateDir: box.state };
  await addNotices(state, "s1", [{ text: NEWS }]);
  const stdin = { cwd: box.repo, directory: box.repo, ...payload };
  const { stdout, stderr, exitCode } = box.run(["session", "hook", "--agent", id], { stdin });
  return { stdout, stderr, exitCode, left: await takeTexts(state, sessionKey("s1")) };
}

test.each(PROMPTS)("%s: %j is a prompt, and takes the news only to tell it", async (id, payload, isTold) => {
  expect(agentById(id).readSessionEvent(payload)).toMatchObject({ kind: "prompted", sessionId: "s1" });
  const { stdout, stderr, exitCode, left } = await sendWithNews(id, payload);
  const answer = { hookSpecificOutput: { hookEventName: payload.hook_event_name, additionalContext: NEWS } };
  expect([stdout, left]).toEqual(isTold ? [`${JSON.stringify(answer)}\n`, []] : ["", [NEWS]]);
  expect([stderr, exitCode]).toEqual(["", 0]);
});

test.each(TURN_ENDS)("%s: %j ends a turn, and gets no answer", async (id, payload) => {
  expect(agentById(id).readSessionEvent(payload)).toMatchObject({ kind: "turn-end", sessionId: "s1" });
  expect(await sendWithNews(id, payload)).toMatchObject({ stdout: "", stderr: "", exitCode: 0, left: [NEWS] });
});

test.each([
  ["claude-code", named("Interrupt", { agent_id: "a1" })],
  ["codex", named("UserPromptSubmit", { agent_id: "a1", prompt: "go" })],
  ["copilot", native({ sessionId: "a1", agentId: "a1", parentAgentId: "s1", prompt: "go" })],
  ["copilot", native({ sessionId: "a1", agentId: "a1", parentAgentId: "s1", stopReason: "end_turn" })],
  [
    "claude-code",
    borrowed("Stop", { session_id: "a1", agent_id: "a1", parent_agent_id: "s1", stop_reason: "end_turn" }),
  ],
  ["opencode", { hook: "prompt", sessions: ["s1", "a1"] }],
])("%s: a sub-agent's %j is neither", (id, payload) => {
  expect(agentById(id).readSessionEvent(payload).kind).toBe("other");
});

test("without the binary, Gemini's hooks for a turn still succeed, and an uninstall still knows them", () => {
  const box = sandbox();
  const [binary, file] = [copyOfBinary(box), userFile(box, ".gemini/settings.json")];
  box.exec([binary, "hooks", "install", "--agent", "gemini"]);
  rmSync(binary);
  for (const event of ["BeforeAgent", "AfterAgent"]) {
    expect(callHook(box, file, event, {})).toMatchObject({ stdout: "", exitCode: 0 });
  }
  box.data(["hooks", "uninstall", "--agent", "gemini"]);
  expect(box.exists(file)).toBe(false);
});

describe("an old client is given no event that would do harm there", () => {
  /** The options for a command that finds `program` on PATH, as a link to `path`. */
  function onPath(box, program, path) {
    const [file, bin] = [join(box.root, path), join(box.root, crypto.randomUUID())];
    box.write(file, "");
    chmodSync(file, 0o755);
    mkdirSync(bin);
    symlinkSync(file, join(bin, program));
    return { env: { PATH: bin + delimiter + box.env.PATH } };
  }

  test.each(["claude/versions/2.1.100", "Caskroom/claude-code/2.1.99/claude", "package/cli.js"])("%s", (path) => {
    const box = sandbox();
    box.write("../package/package.json", { name: "@anthropic-ai/claude-code", version: "2.1.100" });
    const old = onPath(box, "claude", path);
    box.data(["hooks", "install"], old);
    expect(settingsIn(box, LOCAL).hooks).toHaveProperty("Stop");
    expect(settingsIn(box, LOCAL).hooks).not.toHaveProperty("Interrupt");
    expect(box.data(["hooks", "status"], old).verdict).toBe("in sync");

    const upgraded = onPath(box, "claude", "claude/versions/2.1.101");
    expect(box.data(["hooks", "status"], upgraded).drift).toContain("the Interrupt hook is missing");
  });

  test.each([
    ["@openai/codex", "0.147.0", false],
    ["@openai/codex", "0.177.3", true],
    ["a-wrapper", "0.1.0", true],
  ])("codex from %s %s", (name, version, hasInterrupt) => {
    const box = sandbox();
    box.write("../package/package.json", { name, version });
    box.data(["hooks", "install", "--agent", "codex"], onPath(box, "codex", "package/bin/codex.js"));
    expect("Interrupt" in settingsIn(box, userFile(box, ".codex/hooks.json")).hooks).toBe(hasInterrupt);
  });
});
