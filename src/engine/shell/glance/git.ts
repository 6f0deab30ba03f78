import { effectOf, isInEveryGit } from "../git/commands";
import { type LineEffect, readsIf } from "./effect";
import { isAmong, isLiteral, lacks, SOME_WORDS } from "./words";

const HARMLESS_FLAGS = "--no-pager -P --no-optional-locks --literal-pathspecs --no-replace-objects";
const HARMLESS_SETTING = /^(?:color\.[\w.]+=|core\.(?:quotepath|abbrev)=|(?:core\.pager|pager\.\w+)=(?:cat|false)?$)/i;

/** These take too many options to list, and only those of `WRITING_OPTION` make them write. */
const INSPECTS =
  "status log show shortlog show-branch diff diff-files diff-index diff-tree range-diff cherry annotate blame grep " +
  "describe name-rev rev-list rev-parse merge-base for-each-ref show-ref ls-files ls-tree cat-file check-ignore";
const WRITING_OPTION = /^--(?:out|op|ext-)|^-(?!-)[^O]*O/;

/** These start other commands or hooks, even in a form that `effectOf` takes for reading. */
const RUNS_OTHERS =
  "difftool for-each-repo help hook push send-pack pull fetch request-pull upload-archive upload-pack";
const VERBS_THAT_RUN_OTHERS = "foreach view visualize";

/** With any other option `effectOf` could be misled, as by one whose value is `-n`. */
const PLAIN_SHORT_OPTIONS = /^-[adflnqrvxXz]+$/;
const PLAIN_LONG_OPTIONS =
  "--all --list --verbose --quiet --remotes --heads --tags --show-current --contains --no-contains --merged " +
  "--no-merged --points-at --sort --format --color --no-color --porcelain --short --dry-run --check --stat --numstat " +
  "--get --get-all --get-regexp --global --local --show-origin --show-scope --bool --stdout --recursive --write-tree";

/** A merge leaves conflict markers in files, and a patch can be edited. */
const MAKES_CONTENT = /^--(?:m|conf|patc)|^-(?!-)[^mp]*[mp]/;

export function effectOfGit(args: readonly string[]): LineEffect {
  const [command = "", ...rest] = args.slice(commandIndex(args));
  if (command === "--version") return readsIf(rest.length === 0);
  // Any other name may be an alias.
  if (!isInEveryGit(command)) return "writes";
  if (reads(command, rest)) return "reads";
  return removes(command, rest) ? "removes" : "writes";
}

/** Where the harmless options end. */
function commandIndex(args: readonly string[]): number {
  for (let at = 0; ; at++) {
    const [option = "", value = ""] = args.slice(at, at + 2);
    const takesValue = option === "-C" || (option === "-c" && HARMLESS_SETTING.test(value));
    if (takesValue && !value.includes(SOME_WORDS)) at++;
    else if (!isAmong(option, HARMLESS_FLAGS)) return at;
  }
}

function reads(command: string, args: readonly string[]): boolean {
  if (isAmong(command, RUNS_OTHERS) || effectOf(command, args) !== "reads") return false;
  if (isAmong(command, INSPECTS)) return lacks(beforePaths(args), WRITING_OPTION);
  if (!args.every(isLiteral)) return false;
  if (command === "stash") return isAmong(args[0] ?? "", "list show") && lacks(args, WRITING_OPTION);
  if (command === "reflog") return lacks(args, WRITING_OPTION) && lacks(args, /^(?:expire|delete|drop|write)$/);
  // After the key, what looks like an option is the value to set.
  if (command === "config" && hasLateOption(args)) return false;
  return args.every((arg) => (arg.startsWith("-") ? isPlainOption(arg) : !isAmong(arg, VERBS_THAT_RUN_OTHERS)));
}

function hasLateOption(args: readonly string[]): boolean {
  const firstOperand = args.findIndex((arg) => !arg.startsWith("-"));
  return firstOperand >= 0 && args.slice(firstOperand).some((arg) => arg.startsWith("-"));
}

function isPlainOption(option: string): boolean {
  return PLAIN_SHORT_OPTIONS.test(option) || isAmong(option.split("=", 1)[0] ?? "", PLAIN_LONG_OPTIONS);
}

function removes(command: string, args: readonly string[]): boolean {
  if (isAmong(command, "reset clean rm branch update-ref sparse-checkout")) return true;
  if (isAmong(command, "checkout switch restore")) return lacks(beforePaths(args), MAKES_CONTENT);
  if (isAmong(command, "merge rebase cherry-pick revert am")) return args.length === 1 && args[0] === "--abort";
  const [verb = "push"] = args;
  return command === "stash" && (verb.startsWith("-") || isAmong(verb, "push save drop clear"));
}

/** The arguments that may be options. After an option, `--` could be its value. */
function beforePaths(args: readonly string[]): readonly string[] {
  const dashes = args.indexOf("--");
  return dashes < 0 || args[dashes - 1]?.startsWith("-") ? args : args.slice(0, dashes);
}
