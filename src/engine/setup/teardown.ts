import { mkdtempSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Lease } from "../leases/lease";
import { isUnderWay } from "../leases/operator";
import { liveLeases, updateLease } from "../leases/store";
import type { Project } from "../project";
import { deleteTree } from "../store/files";
import type { HasState } from "../store/layout";
import { withLock } from "../store/lock";
import { thisProcess } from "../system/process";
import { type Account, type Debt, ledger, recordTeardownCommands, saveAccount } from "./ledger";
import { announce, runLogged } from "./log";
import { usableCommands } from "./trust";

/** Stands alone in `setup.done`, so that teardown runs once and a later setup starts over. */
export const TORN_DOWN = "torn down";

export interface Settlement {
  done: string[];
  owed: Debt[];
}

/** `tree` is undefined when the lease's folder is gone, or is no longer its own. */
export async function tearDown(project: Project, lease: Lease, tree: string | undefined): Promise<Settlement> {
  const { leaseId, setup } = lease;
  const { teardown } = usableCommands(project);
  if (!setup.done.includes(TORN_DOWN)) {
    if (teardown) recordTeardownCommands(project, lease, teardown);
    if (!ledger(project).get(leaseId)) return { done: [], owed: [] };
    await updateLease(project, leaseId, { setup: { ...setup, done: [TORN_DOWN] } });
  }
  return settle(project, leaseId, tree);
}

/** Runs the teardown commands in order, then destroys the resources in reverse. What fails stays owed. */
export async function settle(project: Project, leaseId: string, tree?: string): Promise<Settlement> {
  const account = await claimAccount(project, leaseId);
  if (!account) return { done: [], owed: [] };
  // Never the main checkout, where a command such as `rm -r data` would hit the wrong files.
  const cwd = tree ?? mkdtempSync(join(tmpdir(), "treeward-teardown-"));
  const isCommand = ({ kind }: Debt) => kind === "teardown";
  const done: string[] = [];
  try {
    for (const debt of [...account.debts.filter(isCommand), ...account.debts.filter((d) => !isCommand(d)).reverse()]) {
      announce(project, leaseId, describeDebt(debt));
      const run = { ...debt, cwd, variables: account.variables, timeoutMs: project.config.setupTimeoutMs };
      debt.failure = await runLogged(project, leaseId, run);
      if (debt.failure === undefined) {
        done.push(debt.name);
        account.debts = account.debts.filter((other) => other !== debt);
      }
      saveAccount(project, account);
    }
  } finally {
    saveAccount(project, { ...account, operator: null });
    if (!tree) deleteTree(cwd);
  }
  return { done, owed: account.debts };
}

/** The accounts of ended leases, and of live ones whose teardown failed. */
export function owedAccounts(state: HasState): Account[] {
  const live = new Set(liveLeases(state).ids());
  return ledger(state)
    .all()
    .filter(({ leaseId, debts }) => !live.has(leaseId) || debts.some(({ failure }) => failure !== undefined));
}

export function describeDebt({ kind, name, failure }: Debt): string {
  const what = kind === "teardown" ? `teardown: ${name}` : `destroy ${name}`;
  return failure ? `${what} (${failure})` : what;
}

function claimAccount(state: HasState, leaseId: string): Promise<Account | undefined> {
  return withLock(state, "leases", () => {
    const account = ledger(state).get(leaseId);
    if (!account || isUnderWay(account.operator, ledger(state).fileOf(leaseId))) return undefined;
    const debts = account.debts.map(({ failure, ...debt }) => debt);
    const claimed = { ...account, debts, operator: thisProcess() };
    saveAccount(state, { ...account, operator: claimed.operator });
    return claimed;
  });
}
