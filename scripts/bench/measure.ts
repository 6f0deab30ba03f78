// Times whole processes. Every round runs each contender once, so that a noisy moment hits them all alike.

import type { Lab } from "./lab";

export interface Contender {
  name: string;
  /** Untimed, before each run. */
  prepare?(): unknown;
  run(): Promise<unknown>;
  /** Untimed, after each run. */
  finish?(): unknown;
}

export interface Figures {
  name: string;
  medianMs: number;
  p99Ms: number;
  peakBytes: number | undefined;
}

/** An untimed round comes first. It fills the caches, and measures memory. */
export async function race<const Field extends Contender[]>(lab: Lab, rounds: number, contenders: Field) {
  const results = [];
  for (const contender of contenders) {
    const peakBytes = await around(contender, () => lab.peakMemoryOf(contender.run));
    results.push({ contender, peakBytes, times: [] as number[] });
  }
  for (let round = 0; round < rounds; round++) {
    // Whoever follows a heavy run pays for some of it, so the order turns.
    const turn = round % results.length;
    for (const { contender, times } of [...results.slice(turn), ...results.slice(0, turn)]) {
      times.push(await around(contender, () => timeOf(contender.run)));
    }
  }
  return results.map(({ contender: { name }, peakBytes, times }): Figures => {
    const rank = (share: number) => times.toSorted((a, b) => a - b)[Math.ceil(rounds * share) - 1] ?? Number.NaN;
    return { name, medianMs: rank(0.5), p99Ms: rank(0.99), peakBytes };
  }) as { [Index in keyof Field]: Figures };
}

export async function inARow<Item>(items: Item[], run: (item: Item) => Promise<unknown>): Promise<void> {
  for (const item of items) await run(item);
}

async function around<Result>({ prepare, finish }: Contender, measure: () => Promise<Result>): Promise<Result> {
  await prepare?.();
  const result = await measure();
  await finish?.();
  return result;
}

async function timeOf(run: Contender["run"]): Promise<number> {
  const started = performance.now();
  await run();
  return performance.now() - started;
}
