// Copilot spells a payload in its own way for our file, and half in Claude Code's way for hooks that it borrows from
// there. These readers take both.

import { join, resolve } from "node:path";
import type { Caller, Payload, SessionChange, SessionEvent, ToolAction, ToolCall } from "../../engine/sessions/agent";
import type { Transcript } from "../../engine/state/transcripts";
import { userFolderOf } from "../../engine/wiring/own-file/client";
import { readPatch } from "../patch";
import { foreignTool, objectAt, optionalText, readCaller, readTextChange } from "../payload";
import { PLAN_WAIT, personsPrompt, questionsIn, waitToRun, waitToUse } from "../prompts";
import { ASKING_TOOLS } from "./files";
import { wiring } from "./wiring";

export function readToolCall(payload: Payload): ToolCall {
  const caller = readCopilotCaller(payload);
  const args = payload.toolArgs ?? payload.tool_input;
  const action = readAction(payload.toolName ?? payload.tool_name, args, caller.cwd);
  return { ...caller, callId: action.kind === "shell" ? callIdOf(payload, action.command) : undefined, action };
}

/**
 * Copilot gives a call no id, but tells every hook the same time. That matters in its sandbox, where a borrowed hook
 * cannot see that we have a file of our own, and so a command reaches the gate twice.
 */
function callIdOf({ timestamp }: Payload, command: string): string | undefined {
  const time = new Date(timestamp as string | number).getTime();
  return time ? `${time}-${Bun.hash(command)}` : undefined;
}

export function readSessionEvent(payload: Payload): SessionEvent {
  const caller = readCopilotCaller(payload);
  return { ...caller, ...readChange(payload, caller) };
}

export async function completeEvent(event: SessionEvent, payload: Payload): Promise<SessionEvent> {
  if (event.kind !== "turn-end" && payload.notification_type !== "permission_prompt") return event;
  return (await import("./transcript")).completeEvent(event, eventsFileOf(event.sessionId), hookTimeOf(payload));
}

function eventsFileOf(sessionId: string): string {
  return join(userFolderOf(wiring), "session-state", sessionId, "events.jsonl");
}

function hookTimeOf({ timestamp }: Payload): string {
  return String(new Date(timestamp as string | number).getTime());
}

/** A sub-agent's tool calls give its own id as the session's. */
function readCopilotCaller(payload: Payload): Caller {
  return readCaller({
    cwd: payload.cwd,
    session_id: payload.parentAgentId ?? payload.parent_agent_id ?? payload.sessionId ?? payload.session_id,
    agent_id: payload.agentId ?? payload.agent_id,
  });
}

/** Nothing here is an error, which Copilot would take for a denial. */
function readAction(tool: unknown, args: unknown, cwd: string): ToolAction {
  const input = decoded(args);
  const text = (field: string) => optionalText(input, field) ?? "";
  switch (tool) {
    case "bash":
    case "Bash":
      return { kind: "shell", command: text("command"), dialect: "bash" };
    case "powershell":
    case "PowerShell":
      return { kind: "shell", command: text("command"), dialect: "powershell" };
    case "create":
    case "edit":
    case "str_replace_editor":
    case "apply_patch":
    case "Write":
    case "Edit":
      return input.command === "view" ? { kind: "other" } : { kind: "edit", edits: readEdits(input, cwd) };
    case "skill":
    case "Skill":
      return { kind: "skill", skill: text("skill") };
    default:
      // An MCP server's tool is called SERVER-TOOL, and none of Copilot's own has a hyphen.
      return typeof tool === "string" && tool.includes("-") ? foreignTool(tool) : { kind: "other" };
  }
}

function readEdits(input: Payload, cwd: string) {
  const path = optionalText(input, "path") ?? optionalText(input, "file_path");
  if (!path) return readPatch(optionalText(input, "input") ?? "", cwd);
  const change = { content: input.file_text, old_string: input.old_str, new_string: input.new_str, ...input };
  return [{ path: resolve(cwd, path), apply: readTextChange(change, false) }];
}

