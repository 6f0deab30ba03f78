import { UNKNOWN } from "../holes";
import { parseLeadingOptions } from "../options";
import { format } from "../programs/printing";
import type { Jump } from "../scope";
import { type Program, type ProgramResult, type Shell, SILENT, UNREADABLE } from "../shell";
import { table } from "../table";
import { defineAlias } from "./compound";
import { testWords } from "./conditions";
import { VARIABLE_BUILTINS } from "./variables";

/** The commands that change the shell itself. Those that only print or start a program are in ../programs. */
const BUILTINS = table<Program>({
  ...VARIABLE_BUILTINS,
  cd,
  pushd,
  popd,
  ": true": constant(true),
  false: constant(false),
  test: (args, shell) => ({ ok: testWords(args, shell), output: "" }),
  "[": (args, shell) => ({ ok: testWords(args.slice(0, -1), shell), output: "" }),
  exit: jump("exit"),
  return: jump("return"),
  break: jump("break"),
  continue: jump("continue"),
  eval: (args, shell) => shell.evaluate(args.slice(args[0] === "--" ? 1 : 0).join(" ")),
  "source .": source,
  "command builtin": command,
  printf,
  trap,
  alias,
  unalias(names, shell) {
    for (const name of names) shell.scope.define(name, undefined);
    return SILENT;
  },
});

export function runBuiltinOrProgram(argv: string[], shell: Shell): ProgramResult {
  return BUILTINS.get(argv[0] ?? "")?.(argv.slice(1), shell) ?? shell.run(argv);
}

/** `true` and `false` are certain only while values are, since they may come from a variable: `$found && break`. */
function constant(ok: boolean): Program {
  return (_args, shell) => (shell.trustsValues ? { ok, output: "" } : SILENT);
}

function jump(kind: Jump): Program {
  return (_args, shell) => {
    shell.scope.jump = kind;
    return SILENT;
  };
}

function source([file = "", ...args]: string[], shell: Shell): ProgramResult {
  const code = shell.readFile(file) ?? UNKNOWN;
  const outcome = shell.withLocals(args.length > 0 ? [["@", args]] : [], (call) => call.evaluate(code));
  if (shell.scope.jump === "return") shell.scope.jump = undefined;
  return outcome;
}

function command(args: string[], shell: Shell): ProgramResult {
  const options = parseLeadingOptions(args);
  if (options.has("-v", "-V")) return shell.run(["which", ...options.operands]);
  return shell.line.budget.nested(() => runBuiltinOrProgram(options.operands, shell));
}

function printf(args: string[], shell: Shell): ProgramResult {
  const [flag, name = "", template = "", ...values] = args;
  if (flag !== "-v") return shell.run(["printf", ...args]);
  shell.scope.set(name, [format(template, values, shell)]);
  return SILENT;
}

function trap(args: string[], shell: Shell): ProgramResult {
  const { given, operands } = parseLeadingOptions(args);
  const [code = UNKNOWN, ...signals] = operands;
  if (given.length === 0 && signals.length > 0) shell.line.atExit.push(() => shell.runScript(code));
  return SILENT;
}

function alias(args: string[], shell: Shell): ProgramResult {
  for (const definition of args) {
    const equals = definition.indexOf("=");
    if (equals > 0) defineAlias(definition.slice(0, equals), definition.slice(equals + 1), shell);
  }
  return SILENT;
}

export function cd(args: string[], shell: Shell): ProgramResult {
  const [folder = shell.variable("HOME")] = parseLeadingOptions(args).operands;
  shell.moveTo((folder === "-" ? shell.variable("OLDPWD") : folder) ?? UNKNOWN);
  return SILENT;
}

export function pushd(args: string[], shell: Shell): ProgramResult {
  const options = parseLeadingOptions(args);
  const [folder] = options.operands;
  const stack = shell.scope.get("DIRSTACK") ?? [];
  if (options.has("-n")) return UNREADABLE;
  shell.line.budget.spend(stack.length);
  shell.scope.set("DIRSTACK", [shell.cwd, ...stack.slice(folder === undefined ? 1 : 0)]);
  const isRotation = options.given.length > 0 || folder?.startsWith("+");
  shell.moveTo(isRotation ? UNKNOWN : (folder ?? stack[0] ?? UNKNOWN));
  return UNREADABLE;
}

export function popd(args: string[], shell: Shell): ProgramResult {
  const [top = UNKNOWN, ...rest] = shell.scope.get("DIRSTACK") ?? [];
  shell.scope.set("DIRSTACK", rest);
  shell.moveTo(args.length > 0 ? UNKNOWN : top);
  return UNREADABLE;
}
