import { defineFunction } from "../bash/compound";
import { derivedFrom, UNKNOWN } from "../holes";
import type { Value } from "../scope";
import { combined, type ProgramResult, type Shell, SILENT, UNREADABLE } from "../shell";
import { runCmdletOrProgram } from "./cmdlets";
import { bind } from "./parameters";
import { bareText, type Command, type Piece, type Pipeline, parsePowerShell, variableName, type Word } from "./syntax";

const LOOPS = /^(foreach|for|while|do|foreach-object|where-object|%|\?)$/;
const BRANCHES = /^(if|elseif|else|switch|try|catch|finally|invoke-command|icm|start-job|measure-command)$/;
const REDIRECT = /^([\d*]?)(>>?)(&\d)?$/;

export function readPowerShell(code: string, shell: Shell): ProgramResult {
  return runStatements(parsePowerShell(code, shell.line.budget), shell);
}

function runStatements(pipelines: Pipeline[], shell: Shell): ProgramResult {
  return combined(pipelines.map((pipeline) => runStatement(pipeline, shell)));
}

function runBlock(pipelines: Pipeline[], shell: Shell): ProgramResult {
  return shell.line.budget.nested(() => runStatements(pipelines, shell));
}

function runStatement(pipeline: Pipeline, shell: Shell): ProgramResult {
  const [[target, operator, ...value] = [], ...stages] = pipeline;
  const assigned = target?.pieces.at(-1);
  if (!assigned || !("variable" in assigned) || !/^\+?=$/.test(bareText(operator) ?? "")) {
    return runPipeline(pipeline, shell);
  }
  const name = variableName(assigned.variable);
  const before = bareText(operator) === "+=" ? (shell.elements(name) ?? []) : [];
  shell.spendOn(before);
  const block = value[0]?.pieces[0];
  if (block && "block" in block) defineFunction(`$${name}`, shell, (call) => runBlock(block.block, call));
  else shell.scope.export(name, [...before, ...itemsOf(runPipeline([value, ...stages], shell))]);
  return SILENT;
}

function runPipeline(pipeline: Pipeline, shell: Shell): ProgramResult {
  let outcome: ProgramResult | undefined;
  for (const command of pipeline) outcome = runRedirected(command, outcome ? shell.fed(outcome.output) : shell);
  return outcome ?? SILENT;
}

function runRedirected(command: Command, shell: Shell): ProgramResult {
  shell.line.budget.spend(command.length + 1);
  const start = command.findIndex((word) => REDIRECT.test(bareText(word) ?? ""));
  if (start < 0) return runCommand(command, shell);

  let outcome = runCommand(command.slice(0, start), shell);
  for (const [index, word] of command.entries()) {
    const [, stream, operator, merged] = REDIRECT.exec(bareText(word) ?? "") ?? [];
    const target = command[index + 1];
    if (!operator || merged || !target) continue;
    const file = valuesOf(target, shell).join(" ").replaceAll("\\", "/");
    const content = stream === "" || stream === "1" ? outcome.output : UNKNOWN;
    if (operator === ">") shell.writeFile(file, content);
    else shell.appendFile(file, content);
    outcome = SILENT;
  }
  return outcome;
}

function runCommand(command: Command, shell: Shell): ProgramResult {
  const [first, ...rest] = command;
  if (!first) return SILENT;
  const head = bareText(first)?.toLowerCase();
  if (head === "function" || head === "filter") {
    declareFunction(rest, shell);
    return SILENT;
  }
  if (head === "return") return shell.line.budget.nested(() => runCommand(rest, shell));
  if (head === "&" || head === ".") return call(rest, shell);
  if (head !== undefined && (LOOPS.test(head) || BRANCHES.test(head))) return runControl(head, rest, shell);
  const isValue = first.quoted || !("text" in (first.pieces[0] ?? {}));
  return isValue ? expression(command, shell) : call(command, shell);
}

function call(command: Command, shell: Shell): ProgramResult {
  const callee = command[0]?.pieces[0];
  if (callee && "block" in callee) return runBlock(callee.block, shell);
  const [name = "", ...args] = command.flatMap((word) => argumentsOf(word, shell));
  shell.spendOn([name, ...args]);
  const key = callee && "variable" in callee ? `$${variableName(callee.variable)}` : name.toLowerCase();
  const defined = shell.scope.functionNamed(key);
  if (defined) return defined(args, shell);
  // cmd.exe chains commands with a lone `&`.
  const chained = args.indexOf("&");
  if (chained < 0) return runCmdletOrProgram(name, args, shell);
  runCmdletOrProgram(name, args.slice(0, chained), shell);
  const next = command.findIndex((word) => bareText(word) === "&");
  return next < 0 ? UNREADABLE : shell.line.budget.nested(() => runCommand(command.slice(next + 1), shell));
}

