// Which files a client reads, what treeward wants in them, and what it has put there.

import { rmSync } from "node:fs";
import * as z from "zod/mini";
import { configFiles, gateRulesFrom, userConfigDir } from "../../config/files";
import type { Project } from "../../config/project";
import { readConfigFile } from "../../config/read";
import { worktreeRoot } from "../../config/root";
import { findShell } from "../../platform/children";
import { TreewardError } from "../../platform/errors";
import { tryGit } from "../../platform/git/run";
import { trackedLinkTo } from "../../platform/git/tracked";
import { digest } from "../../platform/ids";
import { statePath } from "../../platform/layout";
import { readRecord, writeRecord } from "../../platform/records";
import { type HookShell, quoteBinary, stablePath } from "../command-line";
import { pickScope, type Scope } from "../installer";
import type { HookPoint, JsonClient, JsonHookSettings, Settings } from "./client";
import { settingsFiles } from "./entries";
import { hooksForRelease } from "./release";

/** What an install added to someone else's file. Our hooks name themselves, but a deny rule may be the person's own. */
const installRecordSchema = z.object({
  /** What stood in for the settings: the text of a blank file, or null if there was no file. */
  blank: z.optional(z.nullable(z.string())),
  madeFolder: z.boolean(),
  hidFromGit: z.boolean(),
  listings: z.array(z.object({ path: z.array(z.string()), value: z.string() })),
  /** The lists and objects that were there but empty, as they were spelled, by path. */
  empties: z.record(z.string(), z.string()),
});

/** One agent's settings at one scope. The user scope needs no project. */
export interface Target {
  agent: JsonClient;
  scope: Scope;
  file: string;
  project: Project | undefined;
  flags: string[];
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

export function targetsOf(agent: JsonClient, project: Project | undefined): Target[] {
  const files = settingsFiles(agent.wiring, project?.mainCheckout);
  return (["local", "user"] as const).flatMap((scope) => {
    const file = files[scope];
    const flags = [
      ...(agent.wiring.namesItself ? ["--agent", agent.id] : []),
      ...(scope === agent.wiring.defaultScopes[0] ? [] : ["--scope", scope]),
    ];
    return file ? { agent, scope, file, project, flags } : [];
  });
}

/** The scope asked for, or else the agent's usual ones. A file that the team shares is written only on request. */
export async function chooseTargets(agent: JsonClient, project: Project | undefined, scope?: Scope): Promise<Target[]> {
  const all = targetsOf(agent, project);
  const targets = [pickScope(all, scope ?? agent.wiring.defaultScopes[0], project)];
  const further = scope ? [] : agent.wiring.defaultScopes.slice(1);
  for (const target of all) {
    if (further.includes(target.scope) && !(await isTracked(target)) && !(await trackedLinkOf(target)))
      targets.push(target);
  }
  return targets;
}

export async function isTracked({ scope, file, project }: Target): Promise<boolean> {
  if (scope !== "local" || !project) return false;
  return (await tryGit(project.home, ["--literal-pathspecs", "ls-files", "--error-unmatch", "--", file])).ok;
}

/** A tracked link on the way to the settings, which could have us write to any file of the person's. */
export async function trackedLinkOf({ scope, file, project }: Target): Promise<string | undefined> {
  return scope === "local" && project ? trackedLinkTo(project.home, file) : undefined;
}

export function wantedIn({ agent, scope, project }: Target, strict: boolean, binary = stablePath()): Wanted {
  const { timeout, strictFields, denyRules, extraFoldersPath } = agent.wiring;
  const local = scope === "local" ? project : undefined;
  const listings: Listing[] = [];
  if (denyRules) {
    const { deniedSkills } = local?.config.gate ?? gateRulesFrom([readConfigFile(configFiles("").user).gate]);
    listings.push(...deniedSkills.map((skill) => ({ path: denyRules.path, value: denyRules.forSkill(skill) })));
  }
  if (local && extraFoldersPath) listings.push({ path: extraFoldersPath, value: worktreeRoot(local) });

  const shell = hookShell(agent.wiring);
  const program = quoteBinary(binary, shell);
  // PowerShell already turns every failure into the status 1, which blocks nothing.
  const orSucceed = shell === "powershell" ? "" : " || true";
  const fieldsFor = ({ runs, timeout: limit, hidesFailure, async }: HookPoint) => ({
    type: "command",
    command: `${program} ${runs}${agentWords(agent)}${hidesFailure ? orSucceed : ""}`,
    timeout: limit ?? timeout,
    ...(async && { async }),
    ...(strict && runs === "gate enforce" && strictFields),
  });
  return { hooks: hooksForRelease(agent.wiring).map((point) => ({ ...point, fields: fieldsFor(point) })), listings };
}

/** A client gives access only to a folder that exists when it starts. */
export function needsRoot({ agent, scope }: Target): boolean {
  return scope === "local" || agent.wiring.defaultScopes.includes(scope);
}

/** On Windows, a client that would use Git Bash falls back on PowerShell where there is none. */
export function hookShell({ windowsShell }: JsonHookSettings, platform = process.platform): HookShell {
  if (platform !== "win32") return "sh";
  return windowsShell === "sh" && Bun.which(findShell()) ? "sh-on-windows" : "powershell";
}

function agentWords({ id, wiring }: JsonClient): string {
  return wiring.namesItself ? ` --agent ${id}` : "";
}

export type InstallRecord = z.infer<typeof installRecordSchema>;

export function newInstallRecord(): InstallRecord {
  return { madeFolder: false, hidFromGit: false, listings: [], empties: {} };
}

/** A damaged record counts as none, and then every rule is taken for the person's. */
export function readInstallRecord(target: Target): InstallRecord | undefined {
  try {
    return readRecord(recordFile(target), installRecordSchema);
  } catch (error) {
    if (error instanceof TreewardError && error.code === "STATE_CORRUPT") return undefined;
    throw error;
  }
}

export function saveInstallRecord(target: Target, record: InstallRecord): void {
  writeRecord(recordFile(target), record);
}

export function deleteInstallRecord(target: Target): void {
  rmSync(recordFile(target), { force: true });
}

function recordFile({ agent, scope, file, project }: Target): string {
  if (scope === "local" && project) return statePath(project, "installs", `${agent.id}.json`);
  return statePath({ stateDir: userConfigDir() }, "installs", `${agent.id}-${digest(file, 10)}.json`);
}
