import { dirname, join } from "node:path";
import { hasContent, MOST_SETTINGS_BYTES, peekRecord } from "../../engine/platform/peek";
import { quote, THEN } from "../../engine/platform/text";
import type { Payload } from "../../engine/sessions/agent";
import { type Install, type OwnFileSettings, ownFileOf, userFolderOf } from "../../engine/wiring/own-file";
import { objectAt } from "../payload";

/** The files in which `disableAllHooks` stops the user's hooks too. */
export const REPOSITORY_SETTINGS = [".github/copilot", ".claude"].flatMap((folder) =>
  ["settings.local.json", "settings.json"].map((name) => join(folder, name)),
);
export const USER_SETTINGS = ["settings.json", "config.json"];

// A repository's hooks need trust, and miss its linked worktrees unless they are committed.
export const wiring: OwnFileSettings = {
  program: "copilot",
  userFolder: (env, home) => env.COPILOT_HOME || join(home, ".copilot"),
  file: "hooks/treeward.json",
  isSettingsFile: (path) =>
    REPOSITORY_SETTINGS.some((file) => path.endsWith(file)) ||
    (dirname(path) === userFolderOf(wiring) && USER_SETTINGS.some((name) => path.endsWith(name))),
  format: async () => (await import("./hooks-file")).format,
};

const GATE_LINE = /^'(.+)' gate enforce --agent copilot( \|\| true)?$/s;

export function installIn(hooksFile: Payload): Install | undefined {
  const [gate] = [objectAt(hooksFile, "hooks").preToolUse].flat() as (Payload | undefined)[];
  const [, quoted, forgives] = GATE_LINE.exec(String(gate?.bash)) ?? [];
  return quoted ? { binary: quoted.replaceAll(`'\\''`, "'"), strict: !forgives } : undefined;
}

/** Whether Copilot reaches treeward through the file that we wrote for it. */
export async function hasOwnHooks(): Promise<boolean> {
  const file = ownFileOf(wiring);
  const install = installIn((await peekRecord(file, MOST_SETTINGS_BYTES)) ?? {});
  if (!install || !hasContent(install.binary)) return false;
  // Copilot skips a file that starts with a byte order mark.
  return (await Bun.file(file).slice(0, 1).text()) === "{";
}

export function startCommand(root: string): string {
  return `mkdir -p ${quote(root)}${THEN}copilot --add-dir ${quote(root)}`;
}
