import type { Agent } from "../engine/agent";
import { claudeCode } from "./claude-code";

export const AGENTS: readonly Agent[] = [claudeCode];
export const DEFAULT_AGENT: Agent = claudeCode;

export function agentById(id: string): Agent | undefined {
  return AGENTS.find((agent) => agent.id === id);
}
