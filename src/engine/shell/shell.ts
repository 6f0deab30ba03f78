import path from "node:path";
import type { CompoundList, ParsedScript } from "unbash";
import { fromGitBash } from "../platform/paths";
import { BELOW, derivedFrom, GLOB, hasHole, isKnown, known, UNKNOWN } from "./holes";
import { Input } from "./input";
import type { Budget } from "./limits";
import type { Dialect, Operation, ReadContext, RefChange, WorktreeOperation } from "./operations";
import type { GitStep, Place, Risk } from "./risks";
import { CONTENTS, placeOf } from "./risks";
import { Scope, type Value } from "./scope";

export interface ProgramResult {
  /** Whether the command succeeds, when that is certain. */
  ok?: boolean | undefined;
  output: string;
}

/** What a program would do, given the arguments after its name. */
export type Program = (args: string[], shell: Shell) => ProgramResult;

export const SILENT: ProgramResult = { output: "" };
export const UNREADABLE: ProgramResult = { output: `${UNKNOWN}\n` };
export const PATHS_BELOW: ProgramResult = { output: `${BELOW}\n` };

/** What every shell of one command line shares. */
export interface Line {
  readonly context: ReadContext;
  readonly budget: Budget;
  readonly operations: Operation[];
  readonly risks: Risk[];
  /** The content of each file the line has written. */
  readonly files: Map<string, string>;
  /** What the line has set with `git config`. */
  readonly gitConfig: Map<string, string>;
  readonly gitLookUps: Map<string, string | undefined>;
  refChanges: readonly RefChange[];
  /** Traps, which see the variables as the line leaves them. */
  readonly atExit: (() => void)[];
  readonly readers: Record<Dialect, (code: string, shell: Shell) => ProgramResult>;
  readonly runProgram: Program;
  readonly runList: (list: CompoundList | ParsedScript, shell: Shell) => ProgramResult;
  /** Some variable may not hold what we think: the line has run code we cannot read, or we assumed a default. */
  guessed: boolean;
  /** The command being read has an unknown word that may become several, as an unquoted one does. */
  hasOpenWord: boolean;
  /** What its git commands have done so far, which changes what a later one would take. */
  readonly soFar: Set<GitStep>;
  /** The patterns that stand for what a `find` selects, each with whether it covers more than that. */
  readonly searches: Map<string, { isRough: boolean }>;
}

const STANDARD_INPUT = new Set(["-", "/dev/stdin", "/dev/fd/0", "/proc/self/fd/0"]);
const DEVICE = /^\/dev\/(null|tty|std(out|err)|fd\/\d+)$/;
const WORK_PER_WORD = 4;
/** No system takes a longer one, and the limit keeps a line of many `cd`s linear. */
const LONGEST_PATH = 4096;

/** A shell that runs nothing: it follows commands and records what they would do. */
export class Shell {
  constructor(
    readonly line: Line,
    readonly scope: Scope<Program>,
    readonly stdin: Input,
    /** The commands it is given may run any number of times. */
    readonly repeats: boolean,
  ) {}

  /** A copy whose variables and folder are its own. */
  fork(): Shell {
    return new Shell(this.line, new Scope(this.scope), this.stdin, this.repeats);
  }

  fed(text: string): Shell {
    return new Shell(this.line, this.scope, new Input(text), this.repeats);
  }

  repeating(): Shell {
    return new Shell(this.line, this.scope, this.stdin, true);
  }

  /** A fork that stands in `folder`. */
  inside(folder: string): Shell {
    const child = this.fork();
    child.moveTo(folder);
    return child;
  }

  /** Runs `body` with variables that last only as long as it does. */
  withLocals(locals: Iterable<[string, Value]>, body: (shell: Shell) => ProgramResult): ProgramResult {
    const call = this.fork();
    for (const [name, value] of locals) call.scope.setLocal(name, value);
    const outcome = body(call);
    this.scope.absorb(call.scope);
    return outcome;
  }

  /** Starts a program, as `exec` would: functions, aliases and builtins play no part. */
  run(argv: string[]): ProgramResult {
    this.spendOn(argv);
    return this.line.runProgram(argv, this);
  }

  /** Starts a program on behalf of another. */
  launch(argv: string[]): ProgramResult {
    return this.line.budget.nested(() => this.run(argv));
  }

  /** Follows bash that is already parsed, such as the body of a loop or of a substitution. */
  runList(list: CompoundList | ParsedScript): ProgramResult {
    return this.line.runList(list, this);
  }

  evaluate(code: string, dialect: Dialect = "bash"): ProgramResult {
    this.line.budget.spend(code.length);
    return { output: this.line.budget.nested(() => this.line.readers[dialect](code, this)).output };
  }

  /** `sh -c code name args...` */
  runScript(code: string, [name = "sh", ...args]: readonly string[] = []): ProgramResult {
    const child = this.fork();
    child.scope.set("0", [name]);
    child.scope.set("@", args);
    return child.evaluate(code);
  }

  /** The outcome of a program whose output depends on its arguments, input and files in a way we cannot follow. */
  filtered(args: readonly string[]): ProgramResult {
    const written = this.line.files.size === 0 ? [] : args.map((arg) => this.line.files.get(this.resolve(arg)) ?? "");
    this.spendOn(written);
    return { output: `${derivedFrom([this.stdin.hole, ...args, ...written])}\n` };
  }

