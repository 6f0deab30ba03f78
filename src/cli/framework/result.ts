// What a command returns, and how that is printed.

import type { ErrorCode, TreewardError } from "../../engine/platform/errors";
import type { NextAction } from "../../engine/platform/next-action";
import { CommandLine } from "../../engine/platform/next-action";
import { printable } from "../../engine/platform/text";
import { narrator, writeStream } from "./terminal";

export interface CommandResult {
  /** For `--json`. A `CommandLine` in it is printed as text. */
  data: object;
  /** For a person, on stdout. Users' text in it must have been through `printable`. */
  text?: string;
  /** For a person, on stderr. */
  notes?: string[];
  warnings?: string[];
  nextActions?: NextAction[];
  /** The command did part of its job, or found a fault: `data` and `text` are shown, and the exit status is 1. */
  failure?: { code: ErrorCode; message: string };
  /** For a person, in place of the failure's message: each part of it, followed by its own next steps. */
  setbacks?: { message: string; nextActions: NextAction[] }[];
  /** For commands that pass on another program's exit status. */
  exitCode?: number;
}

type Wording = (action: NextAction) => string;

/** Prints a command's result and returns its exit status. */
export function report(command: string, result: CommandResult, json: boolean, say: Wording): number {
  const { data, text, notes = [], warnings = [], failure } = result;
  const nextActions = [...new Set(result.nextActions?.map(say))];
  if (json) {
    printJson({ ok: !failure, command, ...failure, data, warnings, nextActions }, say);
  } else {
    if (text) writeStream(1, `${text}\n`);
    for (const note of notes) narrator.log(note);
    for (const warning of warnings) narrator.warn(warning);
    const setbacks = result.setbacks ?? (failure ? [{ message: failure.message, nextActions: [] }] : []);
    const told = new Set<string>();
    for (const setback of setbacks) {
      narrator.error(setback.message);
      for (const action of new Set(setback.nextActions.map(say))) {
        narrator.info(action);
        told.add(action);
      }
    }
    for (const action of nextActions) if (!told.has(action)) narrator.info(action);
  }
  return result.exitCode ?? (failure ? 1 : 0);
}

export function reportError(command: string, error: TreewardError, json: boolean, nextActions: string[]): number {
  const { code, message, lineToCopy } = error;
  if (json) {
    printJson({ ok: false, command, code, message, nextActions });
  } else {
    narrator.error(lineToCopy ? message.slice(0, -lineToCopy.length - 1) : message);
    if (lineToCopy) narrator.log(printable(lineToCopy));
    for (const action of nextActions) narrator.info(action);
  }
  return code === "USAGE" ? 2 : 1;
}

function printJson(result: object, say?: Wording): void {
  const text = JSON.stringify(result, (_, value) => (say && value instanceof CommandLine ? say(value) : value));
  // JSON.stringify leaves DEL and the C1 controls raw, and terminals obey those too.
  const escaped = text.replace(/[\x7f-\x9f\u2028\u2029]/g, printable);
  writeStream(1, `${escaped}\n`);
}
