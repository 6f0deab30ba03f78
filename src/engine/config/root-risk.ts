// A worktree is a copy of the repository's files. Put where an editor, a shell or an agent loads plugins, they would run.

import { join, relative, resolve, sep } from "node:path";
import { canonical, entryAt } from "../platform/files";
import { expandHome, homeDir, isWithin, upwardsFrom } from "../platform/paths";

const HOLDS_PLUGINS = /^(\..*|node_modules|(site|dist)-packages|Library|AppData|etc|usr|opt|lib(32|64)?)$/i;
const MADE_FOR_TREES = /^\.(cache|.*tree.*)$/i;

export function resolveRoot(home: string, root: string): string {
  return canonical(resolve(home, expandHome(root)));
}

/** Whether a repository needs the person's consent to put its worktrees in `root`, a real path. */
export function isRiskyRoot(home: string, root: string): boolean {
  if (isWithin(home, root)) return false;
  // `hooks install` opens the root to agents.
  if (isWithin(root, canonical(homeDir()))) return true;
  const shared = upwardsFrom(root).find((folder) => isWithin(folder, home)) ?? "";
  const names = (shared ? relative(shared, root) : root).split(sep);
  if (names.some((name) => HOLDS_PLUGINS.test(name) && !MADE_FOR_TREES.test(name))) return true;
  const isOtherCheckout = (folder: string) => folder !== canonical(homeDir()) && entryAt(join(folder, ".git"));
  return upwardsFrom(root).some((folder) => !isWithin(folder, home) && isOtherCheckout(folder));
}