/** Conditions are not computed: every block may run, and a loop's any number of times. */
function runControl(keyword: string, words: Command, shell: Shell): ProgramResult {
  const body = LOOPS.test(keyword) ? shell.repeating() : shell;
  const branches = [shell.fork().scope];
  const outcomes: ProgramResult[] = [];
  let item: [string, Value] = ["$_", [shell.stdin.hole]];
  for (const piece of words.flatMap(({ pieces }) => pieces)) {
    if ("group" in piece) item = loopVariable(piece.group, body) ?? item;
    if (!("block" in piece)) continue;
    const branch = body.fork();
    branch.scope.set(...item);
    outcomes.push(runBlock(piece.block, branch));
    branches.push(branch.scope);
  }
  shell.scope.join(branches);
  return combined(outcomes);
}

/** Reads a statement's parentheses. For `($name in items)`, gives the variable and what it may hold. */
function loopVariable(group: Pipeline[], shell: Shell): [string, Value] | undefined {
  const [[variable, keyword, ...items] = [], ...stages] = group[0] ?? [];
  const piece = variable?.pieces[0];
  if (!piece || !("variable" in piece) || bareText(keyword)?.toLowerCase() !== "in") {
    runBlock(group, shell);
    return undefined;
  }
  return [variableName(piece.variable), [derivedFrom([runBlock([[items, ...stages]], shell).output])]];
}

/** Lists, `+` and `-f` are computed. The value of any other operator is unknown. */
function expression(words: Command, shell: Shell): ProgramResult {
  const items: string[] = [];
  const isFormat = bareText(words[1]) === "-f";
  let isComputed = true;
  for (const [index, word] of words.entries()) {
    const operator = bareText(word);
    if (operator === "," || operator === "+" || (isFormat && index === 1)) continue;
    isComputed &&= operator === undefined;
    const values = valuesOf(word, shell);
    if (bareText(words[index - 1]) === "+" && values.length === 1) items.push((items.pop() ?? "") + values[0]);
    else for (const value of values) items.push(value);
  }
  if (isFormat) return { output: `${formatted(items, shell)}\n` };
  return { output: (isComputed ? items : [derivedFrom(items)]).map((item) => `${item}\n`).join("") };
}

function formatted([template = "", ...values]: string[], shell: Shell): string {
  return template.replace(/\{(\d+)\}/g, (_, index) => {
    const value = values[index] ?? UNKNOWN;
    shell.spendOn([value]);
    return value;
  });
}

function argumentsOf(word: Word, shell: Shell): Value {
  const text = bareText(word);
  if (text === "--%") return [];
  return text?.startsWith("@") ? variableValue(text.slice(1), shell) : valuesOf(word, shell);
}

function valuesOf({ pieces }: Word, shell: Shell): Value {
  const values = pieces.map((piece) => pieceValue(piece, shell));
  for (const value of values) shell.spendOn(value);
  return values.length === 1 ? (values[0] ?? []) : [values.map((value) => value.join(" ")).join("")];
}

function pieceValue(piece: Piece, shell: Shell): Value {
  if ("text" in piece) return [piece.text];
  if ("variable" in piece) return variableValue(piece.variable, shell);
  if ("group" in piece) return itemsOf(runBlock(piece.group, shell));
  // Whatever is given a script block runs it.
  runBlock(piece.block, shell.fork().repeating());
  return [UNKNOWN];
}

function variableValue(name: string, shell: Shell): Value {
  return name.toLowerCase() === "null" ? [""] : (shell.elements(variableName(name)) ?? [UNKNOWN]);
}

function itemsOf({ output }: ProgramResult): Value {
  return output.match(/[^\r\n]+/g) ?? [];
}

/** `function Name($a) { ... }` or `function Name { param($a) ... }`, given the words after the keyword. */
function declareFunction([name, ...rest]: Command, shell: Shell): void {
  const body = rest.at(-1)?.pieces[0];
  if (!body || !("block" in body)) return;
  const opening = body.block[0]?.[0] ?? [];
  const list = (bareText(opening[0])?.toLowerCase() === "param" ? opening[1] : rest[0])?.pieces[0];
  const pieces = list && "group" in list ? list.group.flat(2).flatMap((word) => word.pieces) : [];
  const parameters = pieces.flatMap((piece) => ("variable" in piece ? [piece.variable.toLowerCase()] : []));

  defineFunction(bareText(name)?.toLowerCase() ?? "", shell, (call) => {
    const args = call.elements("@") ?? [];
    call.line.budget.spend(parameters.length * (parameters.length + args.length));
    const given = bind(args, parameters);
    for (const parameter of parameters) call.scope.setLocal(variableName(parameter), given.get(parameter) ?? [UNKNOWN]);
    return runBlock(body.block, call);
  });
}
