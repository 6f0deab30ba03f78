import * as z from "zod/mini";
import { explain, TreewardError } from "../platform/errors";
import { rename } from "../platform/files";
import { MANUAL_SESSION, randomId } from "../platform/ids";
import { type HasState, statePath } from "../platform/layout";
import type { Locked } from "../platform/lock";
import { withLock } from "../platform/lock";
import { treeward } from "../platform/next-action";
import { readRecord, writeRecord } from "../platform/records";
import { timestamp } from "../platform/units";
import { recordEvent } from "../state/events";
import {
  type Approval,
  approvalFor,
  readApprovals,
  redeemApproval,
  withdrawApprovals,
  writeApprovals,
} from "./approvals";
import { type Asker, allocate, type Grant, grantSchema, type Need, type Shortfall } from "./grant";

/** An expired grant is kept this long, to explain a denial. */
const REMEMBERED_MS = 3_600_000;

const grantsSchema = z.object({ grants: z.array(grantSchema) });

export function readGrants(state: HasState): Grant[] {
  try {
    const grants = readRecord(statePath(state, "grants"), grantsSchema)?.grants ?? [];
    return grants.filter(({ expiresAt }) => Date.parse(expiresAt) + REMEMBERED_MS > Date.now());
  } catch (error) {
    const { code, message } = explain(error);
    throw code === "STATE_CORRUPT" ? new TreewardError(code, message, [treeward("auth revoke", "--all")]) : error;
  }
}

function writeGrants(state: Locked<"grants">, grants: Grant[]): void {
  writeRecord(statePath(state, "grants"), { grants });
}

type Limits = Pick<Grant, "requestId" | "path" | "branch" | "sessionId">;
type GrantRequest = Limits & Pick<Grant, "operation" | "reason" | "issuedIn" | "uses"> & { ttlMs: number };

export async function issueGrant(state: HasState, { ttlMs, ...terms }: GrantRequest): Promise<Grant> {
  const now = Date.now();
  const grant = {
    token: randomId(6),
    ...terms,
    createdAt: timestamp(now),
    expiresAt: timestamp(now + ttlMs),
    usedBy: [],
  };
  await withLock(state, "grants", (locked) => writeGrants(locked, [...readGrants(state), grant]));
  recordGrantEvent(state, grant, "grant");
  return grant;
}

export async function revokeGrants(state: HasState, isMeant: (grant: Grant) => boolean): Promise<Grant[]> {
  const revoked = await withLock(state, "grants", (locked) => {
    const { true: meant = [], false: others = [] } = Object.groupBy(readGrants(state), (grant) => `${isMeant(grant)}`);
    if (meant.length > 0) writeGrants(locked, others);
    withdrawApprovals(locked, meant);
    return meant;
  });
  for (const grant of revoked) recordGrantEvent(state, grant, "revoke");
  return revoked;
}

/** Moves a corrupt file of grants out of the way, and returns where to. One from a newer treeward stays. */
export function setAsideIfCorrupt(state: HasState): Promise<string | undefined> {
  return withLock(state, "grants", (locked) => {
    try {
      readGrants(state);
      return undefined;
    } catch (error) {
      if (explain(error).code !== "STATE_CORRUPT") throw error;
      const file = statePath(state, "grants");
      rename(file, `${file}.corrupt`);
      writeGrants(locked, []);
      return `${file}.corrupt`;
    }
  });
}

function recordGrantEvent(
  state: HasState,
  { token, operation, reason, requestId, issuedIn }: Grant,
  kind: "grant" | "use" | "revoke",
  sessionId = issuedIn,
): void {
  const detail = { kind, token, operation, reason };
  recordEvent(state, { sessionId, category: "grant", sliceRid: requestId ?? undefined, detail });
}

type Spending = { tokens: string[] } | { uncovered: Need; shortfall: Shortfall };

/** What one call needs of one repository's grants. */
export interface Bill<Item extends Need = Need> {
  state: HasState;
  needs: [Item, ...Item[]];
}

type LockedBill = Bill & { state: Locked<"grants"> };

/**
 * "first" is the gate, and "asking" is the gate when it leaves the line to the person. A "last" layer sees the add
 * itself, which the gate may have let through already.
 */
type Layer = "first" | "asking" | "last";

