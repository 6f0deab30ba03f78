// Removal is a rename, which is instant and all or nothing. A background process deletes the files afterwards.

import { mkdirSync, renameSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { deleteTree } from "../platform/delete";
import { errnoOf } from "../platform/errors";
import { listFolder } from "../platform/files";
import { randomId } from "../platform/ids";
import { type HasState, statePath } from "../platform/layout";
import { leaseFolders } from "../state/store";

const SIBLING_PREFIX = ".treeward-trash-";
const HUSKS = ".husks";

export function moveToTrash(state: HasState, path: string): void {
  mkdirSync(statePath(state, "trash"), { recursive: true, mode: 0o700 });
  try {
    renameSync(path, statePath(state, "trash", randomId()));
  } catch (error) {
    if (errnoOf(error) !== "EXDEV") throw error;
    renameSync(path, join(dirname(path), SIBLING_PREFIX + randomId()));
  }
}

/** For files that could not be inspected, and so may be work. treeward never deletes them. */
export function moveAside(path: string, root: string, leaseId: string): string {
  const moveInto = (folder: string) => {
    const target = join(folder, HUSKS, `${basename(path)}-${leaseId}-${randomId(2)}`);
    mkdirSync(dirname(target), { recursive: true });
    renameSync(path, target);
    return target;
  };
  try {
    return moveInto(root);
  } catch (error) {
    if (errnoOf(error) !== "EXDEV") throw error;
    return moveInto(dirname(path));
  }
}

export function husksIn(root: string): string[] {
  return listFolder(join(root, HUSKS)).map((name) => join(root, HUSKS, name));
}

export function trashedFolders(state: HasState): string[] {
  const inside = (folder: string) => listFolder(folder).map((name) => join(folder, name));
  const siblings = leaseFolders(state).flatMap(inside);
  return [
    ...inside(statePath(state, "trash")),
    ...siblings.filter((path) => basename(path).startsWith(SIBLING_PREFIX)),
  ];
}

export function emptyTrash(state: HasState): void {
  for (const folder of trashedFolders(state)) deleteTree(folder);
}
