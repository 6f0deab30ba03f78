import { BELOW, derivedFrom, isKnown, staysBelow, UNKNOWN } from "../holes";
import { parseOptions } from "../options";
import { PATHS_BELOW, type Program, type ProgramResult, type Shell, SILENT, UNREADABLE } from "../shell";

/** Filters whose output is often a list of files, or whose arguments spell a worktree operation that it does not. */
export const TEXT_FILTERS: Record<string, Program> = {
  "grep egrep fgrep rg ag ack": grep,
  "sed gsed": sed,
  "sort uniq head tail": (args, shell) => someLines(parseOptions(args, "-n= -k= -t=").operands, args, shell),
  wc: () => UNREADABLE,
};

const GREP_OPTIONS = `-e|--regexp= -f|--file= -l|--files-with-matches -L|--files-without-match -c|--count -q|--quiet
  -v|--invert-match -o|--only-matching -r|--recursive -Z|--null`;
/** `s/text/text/` and `s/text/text/g`, in which no character is special. */
const PLAIN_SUBSTITUTION = /^s([/|#])([\w -]+)\1([\w .-]*)\1(g?)$/;
const DELETION = /^\/[^/]*\/d$/;

function grep(args: string[], shell: Shell): ProgramResult {
  const options = parseOptions(args, GREP_OPTIONS);
  const files = options.operands.slice(options.has("-e", "-f") ? 0 : 1);
  if (options.has("-l", "-L")) {
    const elsewhere = files.filter((file) => !staysBelow(file)).map((file) => `${file}/${UNKNOWN}\n`);
    return { output: `${BELOW}\n${elsewhere.join("")}`.replaceAll("\n", options.has("-Z", "-0") ? "\0" : "\n") };
  }
  if (options.has("-c", "-q")) return UNREADABLE;
  if (options.has("-o", "-r", "-R")) return shell.filtered(options.has("-v") ? files : args);
  return someLines(files, options.has("-v") ? files : args, shell);
}

/** Some lines of `files`, or of the input if there are none. */
function someLines(files: string[], sources: string[], shell: Shell): ProgramResult {
  const outcome = shell.filtered(sources);
  return files.length === 0 && shell.stdin.staysBelow && outcome.output === UNREADABLE.output ? PATHS_BELOW : outcome;
}

function sed(args: string[], shell: Shell): ProgramResult {
  // BSD sed takes the backup suffix as a word of its own, which is nearly always empty.
  const words = args.filter((arg, index) => arg !== "" || args[index - 1] !== "-i");
  const options = parseOptions(words, "-i|--in-place? -e|--expression= -f|--file= -l= -n|--quiet|--silent");
  const files = options.operands.slice(options.has("-e", "-f") ? 0 : 1);
  const script = options.has("-e", "-f") ? options.values("-e").join("\n") : (options.operands[0] ?? "");
  const edited = (file: string) => {
    const text = shell.readFile(file) ?? UNKNOWN;
    shell.line.budget.spend(text.length + script.length);
    const exact = isKnown(text) && !options.has("-n", "-f") ? substituted(text, script, shell) : undefined;
    return exact ?? `${derivedFrom([text, DELETION.test(script) ? "" : script])}\n`;
  };

  if (!options.has("-i")) return { output: (files.length > 0 ? files : ["-"]).map(edited).join("") };
  for (const file of files) shell.writeFile(file, edited(file));
  return SILENT;
}

function substituted(text: string, script: string, shell: Shell): string | undefined {
  const [, , from, to = "", isGlobal] = PLAIN_SUBSTITUTION.exec(script) ?? [];
  if (from === undefined) return undefined;
  const replace = () => {
    shell.line.budget.spend(to.length);
    return to;
  };
  return text.replace(/.+/g, (line) => (isGlobal ? line.replaceAll(from, replace) : line.replace(from, replace)));
}
