import { COMMANDS } from "../src/cli/commands";
import type { Flag, Flags } from "../src/cli/framework/flags";
import { COMMON_FLAGS } from "../src/cli/framework/flags";
import { byTopic, describeConduct, summaryOf } from "../src/cli/framework/help";
import type { Command } from "../src/cli/framework/tree";
import { isGroup, type Leaf, leavesOf } from "../src/cli/framework/tree";

/** An argument that this many commands describe in the same words is described once, at the top. */
const SHARED_BY = 4;

type Row = [string, string];

type Entry = Leaf & { name: string; command: Command };

/** docs/commands.md, from the same definitions as `--help`. */
export async function commandReference(): Promise<string> {
  const topics = await Promise.all(
    byTopic(COMMANDS).map(async ([topic, commands]) => [topic, await Promise.all(commands.map(entryOf))] as const),
  );
  const shared = sharedRows(topics.flatMap(([, members]) => members));
  const optional = Object.entries(COMMANDS.subCommands).flatMap(([name, node]) =>
    isGroup(node) && node.isOptional
      ? [`\`treeward ${name} --help\` lists the commands that also work after the word \`${name}\`.`]
      : [],
  );
  const link = ({ name }: Entry) => `[\`${name}\`](#${name.replaceAll(" ", "-")})`;
  const blocks = [
    "<!-- Written by `bun run docs` from the definitions in src/cli. Edit those, not this file. -->",
    "# Commands",
    topics.map(([topic, members]) => wrapped(`- **${topic}:** ${members.map(link).join(", ")}`, "  ")).join("\n"),
    wrapped(
      [
        ...optional,
        "[The gate's page](gate.md#treewards-own-commands) says when a lease counts as another's.",
        "[Formats](formats.md) describes the JSON output and the exit status.",
      ].join(" "),
    ),
    "Every command takes these flags, and `--help`:",
    argumentTable(rowsOf(COMMON_FLAGS)),
    "These arguments have the following meaning, unless a command's own table gives another:",
    argumentTable([...shared.values()]),
    ...topics.flatMap(([, members]) => members.map((entry) => section(entry, shared))),
    "## Commands that only clients call",
    "`hooks install` has a client call these. Each takes `--agent ID`, which names that client.",
    [...leavesOf(COMMANDS)]
      .filter(([, { isForClients }]) => isForClients)
      .map(([path, { summary }]) => `- \`${path.join(" ")}\`: ${prose(summary)}.`)
      .join("\n"),
  ];
  return `${blocks.join("\n\n")}\n`;
}

async function entryOf([name, leaf]: [string, Leaf]): Promise<Entry> {
  return { ...leaf, name, command: (await leaf.load()).default };
}

/** Keyed by the row's text. */
function sharedRows(entries: Entry[]): Map<string, Row> {
  const rows = entries.flatMap(({ command }) => rowsOf(command.args));
  const uses = Map.groupBy(rows, String);
  const shared = rows.filter((row) => (uses.get(String(row))?.length ?? 0) >= SHARED_BY);
  return new Map(shared.map((row) => [String(row), row]));
}

function section(entry: Entry, shared: Map<string, Row>): string {
  const { name, command } = entry;
  const isShared = (row: Row) => shared.has(String(row));
  const ownRows = rowsOf(command.args).filter((row) => !isShared(row));
  const usage = synopsis(name, command, isShared);
  const examples = command.examples.filter((example) => example !== `treeward ${name}`);
  return [
    `## ${name}`,
    wrapped(prose(`${summaryOf(entry)}. ${command.details ?? ""}`.trim())),
    wrapped(prose(describeConduct(entry))),
    fenced("text", [usage]),
    ...(ownRows.length > 0 ? [argumentTable(ownRows)] : []),
    ...(examples.length > 0 ? [fenced("sh", examples)] : []),
  ].join("\n\n");
}

function rowsOf(flags: Flags): Row[] {
  return Object.entries(flags).map(([name, flag]) => rowOf(name, flag));
}

function rowOf(name: string, flag: Flag): Row {
  return [`\`${usageOf(name, flag)}\``, prose(describeFlag(flag))];
}

function argumentTable(rows: Row[]): string {
  return table(["Argument", "Meaning"], rows);
}

function wrapped(text: string, indent = ""): string {
  return Bun.wrapAnsi(text, 120 - indent.length).replaceAll("\n", `\n${indent}`);
}

/** Padded as Biome pads it, so that the page is both fresh and formatted. */
function table(titles: Row, rows: Row[]): string {
  const body = rows.map((row) => row.map((cell) => cell.replaceAll("|", "\\|")));
  const widths = titles.map((title, column) => Math.max(title.length, ...body.map((row) => row[column]?.length ?? 0)));
  const line = (cells: string[]) => `| ${cells.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join(" | ")} |`;
  return [titles, widths.map((width) => "-".repeat(width)), ...body].map(line).join("\n");
}

function fenced(language: string, lines: string[]): string {
  return [`\`\`\`${language}`, ...lines, "```"].join("\n");
}

/** Help text is plain, so what Markdown would take for a tag or emphasis is escaped, outside code spans. */
function prose(text: string): string {
  return text.replace(/(`[^`]*`)|[<*]/g, (match, code) => code ?? `\\${match}`);
}

/** It names the shared flags, since the command's own table leaves them out. */
function synopsis(name: string, { args, trailing }: Command, isShared: (row: Row) => boolean): string {
  const words = Object.entries(args).map(([argument, flag]) => {
    const spelling = usageOf(argument, flag);
    if (flag.type === "positional") return flag.required === false ? `[${spelling}]` : spelling;
    if (flag.required) return spelling;
    return isShared(rowOf(argument, flag)) ? `[${spelling}]` : undefined;
  });
  return ["treeward", name, ...words, words.includes(undefined) && "[flags]", trailing].filter(Boolean).join(" ");
}

function usageOf(name: string, flag: Flag): string {
  if (flag.type === "positional") return name.toUpperCase() + (flag.repeatable ? "..." : "");
  const short = "alias" in flag ? `-${flag.alias}, ` : "";
  const value = "options" in flag ? flag.options?.join("|") : flag.valueHint;
  return `${short}--${name}${value ? ` ${value}` : ""}`;
}

function describeFlag(flag: Flag): string {
  return flag.default === undefined ? flag.description : `${flag.description} (default: ${flag.default})`;
}
