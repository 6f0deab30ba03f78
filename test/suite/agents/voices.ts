// What each client sends to the hooks during a turn, and what it writes in its transcript, as the real ones do.

import { appendFileSync, mkdirSync } from "node:fs";
import { dirname, join } from "node:path";

const questions = (question) => ({ questions: [{ question, options: [] }] });

/** Appends a record to a client's transcript. */
export function noteIn(file, record) {
  mkdirSync(dirname(file), { recursive: true });
  appendFileSync(file, `${JSON.stringify({ ...record, timestamp: new Date().toISOString() })}\n`);
}

/** `send(payload)` calls the session hook. Each voice is that of the session "s1", standing in `cwd`. */
export const VOICES = {
  "claude-code"(send, { cwd }) {
    const say = (hook_event_name, fields) => send({ session_id: "s1", cwd, hook_event_name, ...fields });
    const request = (tool_name, tool_input) => say("PermissionRequest", { tool_name, tool_input });
    return {
      start: () => say("SessionStart", { source: "startup" }),
      prompt: (prompt) => say("UserPromptSubmit", { prompt }),
      askToRun: (command) => request("Bash", { command }),
      askToEdit: (file_path) => request("Edit", { file_path }),
      ask: (question) => request("AskUserQuestion", questions(question)),
      goOn: () => say("PostToolBatch", { tool_calls: [] }),
      finish: (last_assistant_message) => say("Stop", { last_assistant_message }),
      interrupt: () => say("Interrupt", { source: "user", reason: "stop" }),
      fail: (last_assistant_message) => say("StopFailure", { error: "unknown", last_assistant_message }),
    };
  },

  codex(send, { cwd, home }) {
    const transcript_path = join(home, "rollout.jsonl");
    const say = (hook_event_name, fields) =>
      send({ session_id: "s1", cwd, transcript_path, hook_event_name, ...fields });
    let lastCall;
    const call = (event, tool_name, tool_input) => {
      lastCall = { tool_name, tool_input };
      say(event, lastCall);
    };
    return {
      ...VOICES["claude-code"]((payload) => send({ ...payload, transcript_path }), { cwd }),
      askToRun: (command) => call("PermissionRequest", "Bash", { command }),
      askToEdit: (path) => call("PermissionRequest", "apply_patch", { command: `*** Update File: ${path}` }),
      ask: (question) => call("PreToolUse", "request_user_input", questions(question)),
      goOn: () => say("PostToolUse", lastCall),
      fail: (message) => noteIn(transcript_path, { payload: { type: "task_complete", error: { message } } }),
    };
  },

  gemini(send, { cwd, home }) {
    const transcript_path = join(home, "chat.jsonl");
    const say = (hook_event_name, fields) =>
      send({ session_id: "s1", cwd, transcript_path, hook_event_name, ...fields });
    const confirm = (details) => say("Notification", { notification_type: "ToolPermission", details });
    return {
      start: () => say("SessionStart", { source: "startup" }),
      prompt: (prompt) => say("BeforeAgent", { prompt }),
      askToRun: (command) => confirm({ type: "exec", command }),
      askToEdit: (filePath) => confirm({ type: "edit", filePath }),
      ask(question) {
        say("BeforeTool", { tool_name: "ask_user", tool_input: questions(question) });
        confirm({ type: "ask_user", title: "Ask User" });
      },
      goOn: () => say("AfterTool", { tool_name: "run_shell_command" }),
      finish: (prompt_response) => say("AfterAgent", { prompt_response }),
      interrupt: () => noteIn(transcript_path, { type: "info", content: "Request cancelled." }),
      fail(message) {
        noteIn(transcript_path, { type: "error", content: `[API Error: ${message}]` });
        say("AfterAgent", { prompt_response: "[no response text]" });
      },
    };
  },

  copilot(send, { cwd, home }) {
    const note = (type, data) => noteIn(join(home, ".copilot/session-state/s1/events.jsonl"), { type, data });
    function say(fields) {
      const input = { sessionId: "s1", timestamp: Date.now(), cwd, ...fields };
      note("hook.start", { input });
      send(input);
    }
    const notify = (notification_type, message) => say({ notification_type, message });
    return {
      start: () => say({ source: "new" }),
      prompt(prompt) {
        say({ prompt });
        note("user.message", { content: prompt });
        note("assistant.turn_start");
      },
      askToRun: (command) => notify("permission_prompt", `Run command: ${command}`),
      askToEdit: (path) => notify("permission_prompt", `Edit file: ${path}`),
      ask(message) {
        say({ toolName: "ask_user", toolArgs: { message } });
        notify("elicitation_dialog", "Information requested");
      },
      goOn: () => note("assistant.turn_start"),
      finish(content) {
        note("assistant.message", { content });
        say({ stopReason: "end_turn" });
      },
      interrupt: () => note("abort", { reason: "user_initiated" }),
      fail: (message) => note("session.error", { message }),
    };
  },

  opencode(send, { cwd }) {
    const say = (hook, fields) => send({ hook, directory: cwd, sessions: ["s1"], ...fields });
    return {
      start: () => say("start"),
      prompt: (prompt) => say("prompt", { prompt }),
      askToRun: (command) => say("asked", { request: { permission: "bash", metadata: { command } } }),
      askToEdit: (filepath) => say("asked", { request: { permission: "edit", metadata: { filepath } } }),
      ask: (question) => say("asked", { request: questions(question) }),
      goOn: () => say("answered"),
      finish: (message) => say("idle", { message }),
      interrupt: () => say("idle", { isCutShort: true }),
      fail: (message) => say("idle", { isCutShort: true, message }),
    };
  },
};
