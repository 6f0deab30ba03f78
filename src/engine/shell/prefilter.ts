import { isInEveryGit } from "./git/commands";

// These are regex literals, because only those are compiled at build time.
const MAY_HIDE = [
  // Expansions, escapes and braces.
  /[$`\\]|\{[^\s}]/i,
  // Concatenation, and a command attached to an option.
  /["')] *\+|\+ *["'(]|\s-\w+["']|\benv +-/i,
];

const MAY_ACT = [
  // What the gate protects.
  /worktree|treeward|settings|hooks\.json|\.git\b/i,
  // Ways to remove a folder, in either dialect.
  /\b(rm|mv|rmdir|unlink|rimraf|trash|ri|rd|del|erase|mi|move|ren|rni)\b|-delete|(remove|rename)-item/i,
  // Programs that build a command out of pieces.
  /\b(printf|xargs|parallel|base64|for-each-repo|pwsh|powershell)\b|\becho +-|-ok|(\s|-e|=)s[/|#]/i,
  // Inline code that can start a process or remove a folder.
  /exec|system|popen|subprocess|child_process|passthru|spawn|open3|qx|%x|rmtree|rmsync|rm_r|deno\./i,
];

/** The git commands that can discard work. */
const MAY_DISCARD =
  /\b(reset|checkout|restore|switch|clean|stash|branch|rebase|pull|read-tree|update-ref|reflog|submodule|send-pack|fast-import)\b|--(ab|sk)/;
const GIT = /\bgit\b/gi;
const PLAIN_GIT_CALL = /(?<![\w"'])git(?: +(?:--no-pager|-C +[\w./-]+)){0,4} +[a-z][a-z-]*(?=[\s;&|)]|$)/g;

/**
 * False when `command` is sure to hold no worktree operation, no treeward call and nothing that discards work, and to
 * name no protected file. It spares everyday commands the cost of loading the parser.
 */
export function mayMatter(command: string): boolean {
  if (MAY_HIDE.some((pattern) => pattern.test(command))) return true;
  const unquoted = command.replace(/["']/g, "");
  if (MAY_ACT.some((pattern) => pattern.test(unquoted))) return true;

  // Any mention of git that is not plainly one of its own subcommands could be an alias.
  const plainCalls = command.match(PLAIN_GIT_CALL) ?? [];
  const explained = plainCalls.filter((call) => isInEveryGit(call.slice(call.lastIndexOf(" ") + 1)));
  if (explained.length !== (unquoted.match(GIT)?.length ?? 0)) return true;
  return explained.length > 0 && MAY_DISCARD.test(unquoted);
}

/** False when `command` is sure to name no file that it writes over. */
export function mayOverwrite(command: string): boolean {
  if (/>(?!&|>| *\/dev\/)|\b(cp|ln|dd|tee|sponge|truncate|copy|set-content|out-file)\b/i.test(command)) return true;
  // As a later word, `install` is nearly always a package manager's.
  if (/(^|[;&|(\n])[ \t]{0,16}install /.test(command)) return true;
  return /\b(g?sed|perl|ruby)\b/.test(command) && /\s-(\w{0,8}i|-in)/.test(command);
}
