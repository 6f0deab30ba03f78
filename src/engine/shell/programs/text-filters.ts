import { derivedFrom, isKnown, UNKNOWN } from "../holes";
import { parseOptions } from "../options";
import { type Program, type ProgramResult, type Shell, SILENT, UNREADABLE } from "../shell";

/** Filters whose arguments often spell a worktree operation that their output does not. */
export const TEXT_FILTERS: Record<string, Program> = {
  "grep egrep fgrep rg ag ack": grep,
  "sed gsed": sed,
  wc: () => UNREADABLE,
};

const GREP_OPTIONS = `-e|--regexp= -f|--file= -l|--files-with-matches -L|--files-without-match -c|--count -q|--quiet
  -v|--invert-match`;
/** `s/text/text/` and `s/text/text/g`, in which no character is special. */
const PLAIN_SUBSTITUTION = /^s([/|#])([\w -]+)\1([\w .-]*)\1(g?)$/;
const DELETION = /^\/[^/]*\/d$/;

function grep(args: string[], shell: Shell): ProgramResult {
  const options = parseOptions(args, GREP_OPTIONS);
  if (options.has("-l", "-L", "-c", "-q")) return UNREADABLE;
  return shell.filtered(options.has("-v") ? options.operands.slice(options.has("-e", "-f") ? 0 : 1) : args);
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
