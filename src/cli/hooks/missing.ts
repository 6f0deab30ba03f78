import { AGENTS, DEFAULT_AGENT } from "../../agents/registry";
import { configFiles } from "../../engine/config/files";
import type { Project } from "../../engine/config/project";
import { entryAt } from "../../engine/platform/files";
import { type CommandLine, treeward } from "../../engine/platform/next-action";
import { statusesOf } from "../../engine/wiring/installer";

/** A teammate who has cloned a repository with a `treeward.toml` has its settings, but none of the hooks. */
export async function aboutMissingHooks(project: Project): Promise<{ notes: string[]; nextActions: CommandLine[] }> {
  const statuses = entryAt(configFiles(project.home).repository) ? await statusesOf(AGENTS, project) : undefined;
  if (!statuses || statuses.some(({ scopes }) => scopes.some(({ hooks }) => hooks.length > 0)))
    return { notes: [], nextActions: [] };
  const isUsual = statuses.every(({ agent, isOnThisMachine }) => !isOnThisMachine || agent === DEFAULT_AGENT);
  const scope = project.mainCheckout ? [] : ["--scope", "user"];
  return {
    notes: [
      "This repository has a treeward.toml, but no agent's hooks are wired, so nothing governs your agents here.",
    ],
    nextActions: [treeward("hooks install", ...(isUsual ? [] : ["--agent", "all"]), ...scope)],
  };
}
