// Dispatches whose lease is made at once, and what follows them.

import { expect, test } from "bun:test";
import { join } from "node:path";
import { COMMIT, observed, session, wired } from "../sessions/client";
import { dispatchArgs, dispatchEvents, finalizeArgs } from "./support";

test("the prompt holds the contract, the lease, the report's path and the task", () => {
  const box = observed({ config: '[roles.reviewer]\nttl = "2h"\n' });

  const { lease, prompt, reportPath, toolCall, dispatchId } = box.data(
    dispatchArgs("R-1", "--role", "reviewer", "--session", "s1"),
  );

  expect(box.leases()).toMatchObject([
    { path: lease.path, rid: "R-1", role: "reviewer", dispatchId, ttlMs: 7_200_000 },
  ]);
  expect(reportPath).toBe(join(box.repo, ".treeward/_runtime/s1/reviewer/requests/R-1.md"));
  for (const part of ["MUST NOT", lease.path, lease.branch, reportPath]) expect(prompt).toContain(part);
  expect(prompt).toEndWith("Do R-1.");
  expect(toolCall).toMatchObject({ tool: "Agent", input: { prompt } });
  expect(toolCall.input).not.toHaveProperty("isolation");
});

test.each([
  ["codex", { CODEX_THREAD_ID: "t1" }, "spawn_agent", "message"],
  ["gemini", { GEMINI_CLI: "1" }, "invoke_agent", "prompt"],
])("%s gets a lease and its own tool call, by flag or by its environment", (id, env, tool, field) => {
  const box = wired();

  for (const data of [box.data(dispatchArgs("R-1", "--agent", id)), box.data(dispatchArgs("R-2"), { env })]) {
    expect(data.toolCall).toMatchObject({ tool, input: { [field]: data.prompt } });
    expect(box.exists(data.lease.path)).toBe(true);
  }
});

test("with no isolation there is no lease, and the rest works", () => {
  const box = wired();

  const { lease, toolCall } = box.data(dispatchArgs("R-1", "--isolation", "none"));

  expect([lease, toolCall.input.isolation, box.leases()]).toEqual([null, undefined, []]);
  expect(box.data(["sub-agent", "heartbeat", "R-1"]).lease).toBeNull();
  expect(box.data(finalizeArgs("done", "R-1"))).toMatchObject({ dispatch: { status: "done" }, release: null });
});

test("a task is read from a file as people save it or from stdin, and its escapes stay off the terminal", () => {
  const box = observed();
  box.write("task.md", "\ufeffFirst\r\nSecond");
  const promptOf = (flags, options) => box.run(dispatchArgs("R", "--isolation", "none", ...flags), options).stdout;

  expect(promptOf(["--prompt-file", "task.md"])).toEndWith("\n\nFirst\nSecond\n");
  expect(promptOf(["--prompt-file", "-"], { stdin: "From a pipe" })).toEndWith("From a pipe\n");
  expect(promptOf(["--prompt", "a\x1b[2Jb"])).not.toContain("\x1b");
});

test("wrong usage exits 2 and makes nothing", () => {
  const box = observed();

  for (const args of [
    ["sub-agent", "dispatch", "--rid", "R", "--role", "dev"],
    ["sub-agent", "dispatch", "--rid", "R", "--prompt", "Go"],
    dispatchArgs("R", "--prompt", " "),
    dispatchArgs("R", "--prompt", "Go", "--prompt-file", "README.md"),
    dispatchArgs("R", "--prompt-file", "missing.md"),
    dispatchArgs("R", "--isolation", "vm"),
    dispatchArgs("R", "--image", "debian"),
    dispatchArgs("R", "--role", "../up"),
    dispatchArgs("../R"),
    finalizeArgs("maybe", "R"),
  ]) {
    expect({ args, exitCode: box.run(args).exitCode }).toEqual({ args, exitCode: 2 });
  }
  expect(box.exists(join(box.state, "dispatches"))).toBe(false);
  expect(box.leases()).toEqual([]);
});

test("a heartbeat records progress and renews, until the dispatch is over", () => {
  const box = observed();
  const { path } = box.data(dispatchArgs("R-1")).lease;
  box.age(path, 60);

  const { dispatch } = box.data(["sub-agent", "heartbeat", "--note", "Half way"], { cwd: path });
  box.data(["worktree", "gc"]);

  expect(dispatch).toMatchObject({ note: "Half way", status: "open", heartbeatAt: expect.any(String) });
  expect(box.leases()).toHaveLength(1);
  box.data(finalizeArgs("done", "--rid", "R-1"));
  expect(box.json(["sub-agent", "heartbeat", "R-1"])).toMatchObject({ ok: false, code: "DISPATCH_FINALIZED" });
});

