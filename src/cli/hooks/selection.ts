// The flags by which the three `hooks` commands choose their settings files.

import { existsSync } from "node:fs";
import { AGENTS, DEFAULT_AGENT } from "../../agents/registry";
import type { Project } from "../../engine/config/project";
import { findRepository, type Repository } from "../../engine/platform/git/repository";
import { userFolderOf } from "../../engine/wiring/installed";
import type { Adapter, Scope } from "../../engine/wiring/types";
import type { Flags } from "../framework/command";
import type { Context } from "../framework/context";
import { usage } from "../framework/parse";
import { agentFlag } from "../framework/values";

export const TARGET_FLAGS = {
  agent: {
    type: "string",
    valueHint: "ID",
    repeatable: true,
    completes: "agent",
    description: `${AGENTS.map(({ id }) => id).join(", ")}, or all that are on this machine; may be repeated`,
  },
  scope: {
    type: "enum",
    options: ["local", "user"] as Scope[],
    description: "This repository, or every repository (default: the one that works best for the agent)",
  },
} as const satisfies Flags;

export function chosenAgents(
  { repeated }: Context,
  all: readonly Adapter[] = AGENTS.filter(isOnThisMachine),
): Adapter[] {
  const agents = repeated.agent?.flatMap((id) => (id === "all" ? all : agentFlag(id))) ?? [DEFAULT_AGENT];
  if (agents.length === 0) throw usage("No supported agent was found on this machine; name one with --agent ID");
  return [...new Set(agents)];
}

/** The user scope works outside a repository too. */
export async function repositoryIfAny(context: Context): Promise<Repository | undefined> {
  return existsSync(context.dir) ? findRepository(context.dir) : context.repository();
}

export async function projectIfAny(context: Context): Promise<Project | undefined> {
  return (await repositoryIfAny(context)) && context.project();
}

function isOnThisMachine({ wiring }: Adapter): boolean {
  return Bun.which(wiring.program) !== null || existsSync(userFolderOf(wiring));
}
