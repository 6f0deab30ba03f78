/**
 * - "reads" is known to change no file, index or ref.
 * - "removes" only takes away, and so leaves no content in a file that git does not have.
 * - "writes" is everything else.
 */
export type LineEffect = "reads" | "removes" | "writes";

export function strongest(effects: readonly LineEffect[]): LineEffect {
  if (effects.includes("writes")) return "writes";
  return effects.includes("removes") ? "removes" : "reads";
}

export function readsIf(isKnownToRead: boolean): LineEffect {
  return isKnownToRead ? "reads" : "writes";
}
