// Whether a call goes to a tree that is no longer there. This is on every call's path, so it works on text, after one
// `stat` for the session's notices.

import { basename, dirname, join, relative, sep } from "node:path";
import { type Location, locateOutermost } from "../platform/git/locate";
import { statePath } from "../platform/layout";
import { isWithin, withForwardSlashes } from "../platform/paths";
import { hasContent, peekRecord } from "../platform/peek";
import { isObject } from "../platform/text";
import type { ToolCall } from "../sessions/agent";
import { noticeFile } from "../state/holders";
import type { Notice } from "../state/notices";
import { type CallerLease, noticeKeysOf, peekEntries } from "./caller-leases";
import type { GateContext, GateRequest } from "./request";

/** Stands for a tree's path in a line. No command can hold it. */
const TREE = "\0";
/** What stands before a folder that a command is to run in. */
const ENTERS = /\b(cd|pushd|Set-Location) |\s-C /;

export async function peekNotices({ call, env }: GateRequest, location: Location): Promise<Notice[]> {
  const notices: Notice[] = [];
  for (const key of noticeKeysOf(call, env)) {
    const entries = (await peekRecord(noticeFile(location, key)))?.entries;
    if (Array.isArray(entries)) notices.push(...entries.filter(isObject));
  }
  return notices;
}

/** A removed folder leads to no repository, so this tries the folders where the client and the hook started. */
export async function locateFromGone({ call, agent, env }: GateRequest): Promise<Location | undefined> {
  const besideDefaultRoot = /^(.+)\.worktrees[/\\]/.exec(call.cwd)?.[1];
  for (const dir of new Set([besideDefaultRoot, agent.launchFolder?.(env), ownFolder()])) {
    const location = dir && dir !== call.cwd && (await locateOutermost(dir));
    if (location) return location;
  }
  return undefined;
}

/** The paths of the ended trees that the call may go to. `visited` are live leases that it is known to work in. */
export async function goneTreesOf(context: GateContext, location: Location, visited: CallerLease[]) {
  const { call, leases, notices } = context;
  const had = notices.flatMap(({ gone }) => (typeof gone === "string" && goesTo(call, gone) ? gone : []));
  if (call.action.kind !== "edit") return had;

  // An edit makes the folders that it needs, so one outside every known checkout is looked at whoever makes it.
  const known = [location.checkout, ...[...leases, ...visited].map(({ path }) => path), ...had];
  const abroad = call.action.edits.filter(({ path }) => !known.some((dir) => dir && isWithin(dir, path)));
  if (abroad.length === 0) return had;
  const trees = (await peekEntries(statePath(location, "leaseFolders"))).flatMap((folder) =>
    abroad.flatMap(({ path }) =>
      isWithin(folder, path) ? join(folder, relative(folder, path).split(sep)[0] ?? "") : [],
    ),
  );
  return [...new Set([...had, ...trees.filter((tree) => !hasContent(join(tree, ".git")))])];
}

/** The hook itself may have been started in the folder that is gone. */
function ownFolder(): string | undefined {
  try {
    return process.cwd();
  } catch {
    return undefined;
  }
}

function goesTo({ cwd, action }: ToolCall, tree: string): boolean {
  if (action.kind === "edit") return action.edits.some(({ path }) => isWithin(tree, path));
  if (action.kind !== "shell") return false;
  // treeward's own commands know an ended lease by its path, and one of them is the way back.
  if (/^\s*\S*treeward(\.exe)? [^;&|<>\n]*$/.test(action.command)) return false;
  return isWithin(tree, cwd) || withTreeMarked(action.command, cwd, tree).includes(TREE);
}

/** Whether the line goes into the tree or to a path inside it, as opposed to only naming it. */
export function reachesInto(line: string, cwd: string, tree: string): boolean {
  const marked = withTreeMarked(line, cwd, tree);
  const enters = (command: string) => ENTERS.test(command.slice(0, command.lastIndexOf(TREE) + 1));
  return (
    marked
      .split(`${TREE}/`)
      .slice(1)
      .some((rest) => /^[\w.*]/.test(rest)) || marked.split(/[;&|\n]/).some(enters)
  );
}

function withTreeMarked(line: string, cwd: string, tree: string): string {
  const command = unquoted(line);
  if (!command.includes(unquoted(basename(tree)))) return command;
  // The last two names end every spelling of the path: absolute, from `~`, from a variable or through `..`.
  const spellings = [join(basename(dirname(tree)), basename(tree)), relative(cwd, tree)];
  const anySpelling = spellings.map((text) => RegExp.escape(unquoted(text))).join("|");
  return command.replace(new RegExp(`(?<![\\w.-])(${anySpelling})(?![\\w.-])`, "g"), TREE);
}

function unquoted(text: string): string {
  return withForwardSlashes(text).replace(/["'\\]/g, "");
}
