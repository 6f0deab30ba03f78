// What an agent may do with treeward's own commands to a lease that is not its own.

import { describe, expect, test } from "bun:test";
import { join } from "node:path";
import { gated } from "./support";

const ASK = "ask NEEDS_PERSON";
const RESOURCE = `[worktree.resources.db]\ncreate = 'true'\ndestroy = 'true'\n`;

/** A person's lease "mine", and the calls of a sub-agent that has a tree, and of its orchestrator. */
function shared(settings = "") {
  const box = gated();
  box.write(join(box.home, ".config/treeward/config.toml"), settings);
  const mine = box.spawn("mine");
  const { fields } = box.subAgent("a1");
  const by = (caller) => (words) => box.bash(`treeward ${words}`, caller).verdict;
  return { ...box, mine, subAgent: by(fields), orchestrator: by({}), stranger: by({ session_id: "s2" }) };
}

describe("without resources", () => {
  const box = shared();

  test.each(["teardown", "worktree teardown", "release --stop", "worktree release --stop", "setup"])(
    "%s asks for a person's lease, and passes for the agent's own",
    (words) => {
      const own = [box.subAgent(words), box.subAgent(`${words} agent-a1`), box.orchestrator(`${words} agent-a1`)];
      expect(own).toEqual(["pass", "pass", "pass"]);
      for (const name of ["mine", box.mine.path, `--lease-id ${box.mine.leaseId}`, '"$(cat id)"']) {
        expect([box.subAgent(`${words} ${name}`), box.orchestrator(`${words} ${name}`)], name).toEqual([ASK, ASK]);
      }
      expect(box.stranger(`${words} agent-a1`)).toBe(ASK);
    },
  );

  test("--all counts every lease", () => {
    expect([box.subAgent("release --all --stop"), box.subAgent("release --all")]).toEqual([ASK, "pass"]);
  });

  test("treeward cd is followed like any other", () => {
    const after = (words) => box.subAgent(`cd ${words} && treeward release --force`);
    expect([after("mine"), after("agent-a1")]).toEqual([ASK, "pass"]);
  });

  test("a name that cannot be read passes while no lease is another's", () => {
    expect(gated().bash('p=$(treeward spawn new) && treeward setup "$p"').verdict).toBe("pass");
  });

  test.each(["release mine", 'release "$(cat id)"', "teardown typo", "gc", "prune", "renew mine", "status mine"])(
    "%s passes",
    (words) => {
      expect(box.subAgent(words)).toBe("pass");
    },
  );

  test.each(["auth grant --reason x", "adopt ../x", "hook remove", "session hook", '"$(cat group)" grant --reason x'])(
    "%s always asks",
    (words) => {
      expect(box.orchestrator(words)).toBe(ASK);
    },
  );
});

describe("with resources, which no restore brings back", () => {
  test("a plain release of a person's lease asks", () => {
    const box = shared(RESOURCE);
    expect(["mine", "--all", '"$(cat id)"'].map((name) => box.subAgent(`release ${name}`))).toEqual([ASK, ASK, ASK]);
    expect([box.subAgent("release"), box.orchestrator("release agent-a1")]).toEqual(["pass", "pass"]);
    box.data(["teardown", "mine"]);
    expect(box.subAgent("release mine")).toBe("pass");
  });

  test("gc asks once it would end a person's lease", () => {
    const box = shared(RESOURCE);
    expect(box.subAgent("gc")).toBe("pass");
    box.data(["renew", "mine", "--ttl", "1ms"]);
    expect([box.subAgent("gc"), box.subAgent("gc --dry-run")]).toEqual([ASK, "pass"]);
  });

  test("so do the other ways to end it", () => {
    const box = shared(RESOURCE);
    const verdicts = (...lines) => lines.map(box.orchestrator);
    expect(verdicts("land mine", "land --all", "renew mine --ttl 1s")).toEqual([ASK, ASK, ASK]);
    expect(verdicts("land mine --keep", "land agent-a1", "renew mine", "prune")).toEqual([
      "pass",
      "pass",
      "pass",
      "pass",
    ]);
    box.sh(`mv ${box.mine.path} ../moved`);
    expect(verdicts("prune")).toEqual([ASK]);
  });

  test("finalize asks for another session's dispatch", () => {
    const box = shared(RESOURCE);
    const flags = ["--rid", "job", "--role", "dev", "--prompt", "Go", "--session", "s1"];
    box.data(["sub-agent", "dispatch", ...flags]);
    const finalize = "sub-agent finalize --rid job --outcome done";
    expect([box.orchestrator(finalize), box.subAgent(finalize), box.stranger(finalize)]).toEqual(["pass", "pass", ASK]);
  });
});
