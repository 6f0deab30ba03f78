import { derivedFrom, SUSPECT } from "../holes";
import type { Budget } from "../limits";
import type { Shell } from "../shell";
import { type Definition, definitionAt } from "./definitions";
import { spellsOperation } from "./evidence";
import { concatenated, Expression, mostTelling, type Surroundings, type Value, wordsOf } from "./expressions";
import { type Syntax, type Token, tokensOf, tokenText } from "./tokens";

export interface Language extends Syntax {
  /** Code that lacks this can neither start a process nor remove a folder, and is not read. */
  capable: RegExp;
  /** The functions that start a process. */
  starts: RegExp;
}

const REMOVES = /^(rmtree|rmSync|rm_rf?|remove_tree)$/;
const REPEATS = /^(for|foreach|forEach|while|until|each|map|times)$/;
const EXTENDS = /^(append|extend|push)$/;

/** Finds the commands that code in a scripting language hands to a process call. Strings used otherwise are only text. */
export function readInlineCode(code: string, inputs: string[], language: Language, shell: Shell): void {
  shell.spendOn([code]);
  if (code.trim() === SUSPECT) shell.reportSuspicion();
  if (!language.capable.test(code)) return;

  const tokens = tokensOf(code, language);
  // The words may reach a call in a way we do not follow, such as a loop or the script's own arguments.
  const unknown = spellsOperation(tokens) ? SUSPECT : derivedFrom(inputs);
  const hasLoop = tokens.some((token) => REPEATS.test(tokenText(token, "name")));
  new Script(tokens, unknown, shell.line.budget, language).run((hasLoop ? shell.repeating() : shell).fork());
}

class Script implements Surroundings {
  readonly variables = new Map<string, Value>();
  private readonly functions = new Map<string, Definition>();
  private readonly called = new Set<Definition>();
  private readonly running = new Set<Definition>();
  /** Other names for a function that starts a process. */
  private readonly starters = new Set<string>();
  /** Variables that hold a regular expression, whose `exec` starts nothing. */
  private readonly patterns = new Set<string>();

  constructor(
    readonly tokens: readonly Token[],
    readonly unknown: string,
    readonly budget: Budget,
    private readonly language: Language,
  ) {}

  run(shell: Shell): void {
    this.read(0, this.tokens.length, shell);
    // A function may be called where we cannot see: as a callback, say.
    for (const definition of this.functions.values()) {
      if (!this.called.has(definition)) this.call(definition, [], shell.repeating());
    }
  }

  private read(from: number, to: number, shell: Shell): void {
    for (let at = from; at < to; at++) {
      if (this.tokens[at]?.kind === "command") this.start("", at + 1, shell);
      if (this.name(at) === "") continue;
      const definition = definitionAt(this.tokens, at);
      if (definition) {
        this.budget.spend(definition.to - at);
        this.functions.set(definition.name, definition);
        at = definition.to - 1;
      } else if (this.mark(at + 1) === "=" || this.mark(at + 1) === "+=") {
        this.assign(at);
      } else {
        this.use(at, shell);
      }
    }
  }

  private assign(at: number): void {
    const name = this.name(at);
    const before = this.mark(at - 1) === "\n" ? this.mark(at - 2) : this.mark(at - 1);
    const isKeywordArgument = before === "(" || before === ",";
    if (isKeywordArgument) return;
    if (this.tokens[at + 2]?.kind === "pattern" || this.name(at + 3) === "RegExp") this.patterns.add(name);
    const value = new Expression(this, at + 2).value();
    if (this.mark(at + 1) === "+=") this.extend(name, value);
    // An indented assignment may lie in a branch that is not taken.
    else if (this.tokens[at]?.indent) this.variables.set(name, mostTelling([value, this.variables.get(name) ?? []]));
    else this.variables.set(name, value);
  }

