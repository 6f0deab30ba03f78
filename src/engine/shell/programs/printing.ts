import path from "node:path";
import { quoteForSh } from "../../platform/text";
import { BELOW, derivedFrom, GLOB, hasHole, isKnown, staysBelow, UNKNOWN, withoutMarks } from "../holes";
import { parseOptions } from "../options";
import { PATHS_BELOW, type Program, type ProgramResult, type Shell, UNREADABLE } from "../shell";

/** The programs whose output can be told from their arguments, and is often used as a path or as code. */
export const PRINTERS: Record<string, Program> = {
  echo,
  printf(args, shell) {
    const [template = "", ...values] = args.slice(args[0] === "--" ? 1 : 0);
    return { output: format(template, values, shell) };
  },
  cat,
  base64,
  ls,
  mktemp(args, shell) {
    const options = parseOptions(args, "-p= --tmpdir? --suffix=");
    const [template] = options.operands;
    const isInTemporary = template === undefined || options.has("-t", "--tmpdir");
    const folder = options.value("-p", "--tmpdir") || (isInTemporary && (shell.exported("TMPDIR") || "/tmp"));
    const name = (template ?? "tmp.").split("XXX", 1)[0] + BELOW;
    return lines([folder ? `${folder}/${name}` : name]);
  },
  "date seq": (args, shell) => (args.every((arg) => /^[\w%+:.-]*$/.test(arg)) ? PATHS_BELOW : shell.filtered(args)),
  pwd: (_args, shell) => lines([shell.cwd]),
  // Only a program's name matters, not where it is found.
  "which type": (args) => lines(parseOptions(args).operands.map((name) => `${UNKNOWN}/${name}`)),
  dirname: (args) => lines(parseOptions(args).operands.map(ifWhole(path.dirname))),
  basename(args) {
    const { given, operands } = parseOptions(args);
    const [file = "", suffix] = operands;
    return given.length > 0 ? UNREADABLE : lines([ifWhole((text) => path.basename(text, suffix))(file)]);
  },
  "realpath readlink"(args, shell) {
    const options = parseOptions(args);
    return options.has("--relative-to") ? UNREADABLE : lines(options.operands.map((file) => shell.resolve(file)));
  },
};

function lines(texts: string[]): ProgramResult {
  return { output: texts.map((text) => `${text}\n`).join("") };
}

function ifWhole(edit: (file: string) => string): (file: string) => string {
  return (file) => (hasHole(file) ? (staysBelow(file) ? BELOW : UNKNOWN) : edit(file));
}

function echo(args: string[]): ProgramResult {
  const firstWord = args.findIndex((arg) => !/^-[neE]+$/.test(arg));
  const count = firstWord < 0 ? args.length : firstWord;
  const flags = args.slice(0, count).join("");
  const text = args.slice(count).join(" ");
  return { output: (flags.includes("e") ? unescaped(text) : text) + (flags.includes("n") ? "" : "\n") };
}

function cat(args: string[], shell: Shell): ProgramResult {
  const { given, operands } = parseOptions(args);
  const contents = (operands.length > 0 ? operands : ["-"]).map((file) => shell.readFile(file) ?? UNREADABLE.output);
  if (contents.length === 1 && given.length === 0) return { output: contents[0] ?? "" };
  shell.spendOn(contents);
  return given.length > 0 ? lines([derivedFrom(contents)]) : { output: contents.join("") };
}

function base64(args: string[], shell: Shell): ProgramResult {
  const options = parseOptions(args, "-d|-D|--decode -w|--wrap=");
  const text = shell.readFile(options.operands[0] ?? "-") ?? UNKNOWN;
  if (!options.has("-d") || !isKnown(text)) return lines([derivedFrom([text])]);
  return { output: withoutMarks(Buffer.from(text, "base64").toString()) };
}

function ls(args: string[]): ProgramResult {
  const { given, operands } = parseOptions(args);
  if (given.some(([name]) => !["-d", "-1", "-A"].includes(name))) return UNREADABLE;
  if (given.some(([name]) => name === "-d")) return lines(operands);
  return operands.length <= 1 && operands.every(isKnown) ? lines([`${GLOB}*`]) : UNREADABLE;
}

/** What `printf template values...` prints. The template is used again while values remain. */
export function format(template: string, values: string[], shell: Shell): string {
  if (hasHole(template) && values.length > 0) return derivedFrom([template, ...values]);
  const pieces = template.split(/(%[-+ #\d.*]{0,12}[a-zA-Z%])/);
  let output = "";
  let next = 0;
  do {
    shell.line.budget.spend(template.length);
    for (const [index, piece] of pieces.entries()) {
      if (index % 2 === 0) output += unescaped(piece);
      else output += piece === "%%" ? "%" : converted(piece, values[next++] ?? "");
    }
  } while (next > 0 && next < values.length);
  return output;
}

function converted(conversion: string, value: string): string {
  if (conversion === "%s" || conversion === "%d") return value;
  if (conversion === "%b") return unescaped(value);
  return conversion === "%q" ? quoteForSh(value) : derivedFrom([value]);
}

const ESCAPES: Record<string, string> = { n: "\n", t: "\t", r: "\r", "\\": "\\", '"': '"', "'": "'" };

export function unescaped(text: string): string {
  return text.replace(/\\(?:x([\da-f]{1,2})|(0?[0-7]{1,3})|(.))/gi, (whole, hex, octal, letter) => {
    if (letter !== undefined) return ESCAPES[letter] ?? whole;
    return String.fromCharCode(hex === undefined ? Number.parseInt(octal, 8) : Number.parseInt(hex, 16));
  });
}
