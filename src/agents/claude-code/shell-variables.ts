// Claude Code runs the script in CLAUDE_ENV_FILE before each Bash command, a sub-agent's too, in that command's folder.

import { appendFileSync } from "node:fs";
import { readLines } from "../../engine/platform/files";
import { quoteBinary, stablePath } from "../../engine/wiring/command-line";

export function askBeforeEachCommand(script: string): void {
  const binary = quoteBinary(stablePath(), process.platform === "win32" ? "sh-on-windows" : "sh");
  const line = `eval "$(${binary} session env 2>/dev/null)"`;
  if (!readLines(script).includes(line)) appendFileSync(script, `\n${line}\n`);
}
