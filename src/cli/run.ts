import { version } from "../../package.json";
import { explain } from "../engine/platform/errors";
import { nearest } from "../engine/platform/text";
import { COMMANDS } from "./commands";
import { createContext } from "./framework/context";
import { commandHelp, groupHelp } from "./framework/help";
import { parseCommandLine, usage } from "./framework/parse";
import { report, reportError } from "./framework/report";
import { writeStream } from "./framework/terminal";
import { type Group, isGroup, type Leaf, leavesOf } from "./framework/tree";

/** Runs one command line and returns the exit status. */
export async function runCli(argv: string[]): Promise<number> {
  const { path, node, words } = descend(argv[0] === "help" ? [...argv.slice(1), "--help"] : argv);
  const ownWords = words.includes("--") ? words.slice(0, words.indexOf("--")) : words;
  const has = (...spellings: string[]) => ownWords.some((word) => spellings.includes(word));
  const name = path.join(" ");
  try {
    if (isGroup(node)) {
      if (path.length === 0 && has("--version", "-v")) return print(`treeward ${version}`);
      if (has("--help", "-h") || argv.length === 0) return print(groupHelp(path, node));
      throw unknownCommand(path, node, words);
    }
    const { default: command } = await node.load();
    if (has("--help", "-h")) return print(commandHelp(path, node.summary, command));
    const parsed = parseCommandLine(command, words);
    const context = createContext(parsed);
    return report(name, await command.run(parsed.args, context), context.json);
  } catch (error) {
    return reportError(name, explain(error), has("--json"));
  }
}

/** Follows the command's name down the tree. The common flags may stand before or inside it. */
function descend(argv: string[]): { path: string[]; node: Group | Leaf; words: string[] } {
  const path: string[] = [];
  const early: string[] = [];
  const rest = [...argv];
  let node: Group | Leaf = COMMANDS;
  for (let [word] = rest; word !== undefined && isGroup(node); [word] = rest) {
    const child: Group | Leaf | undefined = Object.hasOwn(node.commands, word) ? node.commands[word] : undefined;
    if (child) {
      node = child;
      path.push(...rest.splice(0, 1));
    } else if (/^--(json$|(project|session)(=|$))/.test(word)) {
      early.push(...rest.splice(0, /json|=/.test(word) ? 1 : 2));
    } else break;
  }
  return { path, node, words: isGroup(node) ? [...rest, ...early] : [...early, ...rest] };
}

function unknownCommand(path: string[], group: Group, [word]: string[]): Error {
  const names = Object.keys(group.commands);
  if (word === undefined || word.startsWith("-")) return usage(`Choose a command: ${names.join(", ")}`);
  const deeper = [...leavesOf(group)].find(([words]) => words.at(-1) === word)?.[0].join(" ");
  const guess = deeper ?? nearest(word, names, 3);
  return usage(`Unknown command "${word}"`, guess && `"${["treeward", ...path, guess].join(" ")}"`);
}

function print(text: string): number {
  writeStream(1, `${text}\n`);
  return 0;
}
