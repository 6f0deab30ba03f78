import { MANUAL_SESSION } from "../engine/platform/ids";
import type { Caller, FileEdit, Objection, Payload, ToolAction } from "../engine/sessions/agent";
import type { Dialect } from "../engine/shell/operations";

export function optionalText(payload: Payload, field: string): string | undefined {
  const value = payload[field];
  return typeof value === "string" && value !== "" ? value : undefined;
}

export function requiredText(payload: Payload, field: string): string {
  const value = optionalText(payload, field);
  if (value === undefined) throw new Error(`"${field}" must be a non-empty string`);
  return value;
}

/** A nested object, or an empty one. */
export function objectAt(payload: Payload, field: string): Payload {
  const value = payload[field];
  return typeof value === "object" && value !== null ? (value as Payload) : {};
}

/** The fields that every supported client spells the same way. */
export function readCaller(payload: Payload): Caller {
  return {
    sessionId: optionalText(payload, "session_id") ?? MANUAL_SESSION,
    agentId: optionalText(payload, "agent_id"),
    cwd: optionalText(payload, "cwd") ?? process.cwd(),
  };
}

/** The shell in which a client with one shell tool runs it. */
export function platformDialect(platform = process.platform): Dialect {
  return platform === "win32" ? "powershell" : "bash";
}

/** A tool that is not the client's own, such as an MCP server's, may write anything, like a program that we do not know. */
export function foreignTool(name: string): ToolAction {
  return { kind: "shell", command: name.replace(/[^\w-]/g, "_"), dialect: "bash" };
}

/** What a whole-file write or a search-and-replace does to a file, in the fields that Claude Code and Gemini share. */
export function readTextChange({ content, old_string, new_string }: Payload, everywhere: unknown): FileEdit["apply"] {
  if (typeof content === "string") return () => content;
  if (typeof old_string !== "string" || typeof new_string !== "string") return undefined;
  return (before) => before[everywhere ? "replaceAll" : "replace"](old_string, () => new_string);
}

/** This answer and the next are those that Claude Code defined and other clients took over. */
export function permissionAnswer({ decision, reason }: Objection, hookEventName = "PreToolUse"): Payload {
  return { hookSpecificOutput: { hookEventName, permissionDecision: decision, permissionDecisionReason: reason } };
}

export function contextAnswer(text: string, payload: Payload): Payload {
  return { hookSpecificOutput: { hookEventName: payload.hook_event_name, additionalContext: text } };
}
