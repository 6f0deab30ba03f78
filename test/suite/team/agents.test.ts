// Syncs under running agents, and what those agents are told.

import { describe, expect, test } from "bun:test";
import { eventually } from "../../support/sandbox";
import { adding, editLine, workOn } from "../landing/support";
import { gitShim } from "../leases/support";
import { session } from "../sessions/client";
import { team } from "./support";

function withClient(options) {
  const box = team(options);
  box.data(["hooks", "install"]);
  const client = session(box);
  /** What comes along with a call that passes. */
  const hears = (fields, command = "ls") => {
    const { stdout } = client.send("PreToolUse", { tool_name: "Bash", tool_input: { command }, ...fields });
    return stdout && JSON.parse(stdout).hookSpecificOutput.additionalContext;
  };
  return { box, client, hears };
}

/** Each begins a turn in a tree with a commit, and gives the fields of its calls and the way to end that turn. */
const AGENTS = {
  "a sub-agent"({ client }) {
    const cwd = client.busyAgent("a1");
    return { fields: { cwd, agent_id: "a1" }, stop: () => client.stopAgent("a1") };
  },
  "a session in its own tree"({ client }) {
    const cwd = client.create("own");
    client.start("startup", cwd);
    client.send("UserPromptSubmit", { cwd });
    return { fields: { cwd }, stop: () => client.send("Stop", { cwd }) };
  },
  "a session that spawned the tree"({ client }) {
    client.start();
    client.send("UserPromptSubmit");
    return { fields: { cwd: client.shell("treeward spawn own").stdout.trim() }, stop: () => client.send("Stop") };
  },
};

for (const [who, begin] of Object.entries(AGENTS)) {
  describe(who, () => {
    const atWork = (options) => {
      const wired = withClient(options);
      const agent = begin(wired);
      wired.box.commitIn(agent.fields.cwd, editLine(1, "ours"));
      return { ...wired, ...agent, tree: agent.fields.cwd };
    };

    test("is synced when its turn ends, and is told once", async () => {
      const { box, hears, fields, stop, tree } = atWork();
      box.matePushes("touch mate.txt");
      expect(box.must("sync", "--all")).toMatchObject({
        synced: [],
        deferred: [{ reason: expect.stringContaining("turn") }],
      });
      expect([box.exists(`${tree}/mate.txt`), hears(fields), box.leases()[0].syncDeferred]).toEqual([false, "", true]);
      stop();
      await eventually(() => expect(box.must("log").entries[0].kind).toBe("sync"));
      await eventually(() => expect(hears(fields)).toMatch(/synced with origin\/main.*mate\.txt/));
      expect([box.exists(`${tree}/mate.txt`), hears(fields)]).toEqual([true, ""]);
      expect(box.must("log").entries[0]).toMatchObject({ kind: "sync", actor: "person" });
    });

    test("may sync its own lease at once", () => {
      const { box, client, hears, fields, tree } = atWork();
      box.matePushes("touch mate.txt");
      expect(client.shell("treeward sync", fields).stdout).toContain("mate.txt");
      expect([box.exists(`${tree}/mate.txt`), hears(fields)]).toEqual([true, ""]);
      expect(box.attempt("undo", box.must("log").entries[0].id).message).toContain("middle of a turn");
      expect([client.shell("treeward undo", fields).exitCode, box.exists(`${tree}/mate.txt`)]).toEqual([0, false]);
    });

    test("is told once of a conflict, and of a failed check", () => {
      const { box, hears, fields, tree } = atWork({ check: "false" });
      box.attempt("check", tree);
      expect([hears(fields), hears(fields)]).toEqual([expect.stringMatching(/failed the checks.*treeward check/), ""]);
      box.matePushes(editLine(1, "theirs"));
      box.must("list", "--fetch");
      expect(hears(fields)).toMatch(/origin\/main has moved into conflict with your work in lines.txt.*treeward sync/);
      box.matePushes("touch mate.txt");
      box.must("list", "--fetch");
      expect(hears(fields, "touch x")).toBe("");
    });
  });
}

/** A person's tree with a commit, in which one session has come and gone. */
function afterFirstSession(options) {
  const { box, client } = withClient(options);
  const cwd = box.must("spawn", "login").lease.path;
  client.start("startup", cwd);
  box.commitIn(cwd, editLine(1, "ours"));
  client.end();
  return { box, cwd, first: client, second: session(box, "s2") };
}

test("a tree's second session is not told of its own sync", () => {
  const { box, cwd, second } = afterFirstSession();
  second.start("startup", cwd);
  box.matePushes("touch mate.txt");
  expect(second.shell("treeward sync", { cwd }).stdout).toContain("mate.txt");
  expect(second.send("PreToolUse", { tool_name: "Bash", tool_input: { command: "ls" }, cwd }).stdout).toBe("");
});

