import path from "node:path";
import { isKnown, known } from "../holes";
import { type ProgramResult, type Shell, UNREADABLE } from "../shell";

/** The folder git would look for the repository from. */
export function repositoryFolder(shell: Shell): string {
  const gitDir = shell.exported("GIT_DIR");
  if (!gitDir) return shell.cwd;
  const resolved = shell.resolve(gitDir);
  return isKnown(resolved) && path.basename(resolved) === ".git" ? path.dirname(resolved) : resolved;
}

/** `--work-tree` says whose files change, and a `--git-dir` of another checkout whose index and HEAD do. */
export function checkoutsAimedAt(shell: Shell): string[] {
  const workTree = shell.exported("GIT_WORK_TREE");
  if (!workTree) return [repositoryFolder(shell)];
  const namesCheckout = path.basename(shell.exported("GIT_DIR") ?? "") === ".git";
  return [...new Set([shell.resolve(workTree), ...(namesCheckout ? [repositoryFolder(shell)] : [])])];
}

export function topLevel(shell: Shell): string | undefined {
  return checkout(shell)?.root;
}

/** Answers the questions that commands ask in order to build a path. */
export function revParse(args: string[], shell: Shell): ProgramResult {
  const question = args.filter((arg) => !arg.startsWith("--path-format")).join(" ");
  let answer: string | undefined;
  if (question === "--show-toplevel") answer = topLevel(shell);
  else if (question === "--git-common-dir") answer = checkout(shell)?.commonDir;
  else if (question === "--git-dir" || question === "--absolute-git-dir") {
    const found = checkout(shell);
    if (found && path.dirname(found.commonDir) === found.root) answer = found.commonDir;
  }
  return answer === undefined ? UNREADABLE : { output: `${answer}\n` };
}

function checkout(shell: Shell) {
  const folder = known(repositoryFolder(shell));
  return folder === undefined ? undefined : shell.line.context.checkoutAround?.(folder);
}
