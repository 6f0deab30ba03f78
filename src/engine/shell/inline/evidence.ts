import { derivedFrom, SUSPECT } from "../holes";
import { type Token, tokenText } from "./tokens";

const TAKES_TEXT = /^(print|printf|puts|say|log|write|includes|replace|replaceAll|search|count|find|startswith)$/i;
const STARTS_COMMAND = /^\s*(git|worktree)\b|(&&|;)\s*git /;

/** Whether some string, alone or with the next, starts a worktree command and is not plainly used as text. */
export function spellsOperation(tokens: readonly Token[]): boolean {
  const name = (index: number) => tokenText(tokens[index], "name");
  return tokens.some(({ kind, text }, index) => {
    if (kind !== "string" || !STARTS_COMMAND.test(text)) return false;
    const isText = TAKES_TEXT.test(name(index - 1) || name(index - 2)) || name(index + 1) === "in";
    return !isText && derivedFrom([text, tokenText(tokens[index + 2], "string")]) === SUSPECT;
  });
}
