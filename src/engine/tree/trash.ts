// Removal is a rename, which is instant and all or nothing. A background process deletes the files afterwards.

import { mkdirSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import * as z from "zod/mini";
import { deleteTree } from "../platform/delete";
import { errnoOf, TreewardError } from "../platform/errors";
import { entryAt, listFolder, rename } from "../platform/files";
import { randomId } from "../platform/ids";
import { type HasState, statePath } from "../platform/layout";
import { ShortList } from "../platform/records";
import { sharedBits } from "../platform/sharing";
import { leaseFolders } from "../state/store";

const SIBLING_PREFIX = ".treeward-trash-";
export const LEAVING_PREFIX = ".treeward-leaving-";
const HUSKS = ".husks";

const stuckSchema = z.object({ path: z.string(), reason: z.string() });

/** Where a tree waits for the last look at it. Nothing deletes a folder of this name. */
export function leavingPath(tree: string, leaseId: string): string {
  return join(dirname(tree), LEAVING_PREFIX + leaseId);
}

/** Undoes a rename to `leavingPath`. A writer may have made the folder anew meanwhile; that is moved aside. */
export function putBack(tree: string, leaseId: string): void {
  if (!entryAt(leavingPath(tree, leaseId))) return;
  if (entryAt(tree)) moveAside(tree, dirname(tree), leaseId);
  rename(leavingPath(tree, leaseId), tree);
}

export function moveToTrash(state: HasState, path: string): void {
  mkdirSync(statePath(state, "trash"), { recursive: true, mode: 0o700 | sharedBits(state) });
  try {
    rename(path, statePath(state, "trash", randomId()));
  } catch (error) {
    // Moving a folder to another parent takes the right to write it, which its owner may not have given.
    if (errnoOf(error) !== "EXDEV" && errnoOf(error) !== "EACCES") throw error;
    rename(path, join(dirname(path), SIBLING_PREFIX + randomId()));
  }
}

/** For files that could not be inspected, and so may be work. treeward never deletes them. */
export function moveAside(path: string, root: string, leaseId: string): string {
  const moveInto = (folder: string) => {
    const target = join(folder, HUSKS, `${basename(path)}-${leaseId}-${randomId(2)}`);
    mkdirSync(dirname(target), { recursive: true });
    rename(path, target);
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

/** One folder that cannot be deleted holds up no other. It is noted for `stuckTrash`, and the first error is thrown. */
export function emptyTrash(state: HasState): void {
  const stuck = trashedFolders(state).flatMap((path) => {
    try {
      deleteTree(path);
      return [];
    } catch (error) {
      return { path, reason: error instanceof Error ? error.message : String(error) };
    }
  });
  new ShortList(statePath(state, "stuckTrash"), stuckSchema).write(stuck);
  if (stuck[0]) throw new TreewardError("CLEANUP_FAILED", `${stuck[0].path} could not be deleted: ${stuck[0].reason}`);
}

export function stuckTrash(state: HasState): z.infer<typeof stuckSchema>[] {
  return new ShortList(statePath(state, "stuckTrash"), stuckSchema).read().filter(({ path }) => entryAt(path));
}
