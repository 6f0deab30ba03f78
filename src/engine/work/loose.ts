// The files that git does not track, and the repositories among them.

import { join } from "node:path";
import { entryAt, listFolder, readText } from "../store/files";
import { everythingIn, walk } from "../store/walk";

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
  const noteRepository = (folder: string) => {
    if (!entryAt(join(tree, folder, ".git"))) return false;
    const inside = everythingIn(tree, folder);
    loose.repositories.set(folder, inside);
    const linked = inside.filter((path) => path.endsWith("/.git") && isWorktreeLink(join(tree, path)));
    loose.worktrees.push(...linked.map((path) => path.slice(0, -"/.git".length)));
    return true;
  };
  for (const start of starts) {
    if (foldersAbove(start).some(isCache)) continue;
    walk(tree, start, (path, isFolder) => {
      if (isFolder && noteRepository(path)) return false;
      if (isCache(path)) {
        // A cache is too large to search, but a clone someone is editing usually sits at its top.
        for (const name of isFolder ? listFolder(join(tree, path)) : []) noteRepository(`${path}/${name}`);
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

function foldersAbove(path: string): string[] {
  return [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index));
}
