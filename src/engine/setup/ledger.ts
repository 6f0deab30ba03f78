// What must be undone for each lease. It is written before the thing is made, and needs neither tree nor config.

import * as z from "zod/mini";
import { type Lease, processIdSchema } from "../leases/lease";
import type { Project } from "../project";
import { type HasState, statePath } from "../store/layout";
import { RecordFolder } from "../store/records";
import { variablesOf } from "./variables";

const debtSchema = z.object({
  kind: z.enum(["resource", "container", "teardown"]),
  name: z.string(),
  command: z.union([z.string(), z.array(z.string())]),
  /** Set once it has been tried: it is now owed. */
  failure: z.optional(z.string()),
});

const accountSchema = z.looseObject({
  leaseId: z.string(),
  rid: z.string(),
  path: z.string(),
  variables: z.record(z.string(), z.string()),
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

export function recordDebt(project: Project, lease: Lease, debt: Debt): void {
  changeDebts(project, lease, (debts) => [
    ...debts.filter(({ kind, name }) => kind !== debt.kind || name !== debt.name),
    debt,
  ]);
}

export function recordTeardownCommands(project: Project, lease: Lease, commands: string[]): void {
  const added = commands.map((command): Debt => ({ kind: "teardown", name: command, command }));
  changeDebts(project, lease, (debts) => [...debts.filter(({ kind }) => kind !== "teardown"), ...added]);
}

/** An account that cannot be read may hold some. */
export function hasResources(state: HasState, leaseId: string): boolean {
  const { records, damaged } = ledger(state).scan([leaseId]);
  return damaged.length > 0 || records.some(({ debts }) => debts.some(({ kind }) => kind !== "teardown"));
}

function changeDebts(project: Project, lease: Lease, change: (debts: Debt[]) => Debt[]): void {
  const { leaseId, rid, path } = lease;
  const earlier = ledger(project).get(leaseId);
  const account = { leaseId, rid, path, variables: variablesOf(project, lease), operator: null, ...earlier };
  saveAccount(project, { ...account, debts: change(earlier?.debts ?? []) });
}
