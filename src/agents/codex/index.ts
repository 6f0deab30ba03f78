import type { Payload, ToolAction, ToolCall } from "../../engine/sessions/agent";
import { withJsonHooks } from "../../engine/wiring/json-hooks";
import { readPatch } from "../patch";
import {
  contextAnswer,
  foreignTool,
  objectAt,
  optionalText,
  permissionAnswer,
  platformDialect,
  readCaller,
  requiredText,
} from "../payload";
import { readSessionEvent } from "./turns";
import { wiring } from "./wiring";

export const codex = withJsonHooks(wiring, {
  id: "codex",
  name: "Codex",
  // Codex marks an `ask`, or an answer with one key too many, as a failed hook, and runs the command.
  canAsk: false,
  readToolCall,

  readSessionEvent,

  formatObjection: ({ reason }) => JSON.stringify(permissionAnswer({ decision: "deny", reason })),
  formatContext: (text, payload) => JSON.stringify(contextAnswer(text, payload)),

  clientPid: () => undefined,

  recognise({ CODEX_THREAD_ID: thread, CODEX_SESSION_ID: session }) {
    // A sub-agent is a thread of its parent's session. Older releases name only the thread.
    const sessionId = session || thread;
    return sessionId ? { sessionId, agentId: thread && thread !== sessionId ? thread : undefined } : undefined;
  },

  sandbox: async () => (await import("./sandbox")).sandbox,

  subAgentCall: ({ title, prompt }) => ({
    tool: "spawn_agent",
    input: { task_name: title.toLowerCase().replace(/[^a-z0-9]+/g, "_"), message: prompt, fork_turns: "none" },
  }),
});

/** The payload's `cwd` is already the folder that the call runs in. */
export function readToolCall(payload: Payload): ToolCall {
  const caller = readCaller(payload);
  const command = optionalText(objectAt(payload, "tool_input"), "command") ?? "";
  const action = readAction(requiredText(payload, "tool_name"), command, caller.cwd);
  return { ...caller, callId: optionalText(payload, "tool_use_id"), action };
}

function readAction(tool: string, command: string, cwd: string): ToolAction {
  if (tool === "Bash") return { kind: "shell", command, dialect: platformDialect() };
  if (tool.startsWith("mcp__")) return foreignTool(tool);
  return tool === "apply_patch" ? { kind: "edit", edits: readPatch(command, cwd) } : { kind: "other" };
}