/** A patch comes as bare text, and earlier releases send all arguments as JSON text. */
function decoded(args: unknown): Payload {
  try {
    return objectAt({ args: typeof args === "string" ? JSON.parse(args) : args }, "args");
  } catch {
    return { input: args };
  }
}

/** Most payloads name no event, but each has a field that tells. */
function readChange(payload: Payload, caller: Caller): SessionChange {
  const { agentId } = caller;
  if ("notification_type" in payload) return readNotification(payload, caller.cwd);
  if ("toolName" in payload || "tool_name" in payload) return readAskingCall(payload);
  // Copilot's reference says that the answer to a prompt's hook is ignored, so no news is entrusted to it.
  if ("prompt" in payload) {
    // Esc before the model's first answer takes the prompt back, and its records with it.
    const transcript = { ...transcriptOf(caller), opening: { "data.input.timestamp": hookTimeOf(payload) } };
    return agentId
      ? { kind: "other" }
      : { kind: "prompted", prompt: personsPrompt(optionalText(payload, "prompt")), transcript };
  }
  if ("stopReason" in payload || "stop_reason" in payload) {
    if (!agentId) return { kind: "turn-end" };
    // A sub-agent's turn ends in its own session, and then its stop is reported in the parent's.
    if (agentId === (payload.sessionId ?? payload.session_id)) return { kind: "other" };
    return { kind: "agent-stop", message: optionalText(payload, "response") };
  }
  if (agentId) return { kind: "agent-start", transcript: transcriptOf(caller) };
  if ("source" in payload) return { kind: "session-start", source: payload.source === "resume" ? "resume" : "startup" };
  if (!("reason" in payload)) return { kind: "other" };
  // The other reasons say how a run ended. Headless, that is the session's end, but in an editor only a turn's.
  return payload.reason === "user_exit" ? { kind: "session-end", continues: false } : { kind: "may-exit" };
}

function readAskingCall({ toolName, toolArgs, toolResult }: Payload): SessionChange {
  if (!ASKING_TOOLS.includes(String(toolName)) || toolResult) return { kind: "other" };
  const { message, question = message } = decoded(toolArgs);
  return toolName === "ask_user" ? questionsIn({ questions: [{ question }] }) : PLAN_WAIT;
}

function readNotification(payload: Payload, cwd: string): SessionChange {
  const message = optionalText(payload, "message") ?? "";
  // It follows the call of `ask_user`, which has the question. It is news only where an MCP server asks.
  if (payload.notification_type === "elicitation_dialog") return { kind: "waiting", message, isNotification: true };
  if (payload.notification_type !== "permission_prompt") return { kind: "other" };
  const [, what, subject = ""] = /^(Run command|Edit file): (.*)$/s.exec(message) ?? [];
  if (!what) return { kind: "waiting", message };
  return what === "Run command" ? waitToRun("Shell", subject) : waitToUse("Edit", [subject], cwd);
}

/** No hook tells of Esc, a failure or an answer. A session's sub-agents write in its file, each under its own id. */
function transcriptOf({ sessionId, agentId }: Caller): Transcript {
  const own = (pattern: Record<string, string>) => ({ ...pattern, agentId: agentId ?? null });
  return {
    path: eventsFileOf(sessionId),
    stops: [
      { when: own({ type: "abort" }) },
      { when: own({ type: "session.error" }), reason: "data.message" },
      { when: own({ type: "subagent.completed", "data.cancelled": "true" }) },
      { when: own({ type: "subagent.failed" }), reason: "data.error" },
    ],
    goesOn: [
      own({ type: "assistant.turn_start" }),
      own({ type: "permission.completed", "data.result.kind": "approved*", "data.decisionSource": "human*" }),
    ],
  };
}
