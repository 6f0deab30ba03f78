import type { Share } from "../../engine/reporting/metrics/breakdown";
import { style } from "../framework/terminal";

const LEVELS = "▁▂▃▄▅▆▇█";

/** Zero is a dot, so that any live lease stands out from none. */
export function sparkline(values: number[]): string {
  const highest = Math.max(...values);
  const marks = values.map((value) => LEVELS[Math.ceil((value / highest) * LEVELS.length) - 1] ?? "·");
  return marks.join("").replace(/[^·]+/g, style.cyan).replace(/·+/g, style.dim);
}

/** Each fate has a shade of its own, so that a bar reads without colour too. */
const SEGMENTS = [
  { name: "active", mark: "█", paint: style.green, size: ({ active }: Share) => active },
  { name: "leaked", mark: "▒", paint: style.red, size: ({ leaked }: Share) => leaked },
  { name: "ended", mark: "░", paint: style.dim, size: ({ count, active, leaked }: Share) => count - active - leaked },
];

export const BAR_LEGEND = SEGMENTS.map(({ name, mark, paint }) => `${paint(mark)} ${style.dim(name)}`).join("  ");

/** At most `width` cells, which `longest` leases would fill. A single lease always gets a cell. */
export function bar(share: Share, longest: number, width: number): string {
  const cellsPerLease = (width - SEGMENTS.length) / longest;
  return SEGMENTS.map(({ mark, paint, size }) => paint(mark.repeat(Math.ceil(size(share) * cellsPerLease)))).join("");
}
