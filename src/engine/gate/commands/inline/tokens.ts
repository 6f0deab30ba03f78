import { UNKNOWN } from "../holes";
import { unescaped } from "../programs/printing";

export interface Token {
  kind: "string" | "command" | "name" | "mark";
  /** For a string, its value with a hole for each interpolation. */
  text: string;
}

export interface Syntax {
  comment: "#" | "//";
  /** Whether backticks run a command, make a string or mean nothing. */
  backticks?: "command" | "string";
  /** It has `%w[a b]` and `qx(...)`. */
  quoteWords?: boolean;
  /** Finds what a double-quoted string interpolates. */
  interpolation?: RegExp;
}

const TEMPLATE = /\$\{[^{}]*\}/g;
const PYTHON_FIELD = /\{[^{}]*\}/g;
const CLOSERS: Record<string, string> = { "(": ")", "[": "]", "{": "}" };
const START =
  /(?<quoted>%[wx]|q[wx])(?=[([{/])|(?<prefix>[rbf]{0,2})(?<quote>"""|'''|["'`])|(?<name>[\w$@]+)|\/[/*]|=>|[^ \t\r]/gi;

/** Enough of a scripting language's tokens to tell its strings from its code. */
export function* tokensOf(code: string, syntax: Syntax): Generator<Token> {
  const start = new RegExp(START);
  const readUntil = (closer: string) => {
    const from = start.lastIndex;
    let end = from;
    while (end < code.length && !code.startsWith(closer, end)) end += code[end] === "\\" ? 2 : 1;
    start.lastIndex = end + closer.length;
    return code.slice(from, end);
  };

  for (let match = start.exec(code); match; match = start.exec(code)) {
    const { quoted, prefix = "", quote, name } = match.groups ?? {};
    if (match[0] === syntax.comment) {
      readUntil("\n");
      yield { kind: "mark", text: "\n" };
    } else if (match[0] === "/*" && syntax.comment === "//") {
      readUntil("*/");
    } else if (quoted && syntax.quoteWords) {
      const opener = code[start.lastIndex++] ?? "";
      const text = withHoles(readUntil(CLOSERS[opener] ?? opener), syntax.interpolation);
      yield { kind: quoted.endsWith("x") ? "command" : "string", text };
    } else if (quote === "`") {
      const pattern = syntax.backticks === "string" ? TEMPLATE : syntax.interpolation;
      yield { kind: syntax.backticks ?? "string", text: unescaped(withHoles(readUntil(quote), pattern)) };
    } else if (quote) {
      const pattern = /f/i.test(prefix) ? PYTHON_FIELD : quote === '"' ? syntax.interpolation : undefined;
      const text = withHoles(readUntil(quote), pattern);
      yield { kind: "string", text: /r/i.test(prefix) ? text : unescaped(text) };
    } else {
      yield { kind: name ? "name" : "mark", text: match[0] };
    }
  }
}

function withHoles(text: string, interpolation: RegExp | undefined): string {
  return interpolation ? text.replace(interpolation, UNKNOWN) : text;
}
