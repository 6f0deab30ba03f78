import { mkdirSync, mkdtempSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import type { Project } from "../../config/project";
import { usableCommands } from "../../config/trust";
import { deleteTree } from "../../platform/files";
import { tryGit } from "../../platform/git/run";
import type { HasState } from "../../platform/layout";
import { withLock } from "../../platform/lock";
import { thisProcess } from "../../platform/process";
import type { Lease } from "../../state/lease";
import { isUnderWay } from "../../state/operator";
import { liveLeases, updateLease } from "../../state/store";
import type { Account } from "./ledger";
import { type Debt, ledger, recordTeardownCommands, saveAccount } from "./ledger";
import { announce, runLogged } from "./log";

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
  const due = debtsDue(project, account);
  const done: string[] = [];
  const payIn = async (cwd: string) => {
    for (const debt of due) {
      announce(project, leaseId, describeDebt({ ...debt, failure: undefined }));
      debt.failure = await runLogged(project, leaseId, { ...debt, cwd, timeoutMs: project.config.setupTimeoutMs });
      if (debt.failure === undefined) {
        done.push(debt.name);
        account.debts = account.debts.filter((other) => other !== debt);
      }
      saveAccount(project, account);
    }
  };
  try {
    await (tree ? payIn(tree) : inStandIn(project, account, payIn));
  } finally {
    saveAccount(project, { ...account, operator: null });
  }
  return { done, owed: due.filter(({ failure }) => failure !== undefined) };
}

/** A lease that was set up again is using its resources, so only what failed before is tried. */
function debtsDue(state: HasState, { leaseId, debts }: Account): Debt[] {
  const [lease] = liveLeases(state).scan([leaseId]).records;
  const isInUse = lease?.status === "active" && !lease.setup.done.includes(TORN_DOWN);
  const due = debts.filter(({ failure }) => !isInUse || failure !== undefined);
  const isCommand = ({ kind }: Debt) => kind === "teardown";
  return [...due.filter(isCommand), ...due.filter((debt) => !isCommand(debt)).reverse()];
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
    const claimed = { ...account, operator: thisProcess() };
    saveAccount(state, claimed);
    return claimed;
  });
}

/**
 * Where teardown runs once a lease's tree is gone. Never the main checkout, where `rm -r data` would hit the wrong files.
 * The folder has the tree's name and its base's files, so that `make down` and `docker compose down` still work.
 */
async function inStandIn(project: Project, account: Account, task: (folder: string) => Promise<void>) {
  const scratch = mkdtempSync(join(tmpdir(), "treeward-teardown-"));
  try {
    const folder = join(scratch, basename(account.path));
    mkdirSync(folder);
    if (account.commit && account.debts.some(({ kind }) => kind !== "container")) {
      const env = { GIT_DIR: project.commonDir, GIT_WORK_TREE: folder, GIT_INDEX_FILE: join(scratch, ".index") };
      const unpack = ["read-tree", "-u", "--reset", "--no-sparse-checkout", "--no-recurse-submodules", account.commit];
      // If the commit is gone too, a command that needs no files can still succeed.
      await tryGit(folder, unpack, { env, timeoutMs: project.config.setupTimeoutMs });
    }
    await task(folder);
  } finally {
    deleteTree(scratch);
  }
}
