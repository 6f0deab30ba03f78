// Takes a tree's folder away, and finds out beforehand whether the system will allow that.

import { dirname, join } from "node:path";
import type { Project } from "../config/project";
import { bookkeepingOf, firstClosed, isWritable, requireWritable } from "../platform/access";
import { TreewardError } from "../platform/errors";
import { canonical, isInUse, rename, visibleEntryAt } from "../platform/files";
import type { HasState } from "../platform/layout";
import { isWithin } from "../platform/paths";
import { isInPassingSandbox } from "../platform/process";
import type { Lease } from "../state/lease";
import { label } from "../state/lease";
import type { Tree } from "../tree/inspect";
import { leavingPath, moveToTrash, putBack } from "../tree/trash";
import { seesRootOf } from "../tree/tree-state";
import { unseenRoot } from "./assess";
import { Refusal } from "./refusal";

/** Steps 5 and 6 of a release, for the folder. If `lastLook` throws, the tree is put back. */
export async function takeAway<Result>(
  state: HasState,
  lease: Pick<Lease, "leaseId" | "rid">,
  tree: Tree,
  lastLook: (moved: Tree) => Promise<Result>,
) {
  const path = renameAway(lease, tree);
  try {
    const result = await lastLook({ ...tree, path });
    moveToTrash(state, path);
    return result;
  } catch (error) {
    putBack(tree.path, lease.leaseId);
    throw error;
  }
}

/** Git's folder for the tree goes to the trash last, which takes the right to write to it and to its parent. */
export function checkRemovable(project: Project, lease: Lease): void {
  const { gitDir, path } = lease;
  const own = gitDir && isWithin(project.commonDir, gitDir) && visibleEntryAt(gitDir) ? [gitDir] : [];
  const isOthers = own.some((folder) => visibleEntryAt(folder)?.uid !== process.getuid?.());
  if (isOthers && isWritable(project.stateDir) && firstClosed([...own, ...own.map(dirname)]))
    throw new Refusal("NOT_REMOVABLE", lease, "is closed to you; the user who made it can release it");
  requireWritable(...bookkeepingOf(project), ...own, ...(visibleEntryAt(path) ? [dirname(path)] : []));
}

/** A tree on a drive that is gone may be released. One that a sandbox only hides would lose its link to git. */
export function checkSight(lease: Lease): void {
  const { path, checkedOutAt, createdAt, rootId } = lease;
  const isSeen = () =>
    visibleEntryAt(join(path, ".git")) || seesRootOf(path, Date.parse(checkedOutAt ?? createdAt), rootId);
  if (!isInPassingSandbox() || isSeen()) return;
  throw new TreewardError("NOT_WRITABLE", `Lease ${label(lease)} ${unseenRoot(path)}. Nothing was changed.`);
}

export function tryRenaming(lease: Lease, tree: Tree): void {
  renameAway(lease, tree);
  putBack(tree.path, lease.leaseId);
}

function renameAway(lease: Pick<Lease, "leaseId" | "rid">, { path }: Tree): string {
  const leaving = leavingPath(path, lease.leaseId);
  // On Windows, a process holds the folder that it stands in.
  if (process.platform === "win32" && isWithin(path, canonical("."))) process.chdir(dirname(path));
  try {
    rename(path, leaving);
    return leaving;
  } catch (error) {
    if (!isInUse(error)) throw error;
    const remedy = "leave it in every shell, and close what has its files open";
    throw new Refusal("NOT_REMOVABLE", lease, `is in use, and the system will not let it be moved; ${remedy}`);
  }
}
