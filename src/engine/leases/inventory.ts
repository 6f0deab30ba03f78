// Everything `list` and `status` show: leases, the trees nobody leased, and what ended leases left to do.

import { join } from "node:path";
import { mapLimited } from "../base/parallel";
import { timestamp } from "../base/units";
import { whoWorksIn } from "../cleanup/policy";
import { gitDirOf } from "../git/locate";
import { countCommits, listBranches, resolveCommit, tipOf } from "../git/refs";
import { type Registration, registrations } from "../git/worktrees";
import type { Project } from "../project";
import { describeDebt, owedAccounts } from "../setup/teardown";
import { entryAt } from "../store/files";
import { diskUse } from "../store/walk";
import { occupantFinder } from "../system/occupants";
import { noHoldings } from "../work/holdings";
import { inspect } from "../work/inspect";
import { survey } from "../work/survey";
import { unmanagedTrees } from "./adopt";
import { keptBranches } from "./branches";
import { endedLeases, loadEnded } from "./ended";
import { isEnded, type Lease } from "./lease";
import { isAbandoned } from "./operator";
import { liveLeases } from "./store";
import { viewOf } from "./view";

export type Inventory = Awaited<ReturnType<typeof takeInventory>>;
export type LeaseReport = Awaited<ReturnType<typeof reportOn>>;

interface ReportOptions {
  size?: boolean;
  /** What a caller with many leases has found out once for all of them. */
  known?: Registration[];
  busy?: string[];
}

export async function takeInventory(project: Project, { size, all }: { size: boolean; all: boolean }) {
  const { records, damaged } = liveLeases(project).scan();
  const known = registrations(project);
  const occupantsOf = occupantFinder();
  // Before any inspection starts git in these trees.
  const watched = records.sort(byAge).map((lease) => ({ lease, busy: whoWorksIn(lease, occupantsOf) }));
  const leases = await mapLimited(watched, ({ lease, busy }) => reportOn(project, lease, { size, known, busy }));
  return {
    leases,
    unmanaged: await reportOnUnmanaged(project, known, size),
    awaitingMerge: await awaitingMerge(project),
    owed: owedAccounts(project).map(({ leaseId, rid, debts }) => ({ leaseId, rid, steps: debts.map(describeDebt) })),
    ended: all ? loadEnded(project, endedLeases(project).ids()).map((lease) => viewOf(project, lease)) : undefined,
    warnings: damaged.map(({ error }) => error.message),
  };
}

export async function reportOn(project: Project, lease: Lease, options: ReportOptions = {}) {
  const { known, size, busy = whoWorksIn(lease, occupantFinder()) } = options;
  const found = lease.status === "active" ? await survey(project, lease, known) : undefined;
  const { tip, branch, work } = found?.holdings ?? noHoldings();
  return {
    ...viewOf(project, lease),
    folder: found?.site.state ?? null,
    interrupted: !isEnded(lease) && isAbandoned(project, lease),
    /** The branch checked out now, which an agent may have switched. */
    head: found?.site.state === "tree" ? (branch ?? tip) : null,
    ahead: tip ? await countCommits(project.mainDir, lease.baseCommit, tip) : 0,
    work,
    busy: isEnded(lease) ? [] : busy,
    lock: found?.site.foreignLock ?? null,
    sizeBytes: size ? diskUse(found?.site.path ?? lease.path) : undefined,
  };
}

async function reportOnUnmanaged(project: Project, known: Registration[], size: boolean) {
  const trees = unmanagedTrees(project, known);
  const trunk = trees.length > 0 ? await resolveCommit(project.mainDir, "HEAD") : undefined;
  return mapLimited(trees, async ({ path, gitDir, lock }) => {
    const isThere = (await gitDirOf(path)) !== undefined;
    const { tip, branch, work } = isThere ? await inspect(project, { path, gitDir }, known) : noHoldings();
    return {
      ...{ path, branch, tip, work, lock: lock ?? null },
      folder: isThere ? "tree" : entryAt(path) ? "husk" : "missing",
      // Git writes this file once, when it adds the tree.
      createdAt: timestamp(entryAt(join(gitDir, "commondir"))?.mtimeMs),
      ahead: tip && trunk ? await countCommits(project.mainDir, trunk, tip) : 0,
      sizeBytes: size ? diskUse(path) : undefined,
    };
  });
}

async function awaitingMerge(project: Project) {
  const kept = keptBranches(project).all();
  const refs = kept.length > 0 ? await listBranches(project) : [];
  const branches = await mapLimited(kept, async ({ branch, leaseId, rid, baseCommit, keptAt }) => {
    const tip = tipOf(refs, branch);
    return tip
      ? { branch, tip, leaseId, rid, keptAt, ahead: await countCommits(project.mainDir, baseCommit, tip) }
      : [];
  });
  return branches.flat();
}

function byAge(a: Lease, b: Lease): number {
  return a.createdAt.localeCompare(b.createdAt);
}
