import { resolve } from "node:path";
import type { Payload, ToolAction, ToolCall } from "../../engine/sessions/agent";
import { objectAt, optionalText, readCaller, readTextChange, requiredText } from "../payload";

export function readToolCall(payload: Payload): ToolCall {
  const caller = readCaller(payload);
  const action = readAction(requiredText(payload, "tool_name"), objectAt(payload, "tool_input"), caller.cwd);
  return { ...caller, callId: optionalText(payload, "tool_use_id"), action };
}

/** What an Agent call says of its task. An orchestrator may reword either part. */
export function taskText(input: Payload): string {
  return ["prompt", "description"].flatMap((field) => optionalText(input, field) ?? []).join("\n");
}

function readAction(tool: string, input: Payload, cwd: string): ToolAction {
  const text = (field: string) => optionalText(input, field) ?? "";
  switch (tool) {
    case "Bash":
    case "Monitor":
      return { kind: "shell", command: text("command"), dialect: "bash" };
    case "PowerShell":
      return { kind: "shell", command: text("command"), dialect: "powershell" };
    case "Write":
    case "Edit":
    case "MultiEdit":
    case "NotebookEdit": {
      const path = text("file_path") || text("notebook_path");
      const apply = readTextChange(input, input.replace_all);
      return { kind: "edit", edits: path ? [{ path: resolve(cwd, path), apply }] : [] };
    }
    case "Skill":
      return { kind: "skill", skill: text("skill") };
    case "Agent":
    case "Task":
      return { kind: input.isolation === "worktree" ? "isolate" : "other" };
    case "EnterWorktree":
      return { kind: text("path") ? "other" : "isolate" };
    case "SendMessage":
      return { kind: "message", agentId: text("to") };
    default:
      return { kind: "other" };
  }
}
