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
import { liveLeases } from "../../state/store";
import { noteTornDown } from "../../state/transitions";
import { announce, runLogged } from "./log";
import type { PendingTeardown } from "./pending-teardown";
import { pendingTeardowns, recordTeardownCommands, savePendingTeardown, type TeardownStep } from "./pending-teardown";

export interface TeardownResult {
  done: string[];
  owed: TeardownStep[];
}

/** `tree` is undefined when the lease's folder is gone, or is no longer its own. */
export async function tearDown(project: Project, lease: Lease, tree: string | undefined): Promise<TeardownResult> {
  const { leaseId, setup } = lease;
  const { teardown } = usableCommands(project);
  if (!setup.tornDown) {
    if (teardown) recordTeardownCommands(project, lease, teardown);
    if (!pendingTeardowns(project).get(leaseId)) return { done: [], owed: [] };
    await noteTornDown(project, leaseId);
  }
  return runPendingTeardown(project, leaseId, tree);
}

/** Runs the teardown commands in order, then destroys the resources in reverse. What fails stays owed. */
export async function runPendingTeardown(project: Project, leaseId: string, tree?: string): Promise<TeardownResult> {
  const pending = await takeOverTeardown(project, leaseId);
  if (!pending) return { done: [], owed: [] };
  const due = stepsDue(project, pending);
  const done: string[] = [];
  const runIn = async (cwd: string) => {
    for (const step of due) {
      announce(project, leaseId, describeStep({ ...step, failure: undefined }));
      step.failure = await runLogged(project, leaseId, { ...step, cwd, timeoutMs: project.config.setupTimeoutMs });
      if (step.failure === undefined) {
        done.push(step.name);
        pending.debts = pending.debts.filter((other) => other !== step);
      }
      savePendingTeardown(project, pending);
    }
  };
  try {
    await (tree ? runIn(tree) : inStandIn(project, pending, runIn));
  } finally {
    savePendingTeardown(project, { ...pending, operator: null });
  }
  return { done, owed: due.filter(({ failure }) => failure !== undefined) };
}

/** A lease that was set up again is using its resources, so only what failed before is tried. */
function stepsDue(state: HasState, { leaseId, debts }: PendingTeardown): TeardownStep[] {
  const [lease] = liveLeases(state).scan([leaseId]).records;
  const isInUse = lease?.status === "active" && !lease.setup.tornDown;
  const due = debts.filter(({ failure }) => !isInUse || failure !== undefined);
  const isCommand = ({ kind }: TeardownStep) => kind === "teardown";
  return [...due.filter(isCommand), ...due.filter((step) => !isCommand(step)).reverse()];
}

/** The teardowns of ended leases, and of live ones whose teardown failed. */
export function owedTeardowns(state: HasState): PendingTeardown[] {
  const live = new Set(liveLeases(state).ids());
  return pendingTeardowns(state)
    .all()
    .filter(({ leaseId, debts }) => !live.has(leaseId) || debts.some(({ failure }) => failure !== undefined));
}

export function describeStep({ kind, name, failure }: TeardownStep): string {
  const what = kind === "teardown" ? `teardown: ${name}` : `destroy ${name}`;
  return failure ? `${what} (${failure})` : what;
}

function takeOverTeardown(state: HasState, leaseId: string): Promise<PendingTeardown | undefined> {
  return withLock(state, "leases", () => {
    const pending = pendingTeardowns(state).get(leaseId);
    if (!pending || isUnderWay(pending.operator, pendingTeardowns(state).fileOf(leaseId))) return undefined;
    const ours = { ...pending, operator: thisProcess() };
    savePendingTeardown(state, ours);
    return ours;
  });
}

/**
 * Where teardown runs once a lease's tree is gone. Never the main checkout, where `rm -r data` would hit the wrong files.
 * The folder has the tree's name and its base's files, so that `make down` and `docker compose down` still work.
 */
async function inStandIn(project: Project, pending: PendingTeardown, task: (folder: string) => Promise<void>) {
  const scratch = mkdtempSync(join(tmpdir(), "treeward-teardown-"));
  try {
    const folder = join(scratch, basename(pending.path));
    mkdirSync(folder);
    if (pending.commit && pending.debts.some(({ kind }) => kind !== "container")) {
      const env = { GIT_DIR: project.commonDir, GIT_WORK_TREE: folder, GIT_INDEX_FILE: join(scratch, ".index") };
      const unpack = ["read-tree", "-u", "--reset", "--no-sparse-checkout", "--no-recurse-submodules", pending.commit];
      // If the commit is gone too, a command that needs no files can still succeed.
      await tryGit(folder, unpack, { env, timeoutMs: project.config.setupTimeoutMs });
    }
    await task(folder);
  } finally {
    deleteTree(scratch);
  }
}
