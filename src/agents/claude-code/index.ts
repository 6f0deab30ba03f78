import type { Agent } from "../../engine/agent";
import { readSessionEvent } from "./session-events";
import { readToolCall } from "./tool-calls";
import { wiring } from "./wiring";
import { nativeWorktrees } from "./worktrees";

export const claudeCode: Agent = {
  id: "claude-code",
  name: "Claude Code",
  canAsk: true,
  readToolCall,
  readSessionEvent,
  nativeWorktrees,
  wiring,

  formatObjection: ({ decision, reason }) =>
    JSON.stringify({
      hookSpecificOutput: {
        hookEventName: "PreToolUse",
        permissionDecision: decision,
        permissionDecisionReason: reason,
      },
    }),

  formatContext: (text, payload) =>
    JSON.stringify({ hookSpecificOutput: { hookEventName: payload.hook_event_name, additionalContext: text } }),

  clientPid: (env) => Number(env.CLAUDE_PID) || undefined,

  recognise: (env) =>
    env.CLAUDECODE || env.CLAUDE_CODE_SESSION_ID
      ? { sessionId: env.CLAUDE_CODE_SESSION_ID || undefined, agentId: undefined }
      : undefined,

  subAgentCall: ({ title, prompt, isolated }) => ({
    tool: "Agent",
    input: { description: title, prompt, subagent_type: "general-purpose", ...(isolated && { isolation: "worktree" }) },
  }),
};
