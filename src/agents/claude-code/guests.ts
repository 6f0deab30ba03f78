// Cursor and Copilot CLI also run the hooks in Claude Code's settings, with payloads and answers of their own.
// Cursor's part follows its documentation, and has not been run.

import type { Agent, Payload } from "../../engine/sessions/agent";
import * as copilotPayloads from "../copilot/payloads";
import { contextAnswer, objectAt, optionalText, permissionAnswer } from "../payload";
import { isSkillShell, readSessionEvent, readToolCall, SKILL_SHELL_EVENT } from "./payloads";

/** How one client's payloads are read and answered. */
type Sender = Pick<Agent, "readToolCall" | "readSessionEvent" | "completeEvent" | "formatObjection" | "formatContext">;

const CURSOR_TOOLS = new Map([
  ["Shell", "Bash"],
  ["Delete", "Write"],
]);

const claudeCode: Sender = {
  readToolCall,
  readSessionEvent,
  // A skill's shell cannot be put to the person.
  formatObjection: (objection, payload) =>
    JSON.stringify(
      isSkillShell(payload)
        ? permissionAnswer({ ...objection, decision: "deny" }, SKILL_SHELL_EVENT)
        : permissionAnswer(objection),
    ),
  formatContext: (text, payload) => JSON.stringify(contextAnswer(text, payload)),
};

const cursor: Sender = {
  readToolCall: (payload) => readToolCall(fromCursor(payload)),
  readSessionEvent: (payload) => readSessionEvent(fromCursor(payload)),
  // An `ask` from this hook would let the call run.
  formatObjection: ({ reason }) =>
    JSON.stringify({
      ...permissionAnswer({ decision: "deny", reason }),
      permission: "deny",
      user_message: reason,
      agent_message: reason,
    }),
  formatContext: (text) => JSON.stringify({ additional_context: text }),
};

// It is answered in both forms, because a `timestamp` is thin evidence that the caller is not Claude Code.
const copilot: Sender = {
  ...copilotPayloads,
  formatObjection: (objection) =>
    JSON.stringify({
      ...permissionAnswer(objection),
      permissionDecision: objection.decision,
      permissionDecisionReason: objection.reason,
    }),
  formatContext: (text, payload) => JSON.stringify({ ...contextAnswer(text, payload), additionalContext: text }),
};

export function senderOf(payload: Payload): Sender {
  if ("cursor_version" in payload || "conversation_id" in payload) return cursor;
  return isFromCopilot(payload) ? copilot : claudeCode;
}

export function isFromCopilot(payload: Payload): boolean {
  return "timestamp" in payload || "toolName" in payload;
}

/** The payload as Claude Code would have put it. */
function fromCursor(payload: Payload): Payload {
  const { command, workspace_roots } = payload;
  const input = objectAt(payload, "tool_input");
  const [workspace] = Array.isArray(workspace_roots) ? workspace_roots : [];
  const tool = typeof command === "string" ? "Shell" : String(payload.tool_name || "unnamed");
  return {
    ...payload,
    tool_name: CURSOR_TOOLS.get(tool) ?? tool,
    tool_input: typeof command === "string" ? { command } : { file_path: input.path, ...input },
    session_id: payload.session_id ?? payload.conversation_id,
    cwd: optionalText(input, "working_directory") ?? optionalText(payload, "cwd") ?? workspace,
    hook_event_name: String(payload.hook_event_name).replace(/^session/, "Session"),
  };
}
