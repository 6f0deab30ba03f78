import { quoteForSh } from "../../platform/text";
import { derivedFrom, hasHole, UNKNOWN } from "../holes";
import { parseLeadingOptions } from "../options";
import { quotedWords } from "../quoted-words";
import { combined, type ProgramResult, type Shell, UNREADABLE } from "../shell";
import { unescaped } from "./printing";

const XARGS_OPTIONS = `-I= -J= -i|--replace? -n|--max-args= -L= -l|--max-lines? -P|--max-procs= -d|--delimiter= -0|--null
  -a|--arg-file= -s|--max-chars= -E= -e|--eof? -r|--no-run-if-empty`;
const PARALLEL_OPTIONS = `-j|-P|--jobs= -n|-N|--max-args= -I= -a|--arg-file= -S= -d= -C|--colsep= --delay= --timeout=
  --halt= --joblog= --retries= --results= --dry-run|--dryrun`;

export function xargs(args: string[], shell: Shell): ProgramResult {
  const options = parseLeadingOptions(args, XARGS_OPTIONS);
  if (options.wantsHelp) return UNREADABLE;
  const argv = options.operands.length > 0 ? options.operands : ["echo"];
  const input = shell.readFile(options.value("-a") ?? "-") ?? UNKNOWN;
  const placeholder = options.value("-I", "-J", "-i") ?? (options.has("-i") ? "{}" : undefined);
  const delimiter = options.has("-0") ? "\0" : unescaped(options.value("-d") ?? "");
  const records = input.split(delimiter || "\n").filter((record) => record.trim() !== "");
  const lines = records.map((record) => (delimiter ? [record.replace(/\n$/, "")] : quotedWords(record)));

  let batches = [lines.flat()];
  if (placeholder || options.has("-L", "-l")) batches = lines;
  else if (options.has("-n")) batches = inBatchesOf(Number(options.value("-n")) || 1, lines.flat());
  if (records.length === 0) batches = placeholder || options.has("-r") ? [] : [[]];

  if (!placeholder && options.value("-n") !== "1" && hasHole(input)) shell.line.hasOpenWord = true;

  return forEach(batches, argv, shell, (words, each) => {
    if (!placeholder) return each.launch([...argv, ...words]);
    return each.launch(argv.map((arg) => replaced(arg, placeholder, words.join(" "), shell)));
  });
}

/** GNU parallel, which hands each job to a shell. */
export function parallel(args: string[], shell: Shell): ProgramResult {
  const options = parseLeadingOptions(args, PARALLEL_OPTIONS);
  if (options.wantsHelp || options.has("--dry-run")) return UNREADABLE;
  const { operands } = options;
  const isSource = (word: string) => word.startsWith(":::") || word === "--";
  const sources = operands.findIndex(isSource);
  const template = (sources < 0 ? operands : operands.slice(0, sources)).join(" ");
  const listed = sources < 0 ? (shell.stdin.readAll().match(/.+/g) ?? []) : operands.slice(sources + 1);
  const items = listed.some(isSource) || operands[sources] === "::::" ? [derivedFrom(listed)] : listed;
  const placeholder = options.value("-I") ?? "{}";

  return forEach(inBatchesOf(1, items), [template], shell, ([item = ""], each) => {
    if (template === "") return each.runScript(item);
    const code = replaced(template, placeholder, quoteForSh(item), shell).replace(/\{[\d./#%]+\}/g, UNKNOWN);
    return each.runScript(code === template ? `${template} ${quoteForSh(item)}` : code);
  });
}

function forEach(
  batches: string[][],
  argv: string[],
  shell: Shell,
  run: (words: string[], each: Shell) => ProgramResult,
) {
  const isAffordable = shell.line.budget.affordsRounds(batches.length, argv.join(" ").length + 1);
  const each = shell.repeating().fed("");
  return combined((isAffordable ? batches : [[derivedFrom(batches.flat())]]).map((words) => run(words, each)));
}

function inBatchesOf(size: number, words: string[]): string[][] {
  const step = Math.max(Math.floor(size), 1);
  const batches = Array.from({ length: Math.ceil(words.length / step) }, (_, n) =>
    words.slice(n * step, (n + 1) * step),
  );
  // A hole may stand for as many words as a batch takes.
  return batches.map((batch) => (batch.length < step && batch.some(hasHole) ? [...batch, UNKNOWN] : batch));
}

export function replaced(text: string, placeholder: string, value: string, shell: Shell): string {
  const pieces = text.split(placeholder);
  shell.line.budget.spend((pieces.length - 1) * value.length);
  return pieces.join(value);
}
