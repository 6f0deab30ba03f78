import type { TreewardError } from "../../engine/platform/errors";
import type { CommandResult } from "./command";
import { narrator, writeStream } from "./terminal";

/** Prints a command's result and returns its exit status. */
export function report(command: string, result: CommandResult, json: boolean): number {
  const { data, text, notes = [], warnings = [], nextActions = [], failure } = result;
  if (json) {
    printJson({ ok: !failure, command, ...failure, data, warnings, nextActions });
  } else {
    if (text) writeStream(1, `${text}\n`);
    for (const note of notes) narrator.log(note);
    for (const warning of warnings) narrator.warn(warning);
    if (failure) narrator.error(failure.message);
    for (const action of nextActions) narrator.info(action);
  }
  return result.exitCode ?? (failure ? 1 : 0);
}

export function reportError(command: string, error: TreewardError, json: boolean): number {
  const { code, message } = error;
  const help = `treeward ${command} --help`.replace("  ", " ");
  const nextActions = code === "USAGE" && error.nextActions.length === 0 ? [help] : error.nextActions;
  if (json) {
    printJson({ ok: false, command, code, message, nextActions });
  } else {
    narrator.error(message);
    for (const action of nextActions) narrator.info(action);
  }
  return code === "USAGE" ? 2 : 1;
}

function printJson(result: object): void {
  // JSON.stringify leaves DEL and the C1 controls raw, and terminals obey those too.
  const escaped = JSON.stringify(result).replace(/[\x7f-\x9f]/g, (char) => `\\u00${char.charCodeAt(0).toString(16)}`);
  writeStream(1, `${escaped}\n`);
}
