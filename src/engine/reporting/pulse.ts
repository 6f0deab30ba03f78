// A cheap sign of whether an inventory is out of date, for a board that stays on the screen. It starts no process.

import { dirname, join } from "node:path";
import { entryAt, listFolder } from "../platform/files";
import type { Repository } from "../platform/git/repository";
import { gitDirsOf } from "../platform/git/repository";
import type { StatePart } from "../platform/layout";
import { statePath } from "../platform/layout";
import { allTurns } from "../state/turns";
import type { Inventory } from "./inventory";

/** Records are replaced by a rename, and git's files too, so a folder's time changes with any file in it. */
const OUR_PARTS: StatePart[] = ["leases", "keptBranches", "checkResults", "dispatches", "spares", "pendingTeardowns"];
const GITS_PARTS = ["index", "packed-refs", "reftable", "worktrees", "logs/HEAD"];

/**
 * It changes with every call of an agent that may write, and with every commit. Of the edits that pass no hook, it notices
 * only those at the top of a tree, or in files that were changed already.
 */
export function pulseOf(repository: Repository, known: Pick<Inventory, "leases" | "awaitingMerge">): string {
  const { commonDir } = repository;
  const remotes = join(commonDir, "refs", "remotes");
  const refRoots = [join(commonDir, "refs", "heads"), ...listFolder(remotes).map((name) => join(remotes, name))];
  // A branch with a slash in its name lies in a folder of its own.
  const branches = [...known.leases, ...known.awaitingMerge].flatMap(({ branch, target }) => [branch, target]);
  const refFolders = new Set([".", ...branches.map((name) => dirname(name ?? "."))]);
  const paths = [
    ...OUR_PARTS.map((part) => statePath(repository, part)),
    ...["edits", "log.sqlite"].map((name) => statePath(repository, "history", name)),
    ...GITS_PARTS.map((name) => join(commonDir, name)),
    ...refRoots.flatMap((root) => [...refFolders].map((folder) => join(root, folder))),
    ...gitDirsOf(repository),
    ...known.leases.flatMap(({ path, paths }) => [path, ...paths.slice(0, 10).map((file) => join(path, file))]),
  ];
  const turns = allTurns(repository).map(({ key, status, since }) => [key, status, since]);
  return JSON.stringify([paths.map((path) => entryAt(path)?.mtimeMs), turns]);
}
