import { withJsonHooks } from "../../engine/wiring/json-hooks";
import { readSessionEvent } from "../claude-code/session-events";
import { contextAnswer, permissionAnswer } from "../payload";
import { readToolCall } from "./tool-calls";
import { sandboxFlags, wiring } from "./wiring";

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

  sandboxAdvice: (_env, folders) =>
    "Codex's sandbox keeps the git folder and the worktree root read-only. Have the person restart it with: " +
    `mkdir -p ${Bun.$.escape(folders.root)} && codex ${sandboxFlags(folders)}`,

  subAgentCall: ({ title, prompt }) => ({
    tool: "spawn_agent",
    input: { task_name: title.toLowerCase().replace(/[^a-z0-9]+/g, "_"), message: prompt, fork_turns: "none" },
  }),
});
