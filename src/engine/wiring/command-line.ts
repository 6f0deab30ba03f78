// The command in a hook entry: a quoted path, then plain words.

import { existsSync } from "node:fs";
import { isAbsolute, resolve } from "node:path";
import { canonical } from "../platform/files";
/** The treeward commands that a client calls. */
export type EntryPoint = "gate enforce" | "session hook" | "worktree hook create" | "worktree hook remove";

export type HookShell = "sh" | "sh-on-windows" | "powershell";

export interface HookCommand {
  binary: string;
  runs: EntryPoint;
}

const OUR_WORDS =
  / (gate enforce|session hook|worktree hook (?:create|remove))(?: --agent[ =][\w-]+)?(?: \|\| true)?\s*$/;
const SH_PIECE = /'([^']*)'|"([^"]*)"|\\(.)|([^\s'"\\])/gs;

export function quoteBinary(binary: string, shell: HookShell): string {
  // PowerShell takes curly quotes for straight ones, and a quoted path for a string unless `&` calls it.
  if (shell === "powershell") return `& '${binary.replace(/['‘’‚‛]/g, "$&$&")}'`;
  const path = shell === "sh-on-windows" ? binary.replaceAll("\\", "/") : binary;
  return `'${path.replaceAll("'", `'\\''`)}'`;
}

/** Set if `command` calls treeward, wherever that copy lives. Another tool's `gate enforce` is not ours. */
export function readHookCommand(command: unknown): HookCommand | undefined {
  const words = typeof command === "string" ? OUR_WORDS.exec(command) : null;
  const binary = words && unquote(words.input.slice(0, words.index).trim());
  return binary && hasOurName(binary) ? { binary, runs: words[1] as EntryPoint } : undefined;
}

export function unquote(word: string): string | undefined {
  const called = /^& '(.*)'$/s.exec(word)?.[1];
  if (called) return called.replace(/(['‘’‚‛])\1/g, "$1");
  if (word.replace(SH_PIECE, "") !== "") return undefined;
  return word.replace(SH_PIECE, "$1$2$3$4");
}

function hasOurName(binary: string): boolean {
  const nameOf = (path: string) => path.split(/[/\\]/).at(-1) ?? "";
  const name = nameOf(binary);
  return /treeward/i.test(name) || [process.argv0, process.execPath].map(nameOf).includes(name);
}

/** The absolute path to call this binary by: the symlink it was started through, if any, since that survives upgrades. */
export function stablePath(): string {
  const { argv0, execPath } = process;
  const called = isAbsolute(argv0) || /[/\\]/.test(argv0) ? resolve(argv0) : Bun.which(argv0);
  return called && canonical(called) === canonical(execPath) ? resolve(called) : execPath;
}

export function isThisBinary(path: string): boolean {
  return canonical(path) === canonical(process.execPath);
}

export function describeOtherBinary(path: string): string {
  return `${path}, which ${existsSync(path) ? "is not this treeward" : "no longer exists"}`;
}
