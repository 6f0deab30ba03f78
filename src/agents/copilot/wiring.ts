import { dirname, join } from "node:path";
import { hasContent, MOST_SETTINGS_BYTES, peekRecord } from "../../engine/platform/peek";
import type { OwnFileSettings } from "../../engine/wiring/own-file/client";
import { ownFileOf, userFolderOf } from "../../engine/wiring/own-file/client";
import { installIn, REPOSITORY_SETTINGS, USER_SETTINGS } from "./files";

// A repository's hooks need trust, and miss its linked worktrees unless they are committed.
export const wiring: OwnFileSettings = {
  program: "copilot",
  userFolder: (env, home) => env.COPILOT_HOME || join(home, ".copilot"),
  file: "hooks/treeward.json",
  projectHooks: ".github/hooks/*.json",
  isSettingsFile: (path) =>
    REPOSITORY_SETTINGS.some((file) => path.endsWith(file)) ||
    (dirname(path) === userFolderOf(wiring) && USER_SETTINGS.some((name) => path.endsWith(name))),
  format: async () => (await import("./hooks-file")).format,
};

/** Whether Copilot reaches treeward through the file that we wrote for it. */
export async function hasOwnHooks(): Promise<boolean> {
  const file = ownFileOf(wiring);
  const install = installIn((await peekRecord(file, MOST_SETTINGS_BYTES)) ?? {});
  if (!install || !hasContent(install.binary)) return false;
  // Copilot skips a file that starts with a byte order mark.
  return (await Bun.file(file).slice(0, 1).text()) === "{";
}
