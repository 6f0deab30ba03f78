import type { Project } from "../config/project";
import { randomId } from "../platform/ids";
import { timestamp } from "../platform/units";
import type { Base, Lease, Terms } from "./lease";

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
    ...{ leaseId: terms.leaseId ?? randomId(), rid, role, purpose, sessionId, ...place },
    ...{ isolation: "worktree", status: "creating", createdAt: timestamp(now), expiresAt: timestamp(now + ttlMs) },
    ...{ ttlMs, tenure, owner, currentSession: sessionId, holders, working },
    ...{ idleSince: null, operator: null, due: null, kept: null },
    hookName: terms.hookName ?? null,
    dispatchId: terms.dispatchId ?? null,
    awaitsDispatch: terms.awaitsDispatch ?? false,
    ...{ gitDir: null, checkedOutAt: null, sparsePaths: [], symlinks: [], image: null, ports: {} },
    setup: { done: [], warnings: [] },
    ending: null,
  };
}
