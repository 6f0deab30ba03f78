// A spent use leaves an approval. The layer that sees the same add next redeems it instead of spending again,
// and the tree that appears is leased by it.

import * as z from "zod/mini";
import { randomId } from "../platform/ids";
import { type HasState, statePath } from "../platform/layout";
import type { Locked } from "../platform/lock";
import { ShortList } from "../platform/records";
import { GRANT_OPERATIONS, type Grant, type Need } from "./grant";

/** Time for a person to answer their client's own permission prompt. */
export const APPROVAL_MS = 600_000;

const approvalSchema = z.object({
  id: z.string(),
  token: z.string(),
  operation: z.enum(GRANT_OPERATIONS),
  path: z.optional(z.string()),
  branch: z.optional(z.string()),
  sessionId: z.string(),
  rid: z.nullable(z.string()),
  reason: z.string(),
  issuedAt: z.number(),
  redeemed: z.boolean(),
  /** The person was asked about its line, which may never run. The use is spent once the tree is there. */
  unpaid: z.optional(z.boolean()),
  /** When its grant was revoked, if no layer had seen the add by then. */
  withdrawnAt: z.optional(z.number()),
});
export type Approval = z.infer<typeof approvalSchema>;

export function readApprovals(state: HasState): Approval[] {
  return approvals(state).read();
}

export function writeApprovals(state: Locked<"grants">, all: Approval[]): void {
  approvals(state).write(all);
}

function approvals(state: HasState): ShortList<typeof approvalSchema> {
  return new ShortList(statePath(state, "approvals"), approvalSchema);
}

export function approvalFor(need: Need, grant: Grant, sessionId: string, redeemed: boolean): Approval {
  const { operation, path, branch } = need;
  const { token, requestId: rid, reason } = grant;
  return { id: randomId(), token, operation, path, branch, sessionId, rid, reason, issuedAt: Date.now(), redeemed };
}

export function hasLapsed({ issuedAt }: Approval): boolean {
  return Date.now() > issuedAt + APPROVAL_MS;
}

/** Returns whether there was one. An approval that names the path comes before one whose path could not be read. */
export function redeemApproval(state: Locked<"grants">, need: Need, sessionId: string | undefined): boolean {
  const all = approvals(state).read();
  const open = all.filter(
    (approval) =>
      approval.operation === need.operation && !approval.redeemed && !approval.unpaid && !hasLapsed(approval),
  );
  const approval =
    open.find(({ path }) => path !== undefined && path === need.path) ??
    open.find((other) => other.path === undefined && other.sessionId === (sessionId ?? other.sessionId));
  if (!approval) return false;
  Object.assign(approval, { redeemed: true, path: need.path });
  approvals(state).write(all.filter(({ redeemed, operation }) => !redeemed || operation === "git-worktree"));
  return true;
}

/** A revoked grant lets nothing more through. A tree that it has made already is still leased. */
export function withdrawApprovals(state: Locked<"grants">, revoked: Grant[]): void {
  const tokens = new Set(revoked.map(({ token }) => token));
  const all = approvals(state).read();
  for (const approval of all.filter(({ token, redeemed }) => tokens.has(token) && !redeemed)) {
    Object.assign(approval, { redeemed: true, withdrawnAt: Date.now() });
  }
  approvals(state).write(all);
}
