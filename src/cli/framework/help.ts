import { COMMON_FLAGS, type Command, type Flag } from "./command";
import { style, terminalWidth } from "./terminal";
import { type Group, leavesOf } from "./tree";

export function groupHelp(path: string[], group: Group): string {
  const name = ["treeward", ...path].join(" ");
  const rows = [...leavesOf(group)].map(([words, { summary }]): Row => [words.join(" "), summary]);
  return [
    group.summary,
    section("Usage", `  ${name} <command> [flags]`),
    section("Commands", columns(rows)),
    section("Example", `  ${name} ${rows[0]?.[0]} --help`),
  ].join("\n\n");
}

export function commandHelp(path: string[], summary: string, command: Command): string {
  const flags = Object.entries({ ...command.args, ...COMMON_FLAGS });
  return [
    `${summary}.`,
    ...(command.details ? [wrap(command.details, 0)] : []),
    section("Usage", `  ${synopsis(path, command)}`),
    section("Flags", columns(flags.map(([name, flag]) => [spell(name, flag), describeFlag(flag)]))),
    section("Example", command.examples.map((example) => `  ${example}`).join("\n")),
  ].join("\n\n");
}

export function synopsis(path: string[], { args, trailing }: Command): string {
  const essentials = Object.entries(args).flatMap(([name, flag]) => {
    if (flag.type === "positional") return flag.required === false ? `[${spell(name, flag)}]` : spell(name, flag);
    return flag.required ? spell(name, flag) : [];
  });
  return ["treeward", ...path, ...essentials, "[flags]", ...(trailing ? [trailing] : [])].join(" ");
}

export function spell(name: string, flag: Flag): string {
  if (flag.type === "positional") return name.toUpperCase();
  const short = "alias" in flag ? `-${flag.alias}, ` : "";
  const value = "options" in flag ? flag.options?.join("|") : flag.valueHint;
  return `${short}--${name}${value ? ` ${value}` : ""}`;
}

export function describeFlag(flag: Flag): string {
  return flag.default === undefined ? flag.description : `${flag.description} (default: ${flag.default})`;
}

type Row = [name: string, description: string];

function section(title: string, body: string): string {
  return `${style.bold(`${title}:`)}\n${body}`;
}

function columns(rows: Row[]): string {
  const width = Math.min(26, Math.max(...rows.map(([name]) => name.length)));
  const indent = width + 4;
  const line = ([name, description]: Row) => {
    const gap = name.length > width ? `\n${" ".repeat(indent)}` : " ".repeat(width - name.length + 2);
    return `  ${style.cyan(name)}${gap}${wrap(description, indent)}`;
  };
  return rows.map(line).join("\n");
}

function wrap(text: string, indent: number): string {
  const room = Math.max(30, Math.min(terminalWidth(), 110) - indent);
  return Bun.wrapAnsi(text, room).replaceAll("\n", `\n${" ".repeat(indent)}`);
}
