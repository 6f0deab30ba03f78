import type { Command } from "./command";

/** A command's module is loaded only when it runs or its help is shown. */
export interface Leaf {
  summary: string;
  load(): Promise<{ default: Command }>;
}

export interface Group {
  summary: string;
  commands: Record<string, Leaf | Group>;
}

export function isGroup(node: Leaf | Group): node is Group {
  return "commands" in node;
}

/** Every command below `group`, with the words that reach it. */
export function* leavesOf(group: Group, path: string[] = []): Generator<[path: string[], leaf: Leaf]> {
  for (const [name, node] of Object.entries(group.commands)) {
    if (isGroup(node)) yield* leavesOf(node, [...path, name]);
    else yield [[...path, name], node];
  }
}
