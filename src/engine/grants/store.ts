import { renameSync } from "node:fs";
import * as z from "zod/mini";
import { explain, TreewardError } from "../platform/errors";
import { MANUAL_SESSION, randomId } from "../platform/ids";
import { type HasState, statePath } from "../platform/layout";
import { withLock } from "../platform/lock";
import { readRecord, writeRecord } from "../platform/records";
import { timestamp } from "../platform/units";
import { recordEvent } from "../state/events";
import { approvalFor, approvals, redeemApproval, withdrawApprovals } from "./approvals";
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
      renameSync(file, `${file}.corrupt`);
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

/** "first" is the gate. A "last" layer sees the add itself, which the gate may have let through already. */
type Layer = "first" | "last";

/** What spending would give, without spending. */
export function previewSpending(state: HasState, needs: [Need, ...Need[]], asker: Asker): Spending {
  return orInvalid(needs, () => {
    const allocation = allocate(readGrants(state), needs, asker);
    return "covered" in allocation ? { tokens: allocation.covered.map(([, { token }]) => token) } : allocation;
  });
}

export function spendGrants(state: HasState, needs: [Need, ...Need[]], asker: Asker, layer: Layer): Promise<Spending> {
  const spend = (): Spending => {
    if (
      layer === "last" &&
      redeemApproval(state, needs[0], asker.sessionId === MANUAL_SESSION ? undefined : asker.sessionId)
    )
      return { tokens: [] };
    const grants = readGrants(state);
    const paid = grants.filter(({ usedBy }) => usedBy.includes(asker.callKey));
    if (paid.length > 0) return { tokens: paid.map(({ token }) => token) };

    const allocation = allocate(grants, needs, asker);
    if (!("covered" in allocation)) return allocation;
    const { covered } = allocation;
    for (const [, grant] of covered) grant.usedBy.push(asker.callKey);
    writeGrants(state, grants);
    const issued = covered
      .filter(([{ adds, operation }]) => adds && (layer === "first" || operation === "git-worktree"))
      .map(([need, grant]) => approvalFor(need, grant, asker.sessionId, layer === "last"));
    approvals(state).write([...approvals(state).read(), ...issued]);
    for (const [, grant] of covered) recordGrantEvent(state, grant, "use", asker.sessionId);
    return { tokens: covered.map(([, { token }]) => token) };
  };
  return withLock(state, "grants", () => orInvalid(needs, spend));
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
