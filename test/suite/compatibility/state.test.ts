// Every later version must open what each release wrote. If this fails, change the code and not the fixture.

import { describe, expect, test } from "bun:test";
import * as fs from "node:fs";
import { join } from "node:path";
import { version } from "../../../package.json";
import { callHook, LOCAL, RAW_ADD, settingsIn } from "../wiring/support";
import { FIXTURES, hasRemote, open, remoteOf } from "./fixture";

const NAMES = fs.readdirSync(FIXTURES).filter((name) => name.startsWith("state-"));

test("this version has a fixture; capture.ts writes it", () => expect(NAMES).toContain(`state-${version}`));

describe.each(NAMES)("%s", (name) => {
  const opened = () => open(join(FIXTURES, name));
  /** Landings and checkpoints came with the second version. */
  const landed = name === "state-0.1.0" ? [] : [{ rid: "landed" }];
  const pushed = hasRemote(join(FIXTURES, name)) ? [{ rid: "pushed" }] : [];

  test("every record, the config and the events can be read", () => {
    const box = opened();
    const { checks } = box.json(["doctor"]).data;
    const statusOf = (wanted) => checks.filter(({ name }) => name === wanted).map(({ status }) => status);
    expect(["config", "setup", "state", "leases", "unmanaged"].flatMap(statusOf)).toEqual(Array(5).fill("ok"));
    expect(box.data(["worktree", "list", "--all"])).toMatchObject({
      leases: [{ rid: "live", status: "active", folder: "tree", ports: { PORT: expect.any(Number) } }, ...pushed],
      ended: [{ rid: "owing" }, ...landed, { rid: "kept" }, { rid: "rescued" }],
      owed: [{ rid: "owing" }],
    });
    expect(box.data(["audit", "metrics"])).toMatchObject({
      gate: { byCode: { REQUIRED: 1 } },
      grants: { issued: 1 },
      dispatches: { started: 2, byOutcome: { done: 1 } },
      leases: {
        rate: {
          totalSpawn: 4 + landed.length + pushed.length,
          totalTerminal: 3 + landed.length,
          estimatedActive: 1 + pushed.length,
        },
      },
      skippedLines: 0,
    });
  });

  test("the rescue is restored, and the trusted setup runs", () => {
    const box = opened();
    const { path } = box.data(["worktree", "restore", "rescued"]).lease;
    const shown = "git log -1 --format=%s; git show :README.md; cat README.md draft.txt notes.local generated.txt";
    expect(box.sh(shown, path).split("\n")).toEqual(["committed", "staged", "edited", "untracked", "ignored", "ready"]);
    expect(box.data(["worktree", "spawn", "--rid", "new", "--role", "reviewer"]).lease.ttlMs).toBe(3 * 3_600_000);
  });

  test.if(landed.length > 0)("the checkpoint is rewound to, and the landing is undone", () => {
    const box = opened();
    box.data(["rewind"]);
    expect(box.sh("cat README.md idea.txt idea.local").split("\n")).toEqual(["thought", "idea", "private"]);
    const [{ path }] = box.data(["land", "--undo"]).undone;
    expect([box.git("rev-parse", "next"), box.read(join(path, "done.txt"))]).toEqual([
      box.git("rev-parse", "main"),
      "done\n",
    ]);
  });

  test("the owed teardown is settled, and the kept branch goes once merged", () => {
    const box = opened();
    box.write("../db-owing", "");
    box.data(["worktree", "prune"]);
    expect(box.exists("../db-owing")).toBe(false);
    box.git("merge", "agent/kept");
    expect(box.data(["worktree", "gc"]).done).toContainEqual(expect.objectContaining({ name: "agent/kept" }));
  });

  test("the open dispatch is finalized, which ends its lease and destroys its resource", () => {
    const box = opened();
    box.write("../db-live", "");
    box.data(["sub-agent", "finalize", "--rid", "live", "--outcome", "done", "--session", "s1"]);
    expect([box.exists(join(box.trees, "live-dev")), box.exists("../db-live")]).toEqual([false, false]);
    const again = box.data(["sub-agent", "finalize", "--rid", "read", "--outcome", "failed", "--session", "s1"]);
    expect(again).toMatchObject({ repeated: true, dispatch: { outcome: "done" } });
    expect(box.read(again.dispatch.reportPath)).toBe("All good.\n");
  });

  test("doctor names the hooks that the install lacks, finds no other fault in it, and --fix adds them", () => {
    const box = opened();
    const before = settingsIn(box);
    const { drift } = box.data(["hooks", "status"]);
    const check = (...flags) =>
      box.json(["doctor", ...flags]).data.checks.find(({ name }) => name === "claude-code hooks");
    expect(check().status).toBe(drift.length > 0 ? "fail" : "ok");

    check("--fix");
    const added = Object.keys(settingsIn(box).hooks).filter((event) => !(event in before.hooks));
    const [gate, { matcher }] = [before.hooks.PreToolUse[0], settingsIn(box).hooks.PreToolUse[0]];
    const widened = gate.matcher === matcher ? [] : ["the PreToolUse hook's matcher was changed"];
    expect(drift.toSorted()).toEqual([...added.map((event) => `the ${event} hook is missing`), ...widened].toSorted());
    for (const tool of gate.matcher.match(/\w+/g)) expect(tool).toMatch(new RegExp(matcher));
    gate.matcher = matcher;
    expect(settingsIn(box)).toMatchObject(before);
    expect(settingsIn(box).hooks).toHaveProperty("Stop");
    expect(check().status).toBe("ok");
  });

  test("the installed hook lines work, the grant is spent once, and uninstall takes all of it out", () => {
    const box = opened();
    const add = (id) =>
      callHook(box, LOCAL, "PreToolUse", { tool_name: "Bash", tool_input: { command: RAW_ADD }, tool_use_id: id });
    expect(add("first")).toMatchObject({ stdout: "", exitCode: 0 });
    expect(add("second").stdout).toContain("[treeward:CONSUMED]");
    expect(callHook(box, LOCAL, "SubagentStart", { agent_id: "a1" }).stdout).toContain("treeward spawn");
    const tree = callHook(box, LOCAL, "WorktreeCreate", { name: "native" }).stdout.trim();
    expect(box.exists(join(tree, "README.md"))).toBe(true);
    callHook(box, LOCAL, "WorktreeRemove", { worktree_path: tree });
    expect(box.exists(tree)).toBe(false);
    box.data(["hooks", "uninstall"]);
    expect(box.exists(LOCAL)).toBe(false);
  });
});

