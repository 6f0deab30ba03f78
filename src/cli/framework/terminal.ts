// Talking to a person: colour, width, narration and questions.

import { writeSync } from "node:fs";
import { isatty } from "node:tty";
import { createConsola, LogLevels } from "consola/core";
import { handlingStopSignals } from "../../engine/platform/children";
import { errnoOf } from "../../engine/platform/errors";
import { lendingTerminal } from "../../engine/platform/progress";
import { printable, printableMessage } from "../../engine/platform/text";
import { traceTo } from "../../engine/platform/trace";

const CODES = {
  bold: [1, 22],
  dim: [2, 22],
  inverse: [7, 27],
  red: [31, 39],
  green: [32, 39],
  yellow: [33, 39],
  magenta: [35, 39],
  cyan: [36, 39],
};

export type Paint = (text: string) => string;
type Style = Record<keyof typeof CODES, Paint>;

export function isColoured(fd: number): boolean {
  return isatty(fd) && !process.env.NO_COLOR && process.env.TERM !== "dumb";
}

function styleFor(fd: number): Style {
  const coloured = isColoured(fd);
  const paints = Object.entries(CODES).map(([name, [on, off]]) => [
    name,
    (text: string) => (coloured ? `\x1b[${on}m${text}\x1b[${off}m` : text),
  ]);
  return Object.fromEntries(paints) as Style;
}

export const style = styleFor(1);
const errorStyle = styleFor(2);

/** Columns to fit, or Infinity when stdout is not a terminal and COLUMNS does not say. */
export function terminalWidth(): number {
  return (isatty(1) && process.stdout.columns) || Number(process.env.COLUMNS) || Infinity;
}

/** Whether a person is there to answer a question. */
export function isInteractive(): boolean {
  return isatty(0) && isatty(2);
}

/** Writes all of `text` before returning, so that exiting cuts nothing off. A reader that has left is no error. */
export function writeStream(fd: 1 | 2, text: string): void {
  eraseStatus();
  writeAll(fd, text);
}

const ERASE_LINE = "\r\x1b[K";
let status: string | undefined;

/** A line on stderr that stays only until anything else is written. */
export function drawStatus(line: string): void {
  if (line !== status) writeAll(2, ERASE_LINE + errorStyle.dim(line));
  status = line;
}

/** For a job in the background, where erasing the line would erase the shell's prompt. */
export function forgetStatus(): void {
  status = undefined;
}

export function eraseStatus(): void {
  if (status !== undefined) writeAll(2, ERASE_LINE);
  status = undefined;
}

function writeAll(fd: 1 | 2, text: string): void {
  const bytes = Buffer.from(text);
  for (let written = 0; written < bytes.length; ) {
    try {
      written += writeSync(fd, bytes, written);
    } catch (error) {
      if (errnoOf(error) !== "EAGAIN") return;
      Bun.sleepSync(1);
    }
  }
}

const PREFIXES: Record<string, string> = {
  warn: `${errorStyle.yellow("warning:")} `,
  error: `${errorStyle.red("error:")} `,
  debug: `${errorStyle.dim("debug:")} `,
  info: `${errorStyle.cyan("next:")} `,
};

/** Writes all but the answer to stderr. It escapes control characters, and marks a message's further lines. */
export const narrator = createConsola({
  throttle: 0,
  reporters: [
    {
      log({ type, args }) {
        // A command to run next is one line.
        const text = (type === "info" ? printable : printableMessage)(args.join(" "));
        writeStream(2, `${PREFIXES[type] ?? ""}${text}\n`);
      },
    },
  ],
});

export function showDebugging(): void {
  narrator.level = LogLevels.debug;
  traceTo((line) => narrator.debug(`${performance.now().toFixed(0).padStart(5)} ms  ${printable(line)}`));
}

/** Asks on stderr, so that stdout stays the answer. Anything but yes is no. */
export async function confirm(question: string): Promise<boolean> {
  using _ = lendingTerminal();
  writeStream(2, `${question} [y/N] `);
  // Through process.stdin, because `select` may have taken the input for that already.
  using lines = (await import("node:readline")).createInterface({ input: process.stdin });
  for await (const line of lines) return /^y(es)?$/i.test(line.trim());
  return false;
}

/** The index of the chosen label, or undefined if the person leaves without choosing. The list is drawn on stdout. */
export async function select(message: string, labels: string[]): Promise<number | undefined> {
  const prompts = await import("@clack/prompts");
  const options = labels.map((label, value) => ({ label, value }));
  const chosen = await prompting((signal) => prompts.select({ message, options, signal }));
  return prompts.isCancel(chosen) ? undefined : chosen;
}

/** A question that one key answers. It is drawn on stdout. */
export async function confirmByKey(message: string): Promise<boolean> {
  const prompts = await import("@clack/prompts");
  return (await prompting((signal) => prompts.confirm({ message, initialValue: false, signal }))) === true;
}

async function prompting<Answer>(ask: (signal: AbortSignal) => Promise<Answer>): Promise<Answer> {
  await dropTypedAhead();
  // At Ctrl-D or a signal, the prompt would give no answer, and leave the cursor hidden.
  const leaving = new AbortController();
  const leave = () => leaving.abort();
  const leaveAtEnd = (key: string | undefined) => key === "\x04" && leave();
  process.stdin.on("keypress", leaveAtEnd);
  return handlingStopSignals(leave, () => ask(leaving.signal)).finally(() => process.stdin.off("keypress", leaveAtEnd));
}

/** The pieces of a paste, and the repeats of a held key, follow each other faster than this. */
const QUIET_MS = 100;

/** What was typed or pasted before a question could be seen is no answer to it. */
export async function dropTypedAhead(): Promise<void> {
  const { promise, resolve } = Promise.withResolvers<void>();
  const quiet = setTimeout(resolve, QUIET_MS);
  const drop = () => quiet.refresh();
  process.stdin.setRawMode(true).on("data", drop).resume();
  await promise;
  process.stdin.off("data", drop).setRawMode(false);
}
