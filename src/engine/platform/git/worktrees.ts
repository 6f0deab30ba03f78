// Git's list of linked worktrees, read from its files: this costs no process, and works while git itself is confused.

import { dirname, join, resolve } from "node:path";
import { canonical, listFolder, readText } from "../files";
import type { Repository } from "./repository";

export interface Registration {
  /** Git's folder for the worktree, under `<git-common-dir>/worktrees/`. */
  gitDir: string;
  path: string;
  /** The reason it is locked, which may be empty. */
  lock: string | undefined;
}

export function gitDirsOf({ commonDir }: Pick<Repository, "commonDir">): string[] {
  const folder = join(commonDir, "worktrees");
  return listFolder(folder).map((name) => join(folder, name));
}

export function registrations(repository: Pick<Repository, "commonDir">): Registration[] {
  return gitDirsOf(repository).flatMap((gitDir) => registrationAt(gitDir) ?? []);
}

export function registrationAt(gitDir: string): Registration | undefined {
  const dotGit = readText(join(gitDir, "gitdir"))?.replace(/\r?\n$/, "");
  if (!dotGit) return undefined;
  return { gitDir, path: canonical(dirname(resolve(gitDir, dotGit))), lock: readText(join(gitDir, "locked"))?.trim() };
}
