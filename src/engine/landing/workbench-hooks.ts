// Which of the person's hooks a git on the workbench runs.

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { entryAt, isExecutable, listFolder } from "../platform/files";
import type { GitHabits, Operation } from "./git-habits";
import { hooksFolderOf, laterHooksOf } from "./git-habits";

/** Runs the real hook of the same name, without our settings. */
const RELAY = '#!/bin/sh\nunset GIT_CONFIG_PARAMETERS\nexec "$TREEWARD_REAL_HOOKS/$(basename "$0")" "$@"\n';

/** What a git is started with. Each setting is `key=value`. */
export interface GitSetup {
  settings: string[];
  env: Record<string, string>;
}

export function noHooks(habits: GitHabits): string[] {
  return ["core.hooksPath=/dev/null", ...switchingOff(habits.configuredHooks())];
}

/**
 * Leaves out the hooks that must run only when the real branch moves. `lease` is the workbench's folder, if it is a
 * whole tree.
 */
export async function personsHooks(
  habits: GitHabits,
  operation: Operation,
  lease: string | undefined,
  newFolder: () => string,
): Promise<GitSetup> {
  const withheld = [...laterHooksOf(operation), "reference-transaction"];
  const settings = switchingOff(habits.configuredHooks(withheld));
  const real = await hooksFolderFor(habits, lease);
  if (!real) return { settings, env: {} };
  const events = listFolder(real).filter((name) => isExecutable(join(real, name)));
  const wanted = events.filter((event) => !withheld.includes(event));
  if (wanted.length === events.length) return { settings: [...settings, `core.hooksPath=${real}`], env: {} };

  // Git cannot switch one hook off, so it gets a folder that leads on to all the others.
  const relays = newFolder();
  for (const event of wanted) writeFileSync(join(relays, event), RELAY, { mode: 0o755 });
  return { settings: [...settings, `core.hooksPath=${relays}`], env: { TREEWARD_REAL_HOOKS: real } };
}

/** Husky's folder is an ignored one, which a new tree lacks unless its setup makes it. */
async function hooksFolderFor(habits: GitHabits, lease: string | undefined): Promise<string | undefined> {
  const own = lease && habits.hasHooksInTree ? await hooksFolderOf(lease) : undefined;
  return own && entryAt(own) ? own : habits.hooksFolder;
}

function switchingOff(names: string[]): string[] {
  return names.map((name) => `hook.${name}.enabled=false`);
}