describe.each(NAMES.filter((name) => hasRemote(join(FIXTURES, name))))("%s", (name) => {
  const opened = () => open(join(FIXTURES, name));
  const stepsIn = (box) => box.data(["log", "live"]).entries.filter(({ kind }) => kind === "step");

  // A later version may make its spares in another way, and then need not take this one.
  test("the spare is listed, and is claimed or makes way for a new one", () => {
    const box = opened();
    const { spares } = box.data(["list"]);
    expect(spares).toMatchObject([{ status: "ready" }]);
    const readme = fs.statSync(join(spares[0].path, "README.md")).ino;
    const { path } = box.data(["spawn", "new"]).lease;
    if (name === `state-${version}`) expect(fs.statSync(join(path, "README.md")).ino).toBe(readme);
    expect(box.sh("git status --short; cat README.md generated.txt", path)).toBe("hello\nready");

    expect(box.data(["warm"]).spares).toHaveLength(1);
    expect(box.git("worktree", "list")).not.toContain(spares[0].path);
    expect(box.data(["list"]).leases.map(({ rid }) => rid)).toEqual(["live", "pushed", "new"]);
  });

  test("the spare is retired once none is wanted, and leaves nothing", () => {
    const box = opened();
    const [{ path }] = box.data(["list"]).spares;
    box.write(join(box.home, ".config/treeward/config.toml"), "");
    expect(box.data(["warm"]).retired).toMatchObject([{ path, outcome: "done" }]);
    expect(box.exists(path)).toBe(false);
    expect(box.git("worktree", "list")).not.toContain(path);
    expect(box.data(["list"])).toMatchObject({ spares: [], leases: [{ rid: "live" }, { rid: "pushed" }] });
  });

  test("the agent's steps show their patches, and are undone", () => {
    const box = opened();
    const plan = join(box.trees, "live-dev/plan.txt");
    const [, removal, creation] = stepsIn(box);
    expect([removal, creation]).toMatchObject([
      { summary: "rm plan.txt", paths: ["plan.txt"], undone: false },
      { summary: "echo plan > plan.txt", paths: ["plan.txt"], undone: false },
    ]);
    expect(box.data(["log", "--show", creation.id]).patch).toContain("+plan");
    box.data(["undo", removal.id]);
    expect(box.read(plan)).toBe("plan\n");
    box.data(["undo", creation.id]);
    expect(box.exists(plan)).toBe(false);
  });

  test("the undone step shows as such, and its undo is undone", () => {
    const box = opened();
    expect(stepsIn(box)[0]).toMatchObject({ summary: "echo mistake > README.md", undone: true });
    box.data(["undo", box.data(["log"]).entries.find(({ kind }) => kind === "undo").id]);
    expect(box.read(join(box.trees, "live-dev/README.md"))).toBe("mistake\n");
    expect(stepsIn(box)[0].undone).toBe(false);
  });

  test("the pushed lease shows its branch on the remote, and its next push goes there", () => {
    const box = opened();
    const onRemote = () => box.git("-C", remoteOf(box), "rev-parse", "for-review");
    const { lease } = box.data(["status", "pushed"]);
    expect(lease).toMatchObject({
      state: "pushed",
      pushed: { remote: "origin", branch: "for-review", commit: onRemote() },
    });
    box.sh("echo more >> shared.txt; git commit -qam more", lease.path);
    box.data(["push", "pushed"]);
    expect(onRemote()).toBe(box.git("rev-parse", "agent/pushed"));
  });
});
