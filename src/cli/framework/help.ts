// citty writes the help. We add the examples, and fit it to the terminal.

import { type CommandDef, renderUsage } from "citty";
import { COMMON_FLAGS, type Command } from "./command";
import { isColoured, style, terminalWidth } from "./terminal";
import { choicesIn, type Group, leavesOf } from "./tree";

/** Lists every command below the group, however deep, each once and by its shortest name. */
export function groupHelp(path: string[], group: Group): string {
  const shortcutTo = (words: string[]) =>
    choicesIn(group).find((choice) => Bun.deepEquals(choice.path, words) && choice.word === words.at(-1));
  const leaves = new Map(
    [...leavesOf(group)].map(([words, leaf]) => [shortcutTo(words)?.word ?? words.join(" "), leaf]),
  );
  const listed = new Set(Object.values(group.topics ?? {}).flat());
  const { forClients = [], others = [] } = Object.groupBy(
    leaves.keys().filter((name) => !listed.has(name)),
    (name) => (group.topics && leaves.get(name)?.isForClients ? "forClients" : "others"),
  );
  const section = ([heading, names]: [string, string[]]) => {
    const width = Math.max(...names.map(({ length }) => length), 13);
    return [
      style.bold(heading),
      ...names.map((name) => `  ${style.cyan(name)}${" ".repeat(width - name.length)}  ${leaves.get(name)?.summary}`),
    ].join("\n");
  };
  const command = ["treeward", ...path].join(" ");
  return fitted(
    [
      group.summary,
      `${style.bold("USAGE")} ${command} <command> [flags]`,
      ...Object.entries({ ...group.topics, [group.topics ? "More" : "Commands"]: others }).map(section),
      ...(forClients.length > 0 ? [style.dim(`Only agents' hooks call these: ${forClients.join(", ")}.`)] : []),
      `Run ${command} <command> --help for its flags and examples.`,
    ].join("\n\n"),
  );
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
    const [, name = "", text = ""] = /^( +\S.*? {2,})?(.*)$/.exec(line.trimEnd()) ?? [];
    const indent = Bun.stringWidth(name);
    const room = Math.max(30, Math.min(terminalWidth(), 110) - indent);
    return name + Bun.wrapAnsi(text, room).replaceAll("\n", `\n${" ".repeat(indent)}`);
  };
  return lines.map(wrap).join("\n");
}