/** What spending would give, without spending. */
export function previewSpending(bills: Bill[], asker: Asker): Spending {
  return together(bills, ({ state, needs }) => {
    const grants = readGrants(state);
    return paidBefore(grants, asker) ?? tokensOf(allocate(grants, needs, asker));
  });
}

/** Pays every bill, or none. */
export function spendGrants(bills: Bill[], asker: Asker, layer: Layer): Promise<Spending> {
  const spendAll = (held: LockedBill[]) => {
    const preview = held.length > 1 ? previewSpending(held, asker) : undefined;
    return preview && "shortfall" in preview ? preview : together(held, (bill) => spend(bill, asker, layer));
  };
  const lockEach = async ([bill, ...rest]: Bill[], held: LockedBill[]): Promise<Spending> =>
    bill ? withLock(bill.state, "grants", (state) => lockEach(rest, [...held, { ...bill, state }])) : spendAll(held);
  // Always in one order, so that two lines cannot wait for each other.
  return lockEach(
    bills.toSorted((a, b) => (a.state.stateDir < b.state.stateDir ? -1 : 1)),
    [],
  );
}

function spend({ state, needs }: LockedBill, asker: Asker, layer: Layer): Spending {
  const { sessionId, callKey } = asker;
  if (layer === "last" && redeemApproval(state, needs[0], sessionId === MANUAL_SESSION ? undefined : sessionId)) {
    return { tokens: [] };
  }
  const grants = readGrants(state);
  const paid = paidBefore(grants, asker);
  if (paid) return paid;

  const allocation = allocate(grants, needs, asker);
  if (!("covered" in allocation)) return allocation;
  const { covered } = allocation;
  const unpaid = layer === "asking" || undefined;
  if (!unpaid)
    use(
      state,
      grants,
      covered.map(([, grant]) => grant),
      { sessionId, callKey },
    );
  const issued = covered
    .filter(([{ adds, operation }]) => adds && (layer === "first" || operation === "git-worktree"))
    .map(([need, grant]) => ({ ...approvalFor(need, grant, sessionId, layer === "last"), unpaid }));
  writeApprovals(state, [...readApprovals(state), ...issued]);
  return tokensOf(allocation);
}

/** Spends the use that an unpaid approval put off, if the grant still has one. */
export function payFor(state: HasState, { id, token, sessionId }: Approval): Promise<void> {
  return withLock(state, "grants", (locked) => {
    const grants = readGrants(state);
    const grant = grants.find((grant) => grant.token === token && grant.usedBy.length < grant.uses);
    if (grant) use(locked, grants, [grant], { sessionId, callKey: id });
  });
}

/** `used` are among `grants`, once for each use. */
function use(
  state: Locked<"grants">,
  grants: Grant[],
  used: Grant[],
  { sessionId, callKey }: Omit<Asker, "rids">,
): void {
  for (const grant of used) grant.usedBy.push(callKey);
  writeGrants(state, grants);
  for (const grant of used) recordGrantEvent(state, grant, "use", sessionId);
}

function paidBefore(grants: Grant[], { callKey }: Asker): Spending | undefined {
  const tokens = grants.filter(({ usedBy }) => usedBy.includes(callKey)).map(({ token }) => token);
  return tokens.length > 0 ? { tokens } : undefined;
}

function tokensOf(allocation: ReturnType<typeof allocate>): Spending {
  return "covered" in allocation ? { tokens: allocation.covered.map(([, { token }]) => token) } : allocation;
}

/** The tokens of all bills, or the first shortfall. */
function together<Owed extends Bill>(bills: Owed[], settle: (bill: Owed) => Spending): Spending {
  const tokens: string[] = [];
  for (const bill of bills) {
    const result = orInvalid(bill.needs, () => settle(bill));
    if ("shortfall" in result) return result;
    tokens.push(...result.tokens);
  }
  return { tokens };
}

function orInvalid([need]: [Need, ...Need[]], attempt: () => Spending): Spending {
  try {
    return attempt();
  } catch (error) {
    const { code, message } = explain(error);
    if (code !== "STATE_CORRUPT" && code !== "STATE_TOO_NEW") throw error;
    return { uncovered: need, shortfall: { code: "FILE_INVALID", detail: message } };
  }
}
