// Which programs a configured command cannot do without. Whatever is in doubt is left out.

import { type Command, parse, type Statement } from "unbash";

/** After one of these, a name or a relative path may mean something else. */
const CHANGES_LOOK_UP = new Set([".", "source", "eval", "export", "alias", "cd"]);
const LITERAL = /^[\p{L}\p{N}_./+@ -]+$/u;

export function programsNeededBy(script: string): string[] {
  const programs: string[] = [];
  for (const command of parse(script).commands.flatMap(({ command }) => certainToRun(command))) {
    const name = command?.name?.value;
    const setsPath = command?.prefix.some((item) => item.type === "Assignment" && item.name === "PATH");
    if (!command || setsPath || CHANGES_LOOK_UP.has(name ?? "")) break;
    if (name && LITERAL.test(name)) programs.push(name);
  }
  return programs;
}

/** Undefined stands for a part that may be skipped, or that may define or install what follows. */
function certainToRun(node: Statement["command"]): (Command | undefined)[] {
  if (node.type === "Command") return [node];
  const isChain = node.type === "Pipeline" || (node.type === "AndOr" && !node.operators.includes("||"));
  return isChain ? node.commands.flatMap(certainToRun) : [undefined];
}
