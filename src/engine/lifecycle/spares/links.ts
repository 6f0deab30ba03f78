// Puts right the links that tree/former-paths.ts leaves under the names of claimed spares.

import { existsSync, rmSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import type { Project } from "../../config/project";
import { allRoots } from "../../config/root";
import { entryAt, listFolder } from "../../platform/files";
import { withLock } from "../../platform/lock";
import type { Lease } from "../../state/lease";
import { liveLeases } from "../../state/store";
import { linkFormerPaths } from "../../tree/former-paths";
import { aboutLease, type CleanupAction } from "../cleanup/action";
import { FOLDER_PREFIX } from "./make";

export function linkActions(project: Project): CleanupAction[] {
  const leases = liveLeases(project).all();
  const wanted = new Set(leases.flatMap(({ formerPaths = [] }) => formerPaths));
  // A lease takes its links along, unless the root had moved.
  const dead = allRoots(project)
    .flatMap((root) => listFolder(root).flatMap((name) => (name.startsWith(FOLDER_PREFIX) ? join(root, name) : [])))
    .filter((path) => !wanted.has(path) && entryAt(path)?.isSymbolicLink() && !existsSync(path));
  return [...dead.map(removal), ...leases.filter(lacksLink).map((lease) => repair(project, lease))];
}

/** With the root inside a checkout, `git clean -x` spares the trees and deletes the links. */
function lacksLink({ status, path, formerPaths = [] }: Lease): boolean {
  const isMissing = (former: string) => !entryAt(former) && entryAt(dirname(former));
  return status === "active" && formerPaths.some(isMissing) && existsSync(path);
}

function removal(path: string): CleanupAction {
  const perform = async () => void rmSync(path, { force: true });
  return {
    kind: "spare",
    name: basename(path).slice(FOLDER_PREFIX.length),
    path,
    reason: "only its link remains",
    perform,
  };
}

function repair(project: Project, lease: Lease): CleanupAction {
  const relink = () => {
    const current = liveLeases(project).get(lease.leaseId);
    if (current && lacksLink(current)) linkFormerPaths(current);
    return undefined;
  };
  return {
    ...aboutLease(lease, "the link under its spare's name is gone, which what prepare installed may need"),
    kind: "link",
    perform: () => withLock(project, "leases", relink),
  };
}