test.each(["done", "failed", "cancelled"])("finalizing as %s releases the tree and keeps its commits", (outcome) => {
  const box = observed();
  const { lease } = box.data(dispatchArgs("R-1"));
  box.sh(COMMIT, lease.path);

  const { stdout } = box.run(finalizeArgs(outcome), { cwd: lease.path });

  expect(stdout).toContain(`is ${outcome}`);
  expect(stdout).toContain(lease.branch);
  expect(box.exists(lease.path)).toBe(false);
  expect(box.endingsOf(lease)).toMatchObject([{ kind: "autoRelease" }]);
});

test("of parallel finalizes one counts, and later ones change nothing", async () => {
  const box = observed();
  const { lease, dispatchId } = box.data(dispatchArgs("R-1"));

  const answers = await Promise.all(
    ["done", "failed", "cancelled"].map((outcome) => box.start(["--json", ...finalizeArgs(outcome, dispatchId)])),
  );
  const results = [...answers.map(({ json }) => json.data), box.data(finalizeArgs("failed", "--rid", "R-1"))];

  expect(results.filter(({ repeated }) => !repeated)).toHaveLength(1);
  expect(new Set(results.map(({ dispatch }) => dispatch.outcome)).size).toBe(1);
  expect(dispatchEvents(box).map(({ kind }) => kind)).toEqual(["dispatch", "finalize"]);
  expect(box.endingsOf(lease)).toMatchObject([{ kind: "autoRelease" }]);
});

test("a tree with uncommitted work is kept, and goes once that is committed", () => {
  const box = observed();
  const { lease } = box.data(dispatchArgs("R-1"));
  box.write(join(lease.path, "draft.txt"), "half done");

  for (const repeated of [false, true]) {
    expect(box.data(finalizeArgs("done", "R-1"))).toMatchObject({
      repeated,
      release: { result: "kept", reason: expect.stringContaining("holds work") },
    });
  }
  box.sh(COMMIT, lease.path);

  expect(box.data(finalizeArgs("done", "R-1")).release.result).toBe("released");
  expect(box.endingsOf(lease).map(({ kind }) => kind)).toEqual(["autoRelease-skipped", "autoRelease"]);
});

test("finalizing again leaves a restored lease, and another session's dispatch of the same rid", () => {
  const box = observed();
  const [own] = ["s1", "s2"].map((id) => box.data(dispatchArgs("R-1", "--session", id)));
  const finalize = () => box.data(finalizeArgs("done", "--rid", "R-1", "--session", "s1"));
  finalize();
  box.data(["worktree", "restore", own.lease.leaseId]);

  expect(finalize()).toMatchObject({ repeated: true, dispatch: { dispatchId: own.dispatchId } });
  expect(box.leases()).toHaveLength(2);
});

test("a dispatch is named by id, prefix, lease or rid, and an unclear name changes nothing", () => {
  const box = observed();
  const [dev, qa] = ["dev", "qa"].map((role) => box.data(dispatchArgs("R-1", "--role", role)));
  const lookalike = box.data(dispatchArgs(dev.dispatchId[0], "--isolation", "none"));
  const named = (...name) => box.data(["sub-agent", "heartbeat", ...name]).dispatch.dispatchId;

  expect(named("--dispatch-id", dev.dispatchId)).toBe(dev.dispatchId);
  expect(named(qa.dispatchId.slice(0, 8))).toBe(qa.dispatchId);
  expect(named(qa.lease.leaseId)).toBe(qa.dispatchId);
  expect(named("--rid", "R-1", "--role", "qa")).toBe(qa.dispatchId);
  expect(named(dev.dispatchId[0])).toBe(lookalike.dispatchId);
  expect(box.json(finalizeArgs("done", "R-1"))).toMatchObject({
    code: "DISPATCH_AMBIGUOUS",
    message: expect.stringContaining(qa.dispatchId),
  });
  for (const name of [["R-2"], []]) expect(box.json(finalizeArgs("done", ...name)).code).toBe("DISPATCH_NOT_FOUND");
  expect(box.leases()).toHaveLength(2);
});

test("a plain sub-agent holds its dispatch's lease, and gets it back when resumed", () => {
  const box = wired();
  const claude = session(box);
  const { lease, toolCall } = box.data(dispatchArgs("R-1", "--base", "main"), { env: claude.env });
  claude.after("Agent", toolCall.input, { agentId: "a1" });

  expect(claude.before("Write", { file_path: join(box.repo, "a") }, { agent_id: "a1" })).toContain(lease.path);
  box.data(finalizeArgs("done", "R-1"));
  claude.before("SendMessage", { to: "a1" });

  expect(box.leases()).toMatchObject([{ path: lease.path }]);
});

test("a dispatch that nobody finalized loses its tree at the session's end", async () => {
  const box = wired();
  const claude = session(box);
  box.data(dispatchArgs("R-1", "--base", "main"), { env: claude.env });

  claude.end();

  await box.onlyLeft();
});
