// Times whole processes. Every round runs each contender once, so that a noisy moment hits them all alike.

export interface Sample {
  ms: number;
  peakBytes: number;
}

export interface Contender {
  name: string;
  /** Untimed, before each run. */
  prepare?(round: number): unknown;
  run(round: number): Promise<Sample>;
  /** Untimed, after each run. */
  finish?(round: number): unknown;
}

export interface Figures {
  name: string;
  medianMs: number;
  p99Ms: number;
  peakBytes: number;
}

/** One round more than asked for is run first, and dropped: it fills the caches. */
export async function race<const Field extends Contender[]>(rounds: number, contenders: Field) {
  const samples = new Map(contenders.map((contender) => [contender, [] as Sample[]]));
  for (let round = 0; round <= rounds; round++) {
    // Whoever follows a heavy run pays for some of it, so the order turns.
    const turn = round % contenders.length;
    for (const contender of [...contenders.slice(turn), ...contenders.slice(0, turn)]) {
      await contender.prepare?.(round);
      const sample = await contender.run(round);
      await contender.finish?.(round);
      if (round > 0) samples.get(contender)?.push(sample);
    }
  }
  return [...samples].map(([{ name }, taken]) => summarise(name, taken)) as { [Index in keyof Field]: Figures };
}

export async function inARow(runs: (() => Promise<Sample>)[]): Promise<Sample> {
  const started = performance.now();
  const samples: Sample[] = [];
  for (const run of runs) samples.push(await run());
  return { ms: performance.now() - started, peakBytes: peakOf(samples) };
}

export async function allAtOnce(runs: (() => Promise<Sample>)[]): Promise<Sample> {
  const started = performance.now();
  const samples = await Promise.all(runs.map((run) => run()));
  return { ms: performance.now() - started, peakBytes: peakOf(samples) };
}

function summarise(name: string, samples: Sample[]): Figures {
  const times = samples.map(({ ms }) => ms).sort((a, b) => a - b);
  const rank = (share: number) => times[Math.ceil(times.length * share) - 1] ?? Number.NaN;
  return { name, medianMs: rank(0.5), p99Ms: rank(0.99), peakBytes: peakOf(samples) };
}

function peakOf(samples: Sample[]): number {
  return Math.max(...samples.map(({ peakBytes }) => peakBytes));
}
