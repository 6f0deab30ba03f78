import { derivedFrom } from "./holes";

/** A variable's elements: one for a scalar, none once it is unset. */
export type Value = readonly string[];
export type Jump = "exit" | "return" | "break" | "continue";

const FOLDER_VARIABLES = ["PWD", "OLDPWD", "DIRSTACK"];

/** What a shell remembers. A child holds only its own changes, so a subshell or a branch costs nothing to start. */
export class Scope<Program> {
  private readonly variables = new Map<string, Value>();
  private readonly functions = new Map<string, Program | undefined>();
  private readonly locals = new Set<string>();
  private readonly exports = new Set<string>();
  /** Set once the commands that follow are certain to be skipped. */
  jump: Jump | undefined;

  constructor(private readonly parent?: Scope<Program>) {}

  get(name: string): Value | undefined {
    return this.variables.get(name) ?? this.parent?.get(name);
  }

  set(name: string, value: Value): void {
    this.variables.set(name, value);
  }

  setLocal(name: string, value: Value): void {
    this.locals.add(name);
    this.set(name, value);
  }

  export(name: string, value?: Value): void {
    this.exports.add(name);
    if (value) this.set(name, value);
  }

  isExported(name: string): boolean {
    return this.exports.has(name) || (this.parent?.isExported(name) ?? false);
  }

  functionNamed(name: string): Program | undefined {
    return this.functions.has(name) ? this.functions.get(name) : this.parent?.functionNamed(name);
  }

  define(name: string, body: Program | undefined): void {
    this.functions.set(name, body);
  }

  /** Takes over what a finished call changed, but for its locals. */
  absorb(call: Scope<Program>): void {
    for (const [name, value] of call.variables) if (!call.locals.has(name)) this.set(name, value);
    for (const name of call.exports) if (!call.locals.has(name)) this.export(name);
    for (const [name, body] of call.functions) this.define(name, body);
    this.jump = call.jump;
  }

  /** Takes over what is true whichever of `branches` ran. A variable they disagree on becomes unknown. */
  join(branches: readonly Scope<Program>[]): void {
    const arriving = branches.filter(({ jump }) => jump !== "exit");
    const candidates = new Map<string, Value[]>();
    for (const branch of arriving) {
      for (const [name, value] of branch.variables) candidates.getOrInsert(name, []).push(value);
      for (const [name, body] of branch.functions) this.define(name, body);
      for (const name of branch.locals) this.locals.add(name);
      for (const name of branch.exports) this.export(name);
    }
    for (const [name, values] of candidates) {
      const before = values.length < arriving.length ? (this.get(name) ?? []) : undefined;
      this.set(name, agreed(before ? [before, ...values] : values));
    }
    const jump = branches[0]?.jump;
    if (branches.every((branch) => branch.jump === jump)) this.jump = jump;
  }

  /** Joins the commands after an `&&`. They may not have run, but a line that says `cd` there means to arrive. */
  joinLikely(branch: Scope<Program>): void {
    for (const name of branch.jump ? [] : FOLDER_VARIABLES) {
      const value = branch.variables.get(name);
      if (value) this.set(name, value);
    }
    this.join([branch, new Scope(this)]);
  }
}

function agreed(values: readonly Value[]): Value {
  const [first = []] = values;
  const same = (value: Value) => value.length === first.length && value.every((text, index) => text === first[index]);
  return values.every(same) ? first : [derivedFrom(values.flat())];
}
