// Turns a flag's text into its value, or into a usage error that names the flag.

import { AGENTS, agentById } from "../../agents/registry";
import { DURATION_HINT, parseDuration } from "../../engine/platform/units";
import type { Adapter } from "../../engine/wiring/installer";
import { usage } from "./parse";

export function durationFlag(name: string, text: string | undefined): number | undefined {
  if (text === undefined) return undefined;
  const ms = parseDuration(text);
  if (ms === undefined) throw usage(`--${name} must be ${DURATION_HINT}, not "${text}"`);
  return ms;
}

export function countFlag(name: string, text: string | undefined): number | undefined {
  if (text === undefined) return undefined;
  if (!/^[1-9]\d{0,8}$/.test(text)) throw usage(`--${name} must be a whole number above zero, not "${text}"`);
  return Number(text);
}

export function agentFlag(id: string): Adapter {
  const agent = agentById(id);
  if (!agent) throw usage(`Unknown agent "${id}"; choose from ${AGENTS.map(({ id }) => id).join(", ")}`);
  return agent;
}
