import type {
  ParameterDefaultOperation,
  ParameterExpansionPart,
  ParameterOperation,
  ParameterSliceOperation,
  SimpleExpansionPart,
  Word,
} from "unbash";
import { BELOW, derivedFrom, isKnown, staysBelow, UNKNOWN } from "../holes";
import type { Value } from "../scope";
import type { Shell } from "../shell";
import { removeMatch, replaceMatch } from "./patterns";
import { runEmbedded } from "./substitutions";

/** Expands the words inside `${...}`, which may hold parameters in turn. */
interface Expander {
  text(word: Word, shell: Shell): string;
  pattern(word: Word, shell: Shell): string;
}

/** The words of `$name` or `${...}` before they are split: one, unless the expansion is of a whole array. */
export function expandParameter(
  part: SimpleExpansionPart | ParameterExpansionPart,
  shell: Shell,
  expand: Expander,
): Value {
  if (part.type === "SimpleExpansion") {
    const name = part.text.slice(1);
    return asWords(lookUp(name, undefined, shell), name, shell);
  }
  return shell.line.budget.nested(() => {
    const { parameter, prefix, operation } = part;
    const index = part.index && expand.text(part.index, shell);
    const selector = index ?? parameter;
    let value = lookUp(parameter, index, shell);
    if (prefix === "#") return [lengthOf(value, isWhole(selector))];
    if (prefix === "!") value = (!isWhole(selector) && value?.[0] && lookUp(value[0], undefined, shell)) || [UNKNOWN];

    if (operation?.type === "Default") value = withDefault(value, operation, parameter, shell, expand);
    else if (operation?.type === "Slice")
      value = sliced(value ?? [UNKNOWN], operation, selector, parameter, shell, expand);
    else if (operation) value = (value ?? [UNKNOWN]).map(editor(operation, shell, expand));
    return asWords(value, selector, shell);
  });
}

export function fieldSeparators(shell: Shell): string {
  return shell.variable("IFS") ?? " \t\n";
}

function isWhole(selector: string): boolean {
  return selector === "@" || selector === "*";
}

function lookUp(name: string, index: string | undefined, shell: Shell): Value | undefined {
  const positional = shell.elements("@") ?? [];
  if (isWhole(name)) return positional;
  if (name === "#") return [lengthOf(positional, true)];
  if (/^[1-9]\d*$/.test(name)) return elementAt(positional, Number(name) - 1);
  const elements = shell.elements(name);
  if (!elements || isWhole(index ?? "")) return elements;
  return /^-?\d+$/.test(index ?? "0") ? elementAt(elements, Number(index ?? 0)) : [derivedFrom(elements)];
}

function elementAt(elements: Value, position: number): Value {
  // A final hole may stand for several words.
  const last = elements.at(-1);
  const element = elements.at(position) ?? (last !== undefined && !isKnown(last) ? derivedFrom([last]) : undefined);
  return element === undefined ? [] : [element];
}

function asWords(value: Value | undefined, selector: string, shell: Shell): Value {
  if (!value) return [unseenValue(selector)];
  shell.line.budget.spend(value.length);
  return selector === "@" ? value : [value.join(selector === "*" ? fieldSeparators(shell).slice(0, 1) : " ")];
}

/** Of a variable that neither the line nor our environment sets. A client's sandbox sets TMPDIR for the shell alone. */
function unseenValue(name: string): string {
  if (name === "TMPDIR") return `/tmp/tmp.${BELOW}`;
  return holdsNumber(name) ? BELOW : UNKNOWN;
}

/** The shell's own variables that always hold one number. */
export function holdsNumber(name: string): boolean {
  return /^([$!?#]|RANDOM|SRANDOM|BASHPID|PPID|SECONDS|EPOCHSECONDS)$/.test(name);
}

function lengthOf(value: Value | undefined, isArray: boolean): string {
  if (!value?.every(isKnown)) return UNKNOWN;
  return String(isArray ? value.length : (value[0] ?? "").length);
}

/** A variable that neither the line nor the environment sets is taken to be unset. */
function withDefault(
  value: Value | undefined,
  { operator, operand }: ParameterDefaultOperation,
  name: string,
  shell: Shell,
  expand: Expander,
) {
  shell.line.guessed ||= value === undefined;
  const text = value?.join("");
  const isSet = operator.startsWith(":") ? Boolean(text) : Boolean(value?.length);
  const isCertain = text === undefined || text.length !== 1 || isKnown(text);
  if (operator.endsWith("?")) {
    runEmbedded(operand, shell);
    return value;
  }
  if (operator.endsWith("+")) {
    shell.line.guessed ||= !isCertain;
    return isSet ? [expand.text(operand, shell)] : [];
  }
  if (isSet && isCertain) return value;
  const fallback = expand.text(operand, shell);
  const result = [isCertain ? fallback : derivedFrom([text ?? "", fallback])];
  if (operator.endsWith("=")) shell.scope.set(name, result);
  return result;
}

function sliced(
  value: Value,
  slice: ParameterSliceOperation,
  selector: string,
  name: string,
  shell: Shell,
  expand: Expander,
): Value {
  const offset = Number(expand.text(slice.offset, shell));
  const length = slice.length ? Number(expand.text(slice.length, shell)) : Number.POSITIVE_INFINITY;
  if (Number.isNaN(offset) || Number.isNaN(length)) return [derivedFrom(value)];
  const end = length < 0 ? length : Math.min(length, Number.MAX_SAFE_INTEGER);
  if (isWhole(selector)) {
    const elements = isWhole(name) ? [UNKNOWN, ...value] : value;
    return (offset < elements.length ? elements.slice(offset) : elementAt(value, offset)).slice(0, end);
  }
  return value.map((text) => (isKnown(text) ? text.slice(offset).slice(0, end) : derivedFrom([text])));
}

function editor(operation: ParameterOperation, shell: Shell, expand: Expander): (text: string) => string {
  const edit = exactEditor(operation, shell, expand);
  const isPlain =
    operation.type === "Remove" || (operation.type === "Replace" && /^[\w.-]*$/.test(operation.replacement.text));
  return (text) => {
    if (isKnown(text)) return edit(text) ?? derivedFrom([text]);
    const hole = derivedFrom([text]);
    return isPlain && hole === UNKNOWN && staysBelow(text) ? BELOW : hole;
  };
}

function exactEditor(
  operation: ParameterOperation,
  shell: Shell,
  expand: Expander,
): (text: string) => string | undefined {
  switch (operation.type) {
    case "Remove": {
      const pattern = expand.pattern(operation.operand, shell);
      return (text) => removeMatch(text, pattern, operation.operator);
    }
    case "Replace": {
      const pattern = expand.pattern(operation.pattern, shell);
      const replacement = expand.text(operation.replacement, shell);
      return (text) => {
        shell.line.budget.spend(text.length * replacement.length);
        return replaceMatch(text, pattern, replacement, operation.operator);
      };
    }
    case "CaseModification": {
      const { operator } = operation;
      const convert = (text: string) => (operator.startsWith("^") ? text.toUpperCase() : text.toLowerCase());
      return (text) => (operator.length === 2 ? convert(text) : text.replace(/^./, convert));
    }
    default:
      runEmbedded(operation, shell);
      return () => undefined;
  }
}
