import { join } from "node:path";
import { quote } from "../../engine/platform/text";
import type { Check } from "../../engine/wiring/check";
import type { Installed, JsonHookSettings } from "../../engine/wiring/json-hooks/client";

export const SUB_AGENT_TOOL = "invoke_agent";
export const QUESTION_TOOL = "ask_user";

export const wiring: JsonHookSettings = {
  folder: ".gemini",
  isSettingsFile: (path) => /[/\\]\.gemini[/\\]settings\.json$/.test(path),

  program: "gemini",
  userFolder: (env, home) => join(env.GEMINI_CLI_HOME || home, ".gemini"),
  files: { local: "settings.json", user: "settings.json" },
  // Only the user's hooks run when Gemini starts in a subfolder. The root goes in the repository's settings, because
  // Gemini will not start while a folder that it is to include is missing.
  defaultScopes: ["user", "local"],
  tolerates: ["comments"],
  mergesIdenticalHooks: true,

  switches: [
    { path: ["hooksConfig", "disabled"], off: "listed" },
    { path: ["hooksConfig", "enabled"], off: false },
  ],
  hooks: [
    { event: "BeforeTool", matcher: "run_shell_command|write_file|replace|mcp_.*", runs: "gate enforce" },
    { event: "BeforeTool", matcher: `${SUB_AGENT_TOOL}|${QUESTION_TOOL}`, runs: "session hook" },
    { event: "SessionStart", runs: "session hook" },
    { event: "SessionEnd", runs: "session hook" },
    // Gemini takes a missing or crashed binary for a refusal: it would drop the prompt, or start the turn again.
    { event: "BeforeAgent", runs: "session hook", hidesFailure: true },
    { event: "AfterAgent", runs: "session hook", hidesFailure: true },
    { event: "Notification", runs: "session hook", hidesFailure: true },
    { event: "AfterTool", runs: "session hook", hidesFailure: true },
  ],
  namesItself: true,
  timeout: 600_000,
  windowsShell: "powershell",
  allowRules: { path: ["tools", "allowed"], forCommand: (line) => `run_shell_command(${line})` },
  extraFoldersPath: ["context", "includeDirectories"],

  sampleCall: (command, cwd) => ({
    hook_event_name: "BeforeTool",
    cwd,
    tool_name: "run_shell_command",
    tool_input: { command },
  }),
  unmetRequirements: async (installed) => rootOutOfReach(installed),
};

function rootOutOfReach({ folders, extraFolders }: Installed): Check[] {
  if (!folders || extraFolders.includes(folders.root)) return [];
  const detail = `Gemini refuses to work in ${folders.root}, which is outside its workspace.`;
  return [{ name: "workspace", status: "warn", detail, fix: `gemini --include-directories ${quote(folders.root)}` }];
}
