// Everything `list` and `status` show: leases, the trees nobody leased, and what ended leases left to do.

import type { Project } from "../config/project";
import { isOpen } from "../landing/remote/requests";
import type { Candidate } from "../landing/review/candidates";
import { candidateOf, openCandidates, placed } from "../landing/review/candidates";
import { Review } from "../landing/review/review";
import type { Activity } from "../lifecycle/activity";
import { activityIn, sessionsOutside } from "../lifecycle/activity";
import { unmanagedTrees } from "../lifecycle/adopt";
import { type Assessment, assess, assessAll } from "../lifecycle/assess";
import { tipOfEnded } from "../lifecycle/branches";
import { findStrays } from "../lifecycle/strays";
import { diskUse, entryAt } from "../platform/files";
import { distancesOf } from "../platform/git/history";
import { gitDirOf } from "../platform/git/locate";
import { listBranches, type Ref, resolveCommit } from "../platform/git/refs";
import { type Registration, type Repository, registrations, whenAdded } from "../platform/git/repository";
import { mapLimited } from "../platform/parallel";
import { timestamp } from "../platform/units";
import { openDispatches } from "../sessions/dispatch/records";
import { endedLately, endedLeases, loadEnded } from "../state/ended";
import { givenNameOf, isEnded, type Lease, shortNameOf, taskOf, warningsOf } from "../state/lease";
import type { Spare } from "../state/spares";
import { spares } from "../state/spares";
import { liveLeases } from "../state/store";
import { noHoldings } from "../tree/holdings";
import { inspect } from "../tree/inspect";
import { describeStep, owedTeardowns } from "../tree/setup/teardown";
import { variablesOf } from "../tree/setup/variables";
import { seesRootOf } from "../tree/tree-state";

export type Inventory = Awaited<ReturnType<typeof takeInventory>>;
export type LeaseReport = ReturnType<typeof reportOf>;
export type AgentView = ReturnType<typeof viewOfAgent>;

const MOST_PATHS = 50;

/** For how long, and for how many ended leases, the board mentions ignored files that only a rescue still has. */
const LATELY = { ms: 3 * 86_400_000, leases: 20 };

export async function takeInventory(project: Project, { size, all }: { size: boolean; all: boolean }) {
  const { records, damaged } = liveLeases(project).scan();
  const [known, refs] = [registrations(project), await listBranches(project)];
  const assessments = new Map((await assessAll(project, records)).map((one) => [one.lease, one]));
  const candidates = await openCandidates(project, refs, records, known);
  const review = await Review.of(project, candidates);
  // A hard-linked file counts once, as with `du`, since package managers link the same files into every tree.
  const counted = new Set<string>();
  const sizeOf = (folder: string) => (size ? diskUse(folder, counted) : undefined);
  return {
    leases: candidates
      .filter((candidate) => candidate.kind === "live")
      .map((live) => ({
        ...reportOf(project, live.lease, live, assessments.get(live.lease), review),
        sizeBytes: sizeOf(live.found?.folder.path ?? live.lease.path),
      })),
    sessions: sessionsOutside(project, records).map(({ sessionId, folder, task, activity }) => ({
      sessionId,
      path: folder ?? project.home,
      isMain: (folder ?? project.home) === project.home,
      purpose: task ?? "",
      agent: viewOfAgent(activity),
    })),
    spares: spares(project)
      .all()
      .map((spare) => ({ ...viewOfSpare(spare), sizeBytes: sizeOf(spare.path) })),
    unmanaged: await reportOnUnmanaged(project, known, sizeOf),
    strays: await findStrays(project, known),
    awaitingMerge: candidates
      .filter((candidate) => candidate.kind === "kept")
      .map((kept) => {
        const { branch, baseCommit: base, leaseId, rid, keptAt } = kept.lease;
        const [name, purpose, { lastTurn }] = [givenNameOf(kept.lease), taskOf(kept.lease), kept.lease];
        const agent = lastTurn ? viewOfAgent({ ...lastTurn, status: "idle" }) : null;
        const facts = { branch, base, tip: kept.tip, leaseId, rid, name, purpose, keptAt, agent };
        return { ...facts, ...kept.standing, ...review.outlookFor(kept), ...progressOf(kept, review) };
      }),
    owed: owedTeardowns(project).map(({ leaseId, rid, debts }) => ({ leaseId, rid, steps: debts.map(describeStep) })),
    savedIgnored: savedIgnoredLately(project),
    ended: all ? await reportOnEnded(project, refs) : undefined,
    warnings: damaged.map(({ error }) => error.message),
    gaps: review.gaps,
  };
}

export async function reportOn(project: Project, lease: Lease) {
  const assessment = isEnded(lease) ? undefined : await assess(project, lease);
  const refs = await listBranches(project);
  const candidate = await candidateOf(project, refs, lease);
  const review = await Review.around(project, refs, candidate);
  const report = reportOf(project, lease, candidate, assessment, review);
  return { lease: report, rivals: review.rivalsOf(candidate), gaps: review.gaps };
}

