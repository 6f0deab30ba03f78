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

/** What stands before a folder that a command is to run in, with the start of its path. */
const ENTERS = "(?:\\b(?:cd|pushd|Set-Location)|\\s-C) [^;&|\\n]*";

export async function peekNotices({ call, env }: GateRequest, location: Location): Promise<Notice[]> {
  const notices: Notice[] = [];
  for (const key of noticeKeysOf(call, env)) {
    const entries = (await peekRecord(noticeFile(location, key)))?.entries;
    if (Array.isArray(entries)) notices.push(...entries.filter(isObject));
  }
  return notices;
}

/** A folder that has been removed leads to no repository, so where the hook and the client started has to tell. */
export async function locateFromGone({ call, agent, env }: GateRequest): Promise<Location | undefined> {
  const besideDefaultRoot = /^(.+)\.worktrees[/\\]/.exec(call.cwd)?.[1];
  for (const dir of new Set([besideDefaultRoot, agent.launchFolder?.(env), ownFolder()])) {
    const location = dir && dir !== call.cwd && (await locateOutermost(dir));
    if (location) return location;
  }
  return undefined;
}

/** The paths of the trees that the call may go to in vain. `visited` are live leases that it is known to work in. */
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
  return isWithin(tree, cwd) || mentions(action.command, cwd, tree);
}

/** Whether the line goes into the tree or to a path inside it, as opposed to only naming it. */
export function reachesInto(line: string, cwd: string, tree: string): boolean {
  return mentions(line, cwd, tree, "", "/[\\w.*]") || mentions(line, cwd, tree, ENTERS);
}

function mentions(line: string, cwd: string, tree: string, before = "", after = "(?![\\w.-])"): boolean {
  const command = unquoted(line);
  if (!command.includes(unquoted(basename(tree)))) return false;
  // The last two names end every spelling of the path: absolute, from `~`, from a variable or through `..`.
  const spellings = [join(basename(dirname(tree)), basename(tree)), relative(cwd, tree)];
  return spellings.some((text) =>
    new RegExp(`${before}(?<![\\w.-])${RegExp.escape(unquoted(text))}${after}`).test(command),
  );
}

function unquoted(text: string): string {
  return withForwardSlashes(text).replace(/["'\\]/g, "");
}
