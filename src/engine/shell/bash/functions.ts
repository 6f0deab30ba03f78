import { quote } from "../../platform/text";
import { type ProgramResult, type Shell, UNREADABLE } from "../shell";

export function defineFunction(name: string, shell: Shell, body: (call: Shell) => ProgramResult): void {
  let active = 0;
  shell.scope.define(name, (args, caller) => {
    // One recursive call is read, as if in a loop. It stands for all the deeper ones.
    if (active > 1) return UNREADABLE;
    const { output } = (active++ ? caller.repeating() : caller).withLocals([["@", args]], body);
    active--;
    if (caller.scope.jump !== "exit") caller.scope.jump = undefined;
    return { output };
  });
}

/** An alias is read as a function that puts its text before the arguments. Inside it, the name means what it did. */
export function defineAlias(name: string, text: string, shell: Shell): void {
  const shadowed = shell.scope.functionNamed(name);
  shell.scope.define(name, function expand(args, caller) {
    caller.scope.define(name, shadowed);
    const outcome = caller.evaluate([text, ...args.map(quote)].join(" "));
    caller.scope.define(name, expand);
    return outcome;
  });
}
