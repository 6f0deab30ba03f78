// OpenCode runs no commands as hooks. The payloads read here, and the answers given, are those of plugin.js.

import { join, resolve } from "node:path";
import type { Caller, FileEdit, Payload, SessionChange, ToolAction, ToolCall, Wait } from "../../engine/sessions/agent";
import { withOwnFile } from "../../engine/wiring/own-file";
import { taskText } from "../claude-code/payloads";
import { readPatch } from "../patch";
import {
  foreignTool,
  objectAt,
  optionalText,
  platformDialect,
  readCaller,
  readTextChange,
  requiredText,
} from "../payload";
import { personsPrompt, questionsIn, waitToUse } from "../prompts";
import { wiring } from "./wiring";

/** OpenCode's other tools. Nothing in a call marks a tool as an MCP server's or a plugin's. */
// biome-ignore format: a plain list
const WRITE_NO_FILES = new Set([
  "read", "glob", "grep", "list", "lsp", "webfetch", "websearch", "todowrite", "question", "plan_exit", "invalid",
]);

export const opencode = withOwnFile(wiring, {
  id: "opencode",
  name: "OpenCode",
  // A plugin can only throw.
  canAsk: false,
  readToolCall,

  readSessionEvent(payload) {
    const caller = readRelayedCaller(payload);
    return { ...caller, ...readChange(payload, caller) };
  },

  formatObjection: ({ reason }) => JSON.stringify({ deny: reason }),
  formatContext: (text) => JSON.stringify({ context: text }),

  rootRequest: {
    isIn: (payload) => payload.hook === "config",
    formatAnswer: (root, hasPorts) => JSON.stringify({ root: join(root, "*"), hasVariables: hasPorts }),
  },
  shellVariables: { format: (variables) => JSON.stringify({ variables }) },

  clientPid: (env) => Number(env.OPENCODE_PID) || undefined,

  recognise: (env) => (env.OPENCODE ? readLineage(env.TREEWARD_OPENCODE_SESSIONS?.split(" ") ?? []) : undefined),

  subAgentCall: ({ title, prompt }) => ({
    tool: "task",
    input: { description: title, prompt, subagent_type: "general" },
  }),
});

/** A sub-agent is a session of its own. A lineage lists the main session first, and the caller's last. */
function readLineage([sessionId, ...below]: string[]) {
  return { sessionId, agentId: below.at(-1) };
}

function readRelayedCaller({ sessions, directory }: Payload): Caller {
  const { sessionId, agentId } = readLineage(Array.isArray(sessions) ? sessions : []);
  return readCaller({ session_id: sessionId, agent_id: agentId, cwd: directory });
}

function readToolCall(payload: Payload): ToolCall {
  const caller = readRelayedCaller(payload);
  const args = objectAt(payload, "args");
  const cwd = resolve(caller.cwd, optionalText(args, "workdir") ?? "");
  const action = readAction(requiredText(payload, "tool"), args, caller.cwd);
  return {
    ...caller,
    cwd: action.kind === "shell" ? cwd : caller.cwd,
    callId: optionalText(payload, "callID"),
    action,
  };
}

function readAction(tool: string, args: Payload, cwd: string): ToolAction {
  const text = (field: string) => optionalText(args, field) ?? "";
  switch (tool) {
    case "bash":
      return { kind: "shell", command: text("command"), dialect: platformDialect() };
    case "write":
    case "edit":
    case "multiedit":
      return { kind: "edit", edits: [{ path: resolve(cwd, text("filePath")), apply: readChangeOfText(args) }] };
    case "apply_patch":
    case "patch":
      return { kind: "edit", edits: readPatch(text("patchText"), cwd) };
    case "skill":
      return { kind: "skill", skill: text("name") };
    case "task":
      return text("task_id") ? { kind: "message", agentId: text("task_id") } : { kind: "other" };
    default:
      return WRITE_NO_FILES.has(tool) ? { kind: "other" } : foreignTool(tool);
  }
}

function readChangeOfText({ content, oldString, newString, replaceAll }: Payload): FileEdit["apply"] {
  // Replacing nothing writes the whole file.
  const whole = oldString === "" ? newString : content;
  const apply = readTextChange({ content: whole, old_string: oldString, new_string: newString }, replaceAll);
  // OpenCode also replaces text that is merely similar. Such an edit may leave anything, so it is taken to leave nothing.
  return apply && ((before) => (before.includes(String(oldString ?? "")) ? apply(before) : ""));
}

function readChange(payload: Payload, { agentId, cwd }: Caller): SessionChange {
  const outcome = { message: optionalText(payload, "message"), isCutShort: payload.isCutShort === true };
  switch (requiredText(payload, "hook")) {
    case "start":
      // No event marks `--continue`, and a new session simply has nothing to resume.
      return agentId ? { kind: "agent-start" } : { kind: "session-start", source: "resume" };
    case "stop":
      return agentId ? { kind: "agent-stop", ...outcome } : { kind: "session-end", continues: false };
    case "prompt":
      return agentId ? { kind: "other" } : { kind: "prompted", prompt: personsPrompt(optionalText(payload, "prompt")) };
    case "idle":
      return { kind: "turn-end", ...outcome };
    case "asked":
      return { ...waitFor(objectAt(payload, "request"), cwd), isAnswerTold: true };
    case "answered":
      return { kind: "went-on" };
    case "task": {
      const launchedId = optionalText(objectAt(payload, "task"), "sessionId");
      const args = objectAt(payload, "args");
      const task = { prompt: taskText(args), description: optionalText(args, "description"), alias: undefined };
      return launchedId ? { kind: "agent-launched", launchedId, ...task } : { kind: "other" };
    }
    default:
      return { kind: "other" };
  }
}

function waitFor(request: Payload, cwd: string): Wait {
  const { permission, patterns } = request;
  if (typeof permission !== "string") return questionsIn(request);
  const [command, file] = ["command", "filepath"].map((field) => optionalText(objectAt(request, "metadata"), field));
  const subjects = (command ?? file) ? [command ?? file] : Array.isArray(patterns) ? patterns.map(String) : [];
  return waitToUse(permission.charAt(0).toUpperCase() + permission.slice(1).replaceAll("_", " "), subjects, cwd);
}
