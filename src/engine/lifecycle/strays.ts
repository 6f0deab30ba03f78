// Folders that treeward answers for and that belong to no lease. It shows them, and deletes none that it cannot vouch for.

import { basename, join } from "node:path";
import type { Project } from "../config/project";
import { allRoots } from "../config/root";
import { entryAt, listFolder } from "../platform/files";
import { gitDirOf } from "../platform/git/locate";
import { registrations } from "../platform/git/repository";
import type { NextAction } from "../platform/next-action";
import { gitIn, treeward } from "../platform/next-action";
import { isWithin } from "../platform/paths";
import { spellIn } from "../state/names";
import { spares } from "../state/spares";
import { liveLeases } from "../state/store";
import { lostGitDirOf } from "../tree/cut-off";
import { husksIn, LEAVING_PREFIX, leavingPath, stuckTrash } from "../tree/trash";

export interface Stray {
  /** In the root: a plain "folder", a tree that was "cut-off" from its lease, or a "husk". Or "trash" that will not go. */
  kind: "folder" | "cut-off" | "husk" | "trash";
  path: string;
  reason: string;
  fix: NextAction;
}

export async function findStrays(project: Project, known = registrations(project)): Promise<Stray[]> {
  const roots = allRoots(project);
  const leases = liveLeases(project).all();
  const leaving = [
    ...leases.map(({ path, leaseId }) => leavingPath(path, leaseId)),
    ...spares(project)
      .all()
      .map(({ path, id }) => leavingPath(path, id)),
  ];
  const owned = [project.home, ...leaving, ...[...known, ...leases].map(({ path }) => path)];
  const strays: Stray[] = [];
  const isShown = (name: string) => !name.startsWith(".") || name.startsWith(LEAVING_PREFIX);
  const pathsIn = (root: string) => listFolder(root).flatMap((name) => (isShown(name) ? join(root, name) : []));
  for (const path of roots.flatMap(pathsIn)) {
    if (owned.some((other) => other.startsWith(path) && isWithin(path, other)) || !entryAt(path)?.isDirectory())
      continue;
    if (await lostGitDirOf(project, path)) {
      strays.push({
        kind: "cut-off",
        path,
        reason: "it was cut off from its lease",
        fix: treeward("adopt", path),
      });
    } else if (!(await holdsACheckout(path))) {
      const unlinked =
        known.some((tree) => basename(tree.path) === basename(path) && !entryAt(tree.path)) &&
        entryAt(join(path, ".git"));
      strays.push(
        unlinked ? moved(project, path) : unvouched("folder", path, "it is no worktree, and no lease has it"),
      );
    }
  }
  return [
    ...strays,
    ...roots.flatMap(husksIn).map((path) => unvouched("husk", path, "nothing vouches for these files")),
    ...stuckTrash(project).map(({ path, reason }): Stray => {
      return {
        kind: "trash",
        path,
        reason: `it could not be deleted (${reason})`,
        fix: `Remove the cause, then run: ${spellIn(project, treeward("prune"))}`,
      };
    }),
  ];
}

/** When the repository and its root have both been renamed, neither end of git's link can find the other. */
function moved({ mainDir }: Project, path: string): Stray {
  const fix = gitIn(mainDir, "worktree", "repair", path);
  return { kind: "cut-off", path, reason: "it looks like a worktree that was moved with its repository", fix };
}

function unvouched(kind: Stray["kind"], path: string, reason: string): Stray {
  return { kind, path, reason, fix: `Move what you need out of ${path}, then delete it` };
}

/** Another repository may share the root, or have its own root there. */
async function holdsACheckout(folder: string): Promise<boolean> {
  if (await gitDirOf(folder)) return true;
  return (await Promise.all(listFolder(folder).map((name) => gitDirOf(join(folder, name))))).some(Boolean);
}
