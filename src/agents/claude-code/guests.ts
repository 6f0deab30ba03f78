// Cursor and Copilot CLI also run the hooks in Claude Code's settings, with payloads and answers of their own.
// This follows their documentation; neither has been run.

import type { Objection, Payload } from "../../engine/sessions/agent";
import { contextAnswer, objectAt, optionalText, permissionAnswer } from "../payload";

interface Guest {
  sent(payload: Payload): boolean;
  /** The payload as Claude Code would have put it. */
  translate(payload: Payload): Payload;
  objection(objection: Objection): Payload;
  context(text: string, payload: Payload): Payload;
}

const TOOL_NAMES = new Map([
  ["Shell", "Bash"],
  ["Delete", "Write"],
  ["bash", "Bash"],
  ["powershell", "PowerShell"],
  ["create", "Write"],
  ["edit", "Edit"],
]);

const cursor: Guest = {
  sent: (payload) => "cursor_version" in payload || "conversation_id" in payload,
  translate(payload) {
    const { command, workspace_roots } = payload;
    const input = objectAt(payload, "tool_input");
    const [workspace] = Array.isArray(workspace_roots) ? workspace_roots : [];
    return {
      ...payload,
      ...(typeof command === "string" ? toolFields("Shell", { command }) : toolFields(payload.tool_name, input)),
      session_id: payload.session_id ?? payload.conversation_id,
      cwd: optionalText(input, "working_directory") ?? optionalText(payload, "cwd") ?? workspace,
      hook_event_name: String(payload.hook_event_name).replace(/^session/, "Session"),
    };
  },
  // An `ask` from this hook would let the call run.
  objection: ({ reason }) => ({
    ...permissionAnswer({ decision: "deny", reason }),
    permission: "deny",
    user_message: reason,
    agent_message: reason,
  }),
  context: (text) => ({ additional_context: text }),
};

const copilot: Guest = {
  sent: (payload) => "timestamp" in payload || "toolName" in payload,
  translate: (payload) => ({
    ...payload,
    ...toolFields(payload.tool_name ?? payload.toolName, decoded(payload.tool_input ?? payload.toolArgs)),
    session_id: payload.session_id ?? payload.sessionId,
    hook_event_name: payload.hook_event_name ?? ("source" in payload ? "SessionStart" : "unnamed"),
  }),
  objection: (objection) => ({
    ...permissionAnswer(objection),
    permissionDecision: objection.decision,
    permissionDecisionReason: objection.reason,
  }),
  // In both forms, because a `timestamp` is thin evidence that the caller is not Claude Code.
  context: (text, payload) => ({ ...contextAnswer(text, payload), additionalContext: text }),
};

export function inClaudeTerms(payload: Payload): Payload {
  return guestBehind(payload)?.translate(payload) ?? payload;
}

export function formatObjection(objection: Objection, payload: Payload): string {
  return JSON.stringify(guestBehind(payload)?.objection(objection) ?? permissionAnswer(objection));
}

export function formatContext(text: string, payload: Payload): string {
  return JSON.stringify(guestBehind(payload)?.context(text, payload) ?? contextAnswer(text, payload));
}

function guestBehind(payload: Payload): Guest | undefined {
  return [cursor, copilot].find((guest) => guest.sent(payload));
}

/** A call without a tool name must not be an error: Copilot takes an error for a denial. */
function toolFields(name: unknown, input: Payload): Payload {
  const tool = String(name || "unnamed");
  return { tool_name: TOOL_NAMES.get(tool) ?? tool, tool_input: { file_path: input.path, ...input } };
}

function decoded(input: unknown): Payload {
  try {
    return objectAt({ input: typeof input === "string" ? JSON.parse(input) : input }, "input");
  } catch {
    return {};
  }
}
