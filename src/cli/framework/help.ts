// citty writes the help. We add the examples, and fit it to the terminal.

import { type CommandDef, renderUsage } from "citty";
import { COMMON_FLAGS, type Command } from "./command";
import { isColoured, style, terminalWidth } from "./terminal";
import { type Group, leavesOf } from "./tree";

/** Lists every command below the group, however deep. */
export async function groupHelp(path: string[], group: Group): Promise<string> {
  const leaves = [...leavesOf(group)].map(([words, { summary }]) => [
    words.join(" "),
    { meta: { description: summary } },
  ]);
  const usage = await helpOf(path, group.summary, { subCommands: Object.fromEntries(leaves) });
  return fitted(usage.replace(leaves.map(([name]) => name).join("|"), "<command>"));
}

export async function commandHelp(path: string[], summary: string, command: Command): Promise<string> {
  const usage = await helpOf(path, summary, { args: { ...command.args, ...COMMON_FLAGS } });
  const completed = usage.replace(/^.*USAGE.*$/m, (line) =>
    [command.details && `${command.details}\n\n`, line, command.trailing && ` ${command.trailing}`]
      .filter(Boolean)
      .join(""),
  );
  return [fitted(completed), "", style.bold("Example:"), ...command.examples.map((example) => `  ${example}`)].join(
    "\n",
  );
}

function helpOf(path: string[], description: string, command: CommandDef): Promise<string> {
  return renderUsage({ ...command, meta: { name: ["treeward", ...path].join(" "), description } });
}

/** citty paints even a pipe, pads every line and wraps none. A wrapped row goes on under its last column. */
function fitted(usage: string): string {
  const lines = (isColoured(1) ? usage : Bun.stripANSI(usage)).trimEnd().split("\n");
  const wrap = (line: string) => {
    const [, name = "", text = ""] = /^( +\S.*? {2})?(.*)$/.exec(line.trimEnd()) ?? [];
    const indent = Bun.stringWidth(name);
    const room = Math.max(30, Math.min(terminalWidth(), 110) - indent);
    return name + Bun.wrapAnsi(text, room).replaceAll("\n", `\n${" ".repeat(indent)}`);
  };
  return lines.map(wrap).join("\n");
}
