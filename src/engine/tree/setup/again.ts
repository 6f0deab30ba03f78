// Runs `prepare` again in a tree that is in use, once files that it read have changed.

import type { Project } from "../../config/project";
import { prepareCommands } from "../../config/trust";
import { TreewardError } from "../../platform/errors";
import type { Lease } from "../../state/lease";
import { currentLease } from "../../state/store";
import { maintain, noteSetup } from "../../state/transitions";
import { extendBaseline, stillAsGiven } from "../baseline";
import { differencesBetween, prepareReads, touchesInputs } from "./inputs";
import { isPreparationStep, setUp } from "./setup";

const LOCK_FILE = /[.-]lock(\.(json|ya?ml|toml)|b)?$|(^|\/)(go\.sum|npm-shrinkwrap\.json|Package\.resolved)$/;

/** The lock files that only setup has changed. `prepare` makes that change anew, and nobody edits one by hand. */
export function locksOfPrepare(project: Project, lease: Lease): string[] {
  return prepareCommands(project).length > 0 ? stillAsGiven(project, lease).filter((path) => LOCK_FILE.test(path)) : [];
}

/**
 * `move` takes the tree from one commit to the other. If that outdates what `prepare` made, the lease says so before it
 * begins, so that `setup` can finish after a kill.
 */
export async function outdatePreparation<Result>(
  project: Project,
  lease: Lease,
  { from, to }: { from: string; to: string },
  move: () => Promise<Result>,
): Promise<Result> {
  const { leaseId, path } = lease;
  const { setup } = currentLease(project, leaseId);
  if (prepareCommands(project).length === 0 || setup.tornDown || !setup.done.some(isPreparationStep)) return move();
  const [differences, [reads]] = [
    await differencesBetween(path, from, to),
    prepareReads(project).scan([leaseId]).records,
  ];
  const changesLock = () => locksOfPrepare(project, lease).some((lock) => differences.paths.includes(lock));
  const isOutdated =
    !reads || differences.changesCheckout || touchesInputs(project, reads, differences) || changesLock();
  if (!isOutdated) return move();

  await noteSetup(project, leaseId, {
    ...setup,
    isOutdated,
    done: setup.done.filter((title) => !isPreparationStep(title)),
  });
  // Git reads the files that it has just written, and a second read may leave no trace.
  if (reads)
    prepareReads(project).put(leaseId, { ...reads, files: [...new Set([...reads.files, ...differences.added])] });
  return move().catch(async (error) => {
    await noteSetup(project, leaseId, setup);
    throw error;
  });
}

export function awaitsPreparation({ setup }: Lease): boolean {
  return Boolean(setup.isOutdated);
}

export function prepareAgain(project: Project, leaseId: string): Promise<void> {
  return maintain(project, leaseId, async (lease) => {
    const options = { pristine: false, onlyPrepares: true, deadline: Date.now() + project.config.setupTimeoutMs };
    const locks = locksOfPrepare(project, lease);
    const { setup } = await setUp(project, lease, options);
    // The tree is in use, so any other file that has changed meanwhile may be someone's edit.
    if (locks.length > 0) extendBaseline(project, leaseId, lease.path, { files: locks, staged: [] });
    if (setup.failure) throw new TreewardError("SETUP_FAILED", setup.failure);
  });
}
