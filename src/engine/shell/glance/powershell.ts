// Splits a PowerShell line into its commands. Of expressions, it follows only a block that compares properties.

import { SOME_WORDS } from "./words";

/** Control characters, the other spaces, dashes and quotes that PowerShell accepts, and its stop-parsing token. */
const UNCLEAR = /[^\t\r\n -\uffff]|[^\S \t\r\n]|[\u0085\u2013-\u201e]|--%/;
const BLANK = /[ \t]+|#[^\r\n]*|(?:[2-6*]>&1|[1-6*]?>>?[ \t]*\$null)(?![^\s;|])/y;
const SEPARATOR = /[\r\n;|]|&&/y;
const WORD = /(?:'[^']*'|"[^"`]*"|\{[^{}]*\}|[^\s;|&<>(){}`'"@#]+)(?![^\s;|&,])/y;
const COMPARISON_PART =
  /\$_(?:\.\w+)*|-(?:eq|ne|[gl][te]|(?:not)?(?:like|match)|and|or|not)\b|'[^']*'|"[^"$`]*"|\d\w*/gi;

/** Every command that the line may run. Undefined if PowerShell itself may write. */
export function powershellCommands(line: string): string[][] | undefined {
  if (UNCLEAR.test(line)) return undefined;
  let at = 0;
  const take = (pattern: RegExp) => {
    pattern.lastIndex = at;
    const text = pattern.exec(line)?.[0];
    at += text?.length ?? 0;
    return text;
  };

  let words: string[] = [];
  const commands = [words];
  while (at < line.length) {
    if (take(BLANK)) continue;
    if (take(SEPARATOR)) {
      words = [];
      commands.push(words);
      continue;
    }
    const source = take(WORD);
    const word = source === undefined ? undefined : wordOf(source);
    if (word === undefined) return undefined;
    words.push(word);
  }
  return commands.filter((command) => command.length > 0);
}

function wordOf(source: string): string | undefined {
  if (source.startsWith("{")) return source.slice(1, -1).replace(COMPARISON_PART, "").trim() ? undefined : SOME_WORDS;
  const quote = /^['"]/.exec(source)?.[0];
  const text = quote ? source.slice(1, -1) : source;
  if (quote === '"' && /\$[({]/.test(text)) return undefined;
  // A variable or a comma may make an array.
  if (!quote) return /[$,]/.test(text) ? SOME_WORDS : text.replace(/[*?[]/g, SOME_WORDS);
  if (quote === '"' && text.includes("$")) return SOME_WORDS;
  // Windows PowerShell does not pass these on to a program as one argument.
  return /^$|"|\\$/.test(text) ? SOME_WORDS : text;
}
