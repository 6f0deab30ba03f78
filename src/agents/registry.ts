import type { Agent } from "../engine/sessions/agent";
import { claudeCode } from "./claude-code";
import { codex } from "./codex";
import { gemini } from "./gemini";

export const AGENTS: readonly Agent[] = [claudeCode, codex, gemini];
export const DEFAULT_AGENT: Agent = claudeCode;

export function agentById(id: string): Agent | undefined {
  return AGENTS.find((agent) => agent.id === id);
}
