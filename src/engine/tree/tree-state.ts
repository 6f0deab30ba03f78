// What is really on disk for a lease, which crashes, people and other tools may have changed.

import { basename, dirname, join, relative, resolve } from "node:path";
import { canonical, entryAt, readText } from "../platform/files";
import { gitDirOf } from "../platform/git/locate";
import { gitDirsOf, type Repository, registrationAt } from "../platform/git/repository";
import { isInMemoryApartFrom, mountsWithin } from "../platform/mounts";
import { folderId } from "../state/draft";
import type { Lease } from "../state/lease";
import { leaseIdAt, leaseIdInLock } from "../state/marker";

/** File times come from a coarser clock than ours. */
const CLOCK_SLACK_MS = 20;

export type TreeState = { path: string; foreignLock: string | undefined } & (
  | { state: "tree"; gitDir: string }
  /** The repository has moved, and the tree still looks for it in the old place. */
  | { state: "unlinked"; gitDir: string }
  /** This repository is a copy, and the tree still belongs to the original. */
  | { state: "foreign"; gitDir: string | undefined }
  /** The folder that held it is out of our sight, so it may be there or not. */
  | { state: "unseen"; gitDir: string | undefined }
  /** A "husk" is a folder that git no longer knows. Where another checkout has taken its place, it is "missing". */
  | { state: "husk" | "missing"; gitDir: string | undefined }
);

export async function treeStateOf(repository: Repository, lease: Lease): Promise<TreeState> {
  const gitDir = ownGitDir(repository, lease);
  const registration = gitDir ? registrationAt(gitDir) : undefined;
  const lock = registration?.lock;
  const foreignLock = lock === undefined || leaseIdInLock(lock) ? undefined : lock || "no reason given";
  if (gitDir) {
    // Git's record follows a tree that git moved. A tree may also have moved along with its repository.
    const alongside = resolve(gitDir, relative(lease.gitDir ?? gitDir, lease.path));
    for (const path of new Set([lease.path, registration?.path ?? lease.path, alongside])) {
      const linked = await gitDirOf(path);
      if (linked && canonical(linked) === gitDir) return { state: "tree", path, gitDir, foreignLock };
      const isUnlinked = !linked && (lease.gitDir ?? gitDir) !== gitDir && linksTo(path, gitDir);
      if (isUnlinked) return { state: "unlinked", path, gitDir, foreignLock };
    }
  }
  const { path } = lease;
  const linked = await gitDirOf(path);
  if (linked && leaseIdAt(linked) === lease.leaseId) return { state: "foreign", path, gitDir, foreignLock };
  if (!seesRootOf(path, Date.parse(lease.checkedOutAt ?? lease.createdAt), lease.rootId)) {
    return { state: "unseen", path, gitDir, foreignLock };
  }
  const isHusk = !linked && entryAt(path)?.isDirectory();
  return { state: isHusk ? "husk" : "missing", path, gitDir, foreignLock };
}

/**
 * Whether the folder above `path` is the one in which a tree was made, so that its absence means that it was deleted.
 * A drive that is not mounted, a container and a sandbox all show no folder, or another of the same name.
 */
export function seesRootOf(path: string, madeAt: number, rootId?: string): boolean {
  try {
    const root = entryAt(canonical(dirname(path)));
    // A sandbox may also cover one folder with an empty mount.
    if (!root || (entryAt(path) && mountsWithin(path).includes(path))) return false;
    if (rootId) return folderId(dirname(path)) === rootId;
    // The true root was there before the tree, and was changed when the tree left it.
    return (
      root.birthtimeMs <= madeAt + CLOCK_SLACK_MS &&
      (entryAt(path) !== undefined || root.mtimeMs >= madeAt - CLOCK_SLACK_MS)
    );
  } catch {
    // We may not look there.
    return false;
  }
}

/** Whether a file system in memory, such as a sandbox's, covers the root in which a lease was made. */
export function isPassingStandIn({ commonDir }: Repository, root: string, rootId: string | undefined): boolean {
  return folderId(root) !== rootId && isInMemoryApartFrom(commonDir, root);
}

/** Whether the `.git` file in `path` names a git folder like this one, wherever that was. */
function linksTo(path: string, gitDir: string): boolean {
  const dotGit = join(path, ".git");
  return Boolean(
    entryAt(dotGit)?.isFile() &&
      readText(dotGit)
        ?.trimEnd()
        .endsWith(`/worktrees/${basename(gitDir)}`),
  );
}

function ownGitDir(repository: Repository, { gitDir, leaseId }: Lease): string | undefined {
  const isOwn = (dir: string) => leaseIdAt(dir) === leaseId;
  const isHere = gitDir?.startsWith(join(repository.commonDir, "worktrees")) && isOwn(gitDir);
  return isHere && gitDir ? gitDir : gitDirsOf(repository).find(isOwn);
}
