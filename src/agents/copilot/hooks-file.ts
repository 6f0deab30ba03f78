// The hooks file that we write for Copilot, and the setting that makes Copilot skip it.

import { join } from "node:path";
import type { Project } from "../../engine/config/project";
import { worktreeRoot } from "../../engine/config/root";
import { MOST_SETTINGS_BYTES, peekText } from "../../engine/platform/peek";
import { isObject } from "../../engine/platform/text";
import { type Check, fail } from "../../engine/wiring/check";
import { type EntryPoint, quoteBinary } from "../../engine/wiring/command-line";
import { inShell } from "../../engine/wiring/gate-proof";
import { parseLeniently, peekSettings, valueAt } from "../../engine/wiring/json-hooks/entries";
import type { Install, OwnFileFormat } from "../../engine/wiring/own-file/client";
import { ASKING_TOOLS, installIn, REPOSITORY_SETTINGS, startCommand, USER_SETTINGS } from "./files";

const SWITCH = "disableAllHooks";
/** The last pattern is for the tools of MCP servers. */
const GATED_TOOLS = "bash|powershell|create|edit|str_replace_editor|apply_patch|skill|.+-.+";

const HOOKS: { event: string; matcher?: string; runs: EntryPoint }[] = [
  { event: "preToolUse", matcher: GATED_TOOLS, runs: "gate enforce" },
  { event: "sessionStart", runs: "session hook" },
  { event: "sessionEnd", runs: "session hook" },
  { event: "subagentStart", runs: "session hook" },
  { event: "subagentStop", runs: "session hook" },
  { event: "userPromptSubmitted", runs: "session hook" },
  { event: "agentStop", runs: "session hook" },
  // `permissionRequest` also comes for a call that is then allowed unasked.
  { event: "notification", runs: "session hook" },
  { event: "preToolUse", matcher: ASKING_TOOLS.join("|"), runs: "session hook" },
];

const OWN_SHELL = process.platform === "win32" ? "powershell" : "bash";

export const format: OwnFileFormat = {
  write(install) {
    const hooks: Record<string, object[]> = {};
    for (const { event, matcher, runs } of HOOKS)
      hooks[event] = [
        ...(hooks[event] ?? []),
        { type: "command", matcher, ...commandLines(install, runs), timeoutSec: 600 },
      ];
    return `${JSON.stringify({ version: 1, hooks }, null, 2)}\n`;
  },

  read(text) {
    const hooksFile = parseLeniently(text);
    return isObject(hooksFile) ? installIn(hooksFile) : undefined;
  },

  essence(text) {
    try {
      return JSON.parse(text);
    } catch {
      return undefined;
    }
  },

  hooks: (install) =>
    HOOKS.map(({ event, matcher, runs }) => ({ event, matcher, command: commandLines(install, runs)[OWN_SHELL] })),

  gate(install) {
    const command = commandLines(install, "gate enforce")[OWN_SHELL];
    return { command, argv: inShell(OWN_SHELL === "bash" ? "sh" : OWN_SHELL, command) };
  },

  sampleCall: (command, cwd) => ({ cwd, toolName: "bash", toolArgs: { command } }),

  async switchesOff({ path, apply }) {
    const before = (await peekText(path, MOST_SETTINGS_BYTES)) ?? "";
    // A patch does not tell its result.
    return !isOff(parseLeniently(before)) && (!apply || isOff(parseLeniently(apply(before))));
  },

  obstacles: async (project, userFolder) => switchedOff(project, userFolder),

  tip: (project) =>
    `Copilot asks before it works in a lease, unless it starts as: ${startCommand(worktreeRoot(project))}`,
};

/** Copilot denies a call whose hook fails or is missing. That is what --strict asks for, and otherwise unwanted. */
function commandLines({ binary, strict }: Install, runs: EntryPoint) {
  const words = `${runs} --agent copilot`;
  const [bash, powershell] = [`${quoteBinary(binary, "sh")} ${words}`, `${quoteBinary(binary, "powershell")} ${words}`];
  if (strict && runs === "gate enforce") return { bash, powershell };
  return { bash: `${bash} || true`, powershell: `try { ${powershell} } catch {}; exit 0` };
}

function switchedOff(project: Project | undefined, userFolder: string): Check[] {
  const checkout = project?.mainCheckout;
  const files = [
    ...(checkout ? REPOSITORY_SETTINGS.map((file) => join(checkout, file)) : []),
    ...USER_SETTINGS.map((name) => join(userFolder, name)),
  ];
  return files
    .filter((file) => isOff(peekSettings(file)))
    .map((file) =>
      fail("enabled", `treeward's hooks are disabled by ${SWITCH} in ${file}.`, `Remove ${SWITCH} from ${file}`),
    );
}

function isOff(settings: unknown): boolean {
  return valueAt(settings, [SWITCH]) === true;
}
