import path from "node:path";
import { isKnown, known, UNKNOWN } from "../holes";
import { type Options, parseOptions } from "../options";
import { type ProgramResult, type Shell, UNREADABLE } from "../shell";
import { repositoryFolder } from "./places";

const ACTIONS = ["add", "remove", "move", "prune", "unlock"] as const;
const ADD_OPTIONS = "-b= -B= --reason= -d|--detach --no-detach --dry-run";
const OTHER_OPTIONS = "--dry-run|-n --no-dry-run --expire=";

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
    const branch = action === "add" ? known(branchOf(options)) : undefined;
    shell.reportWorktree(action, { dir, target: known(target), path: known(shell.resolve(target)), branch });
  }
  return UNREADABLE;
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
