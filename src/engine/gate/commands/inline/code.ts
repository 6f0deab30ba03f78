import { derivedFrom, hasHole, SUSPECT } from "../holes";
import { quotedWords } from "../quoted-words";
import type { Shell } from "../shell";
import { Expression } from "./expressions";
import { type Syntax, type Token, tokensOf } from "./tokens";

export interface Language extends Syntax {
  /** Code that lacks this can neither start a process nor remove a folder, and is not read. */
  capable: RegExp;
  /** The functions that start a process. */
  starts: RegExp;
}

const REMOVES = /^(rmtree|rmSync|rm_rf?|remove_tree)$/;
const REPEATS = /^(for|foreach|forEach|while|until|each|map|times|def|function|lambda|sub)$/;
const PRINTS = /^(print|printf|puts|say|log|write)$/;

/** Finds the commands that code in a scripting language hands to a process call. Strings used otherwise are only text. */
export function readInlineCode(code: string, args: string[], language: Language, caller: Shell): void {
  caller.spendOn([code]);
  if (code.trim() === SUSPECT) caller.reportSuspicion();
  if (!language.capable.test(code)) return;

  const variables = new Map<string, string[]>();
  const tokens = [...tokensOf(code, language)];
  const hasLoop = tokens.some(({ kind, text }) => kind === "name" && REPEATS.test(text));
  const shell = (hasLoop ? caller.repeating() : caller).fork();
  const expressionAt = (index: number) => new Expression(tokens, index, variables, shell.line.budget);
  const reported = shell.line.operations.length;
  let hasUnreadCall = false;

  for (const [index, { kind, text }] of tokens.entries()) {
    const next = tokens[index + 1];
    const isCall = next !== undefined && (next.kind !== "mark" || next.text === "(");
    const callArguments = () => expressionAt(index + (next?.kind === "mark" ? 2 : 1));
    if (kind === "command") {
      shell.runScript(text);
    } else if (kind !== "name") {
    } else if (next?.text === "=" && tokens[index + 2]?.text !== "=") {
      if (!/^[(,]$/.test(tokens[index - 1]?.text ?? "")) variables.set(text, expressionAt(index + 2).words);
    } else if (isCall && language.starts.test(text) && !isRegExpMethod(tokens, index)) {
      const call = callArguments();
      hasUnreadCall ||= call.words.flatMap(quotedWords).slice(0, 2).some(hasHole);
      start(text, call, shell);
    } else if (language.starts.test(text)) {
      // It goes on under another name: `system as sh`, `{ exec: sh }` or `promisify(exec)`.
      hasUnreadCall ||= /^(as|:|\))$/.test(next?.text ?? "");
    } else if (isCall && REMOVES.test(text)) {
      shell.remove(callArguments().words[0] ?? "", true);
    } else if (isCall && text === "chdir") {
      shell.moveTo(callArguments().words[0] ?? ".");
    }
  }

  // The words may reach the call through a helper function, a loop or the script's own arguments.
  const isExplained = shell.line.operations.slice(reported).some(({ kind }) => kind === "worktree");
  if (hasUnreadCall && !isExplained && (spellsOperation(tokens) || derivedFrom(args) === SUSPECT))
    shell.reportSuspicion();
}

function start(callee: string, { words, cwd = "." }: Expression, caller: Shell): void {
  const shell = caller.inside(cwd);
  const [first = "", second, ...rest] = words;
  // `execvp("git", ["git", ...])` names the program twice.
  if (/^(exec[lv]|posix_spawn)/.test(callee)) shell.launch([first, ...rest]);
  else if (second === undefined || /^\S+\s/.test(first)) shell.runScript(first);
  else shell.launch(words);
}

function isRegExpMethod(tokens: readonly Token[], index: number): boolean {
  const receiver = tokens[index - 1]?.text === "." ? tokens[index - 2]?.text : undefined;
  return tokens[index]?.text === "exec" && /^(\/|[gimsuy]{1,3}|re|regexp?|pattern)$/i.test(receiver ?? "");
}

/** Whether a string that is not being printed starts a worktree command, alone or with the string after it. */
function spellsOperation(tokens: readonly Token[]): boolean {
  return tokens.some(({ kind, text }, index) => {
    if (kind !== "string" || !/^\s*(git|worktree)\b/.test(text)) return false;
    const isPrinted = [1, 2].some((back) => PRINTS.test(tokens[index - back]?.text ?? ""));
    return !isPrinted && derivedFrom([text, tokens[index + 2]?.text ?? ""]) === SUSPECT;
  });
}
