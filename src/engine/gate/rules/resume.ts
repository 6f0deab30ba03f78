// A client resumes a sub-agent only if its tree is there, so a tree that was collected has to come back first.

import type { Decision } from "../../grants/decision";
import { openRepository } from "../../platform/git/repository";
import { treeward } from "../../platform/next-action";
import { clientOf, NotRestored, reclaim } from "../../sessions/revive";
import { aliasKey, holderKey } from "../../state/holders";
import { spellIn } from "../../state/names";
import type { GateContext } from "../request";

export async function prepareResume({ call, agent, env }: GateContext, name: string): Promise<Decision | undefined> {
  const { sessionId, cwd } = call;
  const repository = await openRepository(cwd);
  const keys = [holderKey({ sessionId, agentId: name }), aliasKey(sessionId, name)];
  const client = clientOf(sessionId, agent, env);
  try {
    await reclaim(repository, keys, client);
    return undefined;
  } catch (error) {
    // The client refuses a resume by itself if the tree is not there.
    if (!(error instanceof NotRestored)) return undefined;
    const problem = `That agent's worktree was collected, and could not be brought back: ${error.message}`;
    const why = `${problem} Run: ${spellIn(repository, treeward("restore", error))}`;
    return { kind: "deny", code: "RESTORE_FAILED", subject: `resuming ${name}`, why };
  }
}
