import { type AndOr, type CompoundList, type ParsedScript, type Pipeline, parse, type Statement } from "unbash";
import { MAX_NESTING, TooComplex } from "../limits";
import { combined, type ProgramResult, type Shell, SILENT, uncertain } from "../shell";
import { Arms } from "./arms";
import { defineFunction, runCompound } from "./compound";
import { withRedirects } from "./redirects";
import { runSimpleCommand } from "./simple-command";

const WORK_PER_COMMAND = 16;

export function readBash(code: string, shell: Shell): ProgramResult {
  if (opensTooDeep(code)) throw TooComplex.nesting();
  return runList(parse(code), shell);
}

/** The parser goes over a long run of substitutions once for each level, so the plain case is refused before it. */
function opensTooDeep(code: string): boolean {
  const [unclosed = ""] = code.split(/[)'#\\`]|<</, 1);
  return unclosed.split(/[$<]\(/, MAX_NESTING + 2).length > MAX_NESTING + 1;
}

/** Syntax errors do not stop the reading: bash runs the lines before one, and other shells accept more than bash. */
export function runList(list: CompoundList | ParsedScript, shell: Shell): ProgramResult {
  const errors = "errors" in list ? list.errors : undefined;
  if (errors?.some(({ message }) => message.includes("nesting depth"))) throw TooComplex.nesting();
  let ok: boolean | undefined;
  let output = "";
  for (const { command, background } of list.commands) {
    if (shell.scope.jump) break;
    const outcome = run(command, background ? shell.fork() : shell);
    ok = background ? undefined : outcome.ok;
    output += outcome.output;
  }
  return { ok, output };
}

export function run(node: Statement["command"] | CompoundList, shell: Shell): ProgramResult {
  shell.line.budget.spend(WORK_PER_COMMAND);
  switch (node.type) {
    case "Command":
      return runSimpleCommand(node, shell);
    case "CompoundList":
      return runList(node, shell);
    case "Pipeline":
      return runPipeline(node, shell);
    case "AndOr":
      return runAndOr(node, shell);
    case "Redirected":
      return withRedirects(node.redirects, shell, (redirected) => run(node.command, redirected));
    case "Function":
      defineFunction(node.name.value, shell, (call) => run(node.body, call));
      return SILENT;
    case "Coproc":
      run(node.body, shell.fork());
      return SILENT;
    default:
      return shell.line.budget.nested(() => runCompound(node, shell));
  }
}

function runPipeline({ commands, prefixes }: Pipeline, shell: Shell): ProgramResult {
  let outcome: ProgramResult | undefined;
  for (const command of commands) {
    const stage = commands.length > 1 ? shell.fork() : shell;
    outcome = run(command, outcome ? stage.fed(outcome.output) : stage);
  }
  const { ok, output } = outcome ?? SILENT;
  // With `pipefail`, any stage may decide the status.
  if (ok === undefined || commands.length > 1) return { output };
  const negations = prefixes.filter(({ type }) => type === "Negation").length;
  return { ok: negations % 2 === 0 ? ok : !ok, output };
}

function runAndOr({ commands, operators }: AndOr, shell: Shell): ProgramResult {
  let sofar: ProgramResult = { ok: true, output: "" };
  /** Where commands run once an `&&` has made them depend on a status we cannot know. */
  let likely: Shell | undefined;
  const settle = () => {
    if (likely) shell.scope.joinLikely(likely.scope);
    likely = undefined;
  };
  // What follows the last alternative runs whichever of them succeeded.
  const lastArm = operators.lastIndexOf("||") + 1;
  const arms = lastArm > 0 ? new Arms(shell) : undefined;

  for (const [index, command] of commands.entries()) {
    const needs = operators[index - 1] !== "||";
    if (index === 0 || !needs) arms?.begin();
    if (shell.scope.jump) break;
    if (sofar.ok === !needs) continue;
    if (!needs) settle();

    if (sofar.ok === needs) {
      const { ok, output } = run(command, shell);
      sofar = { ok, output: sofar.output + output };
    } else if (needs) {
      likely ??= shell.fork();
      if (likely.scope.jump) continue;
      const outcome = run(command, likely);
      // `$(cd folder && pwd)` is meant to print, while `$(test -d folder && echo yes)` may not.
      const { output } = isCd(commands[index - 1]) ? outcome : uncertain(outcome);
      sofar = { ok: outcome.ok === false ? false : undefined, output: sofar.output + output };
    } else {
      const fallback = shell.fork();
      const outcome = run(command, fallback);
      shell.scope.join([fallback.scope, shell.fork().scope]);
      sofar = outcome.output ? uncertain(combined([sofar, outcome])) : { output: sofar.output };
      if (index === lastArm) arms?.end(!operators.slice(0, lastArm).includes("&&"));
    }
  }
  settle();
  return sofar;
}

function isCd(node: Statement["command"] | undefined): boolean {
  return node?.type === "Command" && node.name?.value === "cd";
}
