// How spares go. One that holds nothing is taken away as a lease that is rolled back is, after the same inspection.
// Any other becomes a lease: kept if someone has worked in it, and released into a rescue if it was left half made.

import { rmSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import type { Project } from "../../config/project";
import { allRoots, spareRoot } from "../../config/root";
import { bookkeepingOf, requireWritable } from "../../platform/access";
import { deleteTree } from "../../platform/delete";
import { bestEffort } from "../../platform/failures";
import { entryAt, listFolder } from "../../platform/files";
import { gitDirOf } from "../../platform/git/locate";
import { headIn } from "../../platform/git/refs";
import { gitDirsOf, startInBackground } from "../../platform/git/repository";
import { tryGit } from "../../platform/git/run";
import { MANUAL_SESSION } from "../../platform/ids";
import { statePath } from "../../platform/layout";
import { inQueue, withLock } from "../../platform/lock";
import { describeOccupant, occupantFinder } from "../../platform/occupants";
import { DEFAULT_ROLE, type Lease, label, personalOwnership } from "../../state/lease";
import { spareIdAt } from "../../state/marker";
import { isBusy, lastDemand, lastFailure, letGo, ownSpares, type Spare, spares, takeSpare } from "../../state/spares";
import { liveLeases } from "../../state/store";
import { baselines } from "../../tree/baseline";
import { completeCheckout } from "../../tree/checkout";
import type { Tree } from "../../tree/inspect";
import { logFile } from "../../tree/setup/log";
import { freeSharedHooks } from "../../tree/shared-hooks";
import { moveAside, moveToTrash, putBack } from "../../tree/trash";
import { seesRootOf } from "../../tree/tree-state";
import { enrol } from "../adopt";
import { unseenRoot } from "../assess";
import { type CleanupAction, type CleanupResult, performCleanup } from "../cleanup/action";
import { releaseLease } from "../release";
import { describeRelease, howToUndo } from "../release-notes";
import { discardIfUntouched } from "../rollback";
import { linkActions } from "./links";
import { treeOf } from "./make";
import { isSealed } from "./seal";

const UNCLAIMED_MS = 7 * 24 * 3_600_000;

type Result = Partial<CleanupResult> | undefined;

/** Whether a tree has been asked for lately. */
export function isInDemand(project: Project): boolean {
  return Date.now() - Date.parse(lastDemand(project)?.at ?? "") < UNCLAIMED_MS;
}

/** For the spares that are left over or no longer wanted, and for the links under the names of claimed ones. */
export function spareActions(project: Project): CleanupAction[] {
  const idle = idleSpares(project).sort((a, b) => b.createdAt.localeCompare(a.createdAt));
  let places = project.config.spares;
  const whyItGoes = ({ status, path }: Spare) => {
    if (status !== "ready") return status === "leaving" ? "it is no longer as it was made" : "it was left unfinished";
    if (!entryAt(path)) return "its folder is gone";
    if (dirname(path) !== spareRoot(project)) return "the worktree root has changed";
    if (!isInDemand(project)) return "none has been claimed for seven days";
    return places-- > 0 ? undefined : `worktree.spares is ${project.config.spares}`;
  };
  const retirements = idle.flatMap((spare) => {
    const reason = whyItGoes(spare);
    return reason ? retirement(project, spare, reason) : [];
  });
  return [...retirements, ...linkActions(project)];
}

/** For an uninstall. It waits for one that is being made, and no more are made until a session starts or spawns. */
export async function removeSpares(project: Project, dryRun = false): Promise<CleanupResult[]> {
  const remove = () => {
    const actions = idleSpares(project).map((spare) => retirement(project, spare, "treeward is uninstalled", "lease"));
    return performCleanup([...actions, ...linkActions(project)], { dryRun });
  };
  if (dryRun || (!lastDemand(project) && spares(project).ids().length === 0)) return remove();
  rmSync(statePath(project, "spareDemand"), { force: true });
  return aloneWithSpares(project, remove);
}

/** Those whose removal may turn up someone's work. */
export async function visitedSpares(project: Project): Promise<Spare[]> {
  const visited = idleSpares(project).map(async (spare) => {
    const tree = await treeOf(project, { ...spare, path: placeOf(project, spare) });
    return tree && (await isSealed(project, spare, tree).catch(() => false)) ? [] : spare;
  });
  return (await Promise.all(visited)).flat();
}

export function aloneWithSpares<Outcome>(project: Project, task: () => Promise<Outcome>): Promise<Outcome> {
  return inQueue(project, "spares", () => project.narrate("Waiting for the spare that is being made."), task);
}

/** A spare that a process stands in waits for the next clean-up. An uninstall makes it a lease instead. */
type IfInUse = "wait" | "lease";

export function retirement(project: Project, spare: Spare, reason: string, ifInUse: IfInUse = "wait"): CleanupAction {
  const facts = { kind: "spare", name: spare.id, path: spare.path, reason } as const;
  const createdAt = Date.parse(spare.createdAt);
  const isUnseen = !entryAt(placeOf(project, spare)) && !seesRootOf(spare.path, createdAt, spare.rootId);
  // After a week only its records are dropped. None of its files is deleted.
  if (isUnseen && Date.now() - createdAt < UNCLAIMED_MS) return { ...facts, reason: `it ${unseenRoot(spare.path)}` };
  return {
    ...facts,
    async perform() {
      requireWritable(...bookkeepingOf(project));
      const taken = await takeSpare(project, spare, spare.status === "ready" ? "leaving" : spare.status);
      if (!taken) return { outcome: "kept", reason: "another process has dealt with it" };
      try {
        return await retire(project, { ...taken, path: placeOf(project, taken) }, ifInUse);
      } finally {
        if (spares(project).get(taken.id)) letGo(project, taken);
      }
    },
  };
}

/** A spare whose folder has gone to a lease is left out, since that lease's recovery deals with it. */
function idleSpares(project: Project): Spare[] {
  const isBeingHandedOver = ({ handover, path }: Spare) =>
    handover && !entryAt(path) && liveLeases(project).ids().includes(handover.leaseId);
  return ownSpares(project).filter((spare) => !isBusy(project, spare) && !isBeingHandedOver(spare));
}

/** It may have moved along with its repository. */
function placeOf(project: Project, { path }: Spare): string {
  const alongside = allRoots(project).map((root) => join(root, basename(path)));
  return alongside.find((place) => entryAt(place)) ?? path;
}

async function retire(project: Project, spare: Spare, ifInUse: IfInUse): Promise<Result> {
  const { id, path } = spare;
  if (liveLeases(project).ids().includes(id)) return forget(project, spare);
  putBack(path, id);
  if (spare.seal && entryAt(path) && !(await gitDirOf(path)))
    await tryGit(project.mainDir, ["worktree", "repair", path]);
  const tree = await treeOf(project, spare);
  if (!tree || (!spare.seal && isEmpty(path))) return clearRemains(project, spare);

  const visitors = occupantFinder()(path)?.filter(({ pid }) => !spare.seal?.processes.includes(pid)) ?? [];
  if (visitors.length > 0) {
    const reason = `it is in use by ${visitors.map(describeOccupant).join(", ")}`;
    return ifInUse === "wait" ? { outcome: "kept", reason } : keep(project, spare, tree, reason);
  }
  const isHalfMade = spare.status !== "leaving";
  if (isHalfMade) await completeCheckout(tree);
  const asLease = { leaseId: id, rid: nameOf(spare), status: "creating", baseCommit: spare.commit } as const;
  if (await discardIfUntouched(project, asLease, tree)) return forget(project, spare, tree.gitDir);
  return isHalfMade ? rescue(project, spare, tree) : keep(project, spare, tree, "someone has worked in it");
}

async function becomeLease(project: Project, spare: Spare, tree: Tree): Promise<Lease> {
  const names = { leaseId: spare.id, rid: nameOf(spare), role: DEFAULT_ROLE, purpose: "found in a spare" };
  const terms = { ...personalOwnership(MANUAL_SESSION), ...names };
  const lease = await withLock(project, "leases", (locked) => enrol(locked, tree, terms, "spare"));
  spares(project).delete(spare.id);
  return lease;
}

async function keep(project: Project, spare: Spare, tree: Tree, why: string): Promise<Result> {
  return { outcome: "kept", reason: `${why}, so it is now lease ${label(await becomeLease(project, spare, tree))}` };
}

async function rescue(project: Project, spare: Spare, tree: Tree): Promise<Result> {
  const lease = await becomeLease(project, spare, tree);
  const released = await releaseLease(project, lease, { kind: "gc", reason: "it was a spare", force: true });
  return { notes: [...describeRelease(released), howToUndo(project, released)] };
}

/** It was never filled, someone has deleted it, or it belongs to the repository that this was copied from. */
async function clearRemains(project: Project, spare: Spare): Promise<Result> {
  const { id, path } = spare;
  const notes: string[] = [];
  const gitDir = gitDirsOf(project).find((dir) => basename(dir) === basename(path) || spareIdAt(dir) === id);
  const isOriginals = spare.seal && (await gitDirOf(path));
  if (entryAt(path)?.isDirectory() && !isOriginals) {
    if (isEmpty(path)) deleteTree(path);
    else notes.push(`Moved its files to ${moveAside(path, dirname(path), id)}.`);
  }
  const tip = gitDir && spare.seal && !isOriginals && (await headIn(gitDir)).tip;
  if (tip && tip !== spare.commit) return rescue(project, spare, { path, gitDir });
  await forget(project, spare, gitDir);
  return { notes };
}

async function forget(project: Project, { id, path }: Spare, gitDir?: string): Promise<undefined> {
  if (gitDir) await withLock(project, "leases", () => moveToTrash(project, gitDir));
  if (!entryAt(path)) await bestEffort(project, "freeing git's hooks", () => freeSharedHooks(project, [path]));
  if (!liveLeases(project).ids().includes(id)) baselines(project).delete(id);
  const log = logFile(project, id);
  if (!lastFailure(project)?.message.includes(log)) rmSync(log, { force: true });
  spares(project).delete(id);
  startInBackground(project, "empty-trash");
}

function isEmpty(folder: string): boolean {
  return listFolder(folder).every((name) => name === ".git");
}

function nameOf({ id }: Spare): string {
  return `spare-${id}`;
}
