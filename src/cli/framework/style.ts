// Colour only on a terminal, and not under NO_COLOR.

import { isatty } from "node:tty";

const CODES = { bold: [1, 22], dim: [2, 22], red: [31, 39], green: [32, 39], yellow: [33, 39], cyan: [36, 39] };

export type Paint = (text: string) => string;
type Style = Record<keyof typeof CODES, Paint>;

function styleFor(fd: number): Style {
  const coloured = isatty(fd) && !process.env.NO_COLOR && process.env.TERM !== "dumb";
  const paints = Object.entries(CODES).map(([name, [on, off]]) => [
    name,
    (text: string) => (coloured ? `\x1b[${on}m${text}\x1b[${off}m` : text),
  ]);
  return Object.fromEntries(paints) as Style;
}

export const style = styleFor(1);
export const errorStyle = styleFor(2);

/** Columns to fit, or Infinity when stdout is not a terminal and COLUMNS does not say. */
export function terminalWidth(): number {
  return (isatty(1) && process.stdout.columns) || Number(process.env.COLUMNS) || Infinity;
}

/** Whether a person is there to answer a question. */
export function isInteractive(): boolean {
  return isatty(0) && isatty(2);
}
