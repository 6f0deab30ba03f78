import * as z from "zod/mini";
import { explain, TreewardError } from "../platform/errors";
import { rename } from "../platform/files";
import { MANUAL_SESSION, randomId } from "../platform/ids";
import { type HasState, statePath } from "../platform/layout";
import { withLock } from "../platform/lock";
import { readRecord, writeRecord } from "../platform/records";
import { timestamp } from "../platform/units";
import { recordEvent } from "../state/events";
import { type Approval, approvalFor, approvals, redeemApproval, withdrawApprovals } from "./approvals";
import { type Asker, allocate, type Grant, grantSchema, type Need, type Shortfall } from "./grant";

/** For this long, a dead grant is kept to explain a denial. */
const REMEMBERED_MS = 3_600_000;

const grantsSchema = z.object({ grants: z.array(grantSchema) });

export function readGrants(state: HasState): Grant[] {
  try {
    const grants = readRecord(statePath(state, "grants"), grantsSchema)?.grants ?? [];
    return grants.filter(({ expiresAt }) => Date.parse(expiresAt) + REMEMBERED_MS > Date.now());
  } catch (error) {
    const { code, message } = explain(error);
    throw code === "STATE_CORRUPT" ? new TreewardError(code, message, ["treeward worktree auth revoke --all"]) : error;
  }
}

/** Hold the "grants" lock. */
function writeGrants(state: HasState, grants: Grant[]): void {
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
  await withLock(state, "grants", () => writeGrants(state, [...readGrants(state), grant]));
  recordGrantEvent(state, grant, "grant");
  return grant;
}

export async function revokeGrants(state: HasState, isMeant: (grant: Grant) => boolean): Promise<Grant[]> {
  const revoked = await withLock(state, "grants", () => {
    const { true: meant = [], false: others = [] } = Object.groupBy(readGrants(state), (grant) => `${isMeant(grant)}`);
    if (meant.length > 0) writeGrants(state, others);
    withdrawApprovals(state, meant);
    return meant;
  });
  for (const grant of revoked) recordGrantEvent(state, grant, "revoke");
  return revoked;
}

/** Moves a corrupt file of grants out of the way, and returns where to. One from a newer treeward stays. */
export function setAsideIfCorrupt(state: HasState): Promise<string | undefined> {
  return withLock(state, "grants", () => {
    try {
      readGrants(state);
      return undefined;
    } catch (error) {
      if (explain(error).code !== "STATE_CORRUPT") throw error;
      const file = statePath(state, "grants");
      rename(file, `${file}.corrupt`);
      writeGrants(state, []);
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
  const spendAll = () => {
    const preview = bills.length > 1 ? previewSpending(bills, asker) : undefined;
    return preview && "shortfall" in preview ? preview : together(bills, (bill) => spend(bill, asker, layer));
  };
  // Always in one order, so that two lines cannot wait for each other.
  const folders = bills.map(({ state }) => state.stateDir).sort();
  const underLocks = async ([stateDir, ...rest]: string[]): Promise<Spending> =>
    stateDir === undefined ? spendAll() : withLock({ stateDir }, "grants", () => underLocks(rest));
  return underLocks(folders);
}

function spend({ state, needs }: Bill, asker: Asker, layer: Layer): Spending {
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
  approvals(state).write([...approvals(state).read(), ...issued]);
  return tokensOf(allocation);
}

/** Spends the use that an unpaid approval put off, if the grant still has one. */
export function payFor(state: HasState, { id, token, sessionId }: Approval): Promise<void> {
  return withLock(state, "grants", () => {
    const grants = readGrants(state);
    const grant = grants.find((grant) => grant.token === token && grant.usedBy.length < grant.uses);
    if (grant) use(state, grants, [grant], { sessionId, callKey: id });
  });
}

/** `used` are among `grants`, once for each use. Hold the "grants" lock. */
function use(state: HasState, grants: Grant[], used: Grant[], { sessionId, callKey }: Omit<Asker, "rids">): void {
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
function together(bills: Bill[], settle: (bill: Bill) => Spending): Spending {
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
