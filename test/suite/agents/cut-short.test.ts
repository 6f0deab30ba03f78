// Work whose last turn did not finish stays out of `land --all`, however the turn stopped and wherever the work is now.

import { describe, expect, test } from "bun:test";
import { join } from "node:path";
import { COMMIT, session, wired } from "../sessions/client";
import { noteIn } from "./voices";

function expectPassedOver(box) {
  expect(JSON.stringify(box.json(["land", "--all"]))).toContain("cut short");
  expect(box.exists("feature.txt")).toBe(false);
}

function expectLanded(box) {
  box.data(["land", "--all"]);
  expect(box.exists("feature.txt")).toBe(true);
}

/** A session in a person's lease that has committed, and is still in its turn. */
function inMidTurn() {
  const box = wired();
  const cwd = box.data(["spawn", "login"]).lease.path;
  const claude = session(box);
  claude.start("startup", cwd);
  claude.send("UserPromptSubmit", { prompt: "Go", cwd });
  box.sh(COMMIT, cwd);
  return { box, cwd, claude };
}

function finishTurn(client, cwd) {
  client.send("UserPromptSubmit", { prompt: "Go on", cwd });
  client.send("Stop", { last_assistant_message: "Done.", cwd });
}

describe("a session in a lease", () => {
  test("that is killed in mid-turn is passed over, also after a sweep and a release", async () => {
    const { box, cwd, claude } = inMidTurn();
    await claude.process.kill();
    expectPassedOver(box);
    expect(box.leaseAt(cwd).agent).toMatchObject({ status: "idle", message: "Its client exited in mid-turn." });
    box.sweep();
    expectPassedOver(box);
    box.data(["release", "login"]);
    expectPassedOver(box);
    box.data(["land", "login"]);
    expect(box.exists("feature.txt")).toBe(true);
  });

  test("that says goodbye in mid-turn is passed over", () => {
    const { box, claude } = inMidTurn();
    claude.end();
    expectPassedOver(box);
  });

  test.each(["s1", "s2"])("that was killed is passed over until %s has finished a turn there", async (id) => {
    const { box, cwd, claude } = inMidTurn();
    await claude.process.kill();
    const next = session(box, id);
    next.start(id === "s1" ? "resume" : "startup", cwd);
    expectPassedOver(box);
    finishTurn(next, cwd);
    expectLanded(box);
  });

  test.each(["exits", "is killed"])("that finishes and then %s is landed", async (how) => {
    const { box, cwd, claude } = inMidTurn();
    claude.send("Stop", { cwd });
    if (how === "exits") claude.end();
    await claude.process.kill();
    box.sweep();
    expectLanded(box);
  });

  test("that was interrupted is passed over, though another session there has finished since", () => {
    const { box, cwd, claude } = inMidTurn();
    const other = session(box, "s2");
    other.start("startup", cwd);
    claude.send("Interrupt", { cwd });
    finishTurn(other, cwd);
    expectPassedOver(box);
    finishTurn(claude, cwd);
    expectLanded(box);
  });

  test("whose hooks tell of no turns, as those of version 0.2.0, is landed once it has exited", async () => {
    const box = wired();
    const cwd = box.data(["spawn", "login"]).lease.path;
    const claude = session(box);
    claude.start("startup", cwd);
    claude.shell(COMMIT, { cwd });
    expect(box.leaseAt(cwd).state).toBe("running");
    claude.end();
    await claude.process.kill();
    expectLanded(box);
  });
});

test("a lease that a session spawned and wrote in is passed over once that session is killed", async () => {
  const box = wired();
  const claude = session(box);
  claude.start();
  claude.send("UserPromptSubmit", { prompt: "Go" });
  const tree = claude.shell("treeward spawn login").stdout.trim();
  claude.shell(`cd ${tree} && ${COMMIT}`);
  await claude.process.kill();
  expectPassedOver(box);
  box.sweep();
  expectPassedOver(box);
});

describe("a sub-agent", () => {
  test.each(["gc", "sweep"])("that was killed leaves a branch that is passed over, after a %s", async (cleanUp) => {
    const box = wired();
    const claude = session(box);
    box.sh(COMMIT, claude.busyAgent("a1"));
    await claude.process.kill();
    expectPassedOver(box);
    if (cleanUp === "gc") box.data(["gc"]);
    else box.sweep();
    expect(box.leases()).toEqual([]);
    expectPassedOver(box);
  });

  test("that was stopped without a word leaves such a branch too, and the lease is the same once restored", () => {
    const box = wired();
    const claude = session(box);
    const cwd = claude.create("agent-a1");
    claude.send("SubagentStart", { agent_id: "a1", cwd, transcript_path: join(box.home, "s1.jsonl") });
    box.sh(COMMIT, cwd);
    const message = { content: [{ text: "[Request interrupted by user]" }] };
    noteIn(join(box.home, "s1/subagents/agent-a1.jsonl"), { type: "user", message });
    box.data(["release", "agent-a1"]);
    expectPassedOver(box);
    box.data(["restore", "agent-a1"]);
    expectPassedOver(box);
  });

  test("that is killed in its parent's tree, after the parent's turn, has that passed over", async () => {
    const { box, cwd, claude } = inMidTurn();
    claude.startAgent("a1", cwd);
    claude.send("Stop", { cwd });
    await claude.process.kill();
    expectPassedOver(box);
    box.sweep();
    expectPassedOver(box);
  });
});
