// Where the configuration is, and the part of it that the gate reads without zod.

import { isAbsolute, join } from "node:path";
import { homeDir } from "../platform/paths";
import { decodeText, isObject } from "../platform/text";

const BUILT_IN_DENIED_SKILLS = ["superpowers:using-git-worktrees"];
/** The file may be a link to a device that never ends. */
const MOST_CONFIG_BYTES = 1024 * 1024;

export function userConfigDir(): string {
  const { XDG_CONFIG_HOME = "" } = process.env;
  // A relative one would let the repository we stand in pass its file off as the user's.
  return join(isAbsolute(XDG_CONFIG_HOME) ? XDG_CONFIG_HOME : join(homeDir(), ".config"), "treeward");
}

/** The later file wins. An agent's worktree is never read: it could rewrite its own rules. */
export function configFiles(home: string): { user: string; repository: string } {
  return { user: join(userConfigDir(), "config.toml"), repository: join(home, "treeward.toml") };
}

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

/** Never fails: a broken file must not block a harmless call. Every other command reports it. */
export async function readGateRules(home: string): Promise<GateRules> {
  const tables = Object.values(configFiles(home)).map(async (file) => {
    try {
      const config = Bun.TOML.parse(decodeText(await Bun.file(file).slice(0, MOST_CONFIG_BYTES).bytes()));
      return isObject(config) ? config.gate : undefined;
    } catch {
      return undefined;
    }
  });
  return gateRulesFrom(await Promise.all(tables));
}
