// Splits a line into its simple commands. It follows only the syntax on which bash and zsh agree.

import { isAmong, SOME_TEXT, SOME_WORDS } from "./words";

const MAX_DEPTH = 16;

/** Control characters, and a continuation that could join two halves of an operator. */
const UNCLEAR = /[^\t\n -\uffff]|[^ \t]\\\n/;
const BLANK = /[ \t]+|\\\n|#[^\n]*/y;
const SEPARATOR = /[\n;|&]/y;
const HARMLESS_OUTPUT = /(?:\d?>&[\d-]|[\d&]?>>?[ \t]*\/dev\/null)(?![^ \t\n;|&)])/y;
const INPUT = /\d?(?:<<<|<(?!\())[ \t]*(?!#|\\\n)/y;
const WORD_END = /[ \t\n;|&)]|$/y;
const PLAIN = /[^ \t\n;|&<>()'"\\$`*?[{]+|\{[\w-]*\}|[[{](?=[ \t\n])/y;
const PATTERN = /[*?[{]/y;
const SINGLE_QUOTED = /'[^']*'/y;
const ESCAPED = /\\[^\n]/y;
const QUOTED_PLAIN = /[^"\\$`]+|\\(?![$`"\\\n])|\$(?=[\s"'\\|/)])/y;
const VARIABLE = /\$(?:[A-Za-z_]\w*(?![\w[])|\{\w+\}|[\d?$!])/y;

const KEYWORDS = "if then elif else fi while until do done time ! { }";
/** Names that no shell or program takes orders from. In zsh, `path` is PATH. */
const INERT_NAME = /^(?:(?![a-z]*path$)[a-z]+\d*|[A-Z]{1,2}|DIR|FILE|REPO|ROOT|LANG|LC_[A-Z]+|NO_COLOR|IFS|COLUMNS)$/;
const NO_PAGER = /^(?:GIT_|GH_)?PAGER=(?:cat)?$/;
const ASSIGNMENT = /[A-Za-z_]\w*=/y;

/** Every command that the line may run, those in substitutions too. Undefined if the shell itself may write. */
export function bashCommands(line: string): string[][] | undefined {
  if (UNCLEAR.test(line)) return undefined;
  const scanner = new Scanner(line);
  return scanner.list(0) ? scanner.commands : undefined;
}

class Scanner {
  readonly commands: string[][] = [];
  private at = 0;

  constructor(private readonly line: string) {}

  /** Reads to the end of the line or, at a depth, past the closing parenthesis. False if it cannot. */
  list(depth: number): boolean {
    if (depth > MAX_DEPTH) return false;
    let words: string[] = [];
    while (this.at < this.line.length) {
      if (this.take(BLANK) || this.take(HARMLESS_OUTPUT)) continue;
      if (this.take(SEPARATOR)) {
        if (!this.add(words)) return false;
        words = [];
      } else if (this.skip(")")) {
        return depth > 0 && this.add(words);
      } else if (this.skip("(")) {
        // After a word it defines a function, and two of them open arithmetic.
        if (words.length > 0 || this.skip("(") || !this.list(depth + 1)) return false;
      } else if (this.take(INPUT)) {
        if (this.word(depth) === undefined) return false;
      } else {
        const assigns = words.length === 0 && this.sees(ASSIGNMENT);
        const word = this.word(depth, assigns);
        if (word === undefined) return false;
        if (assigns && !isInert(word)) return false;
        if (!assigns && (words.length > 0 || !isAmong(word, KEYWORDS))) words.push(word);
      }
    }
    return depth === 0 && this.add(words);
  }

  private add(words: string[]): boolean {
    const [first, ...rest] = words;
    if (first === "for") return INERT_NAME.test(rest[0] ?? "") && rest[1] === "in";
    if (first === "read") return rest.every((word) => word === "-r" || INERT_NAME.test(word));
    if (first === "export") return rest.every(isInert);
    if (first !== undefined) this.commands.push(words);
    return true;
  }

  private word(depth: number, isAssignment = false): string | undefined {
    const start = this.at;
    let text = "";
    let splits = false;
    while (!this.sees(WORD_END)) {
      // A redirection may touch the word before it, unless that word is its descriptor.
      if (this.sees(HARMLESS_OUTPUT) && !/^\d*$|\}$/.test(text)) break;
      const isUnquotedExpansion = this.line[this.at] === "$";
      const piece = this.piece(depth);
      if (piece === undefined) return undefined;
      text += piece;
      splits ||= isUnquotedExpansion;
    }
    if (this.at === start) return undefined;
    // What is split off an expansion may start with anything.
    return splits && !isAssignment ? SOME_WORDS + text : text;
  }

  private piece(depth: number): string | undefined {
    if (this.skip('"')) return this.doubleQuoted(depth);
    if (this.skip("<(")) return this.list(depth + 1) ? `/dev/fd/${SOME_TEXT}` : undefined;
    return (
      this.take(PLAIN) ??
      this.take(SINGLE_QUOTED)?.slice(1, -1) ??
      this.take(ESCAPED)?.slice(1) ??
      (this.take(PATTERN) ? SOME_WORDS : this.expansion(depth))
    );
  }

  private doubleQuoted(depth: number): string | undefined {
    let text = "";
    while (!this.skip('"')) {
      const piece = this.take(QUOTED_PLAIN) ?? this.take(ESCAPED)?.slice(1) ?? this.expansion(depth);
      if (piece === undefined) return undefined;
      text += piece;
    }
    return text;
  }

  private expansion(depth: number): string | undefined {
    if (this.take(VARIABLE)) return SOME_TEXT;
    return this.skip("$(") && !this.skip("(") && this.list(depth + 1) ? SOME_TEXT : undefined;
  }

  private sees(pattern: RegExp): boolean {
    pattern.lastIndex = this.at;
    return pattern.test(this.line);
  }

  private take(pattern: RegExp): string | undefined {
    if (!this.sees(pattern)) return undefined;
    const text = this.line.slice(this.at, pattern.lastIndex);
    this.at = pattern.lastIndex;
    return text;
  }

  private skip(text: string): boolean {
    const isNext = this.line.startsWith(text, this.at);
    if (isNext) this.at += text.length;
    return isNext;
  }
}

function isInert(assignment: string): boolean {
  return INERT_NAME.test(assignment.split("=", 1)[0] ?? "") || NO_PAGER.test(assignment);
}
