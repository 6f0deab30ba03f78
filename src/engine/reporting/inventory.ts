// Everything `list` and `status` show: leases, the trees nobody leased, and what ended leases left to do.

import type { Project } from "../config/project";
import { unmanagedTrees } from "../lifecycle/adopt";
import { type Assessment, assess, assessAll } from "../lifecycle/assess";
import type { KeptBranch } from "../lifecycle/branches";
import { keptBranches, tipOfEnded } from "../lifecycle/branches";
import { findStrays } from "../lifecycle/strays";
import { spanOf, targetOf } from "../lifecycle/target";
import { diskUse, entryAt } from "../platform/files";
import type { Distance, Span } from "../platform/git/history";
import { distanceOf, distancesOf } from "../platform/git/history";
import { gitDirOf } from "../platform/git/locate";
import type { Ref } from "../platform/git/refs";
import { listBranches, resolveCommit, tipOf } from "../platform/git/refs";
import { type Registration, type Repository, registrations } from "../platform/git/repository";
import { mapLimited } from "../platform/parallel";
import { timestamp } from "../platform/units";
import { endedLeases, loadEnded } from "../state/ended";
import { isEnded, type Lease, warningsOf } from "../state/lease";
import { liveLeases } from "../state/store";
import { noHoldings } from "../tree/holdings";
import { inspect, type Survey, survey } from "../tree/inspect";
import { describeStep, owedTeardowns } from "../tree/setup/teardown";
import { variablesOf } from "../tree/setup/variables";
import { seesRootOf, whenAdded } from "../tree/tree-state";

export type Inventory = Awaited<ReturnType<typeof takeInventory>>;
export type LeaseReport = ReturnType<typeof reportOf>;

type Standing = Distance & { target: string | null };

export async function takeInventory(project: Project, { size, all }: { size: boolean; all: boolean }) {
  const { records, damaged } = liveLeases(project).scan();
  const [known, refs] = [registrations(project), await listBranches(project)];
  const seen = await mapLimited(await assessAll(project, records.sort(byAge)), async (assessment) => {
    const { lease } = assessment;
    const found = await surveyIfActive(project, lease, known);
    return { lease, assessment, found, tip: found?.holdings.tip };
  });
  const ended = (all ? loadEnded(project, endedLeases(project).ids()) : []).map((lease) => ({
    lease,
    tip: tipOfEnded(project, refs, lease),
  }));
  return {
    leases: (await measured(project, refs, seen)).map((facts) => ({
      ...reportOf(project, facts),
      sizeBytes: size ? diskUse(facts.found?.folder.path ?? facts.lease.path) : undefined,
    })),
    unmanaged: await reportOnUnmanaged(project, known, size),
    strays: await findStrays(project, known),
    awaitingMerge: await awaitingMerge(project, refs),
    owed: owedTeardowns(project).map(({ leaseId, rid, debts }) => ({ leaseId, rid, steps: debts.map(describeStep) })),
    ended: all
      ? (await measured(project, refs, ended)).map(({ lease, standing }) => ({
          ...viewOf(project, lease),
          ...standing,
        }))
      : undefined,
    warnings: damaged.map(({ error }) => error.message),
  };
}

export async function reportOn(project: Project, lease: Lease): Promise<LeaseReport> {
  const assessment = isEnded(lease) ? undefined : await assess(project, lease);
  const [found, refs] = await Promise.all([surveyIfActive(project, lease), listBranches(project)]);
  const span = spanOf(project, refs, lease, isEnded(lease) ? tipOfEnded(project, refs, lease) : found?.holdings.tip);
  const standing = { target: targetOf(project, refs, lease), ...(await distanceOf(project.mainDir, span)) };
  return reportOf(project, { lease, assessment, found, standing });
}

async function surveyIfActive(project: Project, lease: Lease, known?: Registration[]): Promise<Survey | undefined> {
  return lease.status === "active" ? survey(project, lease, known) : undefined;
}

