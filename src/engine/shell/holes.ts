// Text that is only partly known stays a string, with a Unicode noncharacter for each hole. A hole survives quoting,
// pipes and a second parse, so `sh -c "cd $dir && git worktree add $path"` needs no special case.

/** Text that only running the command would reveal. */
export const UNKNOWN = "\ufdd0";
/** Unknown text made from words that spell a worktree operation. It is harmless until something runs it. */
export const SUSPECT = "\ufdd1";
/** Precedes a wildcard that the shell would match against file names. */
export const GLOB = "\ufdd2";
/** Unknown text that, as a path, stays below the folder it is used in: a number, or a file that a search there lists. */
export const BELOW = "\ufdd3";

const ANY_MARK = /[\ufdd0-\ufdd3]/;
const HOLE = /[\ufdd0\ufdd1\ufdd3]/;
const MAY_LEAD_OUT = /[\ufdd0\ufdd1]|(^|[\s\0])([/\\]|\w:)|(^|[\s\0/\\])\.\.($|[\s\0/\\])/;
const EVIDENCE = /\ufdd1|\bworktree\W{1,8}(?:add|remove|move|prune|unlock)\b/;

export function isKnown(text: string): boolean {
  return !ANY_MARK.test(text);
}

export function known(text: string | undefined): string | undefined {
  return text !== undefined && isKnown(text) ? text : undefined;
}

/** Unlike `isKnown`, this takes a glob for the pattern it is. */
export function hasHole(text: string): boolean {
  return HOLE.test(text);
}

/** Whether each path in `text` is sure to be relative, and to lead only down. */
export function staysBelow(text: string): boolean {
  return !MAY_LEAD_OUT.test(text);
}

/** What stands before the first hole or wildcard. */
export function knownStart(text: string): string {
  return text.split(ANY_MARK, 1)[0] ?? "";
}

/** The hole that stands for some unknown function of `sources`. */
export function derivedFrom(sources: readonly string[]): string {
  return EVIDENCE.test(sources.join(" ")) ? SUSPECT : UNKNOWN;
}

export function markWildcards(text: string): string {
  return text.replace(/\ufdd2?([*?[])/g, `${GLOB}$1`);
}

/** Outside text, made unable to pass for a mark. */
export function withoutMarks(text: string): string {
  return text.replace(/[\ufdd0-\ufdd3]/g, "\ufffd");
}
