// What must be undone for each lease. It is written before the thing is made, and needs neither tree nor config.

import * as z from "zod/mini";
import type { Project } from "../../config/project";
import { type HasState, statePath } from "../../platform/layout";
import { RecordFolder } from "../../platform/records";
import { type Lease, processIdSchema } from "../../state/lease";
import { variablesOf } from "./variables";

const debtSchema = z.object({
  kind: z.enum(["resource", "container", "teardown"]),
  name: z.string(),
  command: z.union([z.string(), z.array(z.string())]),
  /** As they were when it was made: a lease that is restored may get others. */
  variables: z.record(z.string(), z.string()),
  /** Set once it has been tried: it is now owed. */
  failure: z.optional(z.string()),
});

const accountSchema = z.looseObject({
  leaseId: z.string(),
  rid: z.string(),
  path: z.string(),
  /** Whose files stand in for the tree once it is gone. Null for a sparse tree, whose whole may be huge. */
  commit: z.nullable(z.string()),
  /** In the order they were made. */
  debts: z.array(debtSchema),
  /** The process that is settling them. */
  operator: z.nullable(processIdSchema),
});

export type Debt = z.infer<typeof debtSchema>;
export type Account = z.infer<typeof accountSchema>;

export function ledger(state: HasState): RecordFolder<typeof accountSchema> {
  return new RecordFolder(statePath(state, "ledger"), accountSchema);
}

export function saveAccount(state: HasState, account: Account): void {
  if (account.debts.length > 0) ledger(state).put(account.leaseId, account);
  else ledger(state).delete(account.leaseId);
}

export function recordDebt(project: Project, lease: Lease, debt: Omit<Debt, "variables">): void {
  const variables = variablesOf(project, lease);
  const isSame = (other: Debt) =>
    other.kind === debt.kind &&
    other.name === debt.name &&
    (debt.kind === "container" || other.variables.TREEWARD_SLUG === variables.TREEWARD_SLUG);
  changeDebts(project, lease, (debts) => [...debts.filter((other) => !isSame(other)), { ...debt, variables }]);
}

export function recordTeardownCommands(project: Project, lease: Lease, commands: string[]): void {
  const variables = variablesOf(project, lease);
  const added = commands.map((command): Debt => ({ kind: "teardown", name: command, command, variables }));
  changeDebts(project, lease, (debts) => [...debts.filter(({ kind }) => kind !== "teardown"), ...added]);
}

/** An account that cannot be read may hold some. */
export function hasResources(state: HasState, leaseId: string): boolean {
  const { records, damaged } = ledger(state).scan([leaseId]);
  return damaged.length > 0 || records.some(({ debts }) => debts.some(({ kind }) => kind !== "teardown"));
}

export function hasContainer(state: HasState, leaseId: string): boolean {
  const debts = ledger(state).get(leaseId)?.debts ?? [];
  return debts.some(({ kind }) => kind === "container");
}

function changeDebts(project: Project, lease: Lease, change: (debts: Debt[]) => Debt[]): void {
  const { leaseId, rid, path } = lease;
  const earlier = ledger(project).get(leaseId);
  const commit = lease.sparsePaths.length > 0 ? null : lease.baseCommit;
  saveAccount(project, { operator: null, ...earlier, leaseId, rid, path, commit, debts: change(earlier?.debts ?? []) });
}
