import { isGitSubcommand } from "./git/subcommands";

/** Syntax that can put together words the line does not show. */
const HIDING = /[$`\\]|\{[^\s}]|["'] *\+|\+ *["']/;

const TELLING = new RegExp(
  [
    // What the gate protects.
    /worktree|treeward|settings|hooks\.json|\.git\b/,
    // Ways to remove a folder, in both dialects.
    /\b(rm|mv|rmdir|rimraf|trash|ri|rd|del|erase|mi|move|ren|rni)\b|-delete|(remove|move|rename)-item/,
    // Programs that build a command out of pieces.
    /\b(printf|xargs|parallel|base64|for-each-repo)\b|\becho +-|-exec|-ok|\b(pwsh|powershell)\b/,
    // Inline code that can start a process or remove a folder.
    /system|popen|subprocess|child_process|passthru|\bexec|spawn|open3|\bqx|%x|rmtree|rmsync|rm_r|deno\./,
  ]
    .map(({ source }) => source)
    .join("|"),
  "i",
);

const GIT = /\bgit\b/gi;
const PLAIN_GIT_CALL = /\bgit(?: +(?:--no-pager|-C +[\w./-]+)){0,4} +([a-z][a-z-]*)(?=[\s;&|)]|$)/g;

/**
 * False when `command` is sure to hold no worktree operation, no treeward call and no recursive removal, and to name
 * no protected file. It spares everyday commands the cost of loading the parser.
 */
export function mayMatter(command: string): boolean {
  if (HIDING.test(command)) return true;
  const unquoted = command.replace(/["']/g, "");
  if (TELLING.test(unquoted)) return true;

  // Any mention of git that is not plainly one of its own subcommands could be an alias.
  let unexplained = unquoted.match(GIT)?.length ?? 0;
  for (const [, subcommand = ""] of command.matchAll(PLAIN_GIT_CALL)) if (isGitSubcommand(subcommand)) unexplained--;
  return unexplained !== 0;
}
