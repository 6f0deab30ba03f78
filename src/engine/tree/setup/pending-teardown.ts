// What must be undone for each lease. It is written before the thing is made, and needs neither tree nor config.

import * as z from "zod/mini";
import type { Project } from "../../config/project";
import { type HasState, statePath } from "../../platform/layout";
import { RecordFolder } from "../../platform/records";
import { type Lease, processIdSchema } from "../../state/lease";
import { variablesOf } from "./variables";

const stepSchema = z.object({
  kind: z.enum(["resource", "container", "teardown"]),
  name: z.string(),
  command: z.union([z.string(), z.array(z.string())]),
  /** As they were when it was made: a lease that is restored may get others. */
  variables: z.record(z.string(), z.string()),
  /** Set once it has been tried: it is now owed. */
  failure: z.optional(z.string()),
});

const pendingTeardownSchema = z.looseObject({
  leaseId: z.string(),
  rid: z.string(),
  path: z.string(),
  /** Whose files stand in for the tree once it is gone. Null for a sparse tree, whose whole may be huge. */
  commit: z.nullable(z.string()),
  /** The steps, in the order in which their things were made. */
  debts: z.array(stepSchema),
  /** The process that is running them. */
  operator: z.nullable(processIdSchema),
});

export type TeardownStep = z.infer<typeof stepSchema>;
export type PendingTeardown = z.infer<typeof pendingTeardownSchema>;

export function pendingTeardowns(state: HasState): RecordFolder<typeof pendingTeardownSchema> {
  return new RecordFolder(statePath(state, "pendingTeardowns"), pendingTeardownSchema);
}

export function savePendingTeardown(state: HasState, pending: PendingTeardown): void {
  if (pending.debts.length > 0) pendingTeardowns(state).put(pending.leaseId, pending);
  else pendingTeardowns(state).delete(pending.leaseId);
}

export function recordTeardownStep(project: Project, lease: Lease, step: Omit<TeardownStep, "variables">): void {
  const variables = variablesOf(project, lease);
  const isSame = (other: TeardownStep) =>
    other.kind === step.kind &&
    other.name === step.name &&
    (step.kind === "container" || other.variables.TREEWARD_SLUG === variables.TREEWARD_SLUG);
  changeSteps(project, lease, (debts) => [...debts.filter((other) => !isSame(other)), { ...step, variables }]);
}

export function recordTeardownCommands(project: Project, lease: Lease, commands: string[]): void {
  const variables = variablesOf(project, lease);
  const added = commands.map((command): TeardownStep => ({ kind: "teardown", name: command, command, variables }));
  changeSteps(project, lease, (debts) => [...debts.filter(({ kind }) => kind !== "teardown"), ...added]);
}

/** A record that cannot be read may hold some. */
export function hasResources(state: HasState, leaseId: string): boolean {
  const { records, damaged } = pendingTeardowns(state).scan([leaseId]);
  return damaged.length > 0 || records.some(({ debts }) => debts.some(({ kind }) => kind !== "teardown"));
}

export function hasContainer(state: HasState, leaseId: string): boolean {
  const debts = pendingTeardowns(state).get(leaseId)?.debts ?? [];
  return debts.some(({ kind }) => kind === "container");
}

function changeSteps(project: Project, lease: Lease, change: (debts: TeardownStep[]) => TeardownStep[]): void {
  const { leaseId, rid, path } = lease;
  const earlier = pendingTeardowns(project).get(leaseId);
  const commit = lease.sparsePaths.length > 0 ? null : lease.baseCommit;
  savePendingTeardown(project, {
    operator: null,
    ...earlier,
    leaseId,
    rid,
    path,
    commit,
    debts: change(earlier?.debts ?? []),
  });
}