function reportOf(
  project: Project,
  lease: Lease,
  candidate: Candidate,
  assessment: Assessment | undefined,
  review: Review,
) {
  const found = candidate.kind === "live" ? candidate.found : undefined;
  const { state, ...progress } = progressOf(candidate, review);
  const { tip, branch, work } = found?.holdings ?? noHoldings();
  const activity = activityIn(project, lease);
  return {
    ...viewOf(project, lease),
    state: lease.status !== "active" ? lease.status : activity && activity.status !== "idle" ? activity.status : state,
    agent: activity ? viewOfAgent(activity) : null,
    note: lease.dispatchId ? (openDispatches(project).scan([lease.dispatchId]).records[0]?.note ?? null) : null,
    folder: found?.folder.state ?? null,
    interrupted: assessment?.interruption !== undefined,
    due: assessment?.due ?? null,
    unseen: assessment?.unseen ?? null,
    leaked: assessment?.leaked ?? false,
    /** The branch checked out now, which an agent may have switched. */
    head: found?.folder.state === "tree" ? (branch ?? tip) : null,
    ...candidate.standing,
    ...review.outlookFor(candidate),
    ...progress,
    syncDeferred: lease.deferredSync !== undefined,
    work,
    busy: assessment?.busy ?? [],
    lock: found?.folder.foreignLock ?? null,
  };
}

function viewOfAgent({ client, status, since, message }: Activity) {
  return { client, status, since, message };
}

/** How far its work has come on the way to its target. */
function progressOf(candidate: Candidate, review: Review) {
  const { published } = candidate;
  const { number, url, state, checks, review: verdict } = published?.request ?? {};
  return {
    shortName: review.boardNameOf(candidate),
    state: stateOfWork(candidate, review),
    paths: review.pathsOf(candidate).slice(0, MOST_PATHS),
    check: review.checkOf(candidate),
    pushed: published ? { remote: published.remote, branch: published.branch, commit: published.tip ?? null } : null,
    pr: number !== undefined ? { number, url, state, checks, review: verdict } : null,
  };
}

/** "ready" means that `land` or `push` would take it as it is. */
function stateOfWork(candidate: Candidate, review: Review) {
  const { standing, published, isMerged, isPushed } = candidate;
  const work = (candidate.kind === "live" && candidate.found?.holdings.work) || [];
  const isClean = work.every(({ kind }) => kind === "commits");
  const request = isClean && isPushed && isOpen(published?.request) ? published?.request : undefined;
  if (isClean && isMerged) return "merged";
  if (review.checkOf(candidate)?.status === "failed" || request?.checks === "failed") return "failed";
  if (!isClean || standing.ahead === 0) return "idle";
  if (isPushed) return "pushed";
  return review.conflictsWithTarget(candidate) ? "idle" : "ready";
}

async function reportOnUnmanaged(
  project: Project,
  known: Registration[],
  sizeOf: (folder: string) => number | undefined,
) {
  const trees = unmanagedTrees(project, known);
  const base = trees.length > 0 ? await resolveCommit(project.mainDir, "HEAD") : undefined;
  const reports = await mapLimited(trees, async ({ path, gitDir, lock }) => {
    const addedAt = whenAdded(gitDir);
    const isThere = (await gitDirOf(path)) !== undefined;
    const { tip, branch, work } = isThere ? await inspect(project, { path, gitDir }, known) : noHoldings();
    return {
      path,
      branch,
      base,
      tip,
      work,
      lock: lock ?? null,
      folder: isThere ? "tree" : !seesRootOf(path, addedAt) ? "unseen" : entryAt(path) ? "husk" : "missing",
      createdAt: timestamp(addedAt),
      sizeBytes: sizeOf(path),
    };
  });
  const distances = await distancesOf(
    project.mainDir,
    reports.map(({ tip }) => ({ tip, against: base ? [base] : [] })),
  );
  return reports.map((report, index) => ({ ...report, ahead: distances[index]?.ahead ?? 0 }));
}

function savedIgnoredLately(project: Project) {
  return endedLately(project, LATELY.leases).flatMap((lease) => {
    const { at, savedIgnored: paths = [] } = lease.ending;
    const isNews = paths.length > 0 && Date.now() - Date.parse(at) < LATELY.ms;
    const restorableUntil = timestamp(Date.parse(at) + project.config.rescueKeepMs);
    return isNews
      ? { leaseId: lease.leaseId, rid: lease.rid, shortName: shortNameOf(lease), paths, restorableUntil }
      : [];
  });
}

async function reportOnEnded(project: Project, refs: Ref[]) {
  const ended = loadEnded(project, endedLeases(project).ids());
  const tips = ended.map((lease) => ({ lease, tip: tipOfEnded(project, refs, lease) }));
  return (await placed(project, refs, tips)).map(({ lease, standing }) => ({ ...viewOf(project, lease), ...standing }));
}

/** A lease as `--json` shows it. These fields are released; the record on disk is free to differ. */
export function viewOf(repository: Repository, lease: Lease) {
  const { leaseId, rid, role, sessionId, path, branch, baseRef, baseCommit, isolation, status } = lease;
  const { createdAt, expiresAt, ttlMs, tenure, owner, holders, dispatchId, image, ports, kept, ending } = lease;
  return {
    leaseId,
    rid,
    role,
    purpose: taskOf(lease),
    sessionId,
    path,
    branch,
    baseRef,
    baseCommit,
    isolation,
    status,
    target: lease.target ?? null,
    name: givenNameOf(lease),
    shortName: shortNameOf(lease),
    createdAt,
    expiresAt,
    ttlMs,
    tenure,
    ownerPid: owner?.pid ?? null,
    holders,
    dispatchId,
    image,
    ports,
    kept,
    keptCode: (kept && lease.keptCode) ?? null,
    env: variablesOf(repository, lease),
    warnings: warningsOf(lease),
    ending: status === "released" ? ending : null,
  };
}

export type LeaseView = ReturnType<typeof viewOf>;

export function viewOfSpare({ id, status, path, commit, createdAt }: Spare) {
  return { id, status, path, commit, createdAt };
}
