// Which grant covers which call. Nothing here reads or writes.

import * as z from "zod/mini";
import { time } from "../state/lease";

export const GRANT_OPERATIONS = ["git-worktree", "agent-isolation-worktree"] as const;
type GrantOperation = (typeof GRANT_OPERATIONS)[number];

/** Null means any. */
const limit = z.nullable(z.string());

export const grantSchema = z.looseObject({
  token: z.string(),
  operation: z.enum(GRANT_OPERATIONS),
  reason: z.string(),
  requestId: limit,
  path: limit,
  branch: limit,
  sessionId: limit,
  createdAt: time,
  expiresAt: time,
  uses: z.int(),
  /** The session that issued it, whose stream gets its events. */
  issuedIn: z.string(),
  /** The call behind each use so far. */
  usedBy: z.array(z.string()),
});

export type Grant = z.infer<typeof grantSchema>;

/** One operation that needs one use. `undefined` means "cannot tell", which no narrowed grant accepts. */
export interface Need {
  operation: GrantOperation;
  path?: string;
  branch?: string;
  /** It may run any number of times, so no number of uses is enough. */
  repeats?: boolean;
  /** It makes a tree. */
  adds: boolean;
}

export interface Asker {
  sessionId: string;
  /** The requests it is known to work on. */
  rids: string[];
  /** The same when one call is seen twice. */
  callKey: string;
}

export interface Shortfall {
  code: "REQUIRED" | "EXPIRED" | "REQUEST_MISMATCH" | "CONSUMED" | "FILE_INVALID";
  /** A sentence, or nothing where there is simply no grant. */
  detail: string;
}

type Allocation = { covered: [Need, Grant][] } | { uncovered: Need; shortfall: Shortfall };

function grantStatus({ uses, usedBy, expiresAt }: Grant): "active" | "consumed" | "expired" {
  if (usedBy.length >= uses) return "consumed";
  return Date.parse(expiresAt) <= Date.now() ? "expired" : "active";
}

/** Every need gets a use, or none does. */
export function allocate(grants: Grant[], needs: Need[], asker: Asker): Allocation {
  const left = new Map(
    grants.map((grant) => [grant, grantStatus(grant) === "active" ? grant.uses - grant.usedBy.length : 0]),
  );
  // The narrowest first, so that a broad grant is saved for a need that only it can cover.
  const preferred = grants.toSorted((a, b) => narrowness(b) - narrowness(a) || a.expiresAt.localeCompare(b.expiresAt));
  const covered: [Need, Grant][] = [];
  for (const need of needs) {
    const fitting = preferred.filter(({ operation }) => operation === need.operation);
    const grant = fitting.find((grant) => left.get(grant) && !need.repeats && !mismatch(grant, need, asker));
    if (!grant) return { uncovered: need, shortfall: diagnose(fitting, need, asker, needs.length) };
    left.set(grant, (left.get(grant) ?? 0) - 1);
    covered.push([need, grant]);
  }
  return { covered };
}

/** The newest grant that could have been meant for this call explains the denial. */
function diagnose(grants: Grant[], need: Need, asker: Asker, needed: number): Shortfall {
  const [grant] = grants
    .filter((grant) => grantStatus(grant) === "active" || !mismatch(grant, need, asker))
    .sort((a, b) => b.createdAt.localeCompare(a.createdAt));
  if (!grant) return { code: "REQUIRED", detail: "" };
  const named = `Grant ${grant.token}`;
  const limit = mismatch(grant, need, asker);
  if (limit) return { code: "REQUEST_MISMATCH", detail: `${named} is only for ${limit}.` };
  if (grantStatus(grant) === "expired") return { code: "EXPIRED", detail: `${named} expired at ${grant.expiresAt}.` };
  if (grantStatus(grant) === "consumed") return { code: "CONSUMED", detail: `${named} has been used up.` };
  const tooMany = need.repeats ? "may repeat without limit; spell each one out" : `needs ${needed}`;
  return { code: "CONSUMED", detail: `${named} has too few uses left: this line ${tooMany}.` };
}

function mismatch({ requestId, path, branch, sessionId }: Grant, need: Need, asker: Asker): string | undefined {
  if (path !== null && path !== need.path) return `the path ${path}`;
  if (branch !== null && branch !== need.branch) return `the branch ${branch}`;
  if (sessionId !== null && sessionId !== asker.sessionId) return `session ${sessionId}`;
  const isForAnother = requestId !== null && asker.rids.length > 0 && !asker.rids.includes(requestId);
  return isForAnother ? `request ${requestId}` : undefined;
}

function narrowness({ requestId, path, branch, sessionId }: Grant): number {
  return [requestId, path, branch, sessionId].filter((limit) => limit !== null).length;
}

export function viewOfGrant(grant: Grant) {
  const { token, operation, reason, requestId, path, branch, sessionId, createdAt, expiresAt, uses, usedBy } = grant;
  const counts = { uses, usesLeft: uses - usedBy.length, status: grantStatus(grant) };
  return { token, operation, reason, requestId, path, branch, sessionId, createdAt, expiresAt, ...counts };
}
