// The snapshots that no call comes after.

import { describe, expect, test } from "bun:test";
import { eventually } from "../../support/sandbox";
import { session, wired } from "../sessions/client";
import { everything, guarded, RUIN } from "./support";

const named = (hook_event_name) => ({ session_id: "s1", hook_event_name, prompt: "go" });
const native = (fields) => ({ sessionId: "s1", timestamp: 1798608177981, ...fields });

test.each([
  ["claude-code", named("UserPromptSubmit"), named("Stop")],
  ["codex", named("UserPromptSubmit"), named("Stop")],
  ["gemini", named("BeforeAgent"), named("AfterAgent")],
  ["copilot", native({ prompt: "go" }), native({ stopReason: "end_turn" })],
  ["opencode", { hook: "prompt", sessions: ["s1"] }, { hook: "idle", sessions: ["s1"] }],
])("%s: the main checkout is saved in silence when a prompt arrives and when a turn ends", (agent, ...payloads) => {
  const box = guarded();
  for (const [place, payload] of payloads.entries()) {
    box.write(`draft${place}`, "work");
    const stdin = { cwd: box.repo, directory: box.repo, ...payload };
    const silence = { stdout: "", stderr: "", exitCode: 0 };
    expect(box.run(["session", "hook", "--agent", agent], { stdin })).toMatchObject(silence);
  }
  expect(box.checkpoints()).toMatchObject([
    { reason: "a prompt arrived", files: ["draft0"] },
    { reason: "a turn ended", files: ["draft0", "draft1"] },
  ]);
});

test("so it is when a session ends, and a person's own reset after that can be rewound", async () => {
  const box = guarded();
  box.write("README.md", "precious");
  box.hook("session hook", { hook_event_name: "SessionEnd", reason: "other" });
  await eventually(() => expect(box.checkpoints()).toMatchObject([{ cause: "stop", files: ["README.md"] }]));
  box.git("reset", "--hard");
  box.rewind();
  expect(box.read("README.md")).toBe("precious");
});

describe("when a holder stops", () => {
  const checkpointsOf = (box, tree) => box.data(["worktree", "checkpoints", tree]).checkpoints;
  const EDITS = "echo staged > README.md; git add -u; echo edited > README.md; mkdir notes; echo idea > notes/idea.md";

  test.each([[["prune"]], [[]]])(
    "a folder that is then deleted by hand restores with its edits, after %j",
    async (first) => {
      const box = wired();
      const tree = session(box).idleAgent("a1", EDITS);
      const before = everything(box, tree);
      await eventually(() => expect(checkpointsOf(box, tree)).toMatchObject([{ cause: "stop" }]));
      box.sh(`rm -rf '${tree}'`);
      for (const command of first) box.data(["worktree", command]);
      box.data(["worktree", "restore", tree]);
      expect(everything(box, tree)).toEqual(before);
    },
  );

  test("so does that of a session that ends or dies", async () => {
    const box = wired();
    const clients = [session(box, "ends"), session(box, "dies")];
    const trees = clients.map((client, place) => client.shell(`treeward worktree spawn --rid r${place}`).stdout.trim());
    for (const tree of trees) box.sh(EDITS, tree);
    await clients[1].process.kill();
    clients[0].end();
    for (const tree of trees)
      await eventually(() =>
        expect(checkpointsOf(box, tree)).toMatchObject([{ files: ["README.md", "notes/idea.md"] }]),
      );
  });

  test("edits that were committed since do not come back over the commit", async () => {
    const box = wired();
    const tree = session(box).idleAgent("a1", EDITS);
    await eventually(() => expect(checkpointsOf(box, tree)).toHaveLength(1));
    box.sh(`echo final > README.md; git add -A; git commit -qm done; rm -rf '${tree}'`, tree);
    box.data(["worktree", "restore", tree]);
    expect(box.sh("cat README.md; git status --short", tree)).toBe("final");
  });

  test("the files that a later commit did not touch come back, beside what it committed", () => {
    const box = guarded();
    const { path } = box.spawn();
    box.sh("echo draft > README.md; echo idea > notes.md; echo SECRET=1 > .env; echo file > lib; rm -r src", path);
    box.must("checkpoint", "task");
    box.sh("echo final > README.md; rm lib; mkdir lib src; echo new | tee lib/a src/b", path);
    box.sh(`git add README.md lib src/b; git commit -qm later; rm -rf '${path}'`, path);
    box.must("prune");
    box.must("restore", "task");
    const files = ["README.md", "notes.md", ".env", "lib/a", "src/b"].map((name) => `${path}/${name}`);
    expect(box.texts(...files)).toEqual(["final", "idea", "SECRET=1", "new", "new"]);
  });

  test("a rewind goes past the checkpoint of the stop, to the one before the damage", async () => {
    const box = wired();
    const client = session(box);
    const tree = client.busyAgent("a1");
    box.sh(EDITS, tree);
    const before = everything(box, tree);
    client.shell(RUIN, { agent_id: "a1", cwd: tree });
    client.stopAgent("a1");
    await eventually(() => expect(checkpointsOf(box, tree)).toHaveLength(2));
    box.data(["worktree", "rewind", tree]);
    expect(everything(box, tree)).toEqual(before);
  });
});
