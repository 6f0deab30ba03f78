// The flags by which the three `hooks` commands choose their settings files.

import { existsSync } from "node:fs";
import { AGENTS, DEFAULT_AGENT } from "../../agents/registry";
import type { Project } from "../../engine/config/project";
import { findRepository, type Repository } from "../../engine/platform/git/repository";
import { type Adapter, type PlanRequest, type Scope, statusesOf } from "../../engine/wiring/installer";
import type { Context } from "../framework/context";
import type { Flags } from "../framework/flags";
import { agentFlag, usage } from "../framework/parse";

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

/** "all" stands for the agents on this machine, unless `all` says otherwise. */
export async function chosenAgents({ given }: Context, all?: readonly Adapter[]): Promise<Adapter[]> {
  const scope = given.scope?.[0];
  const hasScope = ({ installer }: Adapter) => !scope || installer.scopes.some((known) => known === scope);
  const agents: Adapter[] = [];
  for (const id of given.agent ?? [DEFAULT_AGENT.id])
    agents.push(...(id === "all" ? (all ?? (await agentsOnThisMachine())).filter(hasScope) : [agentFlag(id)]));
  const misfit = agents.find((agent) => !hasScope(agent));
  if (misfit) throw usage(`${misfit.name} has no ${scope} scope; leave out --scope`);
  if (agents.length === 0) throw usage("No supported agent was found on this machine; name one with --agent ID");
  return [...new Set(agents)];
}

async function agentsOnThisMachine(): Promise<Adapter[]> {
  return (await statusesOf(AGENTS, undefined)).flatMap(({ agent, isOnThisMachine }) => (isOnThisMachine ? agent : []));
}

export function plansFor(agents: Adapter[], request: PlanRequest) {
  return Promise.all(agents.map(async (agent) => ({ agent, ...(await agent.installer.plan(request)) })));
}

/** The user scope works outside a repository too. */
export async function repositoryIfAny(context: Context): Promise<Repository | undefined> {
  return existsSync(context.dir) && !(await findRepository(context.dir)) ? undefined : context.repository();
}

export async function projectIfAny(context: Context): Promise<Project | undefined> {
  return (await repositoryIfAny(context)) && context.project();
}
