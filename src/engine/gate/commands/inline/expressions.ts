import { UNKNOWN } from "../holes";
import type { Budget } from "../limits";
import type { Token } from "./tokens";

const OPENERS = new Set(["(", "[", "{"]);
const CLOSERS = new Set([")", "]", "}"]);
/** Functions whose value is, for our purpose, their argument. */
const TRANSPARENT = new Set(["split", "str", "String", "Path", "list", "quote"]);
/** No ordinary call is longer, and stopping here keeps nested calls from being read once for each level. */
const LONGEST_EXPRESSION = 200;

/** Reads a call's arguments or an assignment's value: strings, lists, variables and concatenation. */
export class Expression {
  /** The positional values, with lists flattened. */
  readonly words: string[] = [];
  cwd: string | undefined;

  private word: string | undefined;
  private depth = 0;
  /** The keyword argument or object key whose value is being read. */
  private key: { name: string; depth: number } | undefined;

  constructor(
    private readonly tokens: readonly Token[],
    private at: number,
    private readonly variables: ReadonlyMap<string, string[]>,
    private readonly budget: Budget,
  ) {
    const isBracketed = this.markAt(at - 1) === "(";
    for (const end = at + LONGEST_EXPRESSION; this.at < end && this.depth >= 0; ) {
      const token = tokens[this.at++];
      const endsStatement = token?.kind === "mark" && (token.text === ";" || token.text === "\n");
      if (!token || (endsStatement && this.depth === 0 && !isBracketed)) break;
      this.read(token, end);
    }
    this.endWord();
  }

  private read({ kind, text }: Token, end: number): void {
    const next = this.markAt(this.at);
    if (kind === "mark") {
      this.readMark(text);
    } else if (next === "=" || next === ":" || next === "=>") {
      this.key ??= { name: text, depth: this.depth };
    } else if (kind !== "name") {
      const isTemplate = next === "%" || this.tokens[this.at + 1]?.text === "format";
      this.add([isTemplate ? text.replace(/%[sd]|\{\w*\}/g, UNKNOWN) : text]);
    } else if (this.word !== undefined && this.markAt(this.at - 2) === "." && !text.startsWith("$")) {
      // A method of the value before it, such as `.split(" ")`.
      this.skipBrackets(end);
    } else if (next === "." && !this.variables.has(text) && this.tokens[this.at + 1]?.kind === "name") {
      this.readQualified(end);
    } else if (!TRANSPARENT.has(text)) {
      this.add((next === "(" || next === "[" ? undefined : this.variables.get(text)) ?? [UNKNOWN]);
      this.skipBrackets(end);
    }
  }

  /** `shlex.split(...)` or `os.path.join(...)`, of which only the last name counts. */
  private readQualified(end: number): void {
    while (this.at < end && this.markAt(this.at) === ".") this.at += 2;
    if (TRANSPARENT.has(this.tokens[this.at - 1]?.text ?? "")) return;
    this.add([UNKNOWN]);
    this.skipBrackets(end);
  }

  private readMark(mark: string): void {
    if (mark === "[") this.endWord();
    if (OPENERS.has(mark)) this.depth++;
    if (mark !== "," && !CLOSERS.has(mark)) return;
    const endsValue = this.key !== undefined && this.key.depth >= this.depth;
    if (mark !== ")" || endsValue) this.endWord();
    if (endsValue) this.key = undefined;
    if (mark !== ",") this.depth--;
  }

  private add(words: readonly string[]): void {
    for (const [index, text] of words.entries()) {
      if (index > 0) this.endWord();
      this.budget.spend(text.length + 1);
      this.word = (this.word ?? "") + text;
    }
  }

  private endWord(): void {
    const key = this.key?.name ?? "args";
    if (this.word === undefined) return;
    if (key === "args" || key === "cmd") this.words.push(this.word);
    else if (key === "cwd" || key === "chdir") this.cwd = this.word;
    this.word = undefined;
  }

  private skipBrackets(end: number): void {
    for (let open = 0; this.at < end && (open > 0 || this.markAt(this.at) === "(" || this.markAt(this.at) === "["); ) {
      const mark = this.markAt(this.at++);
      open += Number(OPENERS.has(mark)) - Number(CLOSERS.has(mark));
    }
  }

  private markAt(index: number): string {
    const token = this.tokens[index];
    return token?.kind === "mark" ? token.text : "";
  }
}
