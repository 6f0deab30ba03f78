import { join } from "node:path";
import type { JsonHookSettings, JsonPath, Settings } from "../../engine/wiring/json-hooks/client";
import { objectAt } from "../payload";
import { PROMPT_NOTIFICATIONS, SKILL_SHELL_EVENT } from "./payloads";

/** With a pattern in it, the client no longer takes it for a list of whole names. */
const GATED_TOOLS =
  "^(Bash|PowerShell|Monitor|Write|Edit|MultiEdit|NotebookEdit|Skill|Agent|EnterWorktree|SendMessage|mcp__.*)$";

/** An earlier release ignores the whole file, with the person's own deny rules, if one event in it is unknown. */
const FORGIVES_UNKNOWN_EVENTS = "2.1.101";

const IN_BACKGROUND = { runs: "session hook", async: true, since: FORGIVES_UNKNOWN_EVENTS } as const;

/** The common keys only: the client's own schema is not published with it. */
const KEY_TYPES = {
  string: ["model", "apiKeyHelper", "outputStyle"],
  number: ["cleanupPeriodDays"],
  boolean: ["disableAllHooks", "includeCoAuthoredBy", "enableAllProjectMcpServers"],
  object: ["env", "statusLine", "enabledPlugins", "worktree"],
};

const MANAGED_FOLDERS: Partial<Record<NodeJS.Platform, string>> = {
  darwin: "/Library/Application Support/ClaudeCode",
  win32: "C:\\Program Files\\ClaudeCode",
};

export const wiring: JsonHookSettings = {
  folder: ".claude",
  isSettingsFile: (path) =>
    /[/\\]\.claude[/\\]settings(\.local)?\.json$/.test(path) ||
    path === join(process.env.CLAUDE_CONFIG_DIR ?? "", "settings.json"),

  program: "claude",
  npmPackage: "@anthropic-ai/claude-code",
  userFolder: (env, home) => env.CLAUDE_CONFIG_DIR || join(home, ".claude"),
  files: { local: "settings.local.json", shared: "settings.json", user: "settings.json" },
  managed: { files: managedFiles, onlyOwnHooks: "allowManagedHooksOnly" },
  defaultScopes: ["local"],
  tolerates: ["bom"],
  mergesIdenticalHooks: true,
  mistypedKeys,

  switches: [{ path: ["disableAllHooks"], off: true }],
  hooks: [
    { event: "PreToolUse", matcher: GATED_TOOLS, runs: "gate enforce" },
    { event: SKILL_SHELL_EVENT, runs: "gate enforce", since: FORGIVES_UNKNOWN_EVENTS },
    { event: "PostToolUse", matcher: "Agent|EnterWorktree|ExitWorktree", runs: "session hook" },
    { event: "SessionStart", runs: "session hook" },
    { event: "SessionEnd", runs: "session hook" },
    { event: "SubagentStart", runs: "session hook" },
    { event: "SubagentStop", runs: "session hook" },
    { event: "UserPromptSubmit", runs: "session hook" },
    { event: "Stop", runs: "session hook" },
    { event: "StopFailure", runs: "session hook", since: FORGIVES_UNKNOWN_EVENTS },
    { event: "Interrupt", runs: "session hook", since: FORGIVES_UNKNOWN_EVENTS },
    { event: "PermissionRequest", ...IN_BACKGROUND },
    { event: "Notification", matcher: PROMPT_NOTIFICATIONS.join("|"), ...IN_BACKGROUND },
    { event: "Elicitation", ...IN_BACKGROUND },
    { event: "ElicitationResult", ...IN_BACKGROUND },
    { event: "PostToolBatch", ...IN_BACKGROUND },
    { event: "WorktreeCreate", runs: "worktree hook create" },
    { event: "WorktreeRemove", runs: "worktree hook remove" },
  ],
  namesItself: false,
  timeout: 600,
  windowsShell: "sh",
  strictFields: { onFailure: "block" },

  denyRules: {
    path: ["permissions", "deny"],
    forSkill: (skill) => `Skill(${skill})`,
    respell: (rule) => /^Use(Skill\(.*\))$/.exec(rule)?.[1],
  },
  allowRules: { path: ["permissions", "allow"], forCommand: (line) => `Bash(${line} *)` },
  extraFoldersPath: ["permissions", "additionalDirectories"],

  sampleCall: (command, cwd) => ({ hook_event_name: "PreToolUse", cwd, tool_name: "Bash", tool_input: { command } }),
};

function mistypedKeys(settings: Settings): [JsonPath, string][] {
  const found: [JsonPath, string][] = [];
  for (const [type, keys] of Object.entries(KEY_TYPES)) {
    for (const key of keys) {
      const value = settings[key];
      if (value === undefined || (typeof value === type && !Array.isArray(value))) continue;
      found.push([[key], type === "object" ? "an object" : `a ${type}`]);
    }
  }
  for (const key of ["allow", "ask"]) {
    if (!Array.isArray(objectAt(settings, "permissions")[key] ?? [])) found.push([["permissions", key], "a list"]);
  }
  return found;
}

/** An administrator's files, the one that overrides the others first. */
export function managedFiles(): string[] {
  const folder = MANAGED_FOLDERS[process.platform] ?? "/etc/claude-code";
  return [...jsonFilesIn(join(folder, "managed-settings.d")).sort().reverse(), join(folder, "managed-settings.json")];
}

function jsonFilesIn(cwd: string): string[] {
  try {
    return [...new Bun.Glob("*.json").scanSync({ cwd, absolute: true, onlyFiles: false })];
  } catch {
    // Most machines have no such folder.
    return [];
  }
}
