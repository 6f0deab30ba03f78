import type { Adapter } from "../engine/wiring/installer";
import { claudeCode } from "./claude-code";
import { codex } from "./codex";
import { gemini } from "./gemini";

export const AGENTS: readonly Adapter[] = [claudeCode, codex, gemini];
export const DEFAULT_AGENT: Adapter = claudeCode;

export function agentById(id: string): Adapter | undefined {
  return AGENTS.find((agent) => agent.id === id);
}
