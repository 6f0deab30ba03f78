// Work that may fail without stopping what it is a part of. Its failure goes to a log, which `doctor` points to.

import { explain } from "./errors";
import { appendLine, entryAt, readLines, writeAtomically } from "./files";
import { type HasState, statePath } from "./layout";
import { printable } from "./text";
import { trace } from "./trace";
import { timestamp } from "./units";

const MOST_LOG_BYTES = 256 * 1024;
const MOST_LINE_LENGTH = 1000;

/** Gives undefined if `task` fails. `what` names it in the log, as in "renewing lease 3f9a1c07b2". */
export async function bestEffort<Result>(state: HasState, what: string, task: () => Result | Promise<Result>) {
  try {
    return await task();
  } catch (error) {
    logFailure(state, `${what}: ${explain(error).message}`);
    return undefined;
  }
}

export function logFailure(state: HasState, failure: string): void {
  trace?.(`failed, and went on: ${failure}`);
  const file = statePath(state, "failures");
  try {
    appendLine(file, `${timestamp()} ${printable(failure.replaceAll("\n", " ")).slice(0, MOST_LINE_LENGTH)}`);
    if ((entryAt(file)?.size ?? 0) <= MOST_LOG_BYTES) return;
    const lines = readLines(file);
    writeAtomically(file, `${lines.slice(lines.length / 2).join("\n")}\n`);
  } catch {
    // There is nowhere left to tell. `doctor` reports a state folder that cannot be written.
  }
}
