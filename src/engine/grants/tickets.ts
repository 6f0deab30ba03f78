// A spent use leaves a ticket. The layer that sees the same add next redeems it instead of spending again,
// and the tree that appears is leased by it. Whoever writes one holds the "grants" lock.

import * as z from "zod/mini";
import { randomId } from "../platform/ids";
import { type HasState, statePath } from "../platform/layout";
import { ShortList } from "../platform/records";
import { GRANT_OPERATIONS, type Grant, type Need } from "./grant";

/** Time for a person to answer their client's own permission prompt. */
export const TICKET_MS = 600_000;

const ticketSchema = z.object({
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
});
export type Ticket = z.infer<typeof ticketSchema>;

export function tickets(state: HasState): ShortList<typeof ticketSchema> {
  return new ShortList(statePath(state, "tickets"), ticketSchema);
}

export function ticketFor(
  { operation, path, branch }: Need,
  grant: Grant,
  sessionId: string,
  redeemed: boolean,
): Ticket {
  const { token, requestId: rid, reason } = grant;
  return { id: randomId(), token, operation, path, branch, sessionId, rid, reason, issuedAt: Date.now(), redeemed };
}

export function hasLapsed({ issuedAt }: Ticket): boolean {
  return Date.now() > issuedAt + TICKET_MS;
}

/** Returns whether there was one. A ticket that names the path comes before one whose path could not be read. */
export function redeemTicket(state: HasState, need: Need, sessionId: string | undefined): boolean {
  const all = tickets(state).read();
  const open = all.filter((ticket) => ticket.operation === need.operation && !ticket.redeemed && !hasLapsed(ticket));
  const ticket =
    open.find(({ path }) => path !== undefined && path === need.path) ??
    open.find((other) => other.path === undefined && other.sessionId === (sessionId ?? other.sessionId));
  if (!ticket) return false;
  Object.assign(ticket, { redeemed: true, path: need.path });
  tickets(state).write(all.filter(({ redeemed, operation }) => !redeemed || operation === "git-worktree"));
  return true;
}

/** A revoked grant lets nothing more through. A tree that it has made already is still leased. */
export function withdrawTickets(state: HasState, revoked: Grant[]): void {
  const tokens = new Set(revoked.map(({ token }) => token));
  const all = tickets(state).read();
  tickets(state).write(all.map((ticket) => (tokens.has(ticket.token) ? { ...ticket, redeemed: true } : ticket)));
}
