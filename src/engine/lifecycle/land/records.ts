// What landings write down: the one that is under way, for recovery, and the last that succeeded, for `--undo`.

import { rmSync } from "node:fs";
import * as z from "zod/mini";
import type { HasState } from "../../platform/layout";
import { statePath } from "../../platform/layout";
import { readRecord, ShortList, writeRecord } from "../../platform/records";

const MOST_REMEMBERED = 200;

/** One lease's work, fixed at a tip. It holds enough to list the branch as awaiting merge again. */
const submissionSchema = z.object({
  leaseId: z.string(),
  rid: z.string(),
  name: z.optional(z.nullable(z.string())),
  purpose: z.optional(z.string()),
  hookName: z.nullable(z.string()),
  tip: z.string(),
  /** The branch that has the tip, which an agent may have switched to. */
  branch: z.nullable(z.string()),
  ownsBranch: z.boolean(),
  wasLive: z.boolean(),
  baseRef: z.string(),
  baseCommit: z.string(),
  target: z.optional(z.nullable(z.string())),
  builtOn: z.optional(z.array(z.string())),
});
export type Submission = z.infer<typeof submissionSchema>;

/** A submission as it joined the branch `into`, which thereby went from `before` to `commit`. */
const arrivalSchema = z.extend(submissionSchema, {
  /** Shared by those that landed together. */
  landingId: z.string(),
  into: z.string(),
  before: z.string(),
  /** What the lease's own changes apply to: `before`, with any commits of the remote's that the lease started from. */
  base: z.string(),
  commit: z.string(),
  /** The ids of the leases that were stacked on it. */
  stacked: z.array(z.string()),
  /** The commits in its history whose work did not land with it; see borrowed.ts. */
  leftOut: z.optional(z.array(z.string())),
});
export type Arrival = z.infer<typeof arrivalSchema>;

const moveSchema = z.object({
  target: z.string(),
  from: z.string(),
  to: z.string(),
  arrivals: z.array(arrivalSchema),
  /** What the move is for. "keep" is a landing that leaves its leases as they are. */
  purpose: z.enum(["land", "keep", "undo"]),
});
export type Move = z.infer<typeof moveSchema>;

const underWaySchema = z.object({
  /** The lease in which the checks run. */
  checkLeaseId: z.optional(z.string()),
  move: z.optional(moveSchema),
  /** The target and its checkout have moved, and only the leases remain to be dealt with. */
  hasMoved: z.optional(z.boolean()),
});
type UnderWay = z.infer<typeof underWaySchema>;

/** Only the holder of the "landing" lock writes this. Whoever gets the lock and finds it knows that its writer died. */
export function landingUnderWay(state: HasState): UnderWay | undefined {
  return readRecord(statePath(state, "landing"), underWaySchema);
}

export function noteUnderWay(state: HasState, record: UnderWay): void {
  writeRecord(statePath(state, "landing"), record);
}

export function clearUnderWay(state: HasState): void {
  rmSync(statePath(state, "landing"), { force: true });
}

/** The oldest first. */
export function pastArrivals(state: HasState): Arrival[] {
  return arrivalList(state).read();
}

export function rememberArrivals(state: HasState, arrivals: Arrival[]): void {
  const changes = arrivals.filter(({ before, commit }) => before !== commit);
  arrivalList(state).write([...allBut(state, arrivals), ...changes].slice(-MOST_REMEMBERED));
}

export function forgetArrivals(state: HasState, arrivals: Arrival[]): void {
  arrivalList(state).write(allBut(state, arrivals));
}

function allBut(state: HasState, arrivals: Arrival[]): Arrival[] {
  return pastArrivals(state).filter(
    (past) =>
      !arrivals.some(
        ({ landingId, into, commit }) => landingId === past.landingId && into === past.into && commit === past.commit,
      ),
  );
}

function arrivalList(state: HasState): ShortList<typeof arrivalSchema> {
  return new ShortList(statePath(state, "landed"), arrivalSchema);
}
