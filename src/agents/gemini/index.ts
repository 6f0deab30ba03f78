import { resolve } from "node:path";
import type { Payload, ToolCall } from "../../engine/sessions/agent";
import { withJsonHooks } from "../../engine/wiring/json-hooks";
import { readSessionEvent } from "../claude-code/payloads";
import {
  contextAnswer,
  foreignTool,
  objectAt,
  optionalText,
  platformDialect,
  readCaller,
  readTextChange,
  requiredText,
} from "../payload";
import { filesMeantBy } from "./edited-files";
import { readTurnChange } from "./turns";
import { SUB_AGENT_TOOL, wiring } from "./wiring";

export const gemini = withJsonHooks(wiring, {
  id: "gemini",
  name: "Gemini CLI",
  // An `ask` hangs a headless run.
  canAsk: false,
  readToolCall,

  readSessionEvent(payload) {
    const caller = readCaller(payload);
    if (startsSubAgent(payload)) return { ...caller, kind: "agent-start" };
    const change = readTurnChange(payload, caller.cwd);
    return change ? { ...caller, ...change } : readSessionEvent(payload);
  },

  formatObjection: ({ reason }) => JSON.stringify({ decision: "deny", reason }),

  formatContext(text, payload) {
    if (!startsSubAgent(payload)) return JSON.stringify(contextAnswer(text, payload));
    const input = objectAt(payload, "tool_input");
    const withContext = { ...input, prompt: `${input.prompt}\n\n${text}` };
    return JSON.stringify({ hookSpecificOutput: { hookEventName: "BeforeTool", tool_input: withContext } });
  },

  clientPid: () => undefined,

  recognise: (env) =>
    env.GEMINI_CLI ? { sessionId: env.GEMINI_SESSION_ID || undefined, agentId: undefined } : undefined,

  sandbox: async () => (await import("./sandbox")).sandbox,

  subAgentCall: ({ prompt }) => ({ tool: SUB_AGENT_TOOL, input: { agent_name: "generalist", prompt } }),
});

/** Gemini has no event for this, so a sub-agent's context travels in the prompt of the call that starts it. */
function startsSubAgent(payload: Payload): boolean {
  return payload.hook_event_name === "BeforeTool" && payload.tool_name === SUB_AGENT_TOOL;
}

export function readToolCall(payload: Payload): ToolCall {
  const call = { ...readCaller(payload), callId: undefined, hearsNews: false };
  const input = objectAt(payload, "tool_input");
  const text = (field: string) => optionalText(input, field) ?? "";
  const tool = requiredText(payload, "tool_name");
  switch (tool) {
    case "run_shell_command":
      return {
        ...call,
        // The payload's `cwd` stays the session's folder.
        cwd: resolve(call.cwd, text("dir_path")),
        action: { kind: "shell", command: text("command"), dialect: platformDialect() },
      };
    case "write_file":
    case "replace": {
      const paths = filesMeantBy(text("file_path"), call.cwd, text("old_string") !== "");
      const apply = readTextChange(input, input.allow_multiple);
      return { ...call, action: { kind: "edit", edits: paths.map((path) => ({ path, apply })) } };
    }
    default:
      return { ...call, action: tool.startsWith("mcp_") ? foreignTool(tool) : { kind: "other" } };
  }
}
