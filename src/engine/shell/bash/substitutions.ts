import { type ArithmeticExpression, forEachChild, type ParsedScript, type SyntaxNode } from "unbash";
import { UNKNOWN } from "../holes";
import { TooComplex } from "../limits";
import type { Shell } from "../shell";

/** The value of `$(script)`. */
export function commandOutput(script: ParsedScript | undefined, shell: Shell): string {
  const output = outputOf(script, shell);
  let end = output.length;
  while (output[end - 1] === "\n") end--;
  return output.slice(0, end);
}

/** The value of `<(script)`: the name of a file that holds its output. */
export function processFile(script: ParsedScript | undefined, shell: Shell): string {
  const output = outputOf(script, shell);
  const file = `/dev/fd/${63 + shell.line.files.size}`;
  shell.line.files.set(shell.resolve(file), output);
  return file;
}

function outputOf(script: ParsedScript | undefined, shell: Shell): string {
  // The parser leaves a substitution unread only when it lies too deep.
  if (!script) throw TooComplex.nesting();
  return shell.line.budget.nested(() => shell.fork().runList(script)).output;
}

/**
 * Reads the substitutions inside something whose value is not computed, such as arithmetic, and forgets the variables
 * it may assign. A long sum is a deep tree, so this does not recurse.
 */
export function runEmbedded(root: SyntaxNode | undefined, shell: Shell): void {
  const pending = root ? [root] : [];
  for (const node of pending) {
    shell.line.budget.spend(1);
    const assigned = assignedBy(node);
    if (assigned?.type === "ArithmeticWord") shell.scope.set(assigned.value, [UNKNOWN]);
    if (node.type === "Script") outputOf(node, shell);
    else forEachChild(node, (child) => pending.push(child));
  }
}

function assignedBy(node: SyntaxNode): ArithmeticExpression | undefined {
  if (node.type === "ArithmeticUnary" && (node.operator === "++" || node.operator === "--")) return node.operand;
  return node.type === "ArithmeticBinary" && /^([^=!<>]?|<<|>>)=$/.test(node.operator) ? node.left : undefined;
}
