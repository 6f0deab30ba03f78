import { COMMANDS } from "../src/cli/commands";
import type { Command, Flag } from "../src/cli/framework/command";
import { COMMON_FLAGS, type Flags } from "../src/cli/framework/command";
import { type Leaf, leavesOf } from "../src/cli/framework/tree";

/** docs/commands.md, from the same definitions as `--help`. */
export async function commandReference(): Promise<string> {
  const leaves = [...leavesOf(COMMANDS)];
  const index = leaves.map(
    ([path, { summary }]): Row => [`[\`${path.join(" ")}\`](#${path.join("-")})`, prose(summary)],
  );
  const blocks = [
    "<!-- Written by `bun run docs` from the definitions in src/cli. Edit those, not this file. -->",
    "# Commands",
    table(["Command", "What it does"], index),
    `These need no \`worktree\` before them: ${Object.keys(COMMANDS.shortcuts ?? {})
      .map((word) => `\`${word}\``)
      .join(", ")}.`,
    "Every command takes these flags, and `--help`:",
    flagTable(COMMON_FLAGS),
    "The exit status is 0 on success, 1 on failure and 2 on wrong usage.",
    ...(await Promise.all(leaves.map(([path, leaf]) => section(path, leaf)))),
  ];
  return `${blocks.join("\n\n")}\n`;
}

async function section(path: string[], { summary, load }: Leaf): Promise<string> {
  const { default: command } = await load();
  return [
    `## ${path.join(" ")}`,
    prose(`${summary}. ${command.details ?? ""}`.trim()),
    fenced("text", [synopsis(path, command)]),
    ...(Object.keys(command.args).length > 0 ? [flagTable(command.args)] : []),
    fenced("sh", command.examples),
  ].join("\n\n");
}

type Row = [string, string];

function flagTable(flags: Flags): string {
  const rows = Object.entries(flags).map(
    ([name, flag]): Row => [`\`${spell(name, flag)}\``, prose(describeFlag(flag))],
  );
  return table(["Argument", "Meaning"], rows);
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

function synopsis(path: string[], { args, trailing }: Command): string {
  const essentials = Object.entries(args).flatMap(([name, flag]) => {
    if (flag.type === "positional") return flag.required === false ? `[${spell(name, flag)}]` : spell(name, flag);
    return flag.required ? spell(name, flag) : [];
  });
  return ["treeward", ...path, ...essentials, "[flags]", ...(trailing ? [trailing] : [])].join(" ");
}

function spell(name: string, flag: Flag): string {
  if (flag.type === "positional") return name.toUpperCase() + (flag.repeatable ? "..." : "");
  const short = "alias" in flag ? `-${flag.alias}, ` : "";
  const value = "options" in flag ? flag.options?.join("|") : flag.valueHint;
  return `${short}--${name}${value ? ` ${value}` : ""}`;
}

function describeFlag(flag: Flag): string {
  return flag.default === undefined ? flag.description : `${flag.description} (default: ${flag.default})`;
}
