import { hasHole } from "../holes";
import { type ProgramResult, type Shell, UNREADABLE } from "../shell";

/** Programs that take words as text, or that run them on another machine. */
const RUNS_NOTHING_HERE = new Set(
  `man tldr cheat info help whatis apropos whereis hash history compgen complete print yes expr logger say notify-send
  head tail sort diff stat file du jq curl pgrep pkill gh glab ssh docker podman kubectl
  write-host write-warning write-error write-verbose select-string sls get-help`.split(/\s+/),
);

/** A program we know only by name. The separate words `git ... worktree` among its arguments mark it as a wrapper. */
export function runUnfamiliar(name: string, args: string[], shell: Shell): ProgramResult {
  const start = args.findIndex((arg) => arg === "git" || arg.endsWith("/git"));
  if (start >= 0 && args.includes("worktree", start) && !RUNS_NOTHING_HERE.has(name)) shell.launch(args.slice(start));
  return shell.filtered(args);
}

/** In `$GIT worktree add`, `$SUDO git worktree add` or `$SHELL -c code`, the arguments tell what the program must be. */
export function runNameless(args: string[], isProgram: (word: string) => boolean, shell: Shell): ProgramResult {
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
