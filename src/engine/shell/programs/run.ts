import path from "node:path";
import { git } from "../git/git";
import { noteRequestCheckout } from "../git/ref-changes";
import { GLOB, hasHole, isKnown, known, SUSPECT, UNKNOWN } from "../holes";
import { INTERPRETERS } from "../inline/interpreters";
import { parseOptions } from "../options";
import { quotedWords } from "../quoted-words";
import { type Program, type ProgramResult, type Shell, SILENT, UNREADABLE } from "../shell";
import { table } from "../table";
import { FILE_PROGRAMS } from "./files";
import { find } from "./find";
import { make } from "./make";
import { PRINTERS } from "./printing";
import { SHELLS } from "./shells";
import { TEXT_FILTERS } from "./text-filters";
import { WRAPPERS } from "./wrappers";
import { parallel, xargs } from "./xargs";

/** Programs that take words as text, or that run them on another machine. */
const RUNS_NOTHING_HERE = new Set(
  `man tldr cheat info help whatis apropos whereis hash history compgen complete print yes expr logger say notify-send
  head tail sort diff stat file du jq curl pgrep pkill gh glab ssh docker podman kubectl
  write-host write-warning write-error write-verbose select-string sls get-help`.split(/\s+/),
);

const PROGRAMS = table<Program>({
  ...FILE_PROGRAMS,
  ...INTERPRETERS,
  ...PRINTERS,
  ...SHELLS,
  ...TEXT_FILTERS,
  ...WRAPPERS,
  git: (args, shell) => git(args, shell),
  "git-worktree": (args, shell) => git(["worktree", ...args], shell),
  "find gfind": find,
  "make gmake": make,
  "xargs gxargs": xargs,
  parallel,
  treeward,
});

const INTERPRETER_BY_EXTENSION = table({ ".py": "python", ".js .mjs .cjs .ts": "node", ".rb": "ruby", ".pl": "perl" });

export function runProgram([file, ...args]: string[], shell: Shell): ProgramResult {
  if (file === undefined) return SILENT;
  const name = programName(file);
  const written = PROGRAMS.has(file) ? undefined : writtenScript(file, shell);
  if (written) return shell.launch([...interpreterOf(written, shell), written, ...args]);
  if (name.includes(SUSPECT)) return shell.reportSuspicion();
  if (hasHole(name)) return runNameless(args, (word) => PROGRAMS.has(programName(word)), shell);
  return PROGRAMS.get(name)?.(args, shell) ?? runUnfamiliar(name, args, shell);
}

/** "git" for `/usr/bin/git` or `C:\Git\Git.exe`, "python" for `python3.12`, and "treeward" for `treeward@latest`. */
function programName(file: string): string {
  const base = file.slice(Math.max(file.lastIndexOf("/"), file.lastIndexOf("\\")) + 1);
  // macOS and Windows find `git` for `GIT` too.
  const plain = process.platform === "linux" ? base : base.toLowerCase();
  const name = /\.(exe|cmd)$/i.test(base) ? base.slice(0, -4).toLowerCase() : plain;
  return /^(?:python|pypy|ruby|perl|php)(?=[\d.]+$)|^[\w-]+(?=@)/.exec(name)?.[0] ?? name;
}

/** The file that `command` names, if the line wrote it and we know something of what it holds. */
function writtenScript(command: string, shell: Shell): string | undefined {
  if (shell.line.files.size === 0) return undefined;
  const addedToPath = shell.scope.get("PATH")?.[0]?.split(":", 1) ?? [];
  const candidates = [command, ...addedToPath.map((folder) => `${folder}/${command}`)];
  return candidates.find((file) => (shell.line.files.get(shell.resolve(file)) ?? UNKNOWN) !== UNKNOWN);
}

function interpreterOf(file: string, shell: Shell): string[] {
  const [, shebang] = /^#!(.{1,200})/.exec(shell.readFile(file) ?? "") ?? [];
  return quotedWords(shebang ?? INTERPRETER_BY_EXTENSION.get(path.extname(file)) ?? "sh");
}

function treeward(args: string[], shell: Shell): ProgramResult {
  const after = shell.line.refChanges.length > 0 ? shell.line.refChanges : undefined;
  const call = { args: args.map(known), dir: known(shell.cwd), repeats: shell.repeats, after };
  shell.report({ kind: "treeward", ...call, ...(!args.every(isKnown) && aboutUnreadWords(args, shell)) });
  const dashes = args.indexOf("--");
  const words = dashes < 0 ? args : args.slice(0, dashes);
  const options = parseOptions(words, "--all --lease-id= --project= --session=");
  const [command, name = options.value("--lease-id")] = options.operands.slice(
    options.operands[0] === "worktree" ? 1 : 0,
  );
  const treesNamed = () => {
    const isPlain = !options.has("--project") && [shell.cwd, ...words].every(isKnown);
    const wanted = options.has("--all") ? "all" : { name, dir: shell.cwd };
    const trees = isPlain ? shell.line.context.treesOfLeases?.(wanted) : undefined;
    return trees?.length ? trees : [UNKNOWN];
  };
  if (command === "cd") {
    // It is the function from `shell-init`, which a client's shell may have from the person's profile.
    shell.moveTo((name !== undefined && treesNamed()[0]) || UNKNOWN);
  } else if (dashes >= 0) {
    // Some commands run what follows the dashes. To the others it is names, which do nothing when read as a command.
    for (const folder of command === "exec" ? treesNamed() : [UNKNOWN])
      shell.inside(folder).launch(args.slice(dashes + 1));
  }
  return UNREADABLE;
}

function aboutUnreadWords(args: string[], { line }: Shell) {
  const mayBeDashes = (word: string) => hasHole(word) && [...word].every((char) => char === "-" || hasHole(char));
  return {
    mayBeDashes: args.flatMap((word, index) => (mayBeDashes(word) ? index : [])),
    // PowerShell passes each item of an array as a word of its own.
    mayHaveMoreWords:
      line.hasOpenWord || line.context.dialect === "powershell" || args.some((word) => word.includes(GLOB)),
  };
}

/** A program we know only by name. The separate words `git ... worktree` among its arguments mark it as a wrapper. */
function runUnfamiliar(name: string, args: string[], shell: Shell): ProgramResult {
  if (name === "gh" || name === "glab") noteRequestCheckout(args, shell);
  const start = args.findIndex((arg) => arg === "git" || arg.endsWith("/git"));
  if (start >= 0 && args.includes("worktree", start) && !RUNS_NOTHING_HERE.has(name)) shell.launch(args.slice(start));
  return shell.filtered(args);
}

/** In `$GIT worktree add`, `$SUDO git worktree add` or `$SHELL -c code`, the arguments tell what the program must be. */
function runNameless(args: string[], isProgram: (word: string) => boolean, shell: Shell): ProgramResult {
  // It could be code that sets variables, as in `eval "$(direnv export bash)"`.
  shell.line.guessed = true;
  const start = args.findIndex((arg) => arg === "worktree" || isProgram(arg));
  const isWrapped = start >= 0 && args.slice(0, start).every((arg) => hasHole(arg) || arg.startsWith("-"));
  if (args.length === 2 && /^-[eil]*c$/.test(args[0] ?? "")) {
    for (const interpreter of ["sh", "python"]) shell.launch([interpreter, ...args]);
  } else if (args[start] === "worktree") {
    shell.launch(["git", ...args]);
  } else if (isWrapped) {
    shell.launch(args.slice(start));
  }
  return UNREADABLE;
}
