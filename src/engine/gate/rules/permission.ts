// The step that every governed call ends in: grants cover it, or it is denied. Any error denies it too.

import type { Asker, Need, Shortfall } from "../../grants/grant";
import { explain } from "../../platform/errors";
import { entryAt } from "../../platform/files";
import { digest, randomId } from "../../platform/ids";
import { type HasState, statePath } from "../../platform/layout";
import { SPAWN_COMMAND } from "../../sessions/contract";
import type { Hearing, Ruling } from "../hearing";

export const LEASE_INSTEAD = `Lease a worktree instead: ${SPAWN_COMMAND}`;

export interface Demand extends Need {
  /** In a few words. */
  subject: string;
  /** The governed way to the same end, ending in its command. */
  instead: string;
}

export async function requireGrants(hearing: Hearing, state: HasState, demands: [Demand, ...Demand[]]) {
  const [first] = demands;
  try {
    if (hearing.mode === "probe" || !entryAt(statePath(state, "grants"))) return denial(first);
    const { quoteGrants, spendGrants } = await import("../../grants/spend");
    const asker = askerIn(hearing);
    const result =
      hearing.mode === "explain"
        ? quoteGrants(state, demands, asker)
        : await spendGrants(state, demands, asker, "first");
    if ("shortfall" in result)
      return denial(demands.find((demand) => demand === result.uncovered) ?? first, result.shortfall);
    hearing.tokens.push(...result.tokens);
    return undefined;
  } catch (error) {
    return failure(first.subject, error);
  }
}

export function denial(demand: Demand, { code, detail }: Shortfall = { code: "REQUIRED", detail: "" }): Ruling {
  const { subject, operation, instead } = demand;
  const remedy =
    code === "FILE_INVALID"
      ? "The person can reset it with `treeward worktree auth revoke --all`."
      : `The person can give one with \`treeward worktree auth grant --operation ${operation} --reason <text>\`.`;
  const why = [`${subject} needs a grant.`, detail, remedy, instead].filter(Boolean).join(" ");
  return { decision: "deny", code, subject, why };
}

export function failure(subject: string, error: unknown): Ruling {
  const why = `${subject} could not be checked: ${explain(error).message} Run: treeward doctor`;
  return { decision: "deny", code: "ERROR", subject, why };
}

function askerIn({ call, held, env }: Hearing): Asker {
  const { sessionId, callId, action } = call;
  const rids = held.length > 0 ? held.map(({ rid }) => rid) : [env.TREEWARD_RID].filter((rid): rid is string => !!rid);
  // The action is part of the key, so that a repeated id cannot carry a different command through.
  return { sessionId, rids, callKey: callId ? digest(JSON.stringify([sessionId, callId, action])) : randomId(8) };
}
