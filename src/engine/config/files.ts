// Where the configuration is, and the part of it that the gate reads without zod.

import { isAbsolute, join } from "node:path";
import type { HasState } from "../platform/layout";
import { statePath } from "../platform/layout";
import { homeDir } from "../platform/paths";
import { MOST_SETTINGS_BYTES, peekRecord, peekText } from "../platform/peek";
import { isObject } from "../platform/text";
import type { NeedsTrust } from "./needs-trust";
import { ifSwitchedTo, never } from "./needs-trust";

const BUILT_IN_DENIED_SKILLS = ["superpowers:using-git-worktrees"];

export function userConfigDir(): string {
  const { XDG_CONFIG_HOME = "" } = process.env;
  // A relative one would let the repository we stand in pass its file off as the user's.
  return join(isAbsolute(XDG_CONFIG_HOME) ? XDG_CONFIG_HOME : join(homeDir(), ".config"), "treeward");
}

/** The later file wins. An agent's worktree is never read: it could rewrite its own rules. */
export function configFiles(home: string): { user: string; repository: string } {
  return { user: join(userConfigDir(), "config.toml"), repository: join(home, "treeward.toml") };
}

/** When each key of `[gate]` needs trust. schema.ts takes it from here, since the gate cannot load that file. */
export const GATE_TRUST = {
  denied_skills: never,
  native: ifSwitchedTo("lease", "lease"),
  fence: ifSwitchedTo(false, true),
};

export const CHECKPOINTS_TRUST = ifSwitchedTo(false, true);

export interface GateRules {
  deniedSkills: string[];
  native: "lease" | "grant";
  fence: boolean;
}

/** The `[gate]` tables of the user's file and the repository's, checked by hand so that the gate needs no zod. */
export function gateRulesFrom(tables: unknown[]): GateRules {
  const rules: GateRules = { deniedSkills: [...BUILT_IN_DENIED_SKILLS], native: "lease", fence: true };
  for (const { denied_skills, native, fence } of tables.filter(isObject)) {
    for (const skill of Array.isArray(denied_skills) ? denied_skills : []) {
      if (typeof skill === "string" && !rules.deniedSkills.includes(skill)) rules.deniedSkills.push(skill);
    }
    if (native === "lease" || native === "grant") rules.native = native;
    if (typeof fence === "boolean") rules.fence = fence;
  }
  return rules;
}

/** One setting as the person accepts it: its dotted key, and its value as JSON. */
export type Setting = [key: string, value: string];

export function settingAt(path: string[], value: unknown): Setting {
  return [path.join("."), JSON.stringify(value)];
}

function isAmong(accepted: unknown, setting: Setting): boolean {
  return Array.isArray(accepted) && accepted.some((other) => Bun.deepEquals(other, setting));
}

/** Never fails: a broken file must not block a harmless call. Every other command reports it. */
export async function readGateRules(repository: HasState & { home: string }): Promise<GateRules> {
  return gateRulesFrom(await peekTrusted(repository, "gate", GATE_TRUST));
}

export async function areCheckpointsOn(repository: HasState & { home: string }): Promise<boolean> {
  const tables = await peekTrusted(repository, "checkpoints", { enabled: CHECKPOINTS_TRUST });
  return tables.map((table) => table?.enabled).findLast((value) => typeof value === "boolean") ?? true;
}

/** One table of the user's file, and of the repository's without what loosens and has not been accepted. */
async function peekTrusted(
  repository: HasState & { home: string },
  name: string,
  trust: Record<string, NeedsTrust<never>>,
) {
  const [user, theirs] = await Promise.all(
    Object.values(configFiles(repository.home)).map((file) => peekTable(file, name)),
  );
  for (const [key, { loosens }] of Object.entries(trust as Record<string, NeedsTrust<unknown>>)) {
    if (theirs?.[key] === undefined || !loosens(theirs[key], user?.[key])) continue;
    const accepted = (await peekRecord(statePath(repository, "trust")))?.settings;
    if (!isAmong(accepted, settingAt([name, key], theirs[key]))) delete theirs[key];
  }
  return [user, theirs];
}

async function peekTable(file: string, name: string): Promise<Record<string, unknown> | undefined> {
  try {
    const config = Bun.TOML.parse((await peekText(file, MOST_SETTINGS_BYTES)) ?? "");
    return isObject(config) && isObject(config[name]) ? config[name] : undefined;
  } catch {
    return undefined;
  }
}