  spendOn(words: readonly string[]): void {
    this.line.budget.spend(words.reduce((work, word) => work + word.length + WORK_PER_WORD, 0));
  }

  /** Undefined when neither the line nor the environment sets it. */
  elements(name: string): Value | undefined {
    const inherited = this.line.context.env[name];
    return this.scope.get(name) ?? (typeof inherited === "string" ? [inherited] : undefined);
  }

  variable(name: string): string | undefined {
    return this.elements(name)?.[0];
  }

  /** A variable as a program started from here would see it. */
  exported(name: string): string | undefined {
    return this.scope.isExported(name) || name in this.line.context.env ? this.variable(name) : undefined;
  }

  /** Whether a comparison may rule a branch out. In a loop it may not: a later round can see other values. */
  get trustsValues(): boolean {
    return !this.repeats && !this.line.guessed;
  }

  get cwd(): string {
    return this.variable("PWD") ?? UNKNOWN;
  }

  moveTo(folder: string): void {
    const destination = this.resolve(folder);
    this.scope.set("OLDPWD", [this.cwd]);
    this.scope.set("PWD", [hasHole(destination) ? this.unreadFolder(folder) : destination]);
  }

  /** An absolute path, or text with a hole. */
  resolve(file: string): string {
    const base = path.isAbsolute(file) ? "" : this.cwd;
    if (base.length + file.length > LONGEST_PATH) return UNKNOWN;
    // Normalising could drop a hole along with a `..`, so one is put back.
    return hasHole(base) || hasHole(file) ? UNKNOWN + path.normalize(file) : path.resolve(base, fromGitBash(file));
  }

  /** Undefined unless the line itself wrote the file. */
  readFile(file: string): string | undefined {
    if (STANDARD_INPUT.has(file)) return this.stdin.readAll();
    if (file === "/dev/null") return "";
    return this.line.files.size === 0 ? undefined : this.line.files.get(this.resolve(file));
  }

  writeFile(file: string, content: string = UNKNOWN): void {
    const target = this.resolve(file);
    this.line.budget.spend(content.length);
    this.line.files.set(target, content);
    this.reportWrite(file, known(content));
    if (file === "" || DEVICE.test(file)) return;
    if (hasHole(target)) this.risk({ kind: "write", ...this.place(file) });
    else this.risk({ kind: "discard", ...this.place(file), followsLink: true, takes: CONTENTS, onlyFiles: true });
  }

  appendFile(file: string, content: string): void {
    this.line.files.set(this.resolve(file), (this.readFile(file) ?? UNREADABLE.output) + content);
    this.reportWrite(file, undefined);
  }

  remove(file: string, recursive: boolean): void {
    if (file === "") return;
    const link = recursive && /\/\.?$/.test(file) ? { followsLink: true } : {};
    this.reportRemoval(file, recursive, link);
    this.risk({ kind: "discard", ...this.place(file), ...link, takes: CONTENTS, onlyFiles: !recursive });
  }

  move(file: string, destination: string, overwrites = true): void {
    this.reportRemoval(file, true);
    this.riskMove(file, destination, overwrites);
  }

  riskMove(file: string, destination: string, overwrites: boolean): void {
    this.risk({ kind: "move", from: this.place(file), to: this.place(destination), overwrites });
  }

  risk(risk: Risk): void {
    this.line.risks.push(risk);
  }

  report(operation: Operation): void {
    this.line.operations.push(operation);
  }

  /** Something runs that we cannot read, and it was made from the words of a worktree operation. */
  reportSuspicion(): ProgramResult {
    this.repeating().reportWorktree("unknown");
    return UNREADABLE;
  }

  reportWorktree(action: WorktreeOperation["action"], details: Partial<WorktreeOperation> = {}): void {
    const unread = { target: undefined, path: undefined, branch: undefined };
    this.report({ kind: "worktree", action, dir: known(this.cwd), ...unread, repeats: this.repeats, ...details });
  }

  private place(file: string): Place {
    const place = placeOf(file.length > LONGEST_PATH ? UNKNOWN : fromGitBash(file), this.cwd, this.line.context.cwd);
    const search = this.line.searches.get(this.resolve(file));
    return search && place.pattern ? { ...place, matchesDots: true, isGuess: search.isRough } : place;
  }

  /** Its path, as far as the start of it can be read. */
  private unreadFolder(folder: string): string {
    const { path: above, nameStart = "", isAnywhere } = this.place(folder);
    return isAnywhere || above.length > LONGEST_PATH ? UNKNOWN : path.join(above, nameStart + UNKNOWN);
  }

  private reportRemoval(file: string, recursive: boolean, link: Pick<Place, "followsLink"> = {}): void {
    const target = this.resolve(file);
    if (file === "" || hasHole(target)) return;
    this.report({ kind: "remove", path: target.replaceAll(GLOB, ""), glob: !isKnown(target), recursive, ...link });
  }

  private reportWrite(file: string, content: string | undefined): void {
    const target = this.resolve(file);
    if (file === "" || DEVICE.test(file) || hasHole(target)) return;
    this.report({ kind: "write", path: target.replaceAll(GLOB, ""), content });
  }
}

export function combined(outcomes: readonly ProgramResult[]): ProgramResult {
  return { output: outcomes.reduce((all, { output }) => all + output, "") };
}

/** The outcome of commands that may or may not have run. */
export function uncertain({ output }: ProgramResult): ProgramResult {
  return output === "" ? SILENT : { output: `${derivedFrom([output])}\n` };
}
