// The shape of the command tree, and the way down it. citty finds the way.

import { type CommandDef, runCommand } from "citty";
import type { Conduct } from "../../engine/gate/conduct";
import type { Flags } from "./flags";
import { COMMON_FLAGS } from "./flags";

/** A citty command, with what our help adds to it. Its `data` is its context. */
export interface Command extends CommandDef {
  details?: string;
  examples: [string, ...string[]];
  args: Flags;
  /** Describes the program it takes after `--`, if it takes one. */
  trailing?: string;
}

/** The headings of the top help, in their order. */
export const TOPICS = ["Start and watch", "Review and land", "Undo", "Set up", "More"] as const;

/** A row of the table. Its module is loaded only when it runs or its help is shown. */
export type Leaf = Conduct & {
  summary: string;
  /** Default: "More". */
  topic?: (typeof TOPICS)[number];
  /** A second name in the same group. */
  alias?: string;
  /** Only clients call it. */
  isForClients?: boolean;
  load(): Promise<{ default: Command }>;
};

export interface Group {
  summary: string;
  subCommands: Record<string, Leaf | Group>;
  /** Its commands also work without its name. */
  isOptional?: boolean;
}

interface Route {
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

/** The words that may come next, each with where it leads. */
export function choicesIn(group: Group): { word: string; path: string[]; node: Leaf | Group }[] {
  return Object.entries(group.subCommands).flatMap(([name, node]) => {
    const words = !isGroup(node) && node.alias ? [name, node.alias] : [name];
    const bare = isGroup(node) && node.isOptional ? choicesIn(node) : [];
    return [
      ...bare.map((choice) => ({ ...choice, path: [name, ...choice.path] })),
      ...words.map((word) => ({ word, path: [name], node })),
    ];
  });
}

/** `path` without the groups that need not be said. */
export function shortNameIn(group: Group, [name, ...below]: string[]): string[] {
  const node = name === undefined ? undefined : group.subCommands[name];
  if (!name || !node) return [];
  if (!isGroup(node)) return [name];
  return [...(node.isOptional && below.length > 0 ? [] : [name]), ...shortNameIn(node, below)];
}

/** Every way to type each command below `group`. */
export function* spellingsIn(group: Group, said: string[] = []): Generator<[words: string[], leaf: Leaf]> {
  for (const { word, node } of choicesIn(group)) {
    if (isGroup(node)) yield* spellingsIn(node, [...said, word]);
    else yield [[...said, word], node];
  }
}

/** Every command below `group`, with the words that reach it. */
export function* leavesOf(group: Group, path: string[] = []): Generator<[path: string[], leaf: Leaf]> {
  for (const [name, node] of Object.entries(group.subCommands)) {
    if (isGroup(node)) yield* leavesOf(node, [...path, name]);
    else yield [[...path, name], node];
  }
}
