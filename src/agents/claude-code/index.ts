import { withJsonHooks } from "../../engine/wiring/json-hooks";
import { formatContext, formatObjection, inClaudeTerms } from "./guests";
import { readSessionEvent, readToolCall } from "./payloads";
import { wiring } from "./wiring";
import { nativeWorktrees } from "./worktrees";

export const claudeCode = withJsonHooks(wiring, {
  id: "claude-code",
  name: "Claude Code",
  canAsk: true,
  readToolCall: (payload) => readToolCall(inClaudeTerms(payload)),
  readSessionEvent: (payload) => readSessionEvent(inClaudeTerms(payload)),
  formatObjection,
  formatContext,
  nativeWorktrees,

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
