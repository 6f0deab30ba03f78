// What must be undone for each lease. It is written before the thing is made, and needs neither tree nor config.

import { mkdirSync, mkdtempSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import * as z from "zod/mini";
import type { Project } from "../../config/project";
import { usableCommands } from "../../config/trust";
import { deleteTree } from "../../platform/delete";
import { entryAt } from "../../platform/files";
import { tryGit } from "../../platform/git/run";
import type { HasState } from "../../platform/layout";
import { withLock } from "../../platform/lock";
import { thisProcess } from "../../platform/process";
import { recordFolder } from "../../platform/records";
import { type Lease, processIdSchema } from "../../state/lease";
import { isUnderWay, liveLeases } from "../../state/store";
import { noteTornDown } from "../../state/transitions";
import { announce, runLogged } from "./log";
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

type TeardownStep = z.infer<typeof stepSchema>;
type PendingTeardown = z.infer<typeof pendingTeardownSchema>;

export const pendingTeardowns = recordFolder("pendingTeardowns", pendingTeardownSchema);

function savePendingTeardown(state: HasState, pending: PendingTeardown): void {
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

/** True also if the record cannot be read, since it may list some. */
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

export interface TeardownResult {
  done: string[];
  owed: TeardownStep[];
}

/** Whether setup has noted anything to undo: a resource, a container or a teardown command. */
export function hasTeardown(state: HasState, leaseId: string): boolean {
  return entryAt(pendingTeardowns(state).fileOf(leaseId)) !== undefined;
}

export function mayTearDown(project: Project, { leaseId }: Lease): boolean {
  return hasTeardown(project, leaseId) || Boolean(usableCommands(project).teardown?.length);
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
  return pendingTeardowns(state).where(
    ({ leaseId, debts }) => !live.has(leaseId) || debts.some(({ failure }) => failure !== undefined),
  );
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
