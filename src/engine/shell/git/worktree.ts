import path from "node:path";
import { BELOW, isKnown, known, UNKNOWN } from "../holes";
import type { AddRequest } from "../operations";
import { type Options, parseOptions } from "../options";
import { type ProgramResult, type Shell, UNREADABLE } from "../shell";
import { repositoryFolder } from "./places";

const ACTIONS = ["add", "remove", "move", "prune", "unlock"] as const;
const ADD_OPTIONS = `-b= -B= --reason= -d|--detach --no-detach --dry-run --orphan --no-orphan --track --no-track
  --guess-remote --no-guess-remote --checkout --no-checkout`;
const OTHER_OPTIONS = "--dry-run|-n --no-dry-run --expire= -f|--force --no-force";

export function worktree([word = "", ...args]: string[], shell: Shell): ProgramResult {
  const dir = known(repositoryFolder(shell));
  const action = ACTIONS.find((name) => name === word);
  const options = parseOptions(args, action === "add" ? ADD_OPTIONS : OTHER_OPTIONS);
  if (options.has("-h", "--help", "--help-all") || options.last("--dry-run", "--no-dry-run") === "--dry-run") {
    return UNREADABLE;
  }

  const [target, destination] = options.operands;
  const lacksDestination = action === "move" && destination === undefined && known(target) !== undefined;
  if (!isKnown(word)) {
    shell.reportWorktree("unknown", { dir });
  } else if (action === "prune") {
    shell.reportWorktree(action, { dir });
  } else if (action && target !== undefined && !lacksDestination) {
    const details =
      action === "add"
        ? { branch: known(branchOf(options)), add: requestIn(options, shell) }
        : { force: switchIn(options, "-f", "--no-force"), newName: known(destination && path.basename(destination)) };
    shell.reportWorktree(action, { dir, target: known(target), path: known(shell.resolve(target)), ...details });
  }
  return UNREADABLE;
}

function requestIn(options: Options, { line }: Shell): AddRequest {
  const [first = UNKNOWN, second] = options.operands;
  // No revision starts as a path does, so the unknown word before it held options.
  const [target, start] =
    (first === UNKNOWN || first === BELOW) && second && /^[./]/.test(second) ? [second, UNKNOWN] : [first, second];
  return {
    folder: known(path.basename(target)),
    newBranch: options.has("-b", "-B") ? known(options.value("-b", "-B")) : null,
    start: start === undefined ? null : known(start),
    resets: options.has("-B"),
    detach: switchIn(options, "-d", "--no-detach"),
    orphan: switchIn(options, "--orphan", "--no-orphan"),
    noCheckout: switchIn(options, "--no-checkout", "--checkout"),
    track: switchIn(options, "--track", "--no-track"),
    guessRemote: switchIn(options, "--guess-remote", "--no-guess-remote"),
    after: line.refChanges,
    guessed: line.guessed,
  };
}

function switchIn(options: Options, on: string, off: string): boolean | undefined {
  return options.has(on, off) ? options.last(on, off) === on : undefined;
}

function branchOf(options: Options): string | undefined {
  const [target = UNKNOWN, start] = options.operands;
  if (options.has("-b", "-B")) return options.value("-b", "-B");
  if (options.last("-d", "--no-detach") === "-d") return undefined;
  // The last part of a path may be known where the rest is not.
  if (start === undefined) return path.basename(target);
  if (!isKnown(target)) return undefined;
  return /^(HEAD|@|-|[\da-f]{7,})$|[~^:]|@\{/.test(start) ? undefined : start;
}
