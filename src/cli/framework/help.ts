// citty writes the help. We add the examples, and fit it to the terminal.

import { type CommandDef, renderUsage } from "citty";
import type { Conduct } from "../../engine/gate/conduct";
import { questionsOf } from "../../engine/gate/conduct";
import { COMMON_FLAGS } from "./flags";
import { isColoured, style, terminalWidth } from "./terminal";
import type { Command, Leaf } from "./tree";
import { type Group, leavesOf, shortNameIn, TOPICS } from "./tree";

const EFFECTS: Record<Conduct["effect"], string> = {
  reads: "It only reads.",
  changes: "It makes changes, and loses nothing.",
  destroys: "It may remove or overwrite things.",
  publishes: "It publishes work, which cannot be undone.",
};

/** The commands below a group that people type, by their short names and under their headings. */
export function byTopic(group: Group): [topic: string, commands: [name: string, leaf: Leaf][]][] {
  const named = [...leavesOf(group)].map(([path, leaf]): [string, Leaf] => [shortNameIn(group, path).join(" "), leaf]);
  const topics = Map.groupBy(
    named.filter(([, leaf]) => !leaf.isForClients),
    ([, { topic = "More" }]) => topic,
  );
  return TOPICS.flatMap((topic) => {
    const commands = topics.get(topic);
    return commands ? [[topic, commands]] : [];
  });
}

/** Lists every command below the group, however deep. */
export function groupHelp(path: string[], group: Group): string {
  const forClients = [...leavesOf(group)].filter(([, leaf]) => leaf.isForClients);
  const everyName = () => [...leavesOf(group)].map(([words, leaf]): [string, Leaf] => [words.join(" "), leaf]);
  const sections: ReturnType<typeof byTopic> = path.length === 0 ? byTopic(group) : [["Commands", everyName()]];
  const section = ([heading, commands]: (typeof sections)[number]) => {
    const width = Math.max(...commands.map(([name]) => name.length), 13);
    return [
      style.bold(heading),
      ...commands.map(([name, leaf]) => `  ${style.cyan(name)}${" ".repeat(width - name.length)}  ${summaryOf(leaf)}`),
    ].join("\n");
  };
  const hooks = path.length === 0 ? forClients.map(([words]) => words.join(" ")) : [];
  const command = ["treeward", ...path].join(" ");
  return fitted(
    [
      group.summary,
      `${style.bold("USAGE")} ${command} <command> [flags]`,
      ...sections.map(section),
      ...(hooks.length > 0 ? [style.dim(`Only agents' hooks call these: ${hooks.join(", ")}.`)] : []),
      `Run ${command} <command> --help for its flags and examples.`,
    ].join("\n\n"),
  );
}

export function summaryOf({ summary, alias }: Leaf): string {
  return alias ? `${summary} (also: ${alias})` : summary;
}

/** What it may do, and when the gate asks the person about an agent's call. */
export function describeConduct(conduct: Conduct): string {
  const questions = questionsOf(conduct).map(({ when, flag, unless, harm }) => {
    const without = unless ? ` without ${unless.map((other) => `--${other}`).join(" or ")}` : "";
    const subject = `An agent's ${flag ? `--${flag}` : "call"}${without}`;
    return `${subject} needs the person's approval${when === "always" ? ", since" : " where"} it ${harm}.`;
  });
  return [EFFECTS[conduct.effect], ...questions].join(" ");
}

export async function commandHelp(path: string[], leaf: Leaf, command: Command): Promise<string> {
  const usage = await helpOf(path, summaryOf(leaf), { args: { ...command.args, ...COMMON_FLAGS } });
  const completed = usage.replace(/^.*USAGE.*$/m, (line) =>
    [
      command.details && `${command.details}\n\n`,
      `${describeConduct(leaf)}\n\n`,
      line,
      command.trailing && ` ${command.trailing}`,
    ]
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
