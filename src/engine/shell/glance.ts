// The quick look at a line before every shell call. It loads no parser, so unclear syntax counts as writing.

import { bashCommands } from "./glance/bash";
import { type LineEffect, strongest } from "./glance/effect";
import { powershellCommands } from "./glance/powershell";
import { effectOfCommand } from "./glance/programs";
import type { Dialect } from "./operations";

export { placesInLine } from "./glance/places";
export type { LineEffect };

/** The most that any command in the line may do. A wrong "reads" can lose work, so any doubt gives "writes". */
export function effectOfLine(command: string, dialect: Dialect): LineEffect {
  const commands = dialect === "bash" ? bashCommands(command) : powershellCommands(command);
  return commands ? strongest(commands.map((words) => effectOfCommand(words, dialect))) : "writes";
}