  private extend(name: string, value: Value): void {
    const before = this.variables.get(name) ?? this.unknown;
    if (typeof before !== "string") this.budget.spend(before.length);
    this.variables.set(name, concatenated(before, value));
  }

  private use(at: number, shell: Shell): void {
    const name = this.name(at);
    const isMethod = this.mark(at - 1) === ".";
    const isCall = this.mark(at + 1) === "(" || (this.mark(at + 1) === "" && this.name(at + 1) !== "as");
    const startsProcess = this.language.starts.test(name) || this.starters.has(name);
    const definition = isMethod && startsProcess ? undefined : this.functions.get(name);
    const args = () => new Expression(this, at + 1).arguments();

    if (!isCall) {
      if (startsProcess) this.rename(at);
    } else if (definition) {
      if (this.budget.affordsRounds(1, definition.to - definition.from)) this.call(definition, args(), shell);
      else this.called.delete(definition);
    } else if (startsProcess) {
      const isPatternMethod = this.tokens[at - 2]?.kind === "pattern" || this.patterns.has(this.name(at - 2));
      if (!(isMethod && isPatternMethod)) this.start(name, at + 1, shell);
    } else if (isMethod && EXTENDS.test(name)) {
      this.extend(this.name(at - 2), args().flat());
    } else if (REMOVES.test(name)) {
      shell.remove(args().flat()[0] ?? "", true);
    } else if (name === "chdir") {
      shell.moveTo(args().flat()[0] ?? ".");
    } else if (name === "for") {
      this.variables.delete(this.name(at + 1) || this.name(at + 3));
    }
  }

  /** `system as sh`, `{ exec: sh }`, `sh = os.system` and `sh = promisify(cp.exec)`. */
  private rename(at: number): void {
    if (this.name(at + 1) === "as" || this.mark(at + 1) === ":") this.starters.add(this.name(at + 2));
    let back = at;
    while (back > at - 20 && !/^[=;,\n{]$/.test(this.mark(back))) back--;
    if (this.mark(back) === "=" && this.mark(at + 1) !== ".") this.starters.add(this.name(back - 1));
  }

  private call(definition: Definition, args: Value[], shell: Shell): void {
    if (this.running.has(definition)) return;
    const { parameters, from, to } = definition;
    const shadowed = parameters.map(({ name }) => this.variables.get(name));
    const bind = (valueAt: (index: number) => Value | undefined) => {
      for (const [index, { name }] of parameters.entries()) {
        const value = valueAt(index);
        if (value === undefined) this.variables.delete(name);
        else this.variables.set(name, value);
      }
    };
    bind((index) => (parameters[index]?.takesRest && args.length > 0 ? args.slice(index).flat() : args[index]));
    this.called.add(definition);
    this.running.add(definition);
    this.budget.nested(() => this.read(from, to, shell));
    this.running.delete(definition);
    bind((index) => shadowed[index]);
  }

  private start(callee: string, at: number, caller: Shell): void {
    const expression = new Expression(this, at);
    const positional = expression.arguments().flat();
    const option = (...names: string[]) => names.map((name) => expression.named.get(name)).find(Boolean);
    const words = positional.concat(option("args", "cmd") ?? []);
    const [first = "", second, ...rest] = words;
    const input = option("input");
    const [cwd = "."] = wordsOf(option("cwd", "chdir") ?? []);
    const shell = (typeof input === "string" ? caller.fed(input) : caller).inside(cwd);

    // `execvp("git", ["git", ...])` names the program twice.
    if (/^(exec[lv]|posix_spawn)/.test(callee)) shell.launch([first, ...rest]);
    else if (second !== undefined && !/^\s*\S+\s/.test(first)) shell.launch(words);
    else shell.runScript(option("shell") ? words.join(" ") : first);
  }

  private name(index: number): string {
    return tokenText(this.tokens[index], "name");
  }

  private mark(index: number): string {
    return tokenText(this.tokens[index], "mark");
  }
}
