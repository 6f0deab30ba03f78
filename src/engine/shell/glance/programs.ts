// What each known program may do. Names are kept in strings, since building a map would cost every call of the gate.

import type { Dialect } from "../operations";
import { type LineEffect, readsIf, strongest } from "./effect";
import { effectOfGit } from "./git";
import { awkOnlyPrints, sedOnlyPrints } from "./scripts";
import { isAmong, isLiteral, lacks, mayHideOption, SOME_WORDS } from "./words";

/** No argument makes these write. */
const READERS =
  "ls cat head tail wc grep egrep fgrep diff cmp comm stat pwd cd pushd popd echo which type true false : sleep jq " +
  "cut tr nl tac rev paste column fold basename dirname realpath readlink du df id whoami uname date printenv ps " +
  "pgrep seq md5sum sha1sum sha256sum shasum od hexdump strings nproc uptime free exit wait break continue";
const REMOVERS = "rm rmdir unlink";

const READING_CMDLETS =
  "get-childitem gci dir get-content gc get-item gi get-itemproperty get-location gl set-location sl chdir " +
  "push-location pop-location test-path resolve-path split-path join-path select-string sls select-object select " +
  "where-object where sort-object measure-object measure group-object compare-object format-table ft format-list fl " +
  "out-string out-null out-host write-output write-host get-command gcm get-date get-process get-filehash " +
  "get-member convertfrom-json convertto-json start-sleep";
const REMOVING_CMDLETS = "remove-item ri del erase rd";

/** Not pnpm or yarn: Corepack may add their version to package.json when it starts them. */
const TELL_VERSION =
  "node npm npx bun deno tsc python python3 pip pip3 uv ruby perl php java cargo rustc gcc g++ clang make cmake " +
  "docker bash zsh gh sed awk curl";

const GH_GROUPS = "pr issue run repo release workflow label auth";
const GH_VIEWS = "view list status diff checks watch";

export function effectOfCommand(words: readonly string[], dialect: Dialect): LineEffect {
  const [name = "", ...args] = words;
  if (dialect === "bash") return effectOfWrapper(name, args) ?? effectOfProgram(words);
  const lowered = name.toLowerCase();
  if (isAmong(lowered, READING_CMDLETS)) return "reads";
  if (isAmong(lowered, REMOVING_CMDLETS)) return "removes";
  return effectOfProgram([lowered.replace(/^(git|gh|rg|treeward)\.exe$/, "$1"), ...args]);
}

/** Programs that run another. One of them inside another is not followed. */
function effectOfWrapper(name: string, args: readonly string[]): LineEffect | undefined {
  if (name === "find") return effectOfFind(args);
  if (name === "xargs") return effectOfXargs(args);
  if (name === "timeout" && /^\d[\d.]*[smh]?$/.test(args[0] ?? "")) return effectOfProgram(args.slice(1));
  return undefined;
}

function effectOfProgram([path = "", ...args]: readonly string[]): LineEffect {
  const name = path.replace(/^(?:\/usr)?\/bin\//, "");
  if (isAmong(name, READERS)) return "reads";
  if (isAmong(name, REMOVERS)) return "removes";
  if (name === "git") return effectOfGit(args);
  if (args.length === 1 && args[0] === "--version" && isAmong(name, TELL_VERSION)) return "reads";
  return readsIf(readsWith(name, args));
}

function readsWith(name: string, args: readonly string[]): boolean {
  const [first = ""] = args;
  switch (name) {
    case "rg":
      return lacks(args, /^--(?:pre(?:=|$)|hostname-bin)/);
    case "fd":
    case "fdfind":
      return lacks(args, /^--exec|^-(?!-)[^xX]*[xX]/);
    case "sort":
      return lacks(args, /^--(?:o|co|t)|^-(?!-)[^oT]*[oT]|^\/[oOtT]\w*$/);
    case "tree":
      return lacks(args, /^--o|^-(?!-)[^oR]*[oR]/);
    case "file":
      return lacks(args, /^--co|^-(?!-)[^C]*C/);
    case "uniq":
      // What follows the input is the output.
      return args.every(isLiteral) && args.slice(0, -1).every((arg) => /^-[cdiu]+$/.test(arg));
    case "sed":
      return sedOnlyPrints(args);
    case "awk":
      return awkOnlyPrints(args);
    case "printf":
      // Both -v and %n assign a variable.
      return isLiteral(first) && !/^-v|%[^%a-z]*l*n/.test(first) && first !== "--";
    case "test":
    case "[":
      return !mayTestVariable(args);
    case "command":
      return isAmong(first, "-v -V");
    case "set":
      return args.every((arg) => /^[-+][eux]*o?$|^pipefail$/.test(arg));
    case "env":
      return args.length === 0;
    case "go":
      return args.length === 1 && first === "version";
    case "node":
    case "npm":
      return args.length === 1 && first === "-v";
    case "gh":
      return ghOnlyViews(args);
    case "treeward":
      // treeward takes its own snapshots, except where it runs another command.
      return args.every((arg) => isLiteral(arg) && !isAmong(arg, "-- exec setup teardown dispatch"));
    default:
      return false;
  }
}

/** `-v` evaluates the subscript in a variable's name, and with it any command there. */
function mayTestVariable(args: readonly string[]): boolean {
  return args.some((arg, at) => {
    const next = args[at + 1] ?? "";
    return (
      arg.startsWith(SOME_WORDS) || ((arg === "-v" || mayHideOption(arg)) && (!isLiteral(next) || /\[/.test(next)))
    );
  });
}

function ghOnlyViews(args: readonly string[]): boolean {
  const [group = "", verb = ""] = args;
  if (group === "api") return lacks(args, /^--(?:method|field|raw-field|input)|^-(?!-)[^XfF]*[XfF]/);
  return isAmong(group, "search status") || (isAmong(group, GH_GROUPS) && isAmong(verb, GH_VIEWS));
}

function effectOfFind(args: readonly string[]): LineEffect {
  if (!lacks(args, /^-(?:fprint|fls|ok|files0)/)) return "writes";
  const effects: LineEffect[] = [args.includes("-delete") ? "removes" : "reads"];
  let command: string[] | undefined;
  for (const [at, arg] of args.entries()) {
    if (arg === "-exec" || arg === "-execdir") {
      // One of the two is a value, and we cannot tell which.
      if (command) return "writes";
      command = [];
    } else if (command && (arg === ";" || (arg === "+" && args[at - 1] === "{}"))) {
      effects.push(effectOfProgram(command));
      command = undefined;
    } else {
      // A path that find gives never starts with a dash.
      command?.push(arg.replaceAll("{}", `./${SOME_WORDS}`));
    }
  }
  return command ? "writes" : strongest(effects);
}

function effectOfXargs(args: readonly string[]): LineEffect {
  let at = 0;
  for (; args[at]?.startsWith("-"); at++) {
    const [option = "", value = ""] = args.slice(at, at + 2);
    if (/^-[nPL] \d+$|^-I \{\}$/.test(`${option} ${value}`)) at++;
    else if (!/^-[0rt]+$|^-[nPL]\d+$|^-I\{\}$|^--(?:null|no-run-if-empty)$/.test(option)) return "writes";
  }
  return effectOfProgram([...args.slice(at).map((arg) => arg.replaceAll("{}", SOME_WORDS)), SOME_WORDS]);
}
