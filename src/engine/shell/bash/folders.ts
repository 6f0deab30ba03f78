import { UNKNOWN } from "../holes";
import { parseLeadingOptions } from "../options";
import { type ProgramResult, type Shell, SILENT, UNREADABLE } from "../shell";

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
