import { withJsonHooks } from "../../engine/wiring/json-hooks";
import { senderOf } from "./guests";
import { wiring } from "./wiring";
import { nativeWorktrees } from "./worktrees";

export const claudeCode = withJsonHooks(wiring, {
  id: "claude-code",
  name: "Claude Code",
  canAsk: true,
  readToolCall: (payload) => senderOf(payload).readToolCall(payload),
  readSessionEvent: (payload) => senderOf(payload).readSessionEvent(payload),
  completeEvent: async (event, payload) => senderOf(payload).completeEvent?.(event, payload) ?? event,
  formatObjection: (objection, payload) => senderOf(payload).formatObjection(objection, payload),
  formatContext: (text, payload) => senderOf(payload).formatContext(text, payload),
  nativeWorktrees,
  sandbox: async () => (await import("./sandbox")).sandbox,

  shellVariables: {
    async arrange({ CLAUDE_ENV_FILE: script }) {
      if (script) (await import("./shell-variables")).askBeforeEachCommand(script);
    },
    // Names are checked when the configuration is read, and values are numbers.
    format: (variables) =>
      Object.entries(variables)
        .map(([name, value]) => `export ${name}=${value}`)
        .join("\n"),
  },

  clientPid: (env) => Number(env.CLAUDE_PID) || undefined,

  launchFolder: (env) => env.CLAUDE_PROJECT_DIR,

  recognise: (env) =>
    env.CLAUDECODE || env.CLAUDE_CODE_SESSION_ID
      ? { sessionId: env.CLAUDE_CODE_SESSION_ID || undefined, agentId: undefined }
      : undefined,

  subAgentCall: ({ title, prompt, isolated }) => ({
    tool: "Agent",
    input: { description: title, prompt, subagent_type: "general-purpose", ...(isolated && { isolation: "worktree" }) },
  }),
});
