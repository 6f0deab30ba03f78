// `sub-agent dispatch -- <command>`

import { expect, test } from "bun:test";
import { join } from "node:path";
import { eventually } from "../../support/sandbox";
import { COMMIT, observed, session, wired } from "../sessions/client";
import { dispatchArgs, dispatchEvents, finalizeArgs } from "./support";

const running = (script, ...flags) => dispatchArgs("R-1", ...flags, "--", "bash", "-c", script);
const outcomeIn = (box) => dispatchEvents(box).find(({ kind }) => kind === "finalize")?.outcome;

/** Starts a command that lives until the test ends it, or the sandbox is deleted. */
async function startWaiting(box, { script = "", flags = [], env = {} } = {}) {
  const wait = `${script}\ntouch ~/started; while [ -e ~/started ]; do sleep 0.05; done`;
  const run = box.start(running(wait, ...flags), { env });
  await eventually(() => {
    expect(box.exists(join(box.home, "started"))).toBe(true);
    expect(box.leases()[0].busy).toContainEqual(expect.stringMatching(/^dispatch-/));
  });
  return { run, lease: box.leases()[0], letEnd: () => box.sh("rm ~/started") };
}

test("it runs in the lease with the prompt on stdin, and its commits and report outlive the tree", () => {
  const box = wired();

  const { stdout, exitCode } = box.run(running(`cat > "$TREEWARD_REPORT"; ${COMMIT}; echo "$PWD $TREEWARD_RID"`));

  expect([stdout, exitCode]).toEqual([`${box.trees}/R-1-dev R-1\n`, 0]);
  expect(box.read(".treeward/_runtime/manual/dev/requests/R-1.md")).toMatch(/MUST NOT.*R-1-dev.*Do R-1\.\n$/s);
  expect(box.git("log", "--format=%s", "main..agent/R-1-dev")).toBe("Add the feature");
  expect([box.leases(), outcomeIn(box)]).toEqual([[], "done"]);
});

test.each([
  ["exit 7", 7],
  ["kill -KILL $$", 137],
])("after `%s` it has failed, and exits %d", (script, exitCode) => {
  const box = observed();

  const answer = box.run(["--json", ...running(`echo noise; ${script}`)]);

  expect(answer).toMatchObject({ exitCode, stderr: expect.stringContaining("noise") });
  expect(answer.json.data).toMatchObject({
    exitCode,
    dispatch: { outcome: "failed" },
    release: { result: "released" },
  });
});

test("its arguments stay words, and a long prompt that it never reads is no trouble", () => {
  const box = observed();
  box.write("task.md", "word ".repeat(200_000));

  const answer = box.run(
    dispatchArgs("R-1", "--prompt-file", "task.md", "--", "printf", "%s|", "$(id)", "--json", "a b"),
  );

  expect(answer).toMatchObject({ stdout: "$(id)|--json|a b|", exitCode: 0 });
});

test("a command that does not exist fails the dispatch and leaves no lease", () => {
  const box = observed();

  expect(box.json(dispatchArgs("R-1", "--", "no-such-agent"))).toMatchObject({ ok: false, code: "COMMAND_NOT_FOUND" });
  expect([box.leases(), outcomeIn(box)]).toEqual([[], "failed"]);
});

test("what it leaves uncommitted is kept", () => {
  const box = observed();

  expect(box.run(running("echo half > draft.txt"))).toMatchObject({
    exitCode: 0,
    stderr: expect.stringMatching(/kept/),
  });
  expect(box.read(join(box.leases()[0].path, "draft.txt"))).toBe("half\n");
});

test("it needs no flags to report, beat or finalize, and its own outcome stands", () => {
  const box = observed();
  const script = "echo Findings | treeward sub-agent artifact; treeward sub-agent heartbeat";

  const answer = box.run(running(`set -e; ${script}; treeward sub-agent finalize --outcome failed; test -e README.md`));

  expect(answer.exitCode).toBe(0);
  expect(box.read(".treeward/_runtime/manual/dev/requests/R-1.md")).toBe("Findings\n");
  expect([box.leases(), outcomeIn(box)]).toEqual([[], "failed"]);
});

test("with no isolation it runs in the project", () => {
  const box = observed();

  expect(box.run(running("pwd", "--isolation", "none", "--project", box.repo), { cwd: box.home }).stdout).toBe(
    `${box.repo}\n`,
  );
});

test.each(["SIGTERM", "SIGINT", "SIGHUP"])("%s reaches it, and the dispatch is cancelled", async (signal) => {
  const box = observed();
  const { run } = await startWaiting(box, { script: `trap 'echo stopping; exit 42' ${signal}` });

  run.process.kill(signal);

  expect(await run).toMatchObject({ exitCode: 42, stdout: "stopping\n" });
  expect([box.leases(), outcomeIn(box)]).toEqual([[], "cancelled"]);
});

test("it renews the lease while it lives", async () => {
  const box = observed();
  const { run, lease, letEnd } = await startWaiting(box, { flags: ["--ttl", "1s"] });

  await eventually(() => expect(box.leases()[0].expiresAt > lease.expiresAt).toBe(true));

  letEnd();
  expect((await run).exitCode).toBe(0);
});

test("neither its session's end nor a finalize takes the tree from under it", async () => {
  const box = wired();
  const claude = session(box);
  const { run, lease, letEnd } = await startWaiting(box, { env: claude.env });

  claude.end();
  await claude.process.kill();
  expect(box.data(finalizeArgs("cancelled", "R-1")).release.result).toBe("kept");
  expect(box.exists(lease.path)).toBe(true);

  letEnd();
  await run;
  await box.onlyLeft();
});

test("if treeward is killed, the tree lasts as long as the command", async () => {
  const box = observed();
  const { run, lease, letEnd } = await startWaiting(box);
  run.process.kill("SIGKILL");
  await run.process.exited;

  box.sweep();
  expect(box.exists(lease.path)).toBe(true);

  letEnd();
  await eventually(() => {
    box.sweep();
    expect(box.leases()).toEqual([]);
  });
});
