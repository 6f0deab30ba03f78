// The step that every governed call ends in: grants cover it, or it is denied. Any error denies it too.

import type { Demand } from "../../grants/demand";
import { denial, failure } from "../../grants/demand";
import type { Asker } from "../../grants/grant";
import type { Bill } from "../../grants/store";
import { entryAt } from "../../platform/files";
import { digest, randomId } from "../../platform/ids";
import { type HasState, statePath } from "../../platform/layout";
import type { GateContext } from "../request";

export function requireGrants(context: GateContext, state: HasState, demands: [Demand, ...Demand[]]) {
  return settleBills(context, [{ state, needs: demands }], "first");
}

/** Returns the denial if the grants fall short. "preview" and `gate explain` spend nothing. */
export async function settleBills(context: GateContext, bills: Bill<Demand>[], step: "preview" | "first" | "asking") {
  const demands = bills.flatMap(({ needs }) => needs);
  const [first] = demands;
  if (!first) return undefined;
  try {
    const hopeless = bills.find(({ state }) => context.mode === "probe" || !entryAt(statePath(state, "grants")));
    if (hopeless) return await denial(hopeless.needs[0]);
    const { previewSpending, spendGrants } = await import("../../grants/store");
    const asker = askerIn(context);
    const result =
      step === "preview" || context.mode === "explain"
        ? previewSpending(bills, asker)
        : await spendGrants(bills, asker, step);
    if ("shortfall" in result)
      return await denial(demands.find((demand) => demand === result.uncovered) ?? first, result.shortfall);
    if (step !== "preview") context.tokens.push(...result.tokens);
    return undefined;
  } catch (error) {
    return failure(first.subject, error);
  }
}

function askerIn({ call, leases, env }: GateContext): Asker {
  const { sessionId, callId, action } = call;
  const rids =
    leases.length > 0 ? leases.map(({ rid }) => rid) : [env.TREEWARD_RID].filter((rid): rid is string => !!rid);
  // The action is part of the key, so that a repeated id cannot carry a different command through.
  return { sessionId, rids, callKey: callId ? digest(JSON.stringify([sessionId, callId, action])) : randomId(8) };
}
