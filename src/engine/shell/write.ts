// Commands as a caller would type them, for advice. Nothing here is run.

import { quoteForPowerShell, quoteForSh } from "../platform/text";
import type { Dialect } from "./operations";

/** Each command is given as its words. */
export function writeLine(commands: string[][], dialect: Dialect): string {
  // Windows PowerShell has no `&&`.
  const [quoted, then] = dialect === "bash" ? [quoteForSh, " && "] : [quoteForPowerShell, "; "];
  return commands.map((words) => words.map(quoted).join(" ")).join(then);
}

/** A `project` is given where the caller stands elsewhere. */
export function gitCommand(project: string | undefined, ...args: string[]): string[] {
  return ["git", ...(project ? ["-C", project] : []), ...args];
}

/** Under `safe.bareRepository=explicit`, git works in a bare repository only if it is named so. */
export function bareGitCommand(gitDir: string, ...args: string[]): string[] {
  return ["git", "--git-dir", gitDir, ...args];
}

export function worktreeCommand(project: string | undefined, ...args: string[]): string[] {
  return ["treeward", "worktree", ...args, ...(project ? ["--project", project] : [])];
}
