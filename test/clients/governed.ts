import { sandbox } from "../support/sandbox";
import { trustHooks } from "./drivers/codex";
import { setUpGemini } from "./drivers/gemini";

/** The line by which the contract is recognised in what a model is sent. */
export const CONTRACT = "treeward spawn --rid <rid> --role <role> --purpose <text>";

/** A sandbox wired for one client, with the steps that its user takes before and after `hooks install`. */
export async function governed(agent, options = {}) {
  const box = sandbox(options);
  if (agent === "gemini") setUpGemini(box);
  box.data(["hooks", "install", "--agent", agent]);
  if (agent === "codex") await trustHooks(box);
  return withQueries(box);
}

/** Has `agent` run `sub-agent dispatch` for a task, and gives the input of the tool call that it printed. */
export const dispatchedBy = (agent, role, rid) => async (task) => {
  const answer = await agent.shell(`treeward sub-agent dispatch --role ${role} --rid ${rid} --prompt '${task}' --json`);
  return JSON.parse(answer).data.toolCall.input;
};

function withQueries(box) {
  const leases = () => box.data(["worktree", "list"]).leases;
  return {
    ...box,
    leases,
    leaseAt: (path) => leases().find((lease) => lease.path === path),
    /** Git's own list of linked worktrees, so that no test takes treeward's word for what exists. */
    linkedTrees: () =>
      [...box.git("worktree", "list", "--porcelain").matchAll(/^worktree (.*)$/gm)].slice(1).map(([, path]) => path),
    subjectOf: (revision) => box.git("log", "-1", "--format=%s", revision),
  };
}
