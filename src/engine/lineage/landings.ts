// What landings write into the log: each move of a target, and each run of the checks while it lasts.

import * as z from "zod/mini";
import type { Project } from "../config/project";
import { UNASKED } from "../history/actors";
import type { LogEntry, LoggedLease } from "../history/log";
import { addEntry, changeEntry, dropEntry, entriesWhere, loggedLease, operationsUnderWay } from "../history/log";
import type { HasState } from "../platform/layout";
import { thisProcess } from "../platform/process";
import { someOf } from "../platform/text";
import type { KeptBranch } from "../state/kept-branches";
import { isKeptBranch } from "../state/kept-branches";
import type { Lease } from "../state/lease";
import { isEnded, titleOf } from "../state/lease";
import { ORIGIN_FIELDS, originOf } from "../state/origin";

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
  ...ORIGIN_FIELDS,
  /** The files that `-m` has added. */
  added: z.optional(z.array(z.string())),
});
export type Submission = z.infer<typeof submissionSchema>;

/** A submission as it joined the branch `into`, which thereby went from `before` to `commit`. */
export const arrivalSchema = z.extend(submissionSchema, {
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
  /**
   * The branches of other leases whose commits came along. A clean-up may delete them, and an undo brings them back.
   */
  alongside: z.optional(z.array(submissionSchema)),
});
export type Arrival = z.infer<typeof arrivalSchema>;

/** The fields of an arrival that are also known for a merge on a remote. */
export type Landed = Pick<Arrival, "leaseId" | "branch" | "into" | "tip" | "base" | "commit" | "stacked" | "leftOut">;

/** What a hook did to a ref, by its full name. Null means that it did not exist. */
const refEditSchema = z.object({ name: z.string(), from: z.nullable(z.string()), to: z.nullable(z.string()) });
export type RefEdit = z.infer<typeof refEditSchema>;

export const moveSchema = z.object({
  target: z.string(),
  from: z.string(),
  to: z.string(),
  arrivals: z.array(arrivalSchema),
  /** What the move is for. "keep" is a landing that leaves its leases as they are. */
  purpose: z.enum(["land", "keep", "undo"]),
  /** These are made along with it; see landing/hook-refs.ts. */
  refEdits: z.optional(z.array(refEditSchema)),
});
export type Move = z.infer<typeof moveSchema>;

export interface LandingDetail {
  /** The lease in which the checks or the hooks run. */
  checkLeaseId?: string;
  move?: Move;
  /** The target and its checkout have moved, and only the leases remain to be dealt with. */
  hasMoved?: boolean;
}
export type LandingEntry = LogEntry<LandingDetail>;

/** Only the holder of the "landing" lock writes one. Whoever gets the lock and finds it knows that its writer died. */
export function landingUnderWay(state: HasState): LandingEntry | undefined {
  return operationsUnderWay<LandingDetail>(state).find(({ detail }) => detail.move ?? detail.checkLeaseId);
}

export function beginCheck(project: Project, checkLeaseId: string): void {
  addEntry(project, { kind: "check", actor: project.actor ?? UNASKED, summary: "Checking", detail: { checkLeaseId } });
}

/** `undoes` is the entry that it takes back. */
export function beginMove(project: Project, move: Move, undoes?: number): number {
  const { target, from, to, arrivals, purpose } = move;
  const names = someOf(arrivals.map(titleOf));
  return addEntry<LandingDetail>(project, {
    kind: undoes || purpose === "undo" ? "undo" : "land",
    actor: project.actor ?? UNASKED,
    summary: purpose === "undo" ? `Took ${names} off ${target}` : `Landed ${names} on ${target}`,
    undoes,
    leases: arrivals.map((arrival) => loggedLease(arrival)),
    refs: [{ name: target, from, to }],
    detail: { move, operator: thisProcess() },
  });
}

export function noteMoved(state: HasState, paths: string[]): void {
  const entry = landingUnderWay(state);
  if (entry) changeEntry(state, entry.id, { paths, detail: { ...entry.detail, hasMoved: true } });
}

/** `ended` are the ids of the leases that it has released. */
export function finishMove(state: HasState, ended: string[]): void {
  const entry = landingUnderWay(state);
  const leases = entry?.leases.map(
    (lease): LoggedLease => (ended.includes(lease.leaseId) ? { ...lease, change: "ended" } : lease),
  );
  if (entry) changeEntry(state, entry.id, { isDone: true, leases });
}

export function callOff(state: HasState): void {
  const entry = landingUnderWay(state);
  if (entry) dropEntry(state, entry.id);
}

/** Those that no undo has taken back, the oldest first, each with the entry that brought it. */
export function pastArrivals(state: HasState): PastArrival[] {
  return allArrivals(state).filter(({ isUndone }) => !isUndone);
}

export type PastArrival = Arrival & { entryId: number; at: string; isUndone: boolean };

export function allArrivals(state: HasState): PastArrival[] {
  const standing = new Map<string, PastArrival>();
  const entries = entriesWhere<LandingDetail>(state, "kind IN ('land', 'undo') AND detail ->> 'hasMoved'");
  for (const { id, at, detail } of entries.reverse()) {
    for (const arrival of detail.move?.arrivals ?? []) {
      const { landingId, into, before, commit } = arrival;
      if (before === commit) continue;
      standing.delete(`${landingId} ${into} ${commit}`);
      standing.set(`${landingId} ${into} ${commit}`, {
        ...arrival,
        entryId: id,
        at,
        isUndone: detail.move?.purpose === "undo",
      });
    }
  }
  return [...standing.values()];
}

/** The commits that landings have made or brought. With `afterEntry`, only those that the log has after it count. */
export function landedCommits(state: HasState, afterEntry = 0): string[] {
  return pastArrivals(state).flatMap(({ entryId, commit, tip }) => (entryId > afterEntry ? [commit, tip] : []));
}

export function submissionOf(source: Lease | KeptBranch, tip: string, branch: string | null): Submission {
  const { leaseId, rid, name, purpose, hookName } = source;
  const ownsBranch = isKeptBranch(source) ? !source.isSideBranch : source.ownsBranch && branch === source.branch;
  const wasLive = !isKeptBranch(source) && !isEnded(source);
  return { leaseId, rid, name, purpose, hookName, tip, branch, ownsBranch, wasLive, ...originOf(source) };
}
