import { unescaped } from "../programs/printing";

export interface Token {
  /** A command is the start of backticks or their like. Its text follows as if it were a call's argument. */
  kind: "string" | "pattern" | "command" | "name" | "mark";
  text: string;
  /** The indentation of its line. */
  indent: number;
}

export interface Syntax {
  comment: "#" | "//";
  /** Whether backticks run a command or make a string. */
  backticks?: "command" | "string";
  /** It writes regular expressions between slashes. */
  patterns?: boolean;
  /** Finds an operator that quotes with the character after it, as `%w[a b]` and `qx(...)` do. */
  quoteOperator?: RegExp;
  /** Captures the code that a double-quoted string interpolates. */
  interpolation?: RegExp;
}

const TOKEN = /([rbf]{0,2})("""|'''|["'`])|([\w$@]+)|\/[/*]|=>|[=!<>+]=|./isy;
const BLANK = /\s+/y;
const PATTERN = /\/(?:\\.|\[(?:\\.|[^\]\\\n]){0,100}\]|[^\\/\n[]){1,200}\/[a-z]*/y;
const BEFORE_PATTERN = /^(return|if|unless|while|and|or|not|split|grep|when)$/;
const TEMPLATE_FIELD = /\$\{([^{}]*)\}/;
const FORMAT_FIELD = /\{([^{}]*)\}/;
const CLOSERS: Record<string, string> = { "(": ")", "[": "]", "{": "}" };

/** Enough of a scripting language's tokens to tell its strings from its code. `"a${b}"` comes out as `"a" + (b)`. */
export function tokensOf(code: string, syntax: Syntax): Token[] {
  const tokens: Token[] = [];
  let at = 0;
  let indent = 0;
  const add = (kind: Token["kind"], text: string) => tokens.push({ kind, text, indent });
  const take = (pattern: RegExp) => {
    pattern.lastIndex = at;
    const match = pattern.exec(code);
    if (match) at = pattern.lastIndex;
    return match;
  };

  function readUntil(closer: string): string {
    const from = at;
    while (at < code.length && !code.startsWith(closer, at)) at += code[at] === "\\" ? 2 : 1;
    at += closer.length;
    return code.slice(from, at - closer.length);
  }

  function addString(text: string, field: RegExp | undefined, isRaw = false): void {
    for (const [index, piece] of (field ? text.split(field) : [text]).entries()) {
      if (index % 2 === 0) {
        add("string", isRaw ? piece : unescaped(piece));
        continue;
      }
      for (const token of tokensOf(`+(${piece})+`, syntax)) add(token.kind, token.text);
    }
  }

  /** The brackets make a tagged template, or a command, read as a call. */
  function addBackticked(text: string, isCommand: boolean): void {
    if (isCommand) add("command", "");
    add("mark", "(");
    addString(text, isCommand ? syntax.interpolation : TEMPLATE_FIELD);
    add("mark", ")");
  }

  function addQuoted(operator: string): void {
    const opener = code[at++] ?? "";
    const text = readUntil(CLOSERS[opener] ?? opener);
    if (operator === "s") readUntil(CLOSERS[opener] ?? opener);
    if (operator.endsWith("x")) addBackticked(text, true);
    else if (/[qQw]$/.test(operator)) addString(text, syntax.interpolation);
    else add("pattern", text);
  }

  function addNext(): void {
    const [text = "", prefix = "", quote, name] = take(TOKEN) ?? [];
    if (text === syntax.comment) {
      take(/.*/y);
    } else if (text === "/*" && syntax.comment === "//") {
      readUntil("*/");
    } else if (quote === "`") {
      addBackticked(readUntil(quote), syntax.backticks === "command");
    } else if (quote) {
      const field = /f/i.test(prefix) ? FORMAT_FIELD : quote === '"' ? syntax.interpolation : undefined;
      addString(readUntil(quote), field, /r/i.test(prefix));
    } else {
      add(name ? "name" : "mark", text);
    }
  }

  while (at < code.length) {
    const blank = take(BLANK)?.[0];
    if (blank !== undefined) {
      if (!blank.includes("\n")) continue;
      indent = blank.length - blank.lastIndexOf("\n") - 1;
      add("mark", "\n");
      continue;
    }
    const operator = syntax.quoteOperator && take(syntax.quoteOperator)?.[0];
    if (operator) addQuoted(operator);
    else if (syntax.patterns && code[at + 1] !== "*" && expectsValue(tokens.at(-1)) && take(PATTERN))
      add("pattern", "");
    else addNext();
  }
  return tokens;
}

/** Elsewhere a slash divides. */
function expectsValue(previous: Token | undefined): boolean {
  if (previous?.kind === "name") return BEFORE_PATTERN.test(previous.text);
  return previous === undefined || (previous.kind === "mark" && !isCloser(previous.text));
}

/** The token's text if it is of that kind, so that a string never passes for code. */
export function tokenText(token: Token | undefined, kind: Token["kind"]): string {
  return token?.kind === kind ? token.text : "";
}

export function isOpener(mark: string): boolean {
  return mark === "(" || mark === "[" || mark === "{";
}

export function isCloser(mark: string): boolean {
  return mark === ")" || mark === "]" || mark === "}";
}