function reportOf(
  project: Project,
  facts: { lease: Lease; assessment?: Assessment; found?: Survey; standing: Standing },
) {
  const { lease, assessment, found, standing } = facts;
  const { tip, branch, work } = found?.holdings ?? noHoldings();
  return {
    ...viewOf(project, lease),
    folder: found?.folder.state ?? null,
    interrupted: assessment?.interruption !== undefined,
    due: assessment?.due ?? null,
    unseen: assessment?.unseen ?? null,
    leaked: assessment?.leaked ?? false,
    /** The branch checked out now, which an agent may have switched. */
    head: found?.folder.state === "tree" ? (branch ?? tip) : null,
    ...standing,
    work,
    busy: assessment?.busy ?? [],
    lock: found?.folder.foreignLock ?? null,
  };
}

async function reportOnUnmanaged(project: Project, known: Registration[], size: boolean) {
  const trees = unmanagedTrees(project, known);
  const base = trees.length > 0 ? await resolveCommit(project.mainDir, "HEAD") : undefined;
  const reports = await mapLimited(trees, async ({ path, gitDir, lock }) => {
    const addedAt = whenAdded(gitDir);
    const isThere = (await gitDirOf(path)) !== undefined;
    const { tip, branch, work } = isThere ? await inspect(project, { path, gitDir }, known) : noHoldings();
    return {
      ...{ path, branch, base, tip, work, lock: lock ?? null },
      folder: isThere ? "tree" : !seesRootOf(path, addedAt) ? "unseen" : entryAt(path) ? "husk" : "missing",
      createdAt: timestamp(addedAt),
      sizeBytes: size ? diskUse(path) : undefined,
    };
  });
  const distances = await distancesOf(
    project.mainDir,
    reports.map(({ tip }) => ({ tip, against: base ? [base] : [] })),
  );
  return reports.map((report, index) => ({ ...report, ahead: distances[index]?.ahead ?? 0 }));
}

/** One that its target has caught up with is merged, though only `gc` or a sweep will delete it. */
async function awaitingMerge(project: Project, refs: Ref[]) {
  const kept = keptBranches(project)
    .all()
    .map((lease) => ({ lease, tip: tipOf(refs, lease.branch) }));
  return (await measured(project, refs, kept)).flatMap(({ lease, tip, standing }) => {
    const { branch, baseCommit: base, leaseId, rid, keptAt } = lease;
    return standing.ahead > 0 ? { branch, base, tip, leaseId, rid, keptAt, ...standing } : [];
  });
}

/** Adds to each how its tip stands to its target. */
async function measured<Item extends { lease: Lease | KeptBranch; tip: Span["tip"] }>(
  project: Project,
  refs: Ref[],
  items: Item[],
) {
  const distances = await distancesOf(
    project.mainDir,
    items.map(({ lease, tip }) => spanOf(project, refs, lease, tip)),
  );
  return items.map((item, index) => {
    const standing: Standing = {
      target: targetOf(project, refs, item.lease),
      ahead: 0,
      behind: 0,
      ...distances[index],
    };
    return { ...item, standing };
  });
}

function byAge(a: Lease, b: Lease): number {
  return a.createdAt.localeCompare(b.createdAt);
}

/** A lease as `--json` shows it. These fields are released; the record on disk is free to differ. */
export function viewOf(repository: Repository, lease: Lease) {
  const { leaseId, rid, role, purpose, sessionId, path, branch, baseRef, baseCommit, isolation, status } = lease;
  const { createdAt, expiresAt, ttlMs, tenure, owner, holders, dispatchId, image, ports, kept, ending } = lease;
  return {
    ...{ leaseId, rid, role, purpose, sessionId, path, branch, baseRef, baseCommit, isolation, status },
    target: lease.target ?? null,
    ...{ createdAt, expiresAt, ttlMs, tenure, ownerPid: owner?.pid ?? null, holders, dispatchId, image, ports, kept },
    keptCode: (kept && lease.keptCode) ?? null,
    env: variablesOf(repository, lease),
    warnings: warningsOf(lease),
    ending: status === "released" ? ending : null,
  };
}

export type LeaseView = ReturnType<typeof viewOf>;
