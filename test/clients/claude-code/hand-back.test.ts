import { expect, test } from "bun:test";
import { claude } from "../drivers/claude-code";
import { governed } from "../governed";

const WORKTREE = { isolation: "worktree" };

const rewriting = (text) => (worker) => worker.shell(`echo ${text} > README.md && git commit -qam ${text}`);
const wordOf = ({ id }, context) => new RegExp(`sub-agent ${id} has finished\\.(\n.*){4}`).exec(context)?.[0];

test("with a sub-agent's result, its parent gets the branch, the size, the conflicts and a command that works", async () => {
  const box = await governed("claude-code");

  await claude(box, async (agent) => {
    const first = await agent.delegate(WORKTREE, rewriting("one"));
    expect(wordOf(first, agent.context())).toContain("It has no conflicts.");

    const second = await agent.delegate(WORKTREE, rewriting("two"));
    const word = wordOf(second, agent.context());
    expect(word).toContain(`on the branch agent/agent-${second.id}, brings to main: 1 file, +1 -1`);
    expect(word).toContain("It conflicts with task in README.md.");
    expect(word).toContain("To land it: treeward land ");
    expect(await agent.shell(/To see it: (.*)/.exec(word)[1])).toEndWith("-hello\n+two");
  });
});

test("of a sub-agent in the background, the parent hears with the client's own notification", async () => {
  const box = await governed("claude-code");

  await claude(box, async (agent) => {
    // One long call, since the gate would bring the word with any call that starts after the stop.
    const untilStopped = `until grep -rqs 'has finished' ${box.state}; do sleep 0.1; done; sleep 2`;
    const [worker] = await Promise.all([
      agent.delegate({ ...WORKTREE, run_in_background: true }, rewriting("one")),
      agent.shell(untilStopped),
    ]);
    expect(agent.context()).toContain("<task-notification>");
    expect(wordOf(worker, agent.context())).toContain(`on the branch agent/agent-${worker.id}, brings to main: 1 file`);
  });
});
