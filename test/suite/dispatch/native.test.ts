// Claude Code's create hook makes the lease, and is not told which call it serves.

import { expect, test } from "bun:test";
import { dirname, join } from "node:path";
import { session, wired } from "../sessions/client";
import { dispatchArgs, finalizeArgs } from "./support";

const UNRELATED = { description: "Look around", prompt: "Look around.", isolation: "worktree" };

function orchestrator() {
  const box = wired();
  const claude = session(box);
  const transcript_path = join(box.home, "projects/s1.jsonl");
  return {
    box,
    claude,
    /** Returns the input of the Agent call. */
    dispatch: (rid, ...flags) => box.data(dispatchArgs(rid, ...flags), { env: claude.env }).toolCall.input,
    ridAt: (tree) => box.leaseAt(tree).rid,
    /** The two ways in which the client lets on which call started a sub-agent. */
    "the call's result": (agentId, input) => claude.after("Agent", input, { agentId }),
    "its first tool call"(agent_id, { description }) {
      box.write(join(dirname(transcript_path), `s1/subagents/agent-${agent_id}.meta.json`), { description });
      claude.before("Bash", { command: "ls" }, { agent_id, transcript_path });
    },
  };
}

test("the rid and role attach to the one lease that the create hook makes", () => {
  const { box, claude, dispatch } = orchestrator();

  const input = dispatch("R-1", "--role", "security-reviewer", "--ttl", "2h");
  expect([input.isolation, box.leases()]).toEqual(["worktree", []]);
  expect(claude.before("Agent", input)).toBeUndefined();
  const tree = claude.idleAgent("a1");

  expect(box.leases()).toMatchObject([{ path: tree, rid: "R-1", role: "security-reviewer", ttlMs: 7_200_000 }]);
  expect(box.data(finalizeArgs("done", "--rid", "R-1")).release.result).toBe("released");
});

test("a dispatch made outside the session, and launched unseen, still attaches", () => {
  const { box, claude, ridAt } = orchestrator();
  box.data(dispatchArgs("R-1"));

  expect([claude.create("agent-a1"), claude.create("agent-a2")].map(ridAt)).toEqual(["R-1", "agent-a2"]);
});

test("trees asked for in the order of the calls are right from the start", () => {
  const { claude, dispatch, ridAt } = orchestrator();
  const [first, second, third] = ["R-1", "R-2", "R-3"].map((rid) => dispatch(rid));

  for (const input of [third, first, second]) claude.before("Agent", input);

  expect(["a3", "a1", "a2"].map((id) => ridAt(claude.create(`agent-${id}`)))).toEqual(["R-3", "R-1", "R-2"]);
});

const ORDERS = [
  ["its first tool call", "2 3 1 x", "1 2 3 x"],
  ["its first tool call", "x 3 2 1", "x 2 1 3"],
  ["the call's result", "3 x 1 2", "2 x 3 1"],
  ["the call's result", "x 1 2 3", "3 2 1 x"],
];

test.each(ORDERS)(
  "by %s, trees made in the order %s and known in the order %s find their dispatch",
  (way, made, known) => {
    const { box, claude, dispatch, ridAt, [way]: reveal } = orchestrator();
    const inputs = { 1: dispatch("R-1"), 2: dispatch("R-2"), 3: dispatch("R-3"), x: UNRELATED };
    for (const input of Object.values(inputs)) claude.before("Agent", input);
    const trees = Object.fromEntries(made.split(" ").map((n) => [n, claude.create(`agent-a${n}`)]));

    for (const n of known.split(" ")) {
      reveal(`a${n}`, inputs[n]);
      if (n !== "x") expect(ridAt(trees[n])).toBe(`R-${n}`);
    }

    expect(Object.values(trees).map(ridAt)).toEqual(["R-1", "R-2", "R-3", "agent-ax"]);
    for (const n of [2, 3, 1]) {
      box.data(finalizeArgs("done", `R-${n}`));
      expect(box.exists(trees[n])).toBe(false);
    }
    expect(box.leases()).toMatchObject([{ path: trees.x, role: "agent", dispatchId: null }]);
  },
);

test("parallel creates and results leave each dispatch with its own agent's lease", async () => {
  const { box, claude, dispatch } = orchestrator();
  const inputs = ["R-0", "R-1", "R-2", "R-3"].map((rid) => dispatch(rid));
  for (const input of inputs.toReversed()) claude.before("Agent", input);

  await Promise.all(
    inputs.map(async (tool_input, n) => {
      await claude.sendWithoutWaiting("WorktreeCreate", { name: `agent-a${n}` });
      await claude.sendWithoutWaiting("PostToolUse", { tool_input, tool_response: { agentId: `a${n}` } });
    }),
  );

  for (const n of inputs.keys()) {
    const { lease } = box.data(["sub-agent", "heartbeat", `R-${n}`]);
    expect(lease).toMatchObject({ rid: `R-${n}`, path: join(box.trees, `agent-a${n}`) });
  }
});

test("a waiting dispatch goes to no person, workflow, other session or unrelated call", () => {
  const { box, claude, dispatch, ridAt } = orchestrator();
  const input = dispatch("R-1");
  const others = [claude.create("x"), claude.create("wf_0123-1"), session(box, "s2").create("agent-b1")];
  claude.before("Agent", UNRELATED);
  others.push(claude.create("agent-a1"));
  claude.before("Agent", input);

  expect(ridAt(claude.create("agent-a2"))).toBe("R-1");
  expect(others.map(ridAt)).toEqual(["x", "wf_0123-1", "agent-b1", "agent-a1"]);
});

test("a dispatch that is launched again moves to the new tree, even with its prompt reworded", () => {
  const { box, claude, dispatch } = orchestrator();
  const input = dispatch("R-1");
  const launch = (agentId, call) => {
    claude.before("Agent", call);
    const tree = claude.idleAgent(agentId);
    claude.after("Agent", call, { agentId });
    return tree;
  };
  const [first] = [launch("a1", input), launch("a2", { ...input, prompt: "Try again." })];

  box.data(finalizeArgs("done", "R-1"));

  expect(box.leases()).toMatchObject([{ path: first, dispatchId: null }]);
});

test("a sub-agent that finalizes itself keeps its tree until it stops", async () => {
  const { box, claude, dispatch } = orchestrator();
  claude.before("Agent", dispatch("R-1"));
  const tree = claude.busyAgent("a1");

  expect(box.data(finalizeArgs("done"), { cwd: tree }).release).toMatchObject({ result: "kept" });
  claude.stopAgent("a1");

  await box.onlyLeft();
});
