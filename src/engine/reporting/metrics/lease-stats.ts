import type { HasState } from "../../platform/layout";
import { timestamp } from "../../platform/units";
import { Breakdown } from "./breakdown";
import { CrossCheck } from "./cross-check";
import { readLeaseFigures } from "./lease-figures";
import { streamsOf } from "./streams";

const MOST_RIDS = 20;

export type LeaseStats = ReturnType<typeof leaseStats>;

/** Every session's leases, as the events tell it and as the lease files do. */
export function leaseStats(state: HasState, timelineSteps = 60) {
  const now = Date.now();
  const check = new CrossCheck(state, now);
  using breakdown = new Breakdown();
  const lives = { began: [] as number[], ended: [] as number[] };
  const figures = readLeaseFigures(
    streamsOf(state),
    {
      life: (change, at) => lives[change].push(at),
      lease(history, fate) {
        breakdown.add(history, fate);
        check.see(history);
      },
    },
    now,
  );
  return {
    ...figures,
    perRid: breakdown.by("rid", MOST_RIDS),
    perRole: breakdown.by("role"),
    perIsolation: breakdown.by("isolation"),
    timeline: timelineOf(lives, timelineSteps, now),
    ...check.conclude(),
    warnings: [...figures.warnings, ...check.damaged.map(({ error }) => error.message)],
  };
}

interface Timeline {
  from: string;
  to: string;
  /** The most leases alive at once in each equal step between the two. */
  peaks: number[];
}

/** From the first spawn until now; null if there was none. */
export function timelineOf(lives: Record<"began" | "ended", number[]>, steps: number, now: number): Timeline | null {
  const began = Float64Array.from(lives.began).sort();
  const ended = Float64Array.from(lives.ended).sort();
  const [from] = began;
  if (from === undefined) return null;
  const to = Math.max(now, began.at(-1) ?? now);

  let spawns = 0;
  let endings = 0;
  const alive = (at: number) => {
    // Strictly before, so that a lease that ended in the millisecond it began still shows.
    while ((ended[endings] ?? Infinity) < at) endings++;
    return Math.max(0, spawns - endings);
  };
  const peaks = Array.from({ length: steps }, (_, step) => {
    let peak = alive(from + ((to - from) * step) / steps);
    const stepEnd = from + ((to - from) * (step + 1)) / steps;
    for (let at = began[spawns]; at !== undefined && at <= stepEnd; at = began[spawns]) {
      spawns++;
      peak = Math.max(peak, alive(at));
    }
    return peak;
  });
  return { from: timestamp(from), to: timestamp(to), peaks };
}
