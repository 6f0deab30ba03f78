// The records of spares: trees that are checked out and prepared before anyone has asked for one. A spare is no lease.

import * as z from "zod/mini";
import { type HasState, statePath } from "../platform/layout";
import { withLock } from "../platform/lock";
import { thisProcess } from "../platform/process";
import { readDisposable, recordFolder, writeRecord } from "../platform/records";
import { trace } from "../platform/trace";
import { timestamp } from "../platform/units";
import { processIdSchema, time } from "./lease";
import { isUnderWay } from "./store";

/** The tracked and included files that `prepare` opened, and the folders that it listed. */
export const readsSchema = z.object({ files: z.array(z.string()), folders: z.array(z.string()) });
export type Reads = z.infer<typeof readsSchema>;

const spareSchema = z.looseObject({
  /** Its log and its baseline are filed under this, as a lease's are. */
  id: z.string().check(z.regex(/^\w+$/)),
  status: z.enum(["making", "ready", "claimed", "leaving"]),
  /** The process that is at work on it. */
  operator: z.nullable(processIdSchema),
  path: z.string().check(z.minLength(2)),
  /** The user who made it. */
  uid: z.optional(z.number()),
  rootId: z.optional(z.string()),
  commit: z.string(),
  createdAt: time,
  /** Digests of its own settings, of the main checkout's, and of the included files that `prepare` reads. */
  recipe: z.optional(z.string()),
  recipeOfMain: z.optional(z.string()),
  includedInputs: z.optional(z.string()),
  /** A digest of the versions of the programs that `prepare` starts. */
  versions: z.optional(z.string()),
  /** What `prepare` read. If that is unknown, the spare fits only its own commit. */
  reads: z.optional(readsSchema),
  /** Lets a claim check that nobody has been in it since it became ready. */
  seal: z.optional(z.object({ at: z.number(), watched: z.array(z.string()), processes: z.array(z.number()) })),
  /** Set just before its folder moves: whose it becomes, and the text of that tree's `.git`. */
  handover: z.optional(z.object({ leaseId: z.string(), link: z.string() })),
});
export type Spare = z.infer<typeof spareSchema>;

export const spares = recordFolder("spares", spareSchema);

/** In a repository that several users share, each has their own: `prepare` ran with its maker's rights and secrets. */
export function ownSpares(state: HasState): Spare[] {
  return spares(state).where(({ uid }) => uid === process.getuid?.());
}

export function isBusy(state: HasState, { id, operator }: Spare): boolean {
  return isUnderWay(operator, spares(state).fileOf(id));
}

/** Only a spare's operator may call this. */
export function saveSpare(state: HasState, spare: Spare): Spare {
  spares(state).put(spare.id, spare);
  trace?.(`spare ${spare.id}: ${spare.status}`);
  return spare;
}

/** Makes this process its operator, unless another has got to it since `seen` was read. */
export function takeSpare(state: HasState, seen: Spare, status: Spare["status"]): Promise<Spare | undefined> {
  return withLock(state, "leases", () => {
    const current = spares(state).get(seen.id);
    const isAsSeen = current?.status === seen.status && current.seal?.at === seen.seal?.at && !isBusy(state, current);
    return isAsSeen
      ? saveSpare(state, { ...current, status, operator: thisProcess(), handover: undefined })
      : undefined;
  });
}

export function letGo(state: HasState, spare: Spare, status = spare.status): Spare {
  return saveSpare(state, { ...spare, status, operator: null });
}

const demandSchema = z.object({ at: time, trunk: z.optional(z.string()) });

/** When a tree was last asked for, and what the base "fresh" last turned out to be. */
export function lastDemand(state: HasState): z.infer<typeof demandSchema> | undefined {
  return readDisposable(statePath(state, "spareDemand"), demandSchema);
}

export function noteDemand(state: HasState, trunk = lastDemand(state)?.trunk): void {
  writeRecord(statePath(state, "spareDemand"), { at: timestamp(), trunk });
}

const failureSchema = z.object({ message: z.string(), prepare: z.array(z.string()), count: z.number(), retryAt: time });
export type SpareFailure = z.infer<typeof failureSchema>;

/** Why the last spare could not be made. */
export function lastFailure(state: HasState): SpareFailure | undefined {
  return readDisposable(statePath(state, "spareFailure"), failureSchema);
}
