import { type Dirent, readdirSync } from "node:fs";
import { join } from "node:path";
import { isMissing } from "./errors";
import { isPlain, onDisk } from "./file-names";
import { entryAt, listFolder } from "./files";

/** Returns whether to go on into a folder. */
type Visitor = (path: string, isFolder: boolean) => boolean;

/** Visits `start` ("" is the root, which is not visited) and all below it. Paths are relative; no link is followed. */
export function walk(root: string, start: string, visit: Visitor): void {
  const descend = (folder: string) => {
    for (const child of childrenOf(join(root, folder))) {
      const path = folder ? `${folder}/${child.name}` : child.name;
      if (visit(path, child.isDirectory()) && child.isDirectory()) descend(path);
    }
  };
  const entry = entryAt(join(root, start));
  if (entry && (start === "" || visit(start, entry.isDirectory())) && entry.isDirectory()) descend(start);
}

/** `start` and everything below it, folders before what they hold. */
export function everythingIn(root: string, start = ""): string[] {
  const paths: string[] = [];
  walk(root, start, (path) => paths.push(path) > 0);
  return paths;
}

/** Bytes on disk. What cannot be read counts as nothing. */
export function diskUse(root: string): number {
  let bytes = 0;
  try {
    walk(root, "", (path) => {
      const entry = entryAt(join(root, path));
      bytes += entry?.blocks ? entry.blocks * 512 : (entry?.size ?? 0);
      return true;
    });
  } catch {
    // A partial figure is still a useful one.
  }
  return bytes;
}

function childrenOf(folder: string): Pick<Dirent, "name" | "isDirectory">[] {
  try {
    const children = readdirSync(onDisk(folder), { withFileTypes: true });
    if (children.every(({ name }) => isPlain(name))) return children;
    return listFolder(folder).map((name) => ({
      name,
      isDirectory: () => Boolean(entryAt(join(folder, name))?.isDirectory()),
    }));
  } catch (error) {
    if (isMissing(error)) return [];
    throw error;
  }
}
