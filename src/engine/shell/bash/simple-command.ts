import type { Assignment, Command, CommandArgument } from "unbash";
import { derivedFrom } from "../holes";
import type { Value } from "../scope";
import { type ProgramResult, type Shell, SILENT } from "../shell";
import { runBuiltinOrProgram } from "./builtins";
import { withRedirects } from "./redirects";
import { expandText, expandWords } from "./words";

const DECLARES_LOCALS = new Set(["local", "declare", "typeset"]);

export function runSimpleCommand(command: Command, shell: Shell): ProgramResult {
  // It may stand in a substitution among another command's words.
  const { hasOpenWord } = shell.line;
  shell.line.hasOpenWord = false;
  try {
    return expandAndRun(command, shell);
  } finally {
    shell.line.hasOpenWord = hasOpenWord;
  }
}

function expandAndRun({ name, prefix, args, redirects }: Command, shell: Shell): ProgramResult {
  const assignments = prefix.filter((item) => item.type === "Assignment");
  const argv = name ? [name, ...args].flatMap((arg) => expandArgument(arg, name.value, shell)) : [];
  const [program, ...rest] = argv;

  if (program === undefined) {
    for (const assignment of assignments) shell.scope.set(assignment.name, assignedValue(assignment, shell));
    // `$(< file)` is the file's content.
    const isRead = redirects.some(({ operator }) => operator === "<");
    return withRedirects(redirects, shell, ({ stdin }) => (isRead ? { output: stdin.readAll() } : SILENT));
  }

  const call = (caller: Shell) =>
    caller.scope.functionNamed(program)?.(rest, caller) ?? runBuiltinOrProgram(argv, caller);
  const callWithAssignments = (caller: Shell) => {
    for (const assignment of assignments) {
      caller.scope.setLocal(assignment.name, assignedValue(assignment, caller));
      caller.scope.export(assignment.name);
    }
    return call(caller);
  };
  const outcome = withRedirects(redirects, shell, (redirected) =>
    assignments.length === 0 ? call(redirected) : redirected.withLocals([], callWithAssignments),
  );
  shell.scope.set("_", argv.slice(-1));
  return outcome;
}

/** The parser hands `export`, `local` and their like whole assignments. An array is set here, as no word can hold it. */
function expandArgument(arg: CommandArgument, program: string, shell: Shell): string[] {
  if (arg.type === "Word") return expandWords([arg], shell);
  const value = assignedValue(arg, shell);
  if (arg.value.type === "Word" && !arg.index) return [`${arg.name}=${value[0]}`];
  if (DECLARES_LOCALS.has(program)) shell.scope.setLocal(arg.name, value);
  else shell.scope.set(arg.name, value);
  return [];
}

function assignedValue({ name, value, index, append }: Assignment, shell: Shell): Value {
  const before = append || index ? (shell.elements(name) ?? []) : [];
  shell.line.budget.spend(before.length);
  if (value.type === "ArrayValue") {
    const elements = before.concat(expandWords(value.elements, shell));
    return value.elements.some(({ text }) => text.startsWith("[")) ? [derivedFrom(elements)] : elements;
  }
  const text = expandText(value, shell);
  const position = index ? Number(expandText(index, shell)) : 0;
  if (!(position >= 0 && position <= before.length)) return [derivedFrom([...before, text])];
  return before.toSpliced(position, 1, append ? (before[position] ?? "") + text : text);
}
