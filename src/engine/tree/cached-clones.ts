// The clones that lie deep in caches. Finding them takes a walk of every cache, so only a removal looks.
// Git is never run in one, because a stranger's settings there could make git run commands.

import { join, posix } from "node:path";
import { entryAt, everythingIn, isReadable, readLines, walk } from "../platform/files";
import { FIELD, IndexFile } from "../platform/git/index-file";

/** What `git add`, a commit or a stash leaves in git's folder, and what `git gc` leaves when it packs that. */
const WRITTEN_THERE = /\/(objects\/([0-9a-f]{2}\/|info\/packs$)|logs\/refs\/stash$)/;
const MOVE_OF_A_TOOL = /\t(clone|checkout|reset):/;

/** Each clone in which someone may have worked, with all that it holds. Build tools fetch many others. */
export function workedInClones(tree: string, caches: string[]): Map<string, string[]> {
  const folders: string[] = [];
  for (const cache of caches) {
    walk(tree, cache, (path, isFolder) => {
      if (!path.endsWith("/.git")) return isFolder && isReadable(join(tree, path));
      folders.push(posix.dirname(path));
      return false;
    });
  }
  const clones = folders.filter((folder) => !isAsFetched(join(tree, folder)));
  return new Map(clones.map((folder) => [folder, everythingIn(tree, folder)]));
}

/** False whenever it cannot tell. */
function isAsFetched(clone: string): boolean {
  const gitDir = join(clone, ".git");
  const index = IndexFile.read(gitDir);
  if (!index || !readLines(join(gitDir, "logs/HEAD")).every((line) => MOVE_OF_A_TOOL.test(line))) return false;
  const tracked = new Map(index.entries.map((entry) => [entry.path, entry]));
  return everythingIn(clone).every((path) => {
    if (path.startsWith(".git/")) return !WRITTEN_THERE.test(path);
    const [file, entry] = [entryAt(join(clone, path)), tracked.get(path)];
    if (!file || file.isDirectory()) return true;
    if (!entry || index.number(entry, FIELD.size) !== file.size) return false;
    const checkedOutMs = index.number(entry, FIELD.ctime) * 1000 + index.number(entry, FIELD.ctime + 4) / 1e6;
    return Math.abs(file.ctimeMs - checkedOutMs) < 1;
  });
}
