import { version } from "../../package.json";
import { explain } from "../engine/platform/errors";
import { nearest } from "../engine/platform/spelling";
import { COMMANDS } from "./commands";
import { commandHelp, groupHelp } from "./framework/help";
import { runWith, usage } from "./framework/parse";
import { report, reportError } from "./framework/report";
import { writeStream } from "./framework/terminal";
import { type Group, isGroup, leavesOf, route } from "./framework/tree";

/** Runs one command line and returns the exit status. */
export async function runCli(argv: string[]): Promise<number> {
  const { path, node, words, unknown, has } = await route(COMMANDS, argv);
  const name = path.join(" ");
  try {
    if (isGroup(node)) {
      if (path.length === 0 && has("--version", "-v")) return print(`treeward ${version}`);
      if (has("--help", "-h") || argv.length === 0) return print(groupHelp(path, node));
      throw unknownCommand(path, node, unknown);
    }
    const { default: command } = await node.load();
    if (has("--help", "-h")) return print(commandHelp(path, node.summary, command));
    return report(name, await runWith(command, words), has("--json"));
  } catch (error) {
    return reportError(name, explain(error), has("--json"));
  }
}

function unknownCommand(path: string[], group: Group, word: string | undefined): Error {
  const names = Object.keys(group.subCommands);
  if (word === undefined) return usage(`Choose a command: ${names.join(", ")}`);
  const deeper = [...leavesOf(group)].find(([words]) => words.at(-1) === word)?.[0].join(" ");
  const guess = deeper ?? nearest(word, names, 3);
  return usage(`Unknown command "${word}"`, guess && `"${["treeward", ...path, guess].join(" ")}"`);
}

function print(text: string): number {
  writeStream(1, `${text}\n`);
  return 0;
}
