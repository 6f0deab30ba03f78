import { join } from "node:path";
import { hasContent } from "../../engine/platform/peek";
import { withOwnFile } from "../../engine/wiring/own-file";
import { userFolderOf } from "../../engine/wiring/own-file/client";
import { completeEvent, readSessionEvent, readToolCall } from "./payloads";
import { wiring } from "./wiring";

export const copilot = withOwnFile(wiring, {
  id: "copilot",
  name: "Copilot CLI",
  // Headless, an `ask` is denied at once.
  canAsk: true,
  readToolCall,
  readSessionEvent,
  completeEvent,

  formatObjection: ({ decision, reason }) =>
    JSON.stringify({ permissionDecision: decision, permissionDecisionReason: reason }),
  formatContext: (text) => JSON.stringify({ additionalContext: text }),

  clientPid: () => undefined,

  launchFolder: (env) => env.COPILOT_PROJECT_DIR,

  recognise: ({ COPILOT_CLI, COPILOT_AGENT_SESSION_ID: id }) =>
    COPILOT_CLI ? { sessionId: id && isSession(id) ? id : undefined, agentId: undefined } : undefined,

  sandbox: async () => (await import("./sandbox")).sandbox,

  subAgentCall: ({ title, prompt }) => ({
    tool: "task",
    input: {
      name: title.toLowerCase().replace(/[^a-z0-9]+/g, "-"),
      description: title,
      prompt,
      agent_type: "general-purpose",
      mode: "sync",
    },
  }),
});

/** A sub-agent's commands get its own id in the session's place. Only a real session has a folder. */
function isSession(id: string): boolean {
  return hasContent(join(userFolderOf(wiring), "session-state", id, "workspace.yaml"));
}
