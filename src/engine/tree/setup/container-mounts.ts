// What a container sees of the host: one worktree, what a commit writes, and the rest of the git folder to read.

import { appendFileSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import type { Project } from "../../config/project";
import { entryAt } from "../../platform/files";
import { walk } from "../../platform/walk";
import { LEASE_MARKER } from "../../state/holders";
import type { Lease } from "../../state/lease";

/** Under the common git folder. */
const WRITTEN_BY_COMMITS = ["objects", "refs/heads", "logs", "reftable", "lfs", "rr-cache"];
/** Under the tree's git folder: what could point the host's git at other configuration, or unseat the lease. */
const SEALED = ["commondir", "gitdir", "config.worktree", "locked", LEASE_MARKER];

export function mountArguments({ commonDir, home }: Project, lease: Lease, gitDir: string): string[] {
  // A path must exist to be mounted.
  mkdirSync(join(commonDir, "logs"), { recursive: true });
  appendFileSync(join(gitDir, "config.worktree"), "");
  const writable = [lease.path, gitDir, ...WRITTEN_BY_COMMITS.map((name) => join(commonDir, name))];
  const readOnly = [
    ...[commonDir, join(lease.path, ".git"), ...SEALED.map((name) => join(gitDir, name))],
    ...submoduleSettings(gitDir),
  ];
  const bind = (paths: string[], ...options: string[]) =>
    paths
      .filter((path) => entryAt(path))
      .flatMap((path) => mount("type=bind", `source=${path}`, `target=${path}`, ...options));
  // Without it, a write to the main checkout would seem to work, and vanish with the container.
  const cover = home === commonDir ? [] : mount("type=tmpfs", `target=${home}`, "ro");
  return [...cover, ...bind(readOnly, "ro"), ...bind(writable)];
}

/** The fields are CSV, which unlike `--volume` can carry any path. */
function mount(...fields: string[]): string[] {
  return ["--mount", fields.map((field) => (/[",\n]/.test(field) ? `"${field.replaceAll('"', '""')}"` : field)).join()];
}

function submoduleSettings(gitDir: string): string[] {
  const found: string[] = [];
  walk(gitDir, "modules", (path, isFolder) => {
    if (!isFolder || !entryAt(join(gitDir, path, "objects"))) return true;
    found.push(join(gitDir, path, "config"), join(gitDir, path, "hooks"), ...submoduleSettings(join(gitDir, path)));
    return false;
  });
  return found;
}
