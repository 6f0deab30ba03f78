import { version } from "../../package.json";
import { explain, type TreewardError } from "../engine/platform/errors";
import { slipFor } from "../engine/platform/spelling";
import { printable } from "../engine/platform/text";
import { COMMANDS } from "./commands";
import type { CommandResult } from "./framework/command";
import { commandHelp, groupHelp } from "./framework/help";
import { runWith, usage } from "./framework/parse";
import { narrator, writeStream } from "./framework/terminal";
import { choicesIn, type Group, isGroup, leavesOf, route } from "./framework/tree";

/** Runs one command line and returns the exit status. */
export async function runCli(argv: string[]): Promise<number> {
  const { path, node, words, unknown, has } = await route(COMMANDS, argv);
  const name = path.join(" ");
  try {
    const isVersionFirst = argv[0] === "--version" || argv[0] === "-v";
    if (isVersionFirst || (path.length === 0 && has("--version", "-v"))) return print(`treeward ${version}`);
    if (isGroup(node)) {
      if (has("--help", "-h") || argv.length === 0) return print(groupHelp(path, node));
      throw unknownCommand(path, node, unknown);
    }
    const { default: command } = await node.load();
    if (has("--help", "-h")) return print(await commandHelp(path, node.summary, command));
    return report(name, await runWith(command, words), has("--json"));
  } catch (error) {
    return reportError(name, explain(error), has("--json"));
  }
}

function unknownCommand(path: string[], group: Group, word: string | undefined): Error {
  const choices = choicesIn(group).filter(({ node }) => isGroup(node) || !node.isForClients);
  if (word === undefined) return usage(`Choose a command: ${Object.keys(group.subCommands).join(", ")}`);
  const [deeper] = leavesOf(group, path).find(([words, leaf]) => words.at(-1) === word && !leaf.isForClients) ?? [];
  const ifHarmless = (among: typeof choices, wanted: string | undefined, above: string[]) => {
    const { node } = among.find((choice) => choice.word === wanted) ?? {};
    return node && (isGroup(node) || !node.deletes) ? [...above, wanted] : undefined;
  };
  const near = slipFor(
    word,
    choices.map((choice) => choice.word),
  );
  // If the nearest deletes, the next nearest is not offered in its place: the word was not meant for that.
  const guess = deeper ?? ifHarmless(choicesIn(COMMANDS), word, []) ?? ifHarmless(choices, near, path);
  return usage(`Unknown command "${word}"`, guess && `"treeward ${guess.join(" ")}"`);
}

function print(text: string): number {
  writeStream(1, `${text}\n`);
  return 0;
}

/** Prints a command's result and returns its exit status. */
export function report(command: string, result: CommandResult, json: boolean): number {
  const { data, text, notes = [], warnings = [], nextActions = [], failure } = result;
  if (json) {
    printJson({ ok: !failure, command, ...failure, data, warnings, nextActions });
  } else {
    if (text) writeStream(1, `${text}\n`);
    for (const note of notes) narrator.log(note);
    for (const warning of warnings) narrator.warn(warning);
    if (failure) narrator.error(failure.message);
    for (const action of nextActions) narrator.info(action);
  }
  return result.exitCode ?? (failure ? 1 : 0);
}

function reportError(command: string, error: TreewardError, json: boolean): number {
  const { code, message, lineToCopy } = error;
  const help = `treeward ${command} --help`.replace("  ", " ");
  const nextActions = code === "USAGE" && error.nextActions.length === 0 ? [help] : error.nextActions;
  if (json) {
    printJson({ ok: false, command, code, message, nextActions });
  } else {
    narrator.error(lineToCopy ? message.slice(0, -lineToCopy.length - 1) : message);
    if (lineToCopy) narrator.log(printable(lineToCopy));
    for (const action of nextActions) narrator.info(action);
  }
  return code === "USAGE" ? 2 : 1;
}

function printJson(result: object): void {
  // JSON.stringify leaves DEL and the C1 controls raw, and terminals obey those too.
  const escaped = JSON.stringify(result).replace(/[\x7f-\x9f\u2028\u2029]/g, printable);
  writeStream(1, `${escaped}\n`);
}
