import { isCloser, isOpener, type Token, tokenText } from "./tokens";

export interface Definition {
  name: string;
  parameters: { name: string; takesRest: boolean }[];
  /** Where its body's tokens start and end. */
  from: number;
  to: number;
}

const LONGEST_HEAD = 100;

/** The named function that is defined from `start` on: by `def`, `function` or `sub`, or by assigning a lambda. */
export function definitionAt(tokens: readonly Token[], start: number): Definition | undefined {
  const name = (index: number) => tokenText(tokens[index], "name");
  const mark = (index: number) => tokenText(tokens[index], "mark");
  const find = (wanted: string, from: number) => {
    for (let at = from; at < from + LONGEST_HEAD; at++) if (mark(at) === wanted) return at;
    return from;
  };
  const define = (called: string, head: number, from: number): Definition => {
    const parameters = parametersIn(tokens.slice(head, from));
    return { name: called, parameters, from, to: endOfBody(tokens, start, from) };
  };

  if (/^(def|function|sub)$/.test(name(start)) && name(start + 1) !== "") {
    return define(name(start + 1), start + 2, mark(start + 2) === "(" ? find(")", start + 2) + 1 : start + 2);
  }
  if (name(start) === "" || mark(start + 1) !== "=") return undefined;
  const head = start + (name(start + 2) === "async" ? 3 : 2);
  if (name(head) === "lambda") return define(name(start), head + 1, find(":", head) + 1);
  if (name(head) === "function") return define(name(start), head + 1, find(")", head) + 1);
  const arrow = (mark(head) === "(" ? find(")", head) : head) + 1;
  return mark(arrow) === "=>" ? define(name(start), head, arrow + 1) : undefined;
}

function parametersIn(head: readonly Token[]): Definition["parameters"] {
  return head.flatMap(({ kind, text }, index) => {
    const before = head[index - 1]?.text ?? "(";
    const isParameter = kind === "name" && text !== "self" && /^[(,*.\n]$/.test(before);
    return isParameter ? [{ name: text, takesRest: before === "*" || before === "." }] : [];
  });
}

/** A body ends with its braces, or else where the indentation comes back. */
function endOfBody(tokens: readonly Token[], start: number, from: number): number {
  const isBraced = tokenText(tokens[from], "mark") === "{";
  const endsAtSemicolon = tokens[start]?.text !== "def";
  const indent = tokens[start]?.indent ?? 0;
  let depth = 0;
  for (let at = from; at < tokens.length; at++) {
    const mark = tokenText(tokens[at], "mark");
    depth += Number(isOpener(mark)) - Number(isCloser(mark));
    if (depth > 0) continue;
    const isDedent = mark === "\n" && (tokens[at]?.indent ?? 0) <= indent;
    if (isBraced || depth < 0 || isDedent || (endsAtSemicolon && mark === ";")) return at;
  }
  return tokens.length;
}
