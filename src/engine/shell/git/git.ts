import { isKnown, SUSPECT, UNKNOWN } from "../holes";
import { parseLeadingOptions, parseOptions } from "../options";
import { quotedWords } from "../quoted-words";
import { PATHS_BELOW, type ProgramResult, type Shell, UNREADABLE } from "../shell";
import { table } from "../table";
import { effectOf, isInEveryGit } from "./commands";
import { aliasFor, configure, setForCall } from "./config";
import { noteStep, reportDiscards } from "./discards";
import { checkoutsAimedAt, revParse, topLevel } from "./places";
import { noteRefChange } from "./ref-changes";
import { reportSharedChanges } from "./shared";
import { worktree } from "./worktree";

const FILTERS = ["--setup", "--env-filter", "--tree-filter", "--index-filter", "--msg-filter", "--commit-filter"];

/** The git commands that run other commands, once for each commit, file or repository. */
const RUNNERS = table<(args: string[], shell: Shell) => void>({
  rebase: (args, shell) => runEach(parseOptions(args, "-x|--exec= -s= -X= --onto=").values("-x"), shell),
  difftool: (args, shell) => runEach(parseOptions(args, "-x|--extcmd= -t=").values("-x"), shell),
  "filter-branch"(args, shell) {
    const scripts = args.filter((_, index) => FILTERS.includes(args[index - 1] ?? ""));
    runEach(scripts, shell.inside(UNKNOWN));
  },
  bisect([verb, ...argv], shell) {
    if (verb === "run") shell.launch(argv);
  },
  submodule(args, shell) {
    const [verb, ...rest] = parseLeadingOptions(args).operands;
    const [code, ...words] = parseLeadingOptions(rest).operands;
    if (verb !== "foreach" || code === undefined) return;
    shell.inside(UNKNOWN).runScript(words.length > 0 ? `${code} "$@"` : code, [code, ...words]);
  },
  "for-each-repo"(args, shell) {
    shell.inside(UNKNOWN).launch(["git", ...parseLeadingOptions(args, "--config=").operands]);
  },
});

const GLOBAL_OPTIONS = "-C= -c= --git-dir= --work-tree= --namespace= --super-prefix= --config-env= --attr-source=";
const COMMAND_NAME = /^\w[\w.-]*$/;
const PRINTS_AND_EXITS = ["-h", "-v", "--help", "--version", "--html-path", "--man-path", "--info-path", "--list-cmds"];

export function git(args: string[], caller: Shell, expanded: readonly string[] = []): ProgramResult {
  const options = parseLeadingOptions(args, GLOBAL_OPTIONS);
  const [subcommand, ...rest] = options.operands;
  const printsExecPath = options.has("--exec-path") && options.value("--exec-path") === undefined;
  if (subcommand === undefined || printsExecPath || options.has(...PRINTS_AND_EXITS)) return UNREADABLE;

  // Like git, this keeps the global options in the environment, where aliases and nested commands inherit them.
  const shell = caller.fork();
  for (const [name, value = ""] of options.given) {
    if (name === "-C") shell.moveTo(value);
    else if (name === "--git-dir") shell.scope.export("GIT_DIR", [value]);
    else if (name === "--work-tree") shell.scope.export("GIT_WORK_TREE", [value]);
    else if (name === "-c" || name === "--config-env") setForCall(name, value, shell);
  }
  const again = (words: string[], aliases = expanded) => {
    shell.spendOn(words);
    return shell.line.budget.nested(() => git(words, shell, aliases));
  };

  if (subcommand.includes(SUSPECT)) return shell.reportSuspicion();
  // An unknown word may be options, or nothing at all.
  if (!isKnown(subcommand)) return rest.includes("worktree") ? again(rest.slice(rest.indexOf("worktree"))) : UNREADABLE;
  if (isInEveryGit(subcommand)) return runSubcommand(subcommand, rest, shell);
  if (!COMMAND_NAME.test(subcommand) || rest[0] === "--help") return UNREADABLE;

  const alias = expanded.includes(subcommand) ? undefined : aliasFor(subcommand, shell);
  if (alias === undefined) return runSubcommand(subcommand, rest, shell);
  // A git that has a command of this name ignores the alias, and we do not know which git will run.
  if (effectOf(subcommand, rest)) runSubcommand(subcommand, rest, shell);
  if (!alias.startsWith("!")) return again([...quotedWords(alias), ...rest], [...expanded, subcommand]);
  const code = alias.slice(1) + (rest.length > 0 ? ' "$@"' : "");
  return shell.inside(topLevel(shell) ?? ".").runScript(code, [subcommand, ...rest]);
}

function runSubcommand(subcommand: string, args: string[], shell: Shell): ProgramResult {
  if (subcommand === "worktree") return worktree(args, shell);
  if (subcommand === "rev-parse") return revParse(args, shell);
  if (subcommand === "config") configure(args, shell);
  const effect = effectOf(subcommand, args) ?? "changes-checkout";
  if (effect === "changes-checkout") {
    for (const dir of checkoutsAimedAt(shell)) if (isKnown(dir)) shell.report({ kind: "git-write", subcommand, dir });
  }
  if (effect !== "reads") {
    noteRefChange(subcommand, args, shell);
    reportDiscards(subcommand, args, shell);
    reportSharedChanges(subcommand, args, shell);
    noteStep(subcommand, args, shell);
  }
  RUNNERS.get(subcommand)?.(args, shell.repeating());
  return listsFiles(subcommand, args) && args.every((arg) => !arg.includes("../")) ? PATHS_BELOW : UNREADABLE;
}

function listsFiles(subcommand: string, args: string[]): boolean {
  if (subcommand === "grep") return parseOptions(args, "-l|--files-with-matches|--name-only -e=").has("-l");
  return subcommand === "ls-files" || (args.includes("--name-only") && !args.includes("--no-index"));
}

function runEach(scripts: string[], shell: Shell): void {
  for (const code of scripts) shell.inside(topLevel(shell) ?? ".").runScript(code);
}
