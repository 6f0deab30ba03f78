import { isGitSubcommand } from "./git/subcommands";

const MAY_HIDE = anyOf([
  // Expansions, escapes and braces.
  /[$`\\]|\{[^\s}]/,
  // Concatenation, and a command attached to an option.
  /["')] *\+|\+ *["'(]|\s-\w+["']|\benv +-/,
]);

const MAY_ACT = anyOf([
  // What the gate protects.
  /worktree|treeward|settings|hooks\.json|\.git\b/,
  // Ways to remove a folder, in either dialect.
  /\b(rm|mv|rmdir|rimraf|trash|ri|rd|del|erase|mi|move|ren|rni)\b|-delete|(remove|rename)-item/,
  // Programs that build a command out of pieces.
  /\b(printf|xargs|parallel|base64|for-each-repo|pwsh|powershell)\b|\becho +-|-ok|(\s|-e|=)s[/|#]/,
  // Inline code that can start a process or remove a folder.
  /exec|system|popen|subprocess|child_process|passthru|spawn|open3|qx|%x|rmtree|rmsync|rm_r|deno\./,
]);

const GIT = /\bgit\b/gi;
const PLAIN_GIT_CALL = /(?<![\w"'])git(?: +(?:--no-pager|-C +[\w./-]+)){0,4} +([a-z][a-z-]*)(?=[\s;&|)]|$)/g;

/**
 * False when `command` is sure to hold no worktree operation, no treeward call and no recursive removal, and to name
 * no protected file. It spares everyday commands the cost of loading the parser.
 */
export function mayMatter(command: string): boolean {
  if (MAY_HIDE.test(command)) return true;
  const unquoted = command.replace(/["']/g, "");
  if (MAY_ACT.test(unquoted)) return true;

  // Any mention of git that is not plainly one of its own subcommands could be an alias.
  let unexplained = unquoted.match(GIT)?.length ?? 0;
  for (const [, subcommand = ""] of command.matchAll(PLAIN_GIT_CALL)) if (isGitSubcommand(subcommand)) unexplained--;
  return unexplained !== 0;
}

function anyOf(patterns: RegExp[]): RegExp {
  return new RegExp(patterns.map(({ source }) => source).join("|"), "i");
}
