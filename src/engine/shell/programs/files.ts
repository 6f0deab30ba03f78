import path from "node:path";
import { UNKNOWN } from "../holes";
import { type OptionSpec, type Options, parseOptions } from "../options";
import { type Program, type ProgramResult, type Shell, SILENT, UNREADABLE } from "../shell";

const TRANSFER = "-t|--target-directory= -T|--no-target-directory -S|--suffix=";

/** The programs that write or remove the files their arguments name. */
export const FILE_PROGRAMS: Record<string, Program> = {
  rm: withOptions("-r|-R|--recursive", (options, shell) => removeAll(options.operands, options.has("-r"), shell)),
  "rmdir unlink": withOptions("", ({ operands }, shell) => removeAll(operands, false, shell)),
  "rimraf trash": withOptions("", ({ operands }, shell) => removeAll(operands, true, shell)),
  mv: withOptions(`${TRANSFER} -n|--no-clobber -b|--backup?`, (options, shell) => {
    const destination = options.value("-t") ?? options.operands.at(-1) ?? "";
    for (const source of transfer(options, shell)) shell.move(source, destination, !options.has("-n", "-b"));
  }),
  "cp ln": withOptions(TRANSFER, transfer),
  install: withOptions(`${TRANSFER} -m|--mode= -o|--owner= -g|--group= -d|--directory`, (options, shell) => {
    if (!options.has("-d")) transfer(options, shell);
  }),
  touch: withOptions("-d|--date= -r|--reference= -t=", ({ operands }, shell) => {
    for (const file of operands) shell.appendFile(file, "");
  }),
  truncate: withOptions("-s|--size= -r|--reference=", (options, shell) => {
    for (const file of options.operands) shell.writeFile(file, options.value("-s") === "0" ? "" : UNKNOWN);
  }),
  mkdir: withOptions("-m|--mode=", ({ operands }, shell) => {
    if (shell.line.context.withFolders) for (const folder of operands) shell.writeFile(folder);
  }),
  "chmod sleep wait sync": () => SILENT,
  "tee sponge": tee,
  dd,
};

function withOptions(spec: OptionSpec, act: (options: Options, shell: Shell) => unknown): Program {
  return (args, shell) => {
    const options = parseOptions(args, spec);
    if (options.wantsHelp) return UNREADABLE;
    act(options, shell);
    return SILENT;
  };
}

function removeAll(files: string[], recursive: boolean, shell: Shell): void {
  for (const file of files) shell.remove(file, recursive);
}

/** Records the destinations of a copy, move or link, and returns its sources. */
function transfer(options: Options, shell: Shell): string[] {
  const folder = options.value("-t");
  const hasDestination = folder === undefined && options.operands.length > 1;
  const sources = hasDestination ? options.operands.slice(0, -1) : options.operands;
  const destination = folder ?? (hasDestination ? options.operands.at(-1) : undefined);
  if (destination === undefined) return [];

  // Without the file system, a last operand with no extension could be either.
  const isFolder = folder !== undefined || sources.length > 1 || /(^|\/)\.{0,2}$/.test(destination);
  const mayBeFolder = !options.has("-T") && (isFolder || path.extname(destination) === "");
  for (const source of sources) {
    const content = shell.readFile(source);
    if (!isFolder || !mayBeFolder) shell.writeFile(destination, content);
    if (mayBeFolder) shell.writeFile(`${destination}/${path.basename(source)}`, content);
  }
  return sources;
}

function tee(args: string[], shell: Shell): ProgramResult {
  const options = parseOptions(args, "-a|--append");
  const output = shell.stdin.readAll();
  for (const file of options.operands) {
    if (options.has("-a")) shell.appendFile(file, output);
    else shell.writeFile(file, output);
  }
  return { output };
}

function dd(args: string[], shell: Shell): ProgramResult {
  const operand = (name: string) => args.findLast((arg) => arg.startsWith(`${name}=`))?.slice(name.length + 1);
  const file = operand("of");
  if (file === undefined) return shell.filtered(args);
  const isPlainCopy = args.every((arg) => /^(if|of|bs|status)=/.test(arg));
  shell.writeFile(file, isPlainCopy ? shell.readFile(operand("if") ?? "-") : UNKNOWN);
  return SILENT;
}
