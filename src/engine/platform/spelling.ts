import { closestMatch } from "leven";

/** The candidate that `word` is most likely a slip for, or else the start of. */
export function nearest(word: string, candidates: readonly string[], maxDistance?: number): string | undefined {
  return (
    closestMatch(word.slice(0, 100), candidates, { maxDistance }) ?? candidates.find((name) => name.startsWith(word))
  );
}

/** Like `nearest`, but none unless most of the word is right: every word of two letters is two edits from `ls`. */
export function slipFor(word: string, candidates: readonly string[]): string | undefined {
  return nearest(word, candidates, Math.min(Math.floor(word.length / 2), 2));
}
