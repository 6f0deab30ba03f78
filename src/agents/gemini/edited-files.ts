// Gemini corrects the path of an edit after its hooks have run, so a call may change another file than it names.

import { isAbsolute, resolve } from "node:path";
import { hasContent } from "../../engine/platform/peek";

/** Every file that the call may change. `mustExist` is for a replacement, which cannot make its file. */
export function filesMeantBy(named: string, cwd: string, mustExist: boolean): string[] {
  // A leading `@` is how a prompt mentions a file, and is dropped unless a file or folder has that name.
  const spellings = [named, named.replace(/^@[\\/]*(?=.)/, "")];
  const direct = spellings.map((spelling) => resolve(cwd, spelling)).flatMap((path) => [path, percentDecoded(path)]);
  const isSearchedFor = mustExist && !isAbsolute(named) && !direct.some(hasContent);
  return [...new Set([...direct, ...(isSearchedFor ? filesEndingIn(spellings, cwd) : [])])];
}

function percentDecoded(path: string): string {
  try {
    return decodeURIComponent(path);
  } catch {
    return path;
  }
}

/**
 * Gemini searches its workspace, which holds the worktree root too, and passes over ignored files. It gives up if it
 * finds two, so a match in the caller's own folder settles the matter.
 */
function filesEndingIn(endings: string[], cwd: string): string[] {
  const { askGitSync } = require("../../engine/platform/git/run") as typeof import("../../engine/platform/git/run");
  const patterns = endings.map((ending) => `*${ending.replaceAll("\\", "/").replace(/[*?[]/g, "\\$&")}`);
  function matchesIn(folder: string): string[] {
    const listed = askGitSync(folder, [
      "ls-files",
      "-z",
      "--cached",
      "--others",
      "--exclude-standard",
      "--",
      ...patterns,
    ]);
    return (listed ?? "").split("\0").flatMap((path) => (path ? resolve(folder, path) : []));
  }

  const nearby = matchesIn(cwd).filter(hasContent);
  if (nearby.length > 0) return nearby;
  const trees = askGitSync(cwd, ["worktree", "list", "--porcelain"])?.match(/(?<=^worktree ).*/gm) ?? [];
  // The first is the main checkout, which a session in a linked worktree does not search.
  return trees.slice(1).flatMap(matchesIn).filter(hasContent);
}