test("a session is told at its start of a failed check and a conflict that came while nobody was there", () => {
  const { box, cwd, first, second } = afterFirstSession({ check: "false" });
  box.attempt("check", "login");
  expect(second.start("startup", cwd)).toMatch(/failed the checks.*treeward check login/);
  second.end();

  box.matePushes(editLine(1, "theirs"));
  box.must("list", "--fetch");
  const told = first.start("resume", cwd);
  expect(told).toMatch(/moved into conflict with your work in lines.txt.*treeward sync login/);
});

test("a session is not told of a failed check on work that has changed since", () => {
  const { box, cwd, second } = afterFirstSession({ check: "false" });
  box.attempt("check", "login");
  box.commitIn(cwd, "touch mended.txt");
  expect(second.start("startup", cwd)).not.toContain("failed the checks");
});

test("a person's own commit on the target is noticed at the next call that may write", () => {
  const { box, client, hears } = withClient();
  const fields = { cwd: client.busyAgent("a1"), agent_id: "a1" };
  box.sh(editLine(1, "ours"), fields.cwd);
  box.commitIn(box.repo, editLine(1, "theirs"));
  expect([hears({}, "touch x"), hears(fields, "touch x")]).toEqual([
    "",
    expect.stringContaining("main has moved into conflict"),
  ]);
});

test("a conflict that has passed is not told", () => {
  const { box, client, hears } = withClient();
  const fields = { cwd: client.busyAgent("a1"), agent_id: "a1" };
  box.commitIn(fields.cwd, editLine(1, "ours"));
  box.leaseWith("other", editLine(1, "theirs"));
  box.land("other");
  box.land("--undo");
  expect(hears(fields, "touch x")).toBe("");
});

test("a session between turns is synced at once, and so is that of a killed client", async () => {
  const { box, client, hears } = withClient();
  const cwd = client.create("own");
  client.start("startup", cwd);
  box.sh(adding("own"), cwd);
  box.matePushes("touch first.txt");
  expect(box.must("sync", "own").synced.length).toBe(1);
  // A call begins a turn, even where no prompt was reported.
  expect(hears({ cwd })).toContain("first.txt");
  box.matePushes("touch second.txt");
  expect(box.must("sync", "own").deferred.length).toBe(1);
  await client.process.kill();
  box.must("sync", "own");
  expect(workOn(box, "agent/own")).toEqual(["first", "own", "second"]);
});

test("the person is asked before an agent syncs or pushes another's lease, and --allow covers no push", () => {
  const { box, client } = withClient();
  box.leaseWith("theirs");
  const fields = { cwd: client.busyAgent("a1"), agent_id: "a1" };
  const isAsked = (command) => client.before("Bash", { command }, fields) !== undefined;
  const lines = [
    "treeward sync theirs",
    "treeward sync --all",
    "treeward push theirs",
    "treeward push --no-check",
    "treeward push --pr",
  ];
  expect(lines.map(isAsked)).toEqual([true, true, true, true, false]);
  box.data(["hooks", "install", "--allow"]);
  expect(box.read(".claude/settings.local.json")).not.toMatch(/treeward (worktree )?(push|check)\b/);
});

test("an agent is told when prepare fails after its deferred sync", async () => {
  const wired = withClient({ settings: `[worktree]\nprepare = ['! grep broken README.md']` });
  const { fields, stop } = AGENTS["a session in its own tree"](wired);
  wired.box.matePushes("echo broken > README.md");
  wired.box.must("sync", "--all");
  stop();
  // A call would begin the next turn.
  await eventually(() => expect(wired.box.must("log").entries[0].kind).toBe("sync"));
  await eventually(() => expect(wired.hears(fields)).toMatch(/not prepared.*treeward setup/));
});

test("an agent is told when its deferred sync conflicts with a reviewer's commit", async () => {
  const wired = withClient();
  const { box, hears } = wired;
  const { fields, stop } = AGENTS["a session in its own tree"](wired);
  box.commitIn(fields.cwd, "touch own.txt");
  const [{ branch }] = box.must("push", fields.cwd).pushed;
  box.matePushes(editLine(1, "theirs"), branch);
  box.commitIn(fields.cwd, editLine(1, "ours"));
  box.must("sync", "--all");
  stop();
  await eventually(() => expect(box.leases()[0].syncDeferred).toBeFalsy());
  await eventually(() => expect(hears(fields)).toMatch(/could not be synced.*lines\.txt.*treeward sync/));
});

test("the sync after a killed one tells the agent, and prepares", () => {
  const wired = withClient({ settings: `[worktree]\nprepare = ['cp README.md copy.log']` });
  const { box, hears } = wired;
  const { fields, stop } = AGENTS["a session in its own tree"](wired);
  stop();
  box.matePushes("echo theirs > README.md");
  const env = gitShim(box, 'case "$*" in *"read-tree -m -u"*) kill -9 $PPID; exit 1;; esac');
  expect(box.run(["sync", "--all"], { env }).exitCode).not.toBe(0);
  box.must("sync", "--all");
  expect([box.read(`${fields.cwd}/copy.log`), hears(fields)]).toEqual([
    "theirs\n",
    expect.stringContaining("README.md"),
  ]);
});
