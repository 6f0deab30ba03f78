// A word is its text without quotes, with a mark wherever the shell fills something in.
// A line that holds these characters itself is not followed.

/** Unknown text that stays within its word, as in "$name". */
export const SOME_TEXT = "\0";
/** Unknown text that may make several words, each of which starts with what stands before the mark. */
export const SOME_WORDS = "\x01";

export function isLiteral(word: string): boolean {
  return !word.includes(SOME_TEXT) && !word.includes(SOME_WORDS);
}

/** Whether the word may turn into an option whose name we cannot see. */
export function mayHideOption(word: string): boolean {
  if (!word.startsWith("-")) return !isLiteral(word.charAt(0));
  return !isLiteral(word.startsWith("--") ? (word.split("=", 1)[0] ?? "") : word);
}

/** Whether no argument is, or may turn into, one of the options. A value that looks like one counts too. */
export function lacks(args: readonly string[], options: RegExp): boolean {
  return !args.some((arg) => mayHideOption(arg) || options.test(arg));
}

export function isAmong(word: string, names: string): boolean {
  return !word.includes(" ") && ` ${names} `.includes(` ${word} `);
}
