import { defineFunction } from "../bash/compound";
import { UNKNOWN } from "../holes";
import type { ProgramResult, Shell } from "../shell";
import { bind } from "./parameters";
import { bareText, type Command, type Pipeline, variableName } from "./syntax";

/** `function Name($a) { ... }` or `function Name { param($a) ... }`, given the words after the keyword. */
export function declareFunction(
  [name, ...rest]: Command,
  shell: Shell,
  runBlock: (block: Pipeline[], shell: Shell) => ProgramResult,
): void {
  const body = rest.at(-1)?.pieces[0];
  if (!body || !("block" in body)) return;
  const opening = body.block[0]?.[0] ?? [];
  const list = (bareText(opening[0])?.toLowerCase() === "param" ? opening[1] : rest[0])?.pieces[0];
  const pieces = list && "group" in list ? list.group.flat(2).flatMap((word) => word.pieces) : [];
  const parameters = pieces.flatMap((piece) => ("variable" in piece ? [piece.variable.toLowerCase()] : []));

  defineFunction(bareText(name)?.toLowerCase() ?? "", shell, (call) => {
    const args = call.elements("@") ?? [];
    call.line.budget.spend(parameters.length * (parameters.length + args.length));
    const given = bind(args, parameters);
    for (const parameter of parameters) call.scope.setLocal(variableName(parameter), given.get(parameter) ?? [UNKNOWN]);
    return runBlock(body.block, call);
  });
}
