// The plugin as we install it: plugin.js, with this install's values in its INSTALL line.

import { quote } from "../../engine/platform/text";
import { fail } from "../../engine/wiring/check";
import type { OwnFileFormat } from "../../engine/wiring/own-file/client";
import source from "./plugin.js" with { type: "text" };

const INSTALL_LINE = /^const INSTALL = \{ binary: ("(?:[^"\\]|\\.)+"), strict: (true|false) \};/m;

const HOOKS = {
  "tool.execute.before": "gate enforce",
  "tool.execute.after": "session hook",
  "experimental.chat.system.transform": "session hook",
  "chat.message": "session hook",
  config: "session hook",
  event: "session hook",
  dispose: "session hook",
};

export const format: OwnFileFormat = {
  write: ({ binary, strict }) =>
    source.replace(INSTALL_LINE, () => `const INSTALL = { binary: ${JSON.stringify(binary)}, strict: ${strict} };`),

  read(text) {
    const [, binary = "", strict] = INSTALL_LINE.exec(text) ?? [];
    try {
      return { binary: JSON.parse(binary), strict: strict === "true" };
    } catch {
      return undefined;
    }
  },

  essence: (text) => text.replaceAll("\r\n", "\n").trim(),

  hooks: ({ binary }) =>
    Object.entries(HOOKS).map(([event, runs]) => ({ event, matcher: undefined, command: commandLine(binary, runs) })),

  gate: ({ binary }) => ({
    argv: [binary, "gate", "enforce", "--agent", "opencode"],
    command: commandLine(binary, "gate enforce"),
  }),

  sampleCall: (command, directory) => ({ hook: "tool", directory, tool: "bash", args: { command } }),

  obstacles: async () =>
    /^(1|true)$/i.test(process.env.OPENCODE_PURE ?? "")
      ? [fail("enabled", "OpenCode loads no plugin while OPENCODE_PURE is set.", "unset OPENCODE_PURE")]
      : [],
};

function commandLine(binary: string, runs: string): string {
  return `${quote(binary)} ${runs} --agent opencode`;
}
