// Claude Code's settings, as its hooks and doctor read them. The gate loads this file, so it imports no node:fs.

import { join } from "node:path";
import { MOST_SETTINGS_BYTES, peekRecord } from "../../engine/platform/peek";

const MANAGED_FOLDERS: Partial<Record<NodeJS.Platform, string>> = {
  darwin: "/Library/Application Support/ClaudeCode",
  win32: "C:\\Program Files\\ClaudeCode",
};

/** An administrator's files, the one that overrides the others first. */
export function managedFiles(): string[] {
  const folder = MANAGED_FOLDERS[process.platform] ?? "/etc/claude-code";
  return [...jsonFilesIn(join(folder, "managed-settings.d")).sort().reverse(), join(folder, "managed-settings.json")];
}

/** The settings of a client started in any of `projects`, the one that overrides the others first. */
export function settingsFor(projects: (string | undefined)[]) {
  const { CLAUDE_CONFIG_DIR, HOME, USERPROFILE } = process.env;
  const files = new Set([
    ...managedFiles(),
    ...["settings.local.json", "settings.json"].flatMap((name) =>
      projects.flatMap((project) => (project ? join(project, ".claude", name) : [])),
    ),
    join(CLAUDE_CONFIG_DIR || join(HOME || USERPROFILE || "", ".claude"), "settings.json"),
  ]);
  return Promise.all([...files].map(async (file) => ({ file, settings: await readJson(file) })));
}

/** The client drops a file it cannot parse, and so do we. */
export async function readJson(file: string): Promise<Record<string, unknown>> {
  return (await peekRecord(file, MOST_SETTINGS_BYTES)) ?? {};
}

function jsonFilesIn(cwd: string): string[] {
  try {
    return [...new Bun.Glob("*.json").scanSync({ cwd, absolute: true, onlyFiles: false })];
  } catch {
    // Most machines have no such folder.
    return [];
  }
}
