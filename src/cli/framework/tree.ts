// The shape of the command tree, and the way down it. citty finds the way.

import { type CommandDef, runCommand } from "citty";
import { COMMON_FLAGS, type Command } from "./command";

/** A command's module is loaded only when it runs or its help is shown. */
export interface Leaf {
  summary: string;
  load(): Promise<{ default: Command }>;
  /** It removes or overwrites something, so a mistyped word is never taken for it. */
  deletes?: boolean;
  /** Only clients call it. */
  isForClients?: boolean;
}

export interface Group {
  summary: string;
  subCommands: Record<string, Leaf | Group>;
  /** Further words, each with the path below this group that it stands for. */
  shortcuts?: Record<string, string[]>;
  /** Headings for its help, each with the commands that lead there. The others follow. */
  topics?: Record<string, string[]>;
}

export interface Route {
  path: string[];
  node: Leaf | Group;
  /** The line without the command's name. Flags may have stood before or inside that. */
  words: string[];
  /** At a group, the word that named none of its commands. */
  unknown?: string;
  /** Whether one of these flags stands before any `--`. */
  has(...spellings: string[]): boolean;
}

/** As far down as the words lead. It runs nothing, so the gate can read a line just as the CLI will. */
export async function route(root: Group, argv: string[]): Promise<Route> {
  const words = argv[0] === "help" ? [...argv.slice(1), "--help"] : [...argv];
  const has = (...spellings: string[]) =>
    words.some((word, at) => spellings.includes(word) && !words.slice(0, at).includes("--"));
  const reached: Route = { path: [], node: root, words, has };
  // Starting citty's parser would add a tenth to the time of `--version`.
  if (words.every((word) => word.startsWith("-"))) return reached;
  const step = (node: Leaf | Group, path: string[]): CommandDef => ({
    args: COMMON_FLAGS,
    setup({ rawArgs, args }) {
      if (node !== root) words.splice(-rawArgs.length - 1, 1);
      Object.assign(reached, { node, path, unknown: rawArgs[0] === "--" ? undefined : args._[0] });
    },
    subCommands() {
      const children = (isGroup(node) ? choicesIn(node) : []).map((choice) => [
        choice.word,
        step(choice.node, [...path, ...choice.path]),
      ]);
      // citty would find "constructor" in a plain object.
      return Object.setPrototypeOf(Object.fromEntries(children), null);
    },
  });
  await runCommand(step(root, []), { rawArgs: [...words] }).catch((error) => {
    if (!isGroup(reached.node)) throw error;
  });
  return reached;
}

export function isGroup(node: Leaf | Group): node is Group {
  return "subCommands" in node;
}

/** The words that may come next, the shortcuts first, each with where it leads. */
export function choicesIn(group: Group): { word: string; path: string[]; node: Leaf | Group }[] {
  const direct = Object.keys(group.subCommands).map((word): [string, string[]] => [word, [word]]);
  return [...Object.entries(group.shortcuts ?? {}), ...direct].map(([word, path]) => ({
    word,
    path,
    node: path.reduce<Leaf | Group>((node, name) => (isGroup(node) && node.subCommands[name]) || node, group),
  }));
}

/** Every command below `group`, with the words that reach it. */
export function* leavesOf(group: Group, path: string[] = []): Generator<[path: string[], leaf: Leaf]> {
  for (const [name, node] of Object.entries(group.subCommands)) {
    if (isGroup(node)) yield* leavesOf(node, [...path, name]);
    else yield [[...path, name], node];
  }
}
