import { git } from "../git/git";
import { hasHole, SUSPECT } from "../holes";
import { INTERPRETERS } from "../inline/interpreters";
import { quotedWords } from "../quoted-words";
import { type Outcome, type Program, type Shell, SILENT, UNREADABLE } from "../shell";
import { table } from "../table";
import { FILE_PROGRAMS } from "./files";
import { find } from "./find";
import { make } from "./make";
import { PRINTERS } from "./printing";
import { SHELLS } from "./shells";
import { treeward } from "./treeward";
import { WRAPPERS } from "./wrappers";
import { parallel, xargs } from "./xargs";

const PROGRAMS = table<Program>({
  ...FILE_PROGRAMS,
  ...INTERPRETERS,
  ...PRINTERS,
  ...SHELLS,
  ...WRAPPERS,
  "git hub": (args, shell) => git(args, shell),
  "git-worktree": (args, shell) => git(["worktree", ...args], shell),
  "find gfind": find,
  "make gmake": make,
  "xargs gxargs": xargs,
  parallel,
  treeward,
});

export function runProgram([file, ...args]: string[], shell: Shell): Outcome {
  if (file === undefined) return SILENT;
  const name = programName(file);
  const script = PROGRAMS.has(file) ? undefined : shell.readFile(file);
  if (script !== undefined && script.length > 1) return runScriptFile(script, file, args, shell);
  if (name.includes(SUSPECT)) return shell.reportSuspicion();
  if (hasHole(name)) return runUnknown(args, shell);
  return PROGRAMS.get(name)?.(args, shell) ?? shell.filtered(args);
}

/** "git" for `/usr/bin/git` or `C:\Git\Git.exe`, and "python" for `python3.12`. */
function programName(file: string): string {
  const base = file.slice(Math.max(file.lastIndexOf("/"), file.lastIndexOf("\\")) + 1);
  const name = /\.(exe|cmd)$/i.test(base) ? base.slice(0, -4).toLowerCase() : base;
  return /^(python|pypy|ruby|perl|php)[\d.]+$/.exec(name)?.[1] ?? name;
}

function runScriptFile(script: string, file: string, args: string[], shell: Shell): Outcome {
  const [, interpreter = "sh"] = /^#!(.*)/.exec(script) ?? [];
  return shell.launch([...quotedWords(interpreter), file, ...args]);
}

/** In `$GIT worktree add` or `$SUDO git worktree add`, the arguments tell what the program must be. */
function runUnknown(args: string[], shell: Shell): Outcome {
  const start = args.findIndex((arg) => arg === "worktree" || PROGRAMS.has(programName(arg)));
  if (args[start] === "worktree") return shell.launch(["git", ...args]);
  const isWrapped = start >= 0 && args.slice(0, start).every((arg) => hasHole(arg) || arg.startsWith("-"));
  if (isWrapped) shell.launch(args.slice(start));
  return UNREADABLE;
}
