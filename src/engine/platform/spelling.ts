import { closestMatch } from "leven";

/** The candidate that `word` is most likely a slip for, or else the start of. */
export function nearest(word: string, candidates: readonly string[], maxDistance?: number): string | undefined {
  return (
    closestMatch(word.slice(0, 100), candidates, { maxDistance }) ?? candidates.find((name) => name.startsWith(word))
  );
}
