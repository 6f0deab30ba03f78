import { describe, expect, test } from "bun:test";
import { join } from "node:path";
import { gated } from "./support";

const ASK = "ask NEEDS_PERSON";

function withAgents(options) {
  const box = gated(options);
  const [own, other] = [box.subAgent("a1"), box.subAgent("a2")];
  box.sh("git commit -q --allow-empty -m Work", own.path);
  const verdict = (words, fields = {}) => box.bash(`treeward worktree ${words}`, fields).verdict;
  return { box, own, other, verdict };
}

describe("land", () => {
  const { box, own, verdict } = withAgents();
  box.git("branch", "integration");

  test.each(["agent-a1", "--all -m Finish", "--undo", '"$(cat name)"'])("an orchestrator may run: land %s", (words) => {
    expect(verdict(`land ${words}`)).toBe("pass");
  });

  test.each([
    "",
    "agent-a1",
    "--all",
    "--into agent/agent-a2",
    '--into "$(cat name)"',
    "agent-a2 -m x --into integration",
  ])("a holder asks before it changes another checkout: land %s", (words) =>
    expect(verdict(`land ${words}`, own.fields)).toBe(ASK),
  );

  test.each(["--dry-run", "--help", "--into integration", "-m x --into integration", "agent-a2 --into agent/agent-a1"])(
    "a holder may run: land %s",
    (words) => expect(verdict(`land ${words}`, own.fields)).toBe("pass"),
  );

  test("any agent's --no-check asks", () => {
    for (const fields of [{}, own.fields, { agent_id: "plain" }]) {
      expect(verdict("land agent-a1 --into integration --no-check", fields)).toBe(ASK);
    }
  });
});

test('by_holder = "allow" counts from the user, and from a repository once it is trusted', () => {
  const allow = '[land]\nby_holder = "allow"';
  const { box, own, verdict } = withAgents({ config: allow });
  expect(verdict("land", own.fields)).toBe(ASK);
  box.data(["trust", "--yes"]);
  expect([verdict("land", own.fields), verdict("land --no-check", own.fields)]).toEqual(["pass", ASK]);

  box.write(join(box.home, ".config/treeward/config.toml"), allow);
  box.write("treeward.toml", "");
  expect(verdict("land", own.fields)).toBe("pass");
  box.write("treeward.toml", '[land]\nby_holder = "ask"');
  expect(verdict("land", own.fields)).toBe(ASK);
});

test("a holder's git merge in the main checkout is pointed to a land that does it", () => {
  const { box, own, verdict } = withAgents();
  const denial = box.bash(`cd ${box.repo} && git merge agent/agent-a1`, own.fields);
  expect(denial.verdict).toBe("deny OUTSIDE_LEASE");
  box.sh(/treeward land \w+$/.exec(denial.reason)[0]);
  expect(box.git("log", "-1", "--format=%s")).toBe("Work");
  expect(verdict("land --undo", { agent_id: "a2" })).toBe(ASK);
});

test("an agent discards its own attempts, and a session those of its sub-agents that have stopped", () => {
  const { box, own, other, verdict } = withAgents();
  box.spawn("persons");
  const report = (hook_event_name) =>
    box.run(["session", "hook"], { stdin: { session_id: "s1", hook_event_name, ...other.fields } });
  report("SubagentStart");
  expect([verdict("discard agent-a1", own.fields), verdict("discard typo")]).toEqual(["pass", "pass"]);
  for (const words of ["agent-a2", "agent-a1 persons", '"$(cat name)"']) {
    expect([verdict(`discard ${words}`), verdict(`discard ${words}`, own.fields)]).toEqual([ASK, ASK]);
  }
  report("SubagentStop");
  expect([verdict("discard agent-a2"), verdict("discard agent-a2", { session_id: "s2" })]).toEqual(["pass", ASK]);
});
