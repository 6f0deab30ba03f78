// The decision of the layers after the gate: an add needs the ticket that the gate left, or a grant of its own.

import { type Ruling, reasonOf } from "../gate/hearing";
import { type Demand, denial, failure, LEASE_INSTEAD } from "../gate/rules/permission";
import { MANUAL_SESSION, randomId } from "../platform/ids";
import type { HasState } from "../platform/layout";
import { recordEvent } from "../state/events";
import { spendGrants } from "./spend";

interface SeenAdd {
  sessionId: string | undefined;
  rid: string | undefined;
}

/** Returns the reason to refuse, if there is one. */
export async function judgeAddUnderWay(state: HasState, demand: Demand, seen: SeenAdd): Promise<string | undefined> {
  const { sessionId = MANUAL_SESSION, rid } = seen;
  const asker = { sessionId, rids: rid ? [rid] : [], callKey: randomId(8) };
  const ruling: Ruling | undefined = await spendGrants(state, [demand], asker, "last").then(
    (result) => ("shortfall" in result ? denial(demand, result.shortfall) : undefined),
    (error) => failure(demand.subject, error),
  );
  if (!ruling) return undefined;
  recordEvent(state, {
    sessionId,
    category: "gate",
    detail: { kind: "deny", code: ruling.code, subject: ruling.subject },
  });
  return reasonOf(ruling);
}

export function rawAdd(add: { path: string; branch: string | undefined }): Demand {
  return { ...add, operation: "git-worktree", adds: true, subject: "git worktree add", instead: LEASE_INSTEAD };
}
