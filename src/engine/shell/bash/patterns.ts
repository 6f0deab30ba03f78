import { GLOB, hasHole, isKnown } from "../holes";

// Each function takes a pattern whose wildcards are marked, and answers undefined when it cannot tell.

/** Matching backtracks, and may take the text's length to the power of the pattern's stars. */
const MOST_STEPS = 1_000_000;

export function matches(text: string, pattern: string): boolean | undefined {
  if (pattern === `${GLOB}*`) return true;
  const source = sourceOf(pattern, text);
  return source === undefined ? undefined : new RegExp(`^${source}$`, "s").test(text);
}

/** `${text#pattern}` and its three relatives. */
export function removeMatch(text: string, pattern: string, operator: "#" | "##" | "%" | "%%"): string | undefined {
  const source = sourceOf(pattern, text, operator === "#" ? ".*?" : ".*");
  if (source === undefined) return undefined;
  if (operator.startsWith("#")) return text.replace(new RegExp(`^${source}`, "s"), "");
  return text.replace(new RegExp(`^(.*${operator === "%" ? "" : "?"})${source}$`, "s"), "$1");
}

/** `${text/pattern/replacement}` and its three relatives. */
export function replaceMatch(text: string, pattern: string, replacement: string, operator: string): string | undefined {
  const source = sourceOf(pattern, text);
  if (source === undefined) return undefined;
  const anchored = { "/#": `^${source}`, "/%": `${source}$` }[operator] ?? (source && `(?=.)${source}`);
  return anchored ? text.replace(new RegExp(anchored, operator === "//" ? "gs" : "s"), () => replacement) : text;
}

function sourceOf(pattern: string, text: string, star = ".*"): string | undefined {
  if (!isKnown(text) || hasHole(pattern) || pattern.includes(`${GLOB}[`)) return undefined;
  const pieces = pattern.split(`${GLOB}*`);
  if (Math.max(text.length, 2) ** pieces.length * pattern.length > MOST_STEPS) return undefined;
  return pieces.map((piece) => piece.split(`${GLOB}?`).map(RegExp.escape).join(".")).join(star);
}
