// The clones that lie deep in caches. Finding them takes a walk of every cache, so only a removal looks.
// Git is never run in one, because a stranger's settings there could make git run commands.

import { join, posix } from "node:path";
import { entryAt, everythingIn, isReadable, readLines, walk } from "../platform/files";
import { FIELD, IndexFile } from "../platform/git/index-file";
import { foldersAbove } from "../platform/paths";
import { cacheMatcher } from "./loose";

/** What `git add`, a commit or a stash leaves in git's folder, and what `git gc` leaves when it packs that. */
const WRITTEN_THERE = /\/(objects\/([0-9a-f]{2}\/|info\/packs$)|logs\/refs\/stash$)/;
const MOVE_OF_A_TOOL = /\t(clone|checkout|reset):/;

/** Each clone in which someone may have worked, with what it holds. Build tools fetch many others. */
export function workedInClones(tree: string, caches: string[], configured: string[]): Map<string, string[]> {
  const folders: string[] = [];
  for (const cache of caches) {
    walk(tree, cache, (path, isFolder) => {
      if (!path.endsWith("/.git")) return isFolder && isReadable(join(tree, path));
      folders.push(posix.dirname(path));
      return false;
    });
  }
  const clones = new Map<string, string[]>();
  for (const folder of folders) {
    const index = IndexFile.read(join(tree, folder, ".git"));
    const paths = index ? withoutOwnCaches(tree, folder, index, configured) : everythingIn(tree, folder);
    const inside = paths.slice(1).map((path) => path.slice(folder.length + 1));
    if (!index || !isAsFetched(join(tree, folder), index, inside)) clones.set(folder, paths);
  }
  return clones;
}

/** A build may put more into a clone than a rescue can take. */
function withoutOwnCaches(tree: string, clone: string, index: IndexFile, configured: string[]): string[] {
  const tracked = index.entries.flatMap(({ path }) => [...foldersAbove(path), path]);
  const isCache = cacheMatcher(tree, configured, new Set([clone, ...tracked.map((path) => `${clone}/${path}`)]));
  const paths: string[] = [];
  // Only git could tell what the clone ignores, so a manifest beside a folder proves too little.
  walk(tree, clone, (path) => {
    const isKept = `${path}/`.includes("/.git/") || !isCache(path, true);
    if (isKept) paths.push(path);
    return isKept;
  });
  return paths;
}

/** False whenever it cannot tell. */
function isAsFetched(clone: string, index: IndexFile, paths: string[]): boolean {
  if (!readLines(join(clone, ".git/logs/HEAD")).every((line) => MOVE_OF_A_TOOL.test(line))) return false;
  const tracked = new Map(index.entries.map((entry) => [entry.path, entry]));
  return paths.every((path) => {
    if (path.startsWith(".git/")) return !WRITTEN_THERE.test(path);
    const [file, entry] = [entryAt(join(clone, path)), tracked.get(path)];
    if (!file || file.isDirectory()) return true;
    if (!entry || index.number(entry, FIELD.size) !== file.size) return false;
    return Math.abs(file.ctimeMs - index.changedAtMs(entry)) < 1;
  });
}
