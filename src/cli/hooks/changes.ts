// Shows what `install` and `uninstall` did or would do.

import { createTwoFilesPatch, FILE_HEADERS_ONLY } from "diff";
import { printable, printableLines } from "../../engine/platform/text";
import type { Agent } from "../../engine/sessions/agent";
import { alters, type FileChange } from "../../engine/wiring/change";
import type { GitHookPlan } from "../../engine/wiring/git-hook";
import type { Plan } from "../../engine/wiring/installer";
import type { CommandResult } from "../framework/result";
import { style } from "../framework/terminal";

interface NamedChange extends FileChange {
  /** An agent's id, or "git". */
  id: string;
  name: string;
  scope: string;
}

export function named({ agent: { id, name }, changes }: Plan & { agent: Agent }): NamedChange[] {
  return changes.map((change) => ({ ...change, id, name }));
}

export function reportChanges(
  changes: NamedChange[],
  dryRun: boolean,
  words: { changed: string; unchanged: string },
): CommandResult {
  const describe = (change: NamedChange) => {
    if (dryRun && alters(change)) return paint(printableLines(diffOf(change)).trimEnd());
    return printable(`${change.name}: ${alters(change) ? words.changed : words.unchanged} ${change.file}`);
  };
  const files = changes.map((change) => ({
    agent: change.id,
    scope: change.scope,
    file: change.file,
    changed: alters(change),
    ...(dryRun && { diff: alters(change) ? diffOf(change) : "" }),
  }));
  return {
    data: { dryRun, changed: changes.some(alters), files },
    text: changes.map(describe).join("\n"),
    notes: dryRun ? ["This was a dry run. Nothing was changed."] : [],
  };
}

function diffOf({ file, before, after }: FileChange): string {
  const [from, to] = [before === undefined ? "/dev/null" : file, after === undefined ? "/dev/null" : file];
  const options = { context: 3, headerOptions: FILE_HEADERS_ONLY };
  return createTwoFilesPatch(from, to, before ?? "", after ?? "", undefined, undefined, options);
}

function paint(diff: string): string {
  return diff.replace(/^\+.*/gm, style.green).replace(/^-.*/gm, style.red);
}

export function namedGitHook({ mechanism, hookFile, config }: GitHookPlan): NamedChange[] {
  const asSetting = (command: string | undefined) => (command ? `hook.treeward.command=${command}\n` : "");
  const setting = { ...config, before: asSetting(config.before), after: asSetting(config.after) };
  const altered = [hookFile, setting].filter(alters);
  const shown = altered.length > 0 ? altered : [mechanism === "file" ? hookFile : setting];
  return shown.map((change) => ({ ...change, id: "git", name: "git", scope: "local" }));
}
