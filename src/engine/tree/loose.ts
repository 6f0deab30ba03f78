// The files that git does not track, and the repositories among them.

import { join } from "node:path";
import { entryAt, everythingIn, listFolder, readText, walk } from "../platform/files";
import { foldersAbove } from "../platform/paths";

export interface Loose {
  /** Files, links and empty folders. */
  files: string[];
  /** Each nested repository, with all it holds. */
  repositories: Map<string, string[]>;
  /** Linked worktrees, of any repository. */
  worktrees: string[];
}

/** Matches the caches at any depth. A folder with tracked files is source, whatever its name. */
export function cacheMatcher(caches: string[], trackedFolders: Set<string>): (path: string) => boolean {
  const patterns = caches.map((cache) => cache.replace(/^\.\/|\/+$/g, "").replace(/[{},]/g, "\\$&"));
  const glob = new Bun.Glob(`**/{${patterns.join(",")}}`);
  return (path) => glob.match(path) && !trackedFolders.has(path);
}

export function findLoose(tree: string, starts: string[], isCache: (path: string) => boolean = () => false): Loose {
  const loose: Loose = { files: [], repositories: new Map(), worktrees: [] };
  const isFolderAt = (path: string) => entryAt(join(tree, path))?.isDirectory();
  const noteRepository = (folder: string) => {
    // A link to a repository holds nothing of it.
    if (!entryAt(join(tree, folder, ".git")) || !isFolderAt(folder)) return false;
    const inside = everythingIn(tree, folder);
    loose.repositories.set(folder, inside);
    const linked = inside.filter((path) => path.endsWith("/.git") && isWorktreeLink(join(tree, path)));
    loose.worktrees.push(...linked.map((path) => path.slice(0, -"/.git".length)));
    return true;
  };
  // A cache is too large to search whole, so this looks where package managers and people put a clone.
  const searchCache = (folder: string) => {
    for (const name of listFolder(join(tree, folder))) {
      if (!noteRepository(`${folder}/${name}`) && /^(@|src$)/.test(name) && isFolderAt(`${folder}/${name}`))
        searchCache(`${folder}/${name}`);
    }
  };
  for (const start of starts) {
    if (foldersAbove(start).some(isCache)) {
      noteRepository(start);
      continue;
    }
    walk(tree, start, (path, isFolder) => {
      if (isFolder && noteRepository(path)) return false;
      if (isCache(path)) {
        if (isFolder) searchCache(path);
        return false;
      }
      if (!isFolder || listFolder(join(tree, path)).length === 0) loose.files.push(path);
      return true;
    });
  }
  return loose;
}

function isWorktreeLink(dotGit: string): boolean {
  return Boolean(entryAt(dotGit)?.isFile()) && /[/\\]worktrees[/\\][^/\\]+\s*$/.test(readText(dotGit) ?? "");
}
