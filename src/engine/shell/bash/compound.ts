import type { Case, CompoundCommand, CompoundList, For, If, Select, While } from "unbash";
import { quoteForSh } from "../../platform/text";
import { derivedFrom, hasHole, isKnown, UNKNOWN } from "../holes";
import { combined, type ProgramResult, type Shell, SILENT, UNREADABLE, uncertain } from "../shell";
import { Arms } from "./arms";
import { testExpression } from "./conditions";
import { matches } from "./patterns";
import { runEmbedded } from "./substitutions";
import { expandPattern, expandText, expandWords } from "./words";

export function runCompound(node: CompoundCommand, shell: Shell): ProgramResult {
  switch (node.type) {
    case "BraceGroup":
      return shell.runList(node.body);
    case "Subshell":
      return { output: shell.fork().runList(node.body).output };
    case "If":
      return runIf(node, shell);
    case "Case":
      return runCase(node, shell);
    case "For":
    case "Select":
      return runFor(node, shell);
    case "While":
      return runWhile(node, shell);
    case "ArithmeticFor":
      for (const clause of [node.initialize, node.test, node.update]) runEmbedded(clause, shell);
      return repeatedly(shell, (loop) => runRound(node.body, loop));
    case "ArithmeticCommand":
      runEmbedded(node.expression, shell);
      return SILENT;
    case "TestCommand":
      return { ok: testExpression(node.expression, shell), output: "" };
  }
}

function runIf(node: If, shell: Shell): ProgramResult {
  const possible: CompoundList[][] = [];
  for (const { clause, then } of [node, ...node.elif]) {
    const { ok } = shell.runList(clause);
    if (ok !== false) possible.push([then]);
    if (ok) return runOneOf(possible, shell);
  }
  return runOneOf([...possible, node.else ? [node.else] : []], shell);
}

function runCase({ word, items }: Case, shell: Shell): ProgramResult {
  const subject = expandText(word, shell);
  const possible: CompoundList[][] = [];
  let fallingThrough: CompoundList[] | undefined;
  for (const { pattern, body, terminator } of items) {
    const verdicts = pattern.map((choice) =>
      matches(shell.trustsValues ? subject : UNKNOWN, expandPattern(choice, shell)),
    );
    if (!fallingThrough && verdicts.every((verdict) => verdict === false)) continue;
    const branch = fallingThrough ?? [];
    if (!fallingThrough) possible.push(branch);
    branch.push(body);
    fallingThrough = terminator === ";&" ? branch : undefined;
    if (verdicts.includes(true) && (terminator ?? ";;") === ";;") return runOneOf(possible, shell);
  }
  return runOneOf([...possible, []], shell);
}

function runOneOf(branches: CompoundList[][], shell: Shell): ProgramResult {
  const runBranch = (lists: CompoundList[], where: Shell) => combined(lists.map((list) => where.runList(list)));
  if (branches.length === 1) return runBranch(branches.flat(), shell);
  const forks = branches.map((lists) => ({ lists, fork: shell.fork() }));
  const arms = new Arms(shell);
  const outcomes = forks.map(({ lists, fork }) => {
    arms.begin();
    return runBranch(lists, fork);
  });
  arms.end(false);
  shell.scope.join(forks.map(({ fork }) => fork.scope));
  return uncertain(combined(outcomes));
}

function runFor({ type, name, wordlist, body }: For | Select, shell: Shell): ProgramResult {
  const words = wordlist ? expandWords(wordlist, shell) : (shell.elements("@") ?? []);
  const round = (word: string, loop: Shell) => {
    loop.scope.set(name.value, [word]);
    return runRound(body, loop);
  };
  if (type === "Select" || !shell.line.budget.affordsRounds(words.length, body.end - body.pos)) {
    return repeatedly(shell, (loop) => round(derivedFrom(words), loop));
  }
  // A hole or a glob stands for any number of words.
  const rounds = (word: string) =>
    isKnown(word) ? round(word, shell) : repeatedly(shell, (loop) => round(word, loop));
  return combined(words.map(rounds));
}

function runWhile({ kind, clause, body, pos, end }: While, shell: Shell): ProgramResult {
  const { stdin, line } = shell;
  const round = (loop: Shell) => (loop.runList(clause).ok === (kind === "until") ? SILENT : runRound(body, loop));
  return repeatedly(shell, (loop) => {
    const outcomes: ProgramResult[] = [];
    // A loop that reads lines the command spells out is followed through each of them.
    do {
      const before = stdin.position;
      outcomes.push(round(loop));
      if (stdin.position === before || stdin.exhausted) return combined(outcomes);
    } while (line.budget.affordsRounds(1, end - pos));
    return combined([...outcomes, round(loop.fed(stdin.hole))]);
  });
}

/** Reads `rounds` as something that may happen any number of times, or never. */
function repeatedly(shell: Shell, rounds: (loop: Shell) => ProgramResult): ProgramResult {
  const loop = shell.fork().repeating();
  const { output } = rounds(loop);
  shell.scope.join([loop.scope, shell.fork().scope]);
  // Whoever reads the output must not take it for a known number of lines.
  return { output: output === "" || hasHole(output) ? output : `${output}${UNKNOWN}\n` };
}

function runRound(body: CompoundList, shell: Shell): ProgramResult {
  const outcome = shell.runList(body);
  if (shell.scope.jump === "break" || shell.scope.jump === "continue") shell.scope.jump = undefined;
  return outcome;
}

export function defineFunction(name: string, shell: Shell, body: (call: Shell) => ProgramResult): void {
  let active = 0;
  shell.scope.define(name, (args, caller) => {
    // One recursive call is read, as if in a loop. It stands for all the deeper ones.
    if (active > 1) return UNREADABLE;
    const { output } = (active++ ? caller.repeating() : caller).withLocals([["@", args]], body);
    active--;
    if (caller.scope.jump !== "exit") caller.scope.jump = undefined;
    return { output };
  });
}

/** An alias is read as a function that puts its text before the arguments. Inside it, the name means what it did. */
export function defineAlias(name: string, text: string, shell: Shell): void {
  const shadowed = shell.scope.functionNamed(name);
  shell.scope.define(name, function expand(args, caller) {
    caller.scope.define(name, shadowed);
    const outcome = caller.evaluate([text, ...args.map(quoteForSh)].join(" "));
    caller.scope.define(name, expand);
    return outcome;
  });
}
