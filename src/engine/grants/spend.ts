import { explain } from "../platform/errors";
import { MANUAL_SESSION } from "../platform/ids";
import type { HasState } from "../platform/layout";
import { withLock } from "../platform/lock";
import { approvalFor, approvals, redeemApproval } from "./approvals";
import { type Asker, allocate, type Need, type Shortfall } from "./grant";
import { readGrants, recordGrantEvent, writeGrants } from "./store";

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
