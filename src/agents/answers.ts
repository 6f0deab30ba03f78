// The answers that Claude Code defined and other clients took over.

import type { Objection, Payload } from "../engine/sessions/agent";

export function permissionAnswer({ decision, reason }: Objection): Payload {
  return {
    hookSpecificOutput: { hookEventName: "PreToolUse", permissionDecision: decision, permissionDecisionReason: reason },
  };
}

export function contextAnswer(text: string, payload: Payload): Payload {
  return { hookSpecificOutput: { hookEventName: payload.hook_event_name, additionalContext: text } };
}
