import type { Payload, SessionChange, SessionEvent } from "../../engine/sessions/agent";
import { objectAt, optionalText, readCaller, requiredText } from "../payload";
import { taskText } from "./tool-calls";

export function readSessionEvent(payload: Payload): SessionEvent {
  return { ...readCaller(payload), ...readChange(payload) };
}

function readChange(payload: Payload): SessionChange {
  switch (requiredText(payload, "hook_event_name")) {
    case "SessionStart": {
      const source = (["resume", "clear", "compact"] as const).find((known) => known === payload.source);
      return { kind: "session-start", source: source ?? "startup" };
    }
    case "SessionEnd":
      return { kind: "session-end", continues: payload.reason === "clear" };
    case "SubagentStart":
      return { kind: "agent-start" };
    case "SubagentStop":
      return { kind: "agent-stop" };
    case "PostToolUse":
      return readToolResult(payload);
    default:
      return { kind: "other" };
  }
}

function readToolResult(payload: Payload): SessionChange {
  const response = objectAt(payload, "tool_response");
  const launchedId = optionalText(response, "agentId");
  const path = optionalText(response, "worktreePath");
  if (launchedId) {
    const input = objectAt(payload, "tool_input");
    return { kind: "agent-launched", launchedId, prompt: taskText(input), alias: optionalText(input, "name") };
  }
  if (payload.tool_name === "EnterWorktree" && path) return { kind: "entered", path };
  return { kind: payload.tool_name === "ExitWorktree" ? "left" : "other" };
}
