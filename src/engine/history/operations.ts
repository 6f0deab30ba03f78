// Writes an operation on leases into the log. A lease's own record is what lets recovery finish or undo such an
// operation, so a log that cannot be written holds none of them up.

import type { Project } from "../config/project";
import { bestEffort } from "../platform/failures";
import type { HasState } from "../platform/layout";
import { livenessOf, thisProcess } from "../platform/process";
import { timestamp } from "../platform/units";
import { liveLeases } from "../state/store";
import { UNASKED } from "./actors";
import type { BranchMove, LogEntry, LoggedLease } from "./log";
import { addEntry, changeEntry, dropEntry, entriesWhere, entryById, OF_LEASE, STEP } from "./log";

export interface LeaseDetail {
  /** Whatever a tree gains after this is later work. */
  endedAt?: string;
}

type Draft = Pick<LogEntry, "kind" | "summary" | "leases"> & Partial<Pick<LogEntry, "actor" | "undoes">>;

/** `task` gets a project in which nothing is logged a second time. */
export async function logged<Result>(
  project: Project,
  draft: Draft,
  task: (within: Project) => Promise<Result>,
  refsOf: (result: Result) => BranchMove[] = () => [],
): Promise<Result> {
  if (project.isWithinOperation) return task(project);
  const note = <Noted>(write: () => Noted | Promise<Noted>) => bestEffort(project, `logging a ${draft.kind}`, write);
  const actor = draft.actor ?? project.actor ?? UNASKED;
  const id = await note(() => addEntry(project, { ...draft, actor, detail: { operator: thisProcess() } }));
  const result = await task(unlogged(project)).catch(async (error) => {
    if (id) await note(() => dropEntry(project, id));
    throw error;
  });
  if (id) await note(() => closeOperation(project, id, refsOf(result)));
  return result;
}

/** For work that is part of another operation, and so gets no entry of its own. */
export function unlogged(project: Project): Project {
  return { ...project, isWithinOperation: true };
}

/** Marks an entry as done, with only the leases that it has really changed. Without any, the entry is dropped. */
export function closeOperation(state: HasState, id: number, refs: BranchMove[] = []): void {
  const entry = entryById<LeaseDetail>(state, id);
  if (!entry) return;
  const isToldLater = ({ leaseId, change }: LoggedLease) =>
    entriesWhere(state, `id > ? AND isDone AND kind != ? AND ${OF_LEASE}`, [id, STEP, leaseId]).some(({ leases }) =>
      leases.some((other) => other.leaseId === leaseId && other.change === change),
    );
  const leases = entry.leases.filter((lease) => stillStands(state, lease) && !isToldLater(lease));
  // A spawn is logged before its fetch has ended. The branch that it made tells where the lease really began.
  if (entry.kind === "spawn") for (const lease of leases) lease.tip = refs[0]?.to ?? lease.tip;
  if (leases.length === 0) dropEntry(state, id);
  else
    changeEntry<LeaseDetail>(state, id, {
      isDone: true,
      leases,
      refs,
      detail: { ...entry.detail, endedAt: timestamp() },
    });
}

/** For a lease that a kill has left halfway. Whatever its repair does is an entry of its own. */
export function callOffOperationsOn(state: HasState, leaseId: string): void {
  const condition = `NOT isDone AND checkout IS NULL AND ${OF_LEASE}`;
  for (const { id, detail } of entriesWhere(state, condition, [leaseId])) {
    if (!detail.move && !detail.leap && detail.operator && livenessOf(detail.operator) === "dead") dropEntry(state, id);
  }
}

/** Whether a lease is as an entry has left it. */
export function stillStands(state: HasState, { leaseId, change }: LoggedLease): boolean {
  const live = liveLeases(state).get(leaseId);
  return change === "began" ? live?.status === "active" : change === "ended" && !live;
}

/** The entry that a restore takes back, if one has done nothing but end this lease. */
export function entryThatEnded(state: HasState, leaseId: string): number | undefined {
  const [entry] = entriesWhere(state, `isDone AND checkout IS NULL AND ${OF_LEASE}`, [leaseId], 1);
  const [only, ...others] = entry?.leases ?? [];
  return only?.change === "ended" && others.length === 0 && !entry?.detail.move ? entry?.id : undefined;
}
