import { join } from "node:path";
import { quote } from "../../engine/platform/text";
import type { JsonHookSettings } from "../../engine/wiring/json-hooks/client";

export const QUESTION_TOOL = "request_user_input";

/** An earlier release skips such a hook, and warns of it on every run. */
const IN_BACKGROUND = { runs: "session hook", async: true, since: "0.148.0" } as const;

export const wiring: JsonHookSettings = {
  folder: ".codex",
  isSettingsFile: (path) =>
    /[/\\]\.codex[/\\]hooks\.json$/.test(path) || path === join(process.env.CODEX_HOME ?? "", "hooks.json"),

  program: "codex",
  npmPackage: "@openai/codex",
  userFolder: (env, home) => env.CODEX_HOME || join(home, ".codex"),
  files: { local: "hooks.json", user: "hooks.json" },
  // A repository's hooks do not run in its linked worktrees.
  defaultScopes: ["user"],
  tolerates: [],
  mergesIdenticalHooks: false,

  switches: [],
  hooks: [
    { event: "PreToolUse", matcher: "^(Bash|apply_patch|mcp__.*)$", runs: "gate enforce" },
    { event: "SessionStart", runs: "session hook" },
    // Codex warns on every run about a longer one.
    { event: "SessionEnd", runs: "session hook", timeout: 3 },
    { event: "SubagentStart", runs: "session hook" },
    { event: "SubagentStop", runs: "session hook" },
    { event: "UserPromptSubmit", runs: "session hook" },
    { event: "Stop", runs: "session hook" },
    // It has the limit of a session's end. A release without this event offers no way to trust its hook.
    { event: "Interrupt", runs: "session hook", timeout: 3, since: "0.152.0" },
    { event: "PermissionRequest", ...IN_BACKGROUND },
    { event: "PreToolUse", matcher: QUESTION_TOOL, ...IN_BACKGROUND },
    { event: "PostToolUse", ...IN_BACKGROUND },
  ],
  namesItself: true,
  timeout: 600,
  windowsShell: "powershell",

  sampleCall: (command, cwd) => ({ hook_event_name: "PreToolUse", cwd, tool_name: "Bash", tool_input: { command } }),
  unmetRequirements: async (installed) => (await import("./trust")).missingTrust(installed),
  tip: (folders) => `In Codex's sandbox, leases need: codex ${sandboxFlags(folders)}`,
};

export function sandboxFlags({ commonDir, root }: { commonDir: string; root: string }): string {
  return `--add-dir ${quote(commonDir)} --add-dir ${quote(root)}`;
}
