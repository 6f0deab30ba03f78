import { resolve } from "node:path";
import { AGENTS } from "../agents/registry";
import type { Demand } from "../engine/grants/demand";
import { judgeAddUnderWay, pendingAdd } from "../engine/grants/granted-trees";
import { locate } from "../engine/platform/git/locate";
import { tell } from "./io";

/** Called from git's `reference-transaction` hook, with the new tree's git folder. Failing makes git abort the add. */
export default async function gitHook([gitDir = "."]: string[]): Promise<number> {
  const { env } = process;
  const agent = AGENTS.map((candidate) => candidate.recognise(env)).findLast(Boolean);
  const add = agent && (await pendingAdd(resolve(gitDir)));
  const location = add && (await locate(add.path));
  if (!location) return 0;
  const instead = async () => (await import("../engine/gate/advice/advice")).adviseOnAbortedAdd(location, add);
  const demand: Demand = { ...add, operation: "git-worktree", adds: true, subject: "git worktree add", instead };
  const reason = await judgeAddUnderWay(location, demand, { sessionId: agent.sessionId, rid: env.TREEWARD_RID });
  if (reason) tell(reason);
  return reason ? 1 : 0;
}
