import { type Grant, statusOf } from "../../../engine/grants/grant";

export function viewOfGrant(grant: Grant) {
  const { token, operation, reason, requestId, path, branch, sessionId, createdAt, expiresAt, uses, usedBy } = grant;
  const counts = { uses, usesLeft: uses - usedBy.length, status: statusOf(grant) };
  return { token, operation, reason, requestId, path, branch, sessionId, createdAt, expiresAt, ...counts };
}
