import { formatSize } from "../../src/engine/platform/units";
import type { Figures } from "./measure";

/** The most that `work` may take, as a multiple of `baseline`. */
export function compare(work: Figures, baseline: Figures, target?: number): void {
  const ratio = work.medianMs / baseline.medianMs;
  const times = (factor: number) => (factor < 0.5 ? `${(1 / factor).toFixed(1)}× faster` : `${factor.toFixed(2)}×`);
  const verdict = target === undefined ? "" : `${times(target)}: ${ratio <= target ? "met" : "MISSED"}`;
  const { name, medianMs, p99Ms, peakBytes } = work;
  const against = `${baseline.name}, ${duration(baseline.medianMs)}`;
  printRow([
    name,
    duration(medianMs),
    duration(p99Ms),
    peakBytes ? formatSize(peakBytes) : "-",
    against,
    times(ratio),
    verdict,
  ]);
}

/** The same for peak memory. */
export function compareMemory(work: Figures, baseline: Figures, target: number): void {
  const name = `${work.name}: memory`;
  if (!work.peakBytes || !baseline.peakBytes) {
    amount(name, "needs GNU time");
    return;
  }
  const ratio = work.peakBytes / baseline.peakBytes;
  const verdict = `${target.toFixed(2)}×: ${ratio <= target ? "met" : "MISSED"}`;
  const against = `${baseline.name}, ${formatSize(baseline.peakBytes)}`;
  printRow([name, "-", "-", formatSize(work.peakBytes), against, `${ratio.toFixed(2)}×`, verdict]);
}

/** For what is counted and not timed. */
export function count(name: string, found: number, most: number): void {
  printRow([name, `${found}`, "-", "-", "-", "-", `${most}: ${found <= most ? "met" : "MISSED"}`]);
}

export function share(name: string, found: number, most: number): void {
  const percent = (part: number) => `${(part * 100).toFixed(1)}%`;
  printRow([name, percent(found), "-", "-", "-", "-", `${percent(most)}: ${found < most ? "met" : "MISSED"}`]);
}

export function size(name: string, bytes: number, most: number): void {
  printRow([name, formatSize(bytes), "-", "-", "-", "-", sizeVerdict(bytes, most)]);
}

/** For work whose target is its peak memory. */
export function memory({ name, medianMs, p99Ms, peakBytes }: Figures, most: number): void {
  const [peak, verdict] = peakBytes ? [formatSize(peakBytes), sizeVerdict(peakBytes, most)] : ["-", "needs GNU time"];
  printRow([name, duration(medianMs), duration(p99Ms), peak, "-", "-", verdict]);
}

/** For what is neither timed nor has a target. */
export function amount(name: string, found: string): void {
  printRow([name, found, "-", "-", "-", "-", ""]);
}

export function printHeading(): void {
  printRow(["Work", "Median", "p99", "Peak memory", "Baseline, median", "Ratio", "Target"]);
  printRow(Array(7).fill("---"));
}

function printRow(cells: string[]): void {
  console.log(`| ${cells.join(" | ")} |`);
}

function sizeVerdict(bytes: number, most: number): string {
  return `${formatSize(most)}: ${bytes < most ? "met" : "MISSED"}`;
}

function duration(ms: number): string {
  return ms < 1000 ? `${ms.toFixed(ms < 100 ? 1 : 0)} ms` : `${(ms / 1000).toFixed(2)} s`;
}
