import { dirname, join, resolve } from "node:path";
import type {
  Caller,
  Payload,
  SessionChange,
  SessionEvent,
  ToolAction,
  ToolCall,
  Wait,
} from "../../engine/sessions/agent";
import type { Transcript } from "../../engine/state/transcripts";
import { foreignTool, objectAt, optionalText, readCaller, readTextChange, requiredText } from "../payload";
import { PLAN_WAIT, personsPrompt, questionsIn, waitToRun, waitToUse } from "../prompts";

export const SKILL_SHELL_EVENT = "PreSkillShellCommand";

/** `idle_prompt` is not among them: it only says that a turn ended a while ago. */
export const PROMPT_NOTIFICATIONS = ["permission_prompt", "elicitation_dialog"];

/** The fields in which tools name what they work on. */
const SUBJECTS = ["file_path", "notebook_path", "path", "url", "query", "skill", "description"];
const MCP_TOOL = /^mcp__[\w-]+$/;

export function readToolCall(payload: Payload): ToolCall {
  const caller = readCaller(payload);
  const action = readAction(requiredText(payload, "tool_name"), objectAt(payload, "tool_input"), caller.cwd);
  return { ...caller, callId: optionalText(payload, "tool_use_id"), action, hearsNews: !isSkillShell(payload) };
}

/** A command in a skill's text, which runs while the skill loads. Its payload is that of a shell call. */
export function isSkillShell(payload: Payload): boolean {
  return payload.hook_event_name === SKILL_SHELL_EVENT;
}

/** What an Agent call says of its task. An orchestrator may reword either part. */
export function taskText(input: Payload): string {
  return ["prompt", "description"].flatMap((field) => optionalText(input, field) ?? []).join("\n");
}

/** From an Agent call, or from the client's record of one. */
export function taskIn(input: Payload) {
  return { description: optionalText(input, "description"), name: optionalText(input, "name") };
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
      return text("path") ? { kind: "other" } : { kind: "isolate", name: optionalText(input, "name") };
    case "SendMessage":
      return { kind: "message", agentId: text("to") };
    default:
      return MCP_TOOL.test(tool) ? foreignTool(tool) : { kind: "other" };
  }
}

export function readSessionEvent(payload: Payload): SessionEvent {
  const caller = readCaller(payload);
  return { ...caller, ...readChange(payload, caller) };
}

function readChange(payload: Payload, { agentId, cwd }: Caller): SessionChange {
  switch (requiredText(payload, "hook_event_name")) {
    case "SessionStart": {
      const source = (["resume", "clear", "compact", "fork"] as const).find((known) => known === payload.source);
      return { kind: "session-start", source: source ?? "startup" };
    }
    case "SessionEnd":
      // `/branch` gives the same reason as `/resume`.
      return { kind: "session-end", continues: payload.reason === "resume" ? "maybe" : payload.reason === "clear" };
    case "SubagentStart":
      return { kind: "agent-start", transcript: transcriptOfSubAgent(payload) };
    case "SubagentStop":
      return { kind: "agent-stop", message: optionalText(payload, "last_assistant_message") };
    case "UserPromptSubmit":
      return agentId
        ? { kind: "other" }
        : { kind: "prompted", hearsNews: true, prompt: personsPrompt(optionalText(payload, "prompt")) };
    case "Stop":
      return agentId
        ? { kind: "other" }
        : { kind: "turn-end", message: optionalText(payload, "last_assistant_message") };
    case "StopFailure": {
      const message = optionalText(payload, "last_assistant_message") ?? optionalText(payload, "error");
      return { kind: agentId ? "agent-stop" : "turn-end", message, isCutShort: true };
    }
    case "Interrupt":
      return agentId ? { kind: "other" } : { kind: "turn-end", isCutShort: true };
    case "PermissionRequest":
      return waitFor(requiredText(payload, "tool_name"), objectAt(payload, "tool_input"), cwd);
    case "Notification":
      return PROMPT_NOTIFICATIONS.includes(String(payload.notification_type))
        ? { kind: "waiting", message: requiredText(payload, "message"), isNotification: true }
        : { kind: "other" };
    case "Elicitation":
      return waitToUse(optionalText(payload, "mcp_server_name") ?? "MCP", [optionalText(payload, "message")], cwd);
    case "ElicitationResult":
    case "PostToolBatch":
      return { kind: "went-on" };
    case "PostToolUse":
      return readToolResult(payload);
    default:
      return { kind: "other" };
  }
}

/** A question and a plan also come as requests for permission. */
function waitFor(tool: string, input: Payload, cwd: string): Wait {
  if (tool === "AskUserQuestion") return questionsIn(input);
  if (tool === "ExitPlanMode") return PLAN_WAIT;
  const action = readAction(tool, input, cwd);
  if (action.kind === "shell" && !MCP_TOOL.test(tool)) return waitToRun(tool, action.command);
  return waitToUse(tool, [SUBJECTS.map((field) => optionalText(input, field)).find(Boolean)], cwd);
}

/** One of the files that the client keeps for the sub-agent that sends `payload`. */
export function fileOfSubAgent(payload: Payload, extension: string): string | undefined {
  const [transcript, session, agent] = ["transcript_path", "session_id", "agent_id"].map((field) =>
    optionalText(payload, field),
  );
  return (
    transcript && session && agent && join(dirname(transcript), session, "subagents", `agent-${agent}.${extension}`)
  );
}

/** No `SubagentStop` comes for one that the person interrupts or stops. */
function transcriptOfSubAgent(payload: Payload): Transcript | undefined {
  const path = fileOfSubAgent(payload, "jsonl");
  const when = { type: "user", "message.content.0.text": "[Request interrupted by user*" };
  return path ? { path, stops: [{ when }], goesOn: [{ type: "assistant" }] } : undefined;
}

function readToolResult(payload: Payload): SessionChange {
  const response = objectAt(payload, "tool_response");
  const launchedId = optionalText(response, "agentId");
  const path = optionalText(response, "worktreePath");
  if (launchedId) {
    const input = objectAt(payload, "tool_input");
    const { description, name } = taskIn(input);
    return { kind: "agent-launched", launchedId, prompt: taskText(input), alias: name, description };
  }
  if (payload.tool_name === "EnterWorktree" && path) return { kind: "entered", path };
  return { kind: payload.tool_name === "ExitWorktree" ? "left" : "other" };
}
