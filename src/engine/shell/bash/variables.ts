import { derivedFrom, hasHole, UNKNOWN } from "../holes";
import { parseLeadingOptions } from "../options";
import { type Program, type ProgramResult, type Shell, SILENT } from "../shell";

export const VARIABLE_BUILTINS: Record<string, Program> = {
  export: (args, shell) => declare(["-gx", ...args], shell),
  readonly: (args, shell) => declare(["-g", ...args], shell),
  "local declare typeset": declare,
  "mapfile readarray": mapfile,
  "let getopts": forget,
  read,
  set,
  shift,
  unset,
};

function declare(args: string[], shell: Shell): ProgramResult {
  const options = parseLeadingOptions(args);
  if (options.has("-f", "-F", "-p")) return SILENT;
  for (const operand of options.operands) {
    const [, name = "", text] = /^(\w*)(?:=(.*))?/s.exec(operand) ?? [];
    // These attributes make a variable hold something other than the text it is given.
    const value = text === undefined ? [] : [options.has("-i", "-n", "-l", "-u") ? derivedFrom([text]) : text];
    if (!options.has("-g")) shell.scope.setLocal(name, value);
    else if (text !== undefined) shell.scope.set(name, value);
    if (options.has("-x")) shell.scope.export(name);
    // What is assigned to a reference from now on goes to the variable that it names.
    if (options.has("-n") && text) forget([text], shell);
  }
  return SILENT;
}

function read(args: string[], shell: Shell): ProgramResult {
  const options = parseLeadingOptions(args, "-a= -d= -i= -n= -N= -p= -t= -u=");
  const names = options.operands.length > 0 ? options.operands : ["REPLY"];
  const isFollowed = !options.has("-n", "-N", "-u") && !shell.stdin.exhausted;
  const record = isFollowed ? shell.stdin.readUntil((options.value("-d") ?? "\n") || "\0") : shell.stdin.hole;
  const separators = RegExp.escape(shell.variable("IFS") ?? " \t\n");
  const fields = [...record.matchAll(new RegExp(`[^${separators}]+`, "g"))];
  const missing = hasHole(record) ? derivedFrom([record]) : "";

  const array = options.value("-a");
  if (array !== undefined) shell.scope.set(array, fields.flat());
  for (const [index, name] of names.entries()) {
    const field = fields[index];
    // The last name takes the rest of the line.
    const text = field && index === names.length - 1 ? record.slice(field.index).trimEnd() : field?.[0];
    shell.scope.set(name, [text ?? missing]);
  }
  return SILENT;
}

function mapfile(args: string[], shell: Shell): ProgramResult {
  const [name = "MAPFILE"] = parseLeadingOptions(args, "-d= -n= -O= -s= -u= -C= -c=").operands;
  shell.scope.set(name, shell.stdin.readAll().match(/[^\n\0]+/g) ?? []);
  return SILENT;
}

function forget(args: string[], shell: Shell): ProgramResult {
  for (const name of args.join(" ").match(/\b[a-z_]\w*/gi) ?? []) shell.scope.set(name, [UNKNOWN]);
  return SILENT;
}

function set(args: string[], shell: Shell): ProgramResult {
  const { operands } = parseLeadingOptions(
    args.map((arg) => arg.replace(/^\+/, "-")),
    "-o=",
  );
  if (operands.length > 0 || args.includes("--")) shell.scope.set("@", args.slice(args.length - operands.length));
  return SILENT;
}

function shift([count = "1"]: string[], shell: Shell): ProgramResult {
  const positional = shell.elements("@") ?? [];
  shell.line.budget.spend(positional.length);
  const isCounted = /^\d+$/.test(count) && !hasHole(positional[0] ?? "");
  shell.scope.set("@", isCounted ? positional.slice(Number(count)) : [derivedFrom(positional), ...positional.slice(1)]);
  return SILENT;
}

function unset(args: string[], shell: Shell): ProgramResult {
  const options = parseLeadingOptions(args);
  for (const name of options.operands) {
    if (options.has("-f")) shell.scope.define(name, undefined);
    else shell.scope.set(name, []);
  }
  return SILENT;
}
