import { resolve } from "node:path";
import { AGENTS } from "../agents/registry";
import { rawAdd } from "../engine/grants/demand";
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
  const reason = await judgeAddUnderWay(location, rawAdd(add), { sessionId: agent.sessionId, rid: env.TREEWARD_RID });
  if (reason) tell(reason);
  return reason ? 1 : 0;
}
