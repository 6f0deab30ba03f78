import { readBash, runList } from "./bash/statements";
import { UNKNOWN, withoutMarks } from "./holes";
import { Input } from "./input";
import { Budget, TooComplex } from "./limits";
import type { Operation, ReadContext } from "./operations";
import { readPowerShell } from "./powershell/statements";
import { runProgram } from "./programs/run";
import type { Risk } from "./risks";
import { Scope } from "./scope";
import { type Line, type Program, Shell } from "./shell";

export interface Reading {
  operations: Operation[];
  risks: Risk[];
}

/** What `command` would do, in order. Nothing is run. Throws only `TooComplex`. */
export function readCommand(command: string, context: ReadContext): Reading {
  const line: Line = {
    context,
    budget: new Budget(command.length),
    operations: [],
    risks: [],
    files: new Map(),
    gitConfig: new Map(),
    gitLookUps: new Map(),
    refChanges: [],
    atExit: [],
    readers: { bash: readBash, powershell: readPowerShell },
    runProgram,
    runList,
    guessed: false,
    hasOpenWord: false,
    soFar: new Set(),
    searches: new Map(),
  };
  const scope = new Scope<Program>();
  scope.set("PWD", [context.cwd]);
  // The environment's values for these are the agent's own, not those of the shell it starts.
  for (const name of ["OLDPWD", "_"]) scope.set(name, [UNKNOWN]);
  scope.set("BASH", ["bash"]);
  scope.set("IFS", [" \t\n"]);
  scope.set("@", []);

  try {
    const code = withoutMarks(command).replace(/^\ufeff/, "");
    line.readers[context.dialect](code, new Shell(line, scope, new Input(UNKNOWN), false));
    for (const trap of line.atExit) trap();
  } catch (error) {
    // The parser recurses on some constructs that it does not count, and can run out of stack before we see them.
    throw error instanceof RangeError ? TooComplex.nesting() : error;
  }
  return { operations: line.operations, risks: line.risks };
}
