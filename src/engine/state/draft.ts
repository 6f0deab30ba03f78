// Builds the record of a new lease, and of one that is being restored.

import { dirname } from "node:path";
import type { Project } from "../config/project";
import { canonical, entryAt } from "../platform/files";
import { randomId } from "../platform/ids";
import { mountsWithin } from "../platform/mounts";
import { thisProcess } from "../platform/process";
import { timestamp } from "../platform/units";
import type { Base, EndedLease, Lease, Ownership, Terms } from "./lease";

/** The record of a lease that has no tree yet. */
export function draftLease(
  { config }: Project,
  terms: Terms,
  place: Base & Pick<Lease, "path" | "branch" | "ownsBranch">,
): Lease {
  const { rid, role, purpose, sessionId, tenure, owner, holders, working } = terms;
  const ttlMs = terms.ttlMs ?? config.ttlMsFor(role);
  const now = Date.now();
  return {
    leaseId: terms.leaseId ?? randomId(),
    rid,
    role,
    purpose,
    sessionId,
    ...place,
    ...whereMade(place),
    isolation: "worktree",
    status: "creating",
    createdAt: timestamp(now),
    expiresAt: timestamp(now + ttlMs),
    ttlMs,
    tenure,
    owner,
    currentSession: sessionId,
    holders,
    working,
    idleSince: null,
    operator: null,
    due: null,
    kept: null,
    hookName: terms.hookName ?? null,
    dispatchId: terms.dispatchId ?? null,
    awaitsDispatch: terms.awaitsDispatch ?? false,
    gitDir: null,
    checkedOutAt: null,
    sparsePaths: [],
    symlinks: [],
    image: null,
    ports: {},
    setup: { done: [], warnings: [] },
    ending: null,
  };
}

export type NewLife = Pick<Lease, "path" | "branch" | "ownsBranch" | "hookName"> & {
  ownership: Ownership;
  warnings: string[];
};

export function nextLife(ended: EndedLease, { ownership, warnings, ...place }: NewLife): Lease {
  const { sessionId: currentSession, ...keepers } = ownership;
  return {
    ...ended,
    ...keepers,
    ...place,
    ...whereMade(place),
    currentSession,
    setup: { done: [], warnings },
    gitDir: null,
    checkedOutAt: null,
    idleSince: null,
    due: null,
    kept: null,
    deferredSync: undefined,
    ports: {},
  };
}

/** Lets a later process tell whether it sees the same folders and processes as the one that made the tree. */
export function whereMade({ path }: { path: string }): Pick<Lease, "rootId" | "madeBy"> {
  // If the tree is a volume, its own folder is identified, since the root looks the same when that is not mounted.
  const isVolume = entryAt(path) && mountsWithin(path).includes(path);
  return { rootId: folderId(isVolume ? path : dirname(path)), madeBy: thisProcess() };
}

/** Without the device's number, which changes from one boot or container to the next. */
export function folderId(folder: string): string | undefined {
  const entry = entryAt(canonical(folder));
  return entry && `${entry.ino} ${Math.floor(entry.birthtimeMs)}`;
}
