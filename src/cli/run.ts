import { isatty } from "node:tty";
import { version } from "../../package.json";
import { explain } from "../engine/platform/errors";
import { program, spell } from "../engine/platform/next-action";
import { progressTo } from "../engine/platform/progress";
import { slipFor } from "../engine/platform/spelling";
import { COMMANDS } from "./commands";
import { runWith } from "./framework/command";
import type { Context } from "./framework/context";
import { createContext } from "./framework/context";
import { commandHelp, groupHelp } from "./framework/help";
import { type CheckedWords, checkWords, usage } from "./framework/parse";
import { report, reportError } from "./framework/result";
import { writeStream } from "./framework/terminal";
import { type Command, choicesIn, type Group, isGroup, leavesOf, route, shortNameIn } from "./framework/tree";

/** Runs one command line and returns the exit status. */
export async function runCli(argv: string[]): Promise<number> {
  const { path, node, words, unknown, has } = await route(COMMANDS, argv);
  const name = path.join(" ");
  const shortName = shortNameIn(COMMANDS, path);
  let context: Context | undefined;
  try {
    const isVersionFirst = argv[0] === "--version" || argv[0] === "-v";
    if (isVersionFirst || (path.length === 0 && has("--version", "-v"))) return print(`treeward ${version}`);
    if (isGroup(node)) {
      if (has("--help", "-h") || argv.length === 0) return print(groupHelp(shortName, node));
      throw unknownCommand(path, node, unknown);
    }
    const { default: command } = await node.load();
    if (has("--help", "-h")) return print(await commandHelp(shortName, node, command));
    const checked = checkWords(command, words);
    if (checked.problems[0]) throw checked.problems[0];
    context = createContext(checked, COMMANDS);
    // A view that keeps redrawing has the whole screen.
    if (canDrawFor(context) && !checked.given.watch)
      progressTo(new (await import("./framework/progress")).StatusLine());
    const result = await runOrAsk(shortName.join(" "), command, words, checked, context);
    return report(name, result, has("--json"), context.spell);
  } catch (thrown) {
    const error = explain(thrown);
    const next = error.nextActions.map((line) => context?.spell(line) ?? spell(line));
    if (error.code === "USAGE" && next.length === 0) next.push(spell(program("treeward", ...shortName, "--help")));
    return reportError(name, error, has("--json"), next);
  }
}

/** A command looks its lease up before it does anything, so it can be run again with the one that the person chooses. */
async function runOrAsk(name: string, command: Command, words: string[], checked: CheckedWords, context: Context) {
  try {
    return await runWith(command, checked, context);
  } catch (error) {
    if (!canDrawFor(context) || !isatty(0) || !isatty(1)) throw error;
    const lease = await (await import("./framework/choose")).chooseMissingLease(name, command, context, error);
    if (lease === undefined) throw error;
    const completed = checkWords(command, [lease, ...words]);
    return runWith(command, completed, { ...context, given: completed.given });
  }
}

function canDrawFor({ isPersonReading, json, env }: Context): boolean {
  return isPersonReading && !json && env.TERM !== "dumb";
}

function unknownCommand(path: string[], group: Group, word: string | undefined): Error {
  const choices = choicesIn(group).filter(({ node }) => isGroup(node) || !node.isForClients);
  if (word === undefined) return usage(`Choose a command: ${Object.keys(group.subCommands).join(", ")}`);
  const [deeper] = leavesOf(group, path).find(([words, leaf]) => words.at(-1) === word && !leaf.isForClients) ?? [];
  const ifHarmless = (among: typeof choices, wanted: string | undefined, above: string[]) => {
    const { node } = among.find((choice) => choice.word === wanted) ?? {};
    return wanted && node && (isGroup(node) || ["reads", "changes"].includes(node.effect))
      ? [...above, wanted]
      : undefined;
  };
  const near = slipFor(
    word,
    choices.map((choice) => choice.word),
  );
  // A near miss for a destructive command gets no suggestion. The second nearest would be a wrong guess.
  const guess =
    (deeper && shortNameIn(COMMANDS, deeper)) ??
    ifHarmless(choicesIn(COMMANDS), word, []) ??
    ifHarmless(choices, near, group.isOptional ? [] : shortNameIn(COMMANDS, path));
  return usage(`Unknown command "${word}"`, guess && `"treeward ${guess.join(" ")}"`);
}

function print(text: string): number {
  writeStream(1, `${text}\n`);
  return 0;
}
