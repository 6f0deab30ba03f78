// Checkpoints as people and sessions ask for them: of a lease, or of the checkout that one stands in.

import { resolve } from "node:path";
import type { Project } from "../config/project";
import { projectDespiteErrors } from "../config/project";
import { EVERYTHING } from "../history/reach";
import { TreewardError } from "../platform/errors";
import { bestEffort } from "../platform/failures";
import { canonical, entryAt } from "../platform/files";
import type { Location } from "../platform/git/locate";
import { gitDirOf, locateOutermost } from "../platform/git/locate";
import type { Repository } from "../platform/git/repository";
import { startInBackground } from "../platform/git/repository";
import { treeward } from "../platform/next-action";
import type { EndedLease } from "../state/lease";
import { isEnded, label } from "../state/lease";
import type { LeaseName } from "../state/lookup";
import { findAny } from "../state/lookup";
import { liveLeases } from "../state/store";
import { maintain } from "../state/transitions";
import { changeDetector } from "../tree/baseline";
import type { Checkout } from "../tree/checkpoints/history";
import { checkoutAt, History } from "../tree/checkpoints/history";
import type { RewindRequest, Rewound } from "../tree/checkpoints/rewind";
import { rewind } from "../tree/checkpoints/rewind";
import { takeCheckpoint } from "../tree/checkpoints/take";
import { lookAt } from "../tree/checkpoints/view";
import { mismatches } from "../tree/entries";
import { treeStateOf } from "../tree/tree-state";

/** A lease, live or ended, or any other checkout by a path in it. */
export async function findCheckout(repository: Repository, wanted: LeaseName): Promise<Checkout | EndedLease> {
  const { name, dir } = wanted;
  const isPath = name === undefined || name === "." || /^(\.\.?[/\\]|[/\\]|[a-z]:[/\\])/i.test(name);
  const place = canonical(resolve(dir, name ?? "."));
  const around = isPath && entryAt(place) ? await checkoutAround(repository, place) : undefined;
  if (around) return around;
  const lease = findAny(repository, wanted);
  if (isEnded(lease)) return lease;
  return { path: lease.path, gitDir: lease.gitDir ?? "", leaseId: lease.leaseId, key: lease.leaseId };
}

async function checkoutAround(repository: Repository, place: string): Promise<Checkout | undefined> {
  const location = await locateOutermost(place);
  const isOurs = location && canonical(location.commonDir) === repository.commonDir;
  return isOurs ? checkoutIn(repository, location) : undefined;
}

/** Undefined for the folder of a bare repository. */
export function checkoutIn(repository: Repository, { checkout, gitDir, commonDir }: Location): Checkout | undefined {
  const isBare = gitDir === commonDir && !repository.mainCheckout;
  return checkout && !isBare ? checkoutAt(repository, canonical(checkout), canonical(gitDir)) : undefined;
}

/** The oldest first. */
export function checkpointsOf(repository: Repository, found: Checkout | EndedLease) {
  const history = new History(repository, "ending" in found ? found.leaseId : found.key);
  const checkpoints = [...history.backwards()].reverse();
  const unread = new Set(history.numbers()).difference(new Set(checkpoints.map(({ number }) => number)));
  return { checkpoints, unreadable: [...unread].map((number) => history.fileOf(number)) };
}

/** Saves all work that fits, and the ignored files that are no caches. */
export async function checkpointNow(project: Project, found: Checkout | EndedLease, note: string | undefined) {
  const checkout = await withFolder(found);
  const view = await lookAt(project, checkout, { reaches: [EVERYTHING] });
  return takeCheckpoint(project, checkout, view, { cause: "manual", reason: note ?? "asked for", isUnhurried: true });
}

export async function rewindCheckout(
  project: Project,
  found: Checkout | EndedLease,
  request: RewindRequest,
): Promise<Rewound> {
  const checkout = await withFolder(found);
  const lease = checkout.leaseId && !request.dryRun ? liveLeases(project).get(checkout.leaseId) : undefined;
  const run = () => rewind(project, checkout, request);
  return lease ? maintain(project, lease.leaseId, run) : run();
}

async function withFolder(found: Checkout | EndedLease): Promise<Checkout> {
  if (!("ending" in found) && (await gitDirOf(found.path))) return found;
  const problem = "ending" in found ? `Lease ${label(found)} has ended` : `The tree at ${found.path} is gone`;
  throw new TreewardError("LEASE_NOT_FOUND", `${problem}. Nothing was changed. Restore it first.`, [
    treeward("restore", found.leaseId ? { leaseId: found.leaseId } : found.path),
  ]);
}

export function checkpointLater(repository: Repository, leaseIds: string[]): void {
  if (leaseIds.length > 0) startInBackground(repository, "checkpoint", ...leaseIds);
}

/** Runs in the background. */
export async function checkpointStopped(repository: Repository, leaseIds: string[]): Promise<void> {
  for (const leaseId of leaseIds) {
    await bestEffort(repository, `taking a checkpoint of lease ${leaseId}`, () =>
      checkpointLease(projectDespiteErrors(repository), leaseId),
    );
  }
}

/** A tree without work gets one only to outdate an earlier one, whose edits would else return if the folder were lost. */
async function checkpointLease(project: Project, leaseId: string): Promise<void> {
  const lease = liveLeases(project).get(leaseId);
  const folder =
    lease?.status === "active" && project.config.checkpoints.enabled ? await treeStateOf(project, lease) : undefined;
  if (folder?.state !== "tree") return;
  const isChanged = changeDetector(project, leaseId, folder.path);
  const checkout = checkoutAt(project, folder.path, folder.gitDir);
  try {
    const view = await lookAt(project, checkout, { reaches: [EVERYTHING] });
    const hasWork = view.exposure.with("doomed", "reached", "suspected").some((path) => isChanged(path));
    if (!hasWork && !new History(project, leaseId).latest()) return;
    await takeCheckpoint(project, checkout, view, { cause: "stop", reason: "its agent stopped", isUnhurried: true });
  } catch (error) {
    // A release has overtaken it, and has saved the tree itself.
    if (liveLeases(project).get(leaseId)?.status === "active") throw error;
  }
}

/** What the latest checkpoint has of a lease whose folder is gone. After a commit, its edits would be out of date. */
export async function lastSeenOf(repository: Repository, leaseId: string, tip: string | null) {
  const history = new History(repository, leaseId);
  const latest = history.latest();
  if (!latest || latest.tip !== tip || latest.files.length === 0) return undefined;
  const damaged = new Set(await mismatches(history.store, latest.files));
  const summary = `the files of checkpoint ${latest.number}, from ${latest.at}`;
  return { entries: latest.files.filter(({ path }) => !damaged.has(path)), store: history.store, summary };
}
