// Which files a client reads, and what treeward wants in them.

import { configFiles } from "../config/files";
import { gateRulesFrom } from "../config/gate-rules";
import type { Project } from "../config/project";
import { readConfigFile } from "../config/read";
import { worktreeRoot } from "../config/root";
import { TreewardError } from "../platform/errors";
import { tryGit } from "../platform/git/run";
import { type HookShell, quoteBinary } from "./command-line";
import { settingsFiles, stablePath } from "./installed";
import type { Adapter, AgentWiring, HookPoint, Scope, Settings } from "./types";

/** One agent's settings at one scope. The user scope needs no project. */
export interface Target {
  agent: Adapter;
  scope: Scope;
  file: string;
  project: Project | undefined;
}

export interface WantedHook extends HookPoint {
  fields: Settings;
}

/** An item in one of the settings' lists. */
export interface Listing {
  path: string[];
  value: string;
}

export interface Wanted {
  hooks: WantedHook[];
  listings: Listing[];
}

export function targetsOf(agent: Adapter, project: Project | undefined): Target[] {
  const files = settingsFiles(agent.wiring, project?.mainCheckout);
  return (["local", "user"] as const).flatMap((scope) => {
    const file = files[scope];
    return file ? { agent, scope, file, project } : [];
  });
}

export function targetOf(agent: Adapter, project: Project | undefined, scope = agent.wiring.defaultScopes[0]): Target {
  const target = targetsOf(agent, project).find((candidate) => candidate.scope === scope);
  if (target) return target;
  const place = project ? `${project.home} has no main checkout of its own` : "This is not a git repository";
  throw new TreewardError("NOT_A_REPOSITORY", `${place}, so it has no local settings. Nothing was changed.`, [
    installCommand({ agent, scope: "user" }),
  ]);
}

/** The scope asked for, or else the agent's usual ones. A file that the team shares is written only on request. */
export async function chooseTargets(agent: Adapter, project: Project | undefined, scope?: Scope): Promise<Target[]> {
  const targets = [targetOf(agent, project, scope)];
  const further = scope ? [] : agent.wiring.defaultScopes.slice(1);
  for (const target of targetsOf(agent, project)) {
    if (further.includes(target.scope) && !(await isTracked(target))) targets.push(target);
  }
  return targets;
}

export async function isTracked({ scope, file, project }: Target): Promise<boolean> {
  if (scope !== "local" || !project) return false;
  return (await tryGit(project.home, ["--literal-pathspecs", "ls-files", "--error-unmatch", "--", file])).ok;
}

export function wantedIn({ agent, scope, project }: Target, strict: boolean, binary = stablePath()): Wanted {
  const { hooks, timeout, strictFields, denyRules, extraFoldersPath } = agent.wiring;
  const local = scope === "local" ? project : undefined;
  const listings: Listing[] = [];
  if (denyRules) {
    const { deniedSkills } = local?.config.gate ?? gateRulesFrom([readConfigFile(configFiles("").user).gate]);
    listings.push(...deniedSkills.map((skill) => ({ path: denyRules.path, value: denyRules.forSkill(skill) })));
  }
  if (local && extraFoldersPath) listings.push({ path: extraFoldersPath, value: worktreeRoot(local) });

  const program = quoteBinary(binary, hookShell(agent.wiring));
  const fieldsFor = ({ runs, timeout: limit }: HookPoint) => ({
    type: "command",
    command: `${program} ${runs}${agentWords(agent)}`,
    timeout: limit ?? timeout,
    ...(strict && runs === "gate enforce" && strictFields),
  });
  return { hooks: hooks.map((point) => ({ ...point, fields: fieldsFor(point) })), listings };
}

/** A client gives access only to a folder that exists when it starts. */
export function needsRoot({ agent, scope }: Target): boolean {
  return scope === "local" || agent.wiring.defaultScopes.includes(scope);
}

export function hookShell({ windowsShell }: AgentWiring, platform = process.platform): HookShell {
  if (platform !== "win32") return "sh";
  return windowsShell === "sh" ? "sh-on-windows" : windowsShell;
}

/** The flags that name a target on the command line, each after a space. */
export function targetFlags({ agent, scope }: Pick<Target, "agent" | "scope">): string {
  return `${agentWords(agent)}${scope === agent.wiring.defaultScopes[0] ? "" : ` --scope ${scope}`}`;
}

export function installCommand(target: Pick<Target, "agent" | "scope">, strict = false): string {
  return `treeward hooks install${targetFlags(target)}${strict ? " --strict" : ""}`;
}

function agentWords({ id, wiring }: Adapter): string {
  return wiring.namesItself ? ` --agent ${id}` : "";
}
