import type { HasState } from "../../platform/layout";
import { Breakdown } from "./breakdown";
import { CrossCheck } from "./cross-check";
import { readLeaseFigures } from "./lease-figures";
import { streamsOf } from "./streams";
import { timelineOf } from "./timeline";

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
