// What to run next, as data, and the one place that puts it into words. Nothing here is run.

import { IN_POWERSHELL, quoteForPowerShell, quoteForSh } from "./text";

/** A plain word is quoted where it needs to be. A lease reads as its id until state/names.ts has found it a name. */
export type Word = string | { leaseId: string } | { unquoted: string };

export class CommandLine {
  constructor(
    readonly program: string,
    readonly args: Word[],
  ) {}
}

/** Where no command can do it, a sentence says what to do. */
export type NextAction = CommandLine | string;

/** `command` is the short name of one of our own, such as "auth grant". */
export function treeward(command: string, ...args: Word[]): CommandLine {
  return new CommandLine("treeward", [...command.split(" "), ...args]);
}

export function program(name: string, ...args: Word[]): CommandLine {
  return new CommandLine(name, args);
}

/** A `folder` is given where the reader stands elsewhere. */
export function gitIn(folder: string | undefined, ...args: Word[]): CommandLine {
  return program("git", ...(folder ? ["-C", folder] : []), ...args);
}

/** Under `safe.bareRepository=explicit`, git works in a bare repository only if it is named so. */
export function gitInBare(gitDir: string, ...args: Word[]): CommandLine {
  return program("git", "--git-dir", gitDir, ...args);
}

/** For the shell's own syntax, and for a blank that the reader fills in, such as `<rid>`. Never for a user's text. */
export function unquoted(text: string): Word {
  return { unquoted: text };
}

/** Where advice is read: `projectFlag` is set if that is outside the repository that the advice is about. */
export interface Reader {
  projectFlag?: string;
}

/** Without `--project`, one of our commands would act on the repository that its reader stands in. */
export function forReader({ projectFlag }: Reader, line: CommandLine): CommandLine {
  const end = line.args.includes("--") ? line.args.indexOf("--") : line.args.length;
  if (!projectFlag || line.program !== "treeward" || line.args.slice(0, end).includes("--project")) return line;
  return new CommandLine(line.program, line.args.toSpliced(end, 0, "--project", projectFlag));
}

/** Several commands make one line, on which each waits for the one before. */
export function spell(
  lines: CommandLine | CommandLine[],
  dialect: "bash" | "powershell" = IN_POWERSHELL ? "powershell" : "bash",
): string {
  // Windows PowerShell has no `&&`.
  const [quote, then] = dialect === "bash" ? [quoteForSh, " && "] : [quoteForPowerShell, "; "];
  const spellWord = (word: Word) => {
    if (typeof word === "string") return quote(word);
    return "leaseId" in word ? quote(word.leaseId) : word.unquoted;
  };
  return [lines]
    .flat()
    .map(({ program, args }) => [program, ...args.map(spellWord)].join(" "))
    .join(then);
}

/** One of our own commands in backticks, for use in a sentence. */
export function mention(command: string, ...args: Word[]): string {
  return `\`${spell(treeward(command, ...args))}\``;
}

/** The same for a command that the reader is to run, as opposed to one that a text merely speaks of. */
export function mentionTo(reader: Reader, command: string, ...args: Word[]): string {
  return `\`${spell(forReader(reader, treeward(command, ...args)))}\``;
}
