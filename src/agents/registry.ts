import type { Env, Payload } from "../engine/sessions/agent";
import type { Adapter } from "../engine/wiring/installer";
import { claudeCode } from "./claude-code";
import { isFromCopilot } from "./claude-code/guests";
import { codex } from "./codex";
import { copilot } from "./copilot";
import { hasOwnHooks } from "./copilot/wiring";
import { gemini } from "./gemini";
import { opencode } from "./opencode";

export const AGENTS: readonly Adapter[] = [claudeCode, codex, gemini, copilot, opencode];
export const DEFAULT_AGENT: Adapter = claudeCode;

export function agentById(id: string): Adapter | undefined {
  return AGENTS.find((agent) => agent.id === id);
}

/** Copilot CLI runs Claude Code's hooks as well as its own. Judged twice, one call would spend two grants. */
export async function isAnsweredElsewhere(agent: Adapter, payload: Payload, env: Env): Promise<boolean> {
  return agent === claudeCode && Boolean(env.COPILOT_CLI) && isFromCopilot(payload) && (await hasOwnHooks());
}
