import { derivedFrom, isKnown, SUSPECT } from "../holes";
import type { Budget } from "../limits";
import { quotedWords } from "../quoted-words";
import { isCloser, isOpener, type Token, tokenText } from "./tokens";

/** A string, or a list of them with any lists inside flattened. */
export type Value = string | readonly string[];

export interface Surroundings {
  readonly tokens: readonly Token[];
  readonly variables: ReadonlyMap<string, Value>;
  /** The hole that stands for whatever cannot be computed. */
  readonly unknown: string;
  readonly budget: Budget;
}

/** Functions and methods whose value is, for our purpose, what they are given. */
const TRANSPARENT = /^(str|String|toString|Path|list|tuple|quote|which|strip|trim|dedent)$/;
const OWN_PROGRAM = new Map([
  ["executable", "python"],
  ["execPath", "node"],
]);
const CHOICE = /^(if|else|unless|or|and|for|[?:|&])$/;
/** No ordinary call is longer, and stopping here keeps nested calls from being read once for each level. */
const LONGEST_EXPRESSION = 200;

/** Computes a call's arguments or an assignment's value: strings, lists, variables, concatenation and formatting. */
export class Expression {
  /** Keyword arguments, and the entries of objects. */
  readonly named = new Map<string, Value>();
  private readonly end: number;

  constructor(
    private readonly around: Surroundings,
    private at: number,
  ) {
    this.end = Math.min(at + LONGEST_EXPRESSION, around.tokens.length);
  }

  /** A call's positional arguments, with or without brackets. */
  arguments(): Value[] {
    return this.items(this.takes("("));
  }

  value(isBracketed = false): Value {
    const choices: (Value | undefined)[] = [undefined];
    for (let mark = this.peek("mark"); this.at < this.end; mark = this.peek("mark")) {
      if (mark === "," || mark === ";" || isCloser(mark) || (mark === "\n" && !isBracketed)) break;
      if (CHOICE.test(mark || this.peek("name"))) {
        this.at++;
        // What stands before a question mark is the condition.
        if (mark === "?") choices.pop();
        choices.push(undefined);
      } else if (this.takes("%")) {
        choices.push(this.formatted(choices.pop() ?? "", /%[sdr]/g, wordsOf(this.operand())));
      } else if (mark && !isOpener(mark)) {
        this.at++;
        if (mark === "/") choices.push(concatenated(choices.pop(), mark));
      } else {
        choices.push(this.paidFor(concatenated(choices.pop(), this.operand())));
      }
    }
    const possible = choices.filter((choice) => choice !== undefined);
    const texts = possible.filter((choice) => typeof choice === "string").filter(isKnown);
    return texts.length > 1 ? derivedFrom(texts) : mostTelling(possible);
  }

  private items(isBracketed: boolean): Value[] {
    const items: Value[] = [];
    do {
      while (isBracketed && this.takes("\n"));
      const key = this.peek("name") || this.peek("string");
      const isNamed = key !== "" && /^(=>?|:)$/.test(this.peek("mark", 1));
      if (isNamed) this.at += 2;
      const value = this.value(isBracketed);
      if (isNamed) this.named.set(key, value);
      else items.push(value);
    } while (this.takes(",") || (isBracketed && this.takes(";")));
    if (isBracketed) this.at++;
    return items;
  }

  private operand(): Value {
    let value = this.primary();
    for (;;) {
      const method = this.peek("mark") === "." ? this.peek("name", 1) : "";
      // In Perl and PHP, a dot before a variable concatenates.
      if (method !== "" && !method.startsWith("$")) {
        this.at += 2;
        value = this.paidFor(this.member(value, method));
      } else if (this.takes("[")) {
        this.items(true);
        value = undefined;
      } else {
        return value ?? this.around.unknown;
      }
    }
  }

  private primary(): Value | undefined {
    const token = this.at < this.end ? this.around.tokens[this.at++] : undefined;
    if (token?.kind === "string") return token.text;
    if (token?.kind === "name") {
      return this.peek("mark") === "(" ? this.member(undefined, token.text) : this.around.variables.get(token.text);
    }
    if (!isOpener(tokenText(token, "mark"))) return undefined;
    const items = this.items(true);
    return token?.text === "(" && items.length === 1 ? items[0] : items.flat();
  }

  /** `owner.name`, called or not. A module, like any owner we do not know, is undefined. */
  private member(owner: Value | undefined, name: string): Value | undefined {
    const args = this.takes("(") ? this.items(true) : [];
    const [first = []] = args;
    if (TRANSPARENT.test(name)) return owner ?? args[0];
    if (name === "split")
      return wordsOf(owner ?? (args[0] === " " ? undefined : args[0]) ?? this.around.unknown).flatMap(quotedWords);
    if (name === "concat") return args.reduce(concatenated, owner ?? this.around.unknown);
    if (name === "format" && owner) return this.formatted(owner, /\{\w*\}/g, args.flat());
    if (name !== "join") return OWN_PROGRAM.get(name);
    if (owner === undefined) return this.joined(args.flat(), "/");
    return typeof owner === "string" ? this.joined(first, owner) : this.joined(owner, first);
  }

  private joined(list: Value, separator: Value): string {
    const glue = wordsOf(separator).join("");
    this.around.budget.spend(wordsOf(list).length * glue.length);
    return wordsOf(list).join(glue);
  }

  private formatted(template: Value, field: RegExp, values: readonly string[]): Value {
    let next = 0;
    return this.paidFor(
      wordsOf(template)
        .join(" ")
        .replace(field, () => values[next++] ?? this.around.unknown),
    );
  }

  private paidFor<Paid extends Value | undefined>(value: Paid): Paid {
    this.around.budget.spend(value?.length ?? 0);
    return value;
  }

  private peek(kind: Token["kind"], ahead = 0): string {
    return this.at < this.end ? tokenText(this.around.tokens[this.at + ahead], kind) : "";
  }

  private takes(mark: string): boolean {
    const isNext = this.peek("mark") === mark;
    if (isNext) this.at++;
    return isNext;
  }
}

export function wordsOf(value: Value): readonly string[] {
  return typeof value === "string" ? [value] : value;
}

export function concatenated(left: Value | undefined, right: Value): Value {
  if (left === undefined) return right;
  return typeof left === "string" && typeof right === "string" ? left + right : wordsOf(left).concat(right);
}

/** Of the values something may have, the one that spells a worktree operation, or else the first. */
export function mostTelling(choices: readonly Value[]): Value {
  const telling = choices.length > 1 ? choices.find((choice) => derivedFrom(wordsOf(choice)) === SUSPECT) : undefined;
  return telling ?? choices[0] ?? [];
}
