// Messages call a lease what the board calls it, and no command guesses between attempts.

import { expect, test } from "bun:test";
import { COMMIT, session, wired } from "../sessions/client";

const AGENT = "a1111111111111111";

function named(script, options = {}) {
  const box = wired(options);
  const claude = session(box);
  const tree = claude.idleAgent(AGENT, script);
  claude.after("Agent", { description: "Fix the NaN compare", prompt: "Go" }, { agentId: AGENT });
  return { box, claude, tree };
}

test("an empty diff, a full house and the agent's own briefing use the name", () => {
  const { box, claude, tree } = named("true", { config: "[worktree]\nmax_active = 1\n" });
  expect(box.run(["diff", "fix-nan-compare"]).stderr).toBe("fix-nan-compare brings nothing to main.\n");
  expect(claude.startAgent(AGENT, tree)).toContain("(fix-nan-compare). Work only there.");
  expect(box.run(["spawn", "other"]).stderr).toContain("  fix-nan-compare  ");
});

test("so does the target's reflog", () => {
  const { box } = named(COMMIT);
  box.data(["land", "fix-nan-compare"]);
  expect(box.git("reflog", "-1", "--format=%gs", "main")).toBe("treeward: land fix-nan-compare");
});

test.each(["log", "rewind"])("%s does not choose between a lease and a kept branch of one name", (command) => {
  const box = wired();
  box.sh(COMMIT, box.data(["spawn", "login"]).lease.path);
  box.data(["release", "login"]);
  box.data(["spawn", "login"]);
  expect(box.run([command, "login"]).stderr).toContain("fits 2 leases");
});
