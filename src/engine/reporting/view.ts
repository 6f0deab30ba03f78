import type { Repository } from "../platform/git/repository";
import { type Lease, warningsOf } from "../state/lease";
import { variablesOf } from "../tree/setup/variables";

/** A lease as `--json` shows it. These fields are released; the record on disk is free to differ. */
export function viewOf(repository: Repository, lease: Lease) {
  const { leaseId, rid, role, purpose, sessionId, path, branch, baseRef, baseCommit, isolation, status } = lease;
  const { createdAt, expiresAt, ttlMs, tenure, owner, holders, dispatchId, image, ports, kept, ending } = lease;
  return {
    ...{ leaseId, rid, role, purpose, sessionId, path, branch, baseRef, baseCommit, isolation, status },
    ...{ createdAt, expiresAt, ttlMs, tenure, ownerPid: owner?.pid ?? null, holders, dispatchId, image, ports, kept },
    keptCode: (kept && lease.keptCode) ?? null,
    env: variablesOf(repository, lease),
    warnings: warningsOf(lease),
    ending: status === "released" ? ending : null,
  };
}

export type LeaseView = ReturnType<typeof viewOf>;
