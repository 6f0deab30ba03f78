// `spawn -- COMMAND`, and `exec` in a tree that was collected.

import { describe, expect, test } from "bun:test";
import { chmodSync } from "node:fs";
import { join } from "node:path";
import { gated } from "../gate/support";
import { commit, project } from "../leases/support";
import { KEYS, treewardOnTerminal } from "./support";

describe("spawn with a command", () => {
  test("runs it in the tree with the variables, exits with its status, and leaves the person's lease", () => {
    const box = project({ config: '[worktree]\nports = ["PORT"]\n' });
    const script = 'echo "$PWD $TREEWARD_RID $PORT $1"; exit 7';
    const { stdout, exitCode } = box.run(["spawn", "login", "--", "sh", "-c", script, "sh", "--help $(x)"]);
    const { lease, env } = box.must("status", "login");
    expect([exitCode, stdout]).toEqual([7, `${lease.path} login ${env.PORT} --help $(x)\n`]);
    expect(lease).toMatchObject({ status: "active", ownerPid: null });
  });

  test("gives it the terminal, and leaves Ctrl-C to it", async () => {
    const box = project();
    const script = `trap 'exit 5' INT; test -t 0 -a -t 1 && echo ready; read line; echo "got $line"; while :; do sleep 0.1; done`;
    const session = treewardOnTerminal(box, ["spawn", "login", "--", "sh", "-c", script]);
    await session.shows(/Lease \w+ is on.*ready/s);
    session.type("hello\r");
    await session.shows("got hello");
    session.type(KEYS.ctrlC);
    expect([(await session.ended()).exitCode, box.leases().length]).toEqual([5, 1]);
  });

  test("waits for a command that outlives Ctrl-\\", async () => {
    const script = "trap 'sleep 0.2; exit 5' QUIT; read line; echo \"got $line\"; while :; do sleep 0.1; done";
    const session = treewardOnTerminal(project(), ["spawn", "login", "--", "sh", "-c", script]);
    session.type("hello\r");
    await session.shows("got hello");
    session.type("\x1c");
    expect((await session.ended()).exitCode).toBe(5);
  });

  test("keeps stdout for the answer under --json", () => {
    const { json, stderr } = project().run(["spawn", "login", "--json", "--", "echo", "said"]);
    expect([json.data.lease.rid, json.data.exitCode, stderr]).toEqual(["login", 0, "said\n"]);
  });

  test.each(["no-such-program", "/no/such/program"])("makes no tree for %s", (name) => {
    const box = project();
    expect([box.json(["spawn", "login", "--", name]).code, box.leases()]).toEqual(["COMMAND_NOT_FOUND", []]);
  });

  test("looks for a relative program in the new tree", () => {
    const box = project();
    box.write("start", "#!/bin/sh\necho started\n");
    chmodSync(join(box.repo, "start"), 0o755);
    box.sh("git add start; git commit -qm start; rm start");
    expect(box.run(["spawn", "one", "--", "./start"]).stdout).toBe("started\n");
    expect(box.run(["spawn", "two", "--", "./missing"]).stderr).toMatch(/was not found. Lease .* stays/);
  });

  test("does not run it after a failed setup, and the advice does", () => {
    const box = project({ config: '[worktree]\nsetup = ["test -e ~/mended"]\n' });
    box.data(["trust", "--yes"]);
    const mark = join(box.home, "ran");
    expect(box.json(["spawn", "one", "--", "touch", mark]).code).toBe("SETUP_FAILED");
    const { code, nextActions } = box.json(["spawn", "two", "--keep-failed", "--", "touch", mark]);
    expect([code, box.exists(mark)]).toEqual(["SETUP_FAILED", false]);
    box.sh(["touch ~/mended", ...nextActions.slice(0, 2)].join("\n"));
    expect(box.exists(mark)).toBe(true);
  });
});

describe("an agent's spawn", () => {
  const box = gated();

  test.each([
    "treeward spawn x -- make",
    "treeward worktree spawn --rid x -- make --help",
    "timeout 9 treeward spawn x -- make",
    'treeward spawn x "$(cat dashes)" make',
    'treeward spawn x "-$(cat dash)" make -h',
    'treeward spawn "$(cat name)" "$(cat dashes)" make',
    "treeward spawn $(cat words)",
    "treeward spawn x --purpose $(cat words)",
    'words=($(cat words)); treeward spawn "${words[@]}"',
    'start() { treeward spawn "$@"; }; start $(cat words)',
    'words=($(cat words)); treeward spawn x --purpose "a${words[@]:1}"',
    'a=x; declare -n b=a; b="x -- make"; treeward spawn $a',
    "treeward spawn *",
    "treeward spawn {x,--,make}",
    "cat words | xargs treeward spawn",
  ])("is put to the person: %s", (line) => {
    expect(box.bash(line)).toEqual({
      verdict: "ask NEEDS_PERSON",
      reason: expect.stringContaining("may run a command"),
    });
  });

  test.each([
    "treeward spawn x",
    'treeward spawn "$name"',
    "treeward spawn x-$RANDOM --role r$$",
    'treeward spawn "$name" --role dev --purpose "$(echo $task)" --ttl 1h',
    'treeward spawn --role dev "$name" --detach',
    'treeward spawn x --purpose="$task" --role dev',
    'echo $(date); treeward spawn "fix-$n"',
    'for name in $(cat names); do treeward spawn "$name"; done',
    "for name in a b; do treeward spawn $name; done",
    "cat names | xargs -n 1 treeward spawn",
    "cd $(treeward spawn x)",
  ])("passes: %s", (line) => {
    expect(box.bash(line).verdict).toBe("pass");
  });

  test("has its command read like that of exec", () => {
    expect(box.bash("treeward spawn x -- git worktree add /elsewhere").verdict).toBe("deny REQUIRED");
  });

  test("stays under --allow", () => {
    box.data(["hooks", "install", "--agent", "claude-code", "--allow"]);
    expect(box.sh("cat .claude/settings*.json")).toContain("Bash(treeward spawn *)");
  });

  test("gets advice that runs the command, where the client cannot ask", () => {
    box.spawn("twin");
    const explain = (line) => box.data(["gate", "explain", "--agent", "codex", line]);
    const denial = explain(`treeward spawn twin --json --role qa -- sh -c 'echo "$TREEWARD_RID $PWD"'`);
    const [advice] = /treeward exec .*/.exec(denial.reason);
    expect([denial.decision, explain(advice).decision]).toEqual(["deny", "pass"]);
    expect(box.sh(advice)).toBe(`twin ${box.leases().find(({ role }) => role === "qa").path}`);
  });
});

describe("exec in an ended lease", () => {
  function collected(box = project()) {
    const lease = box.spawnExpired();
    commit(box, lease.path, "feature");
    box.must("gc");
    expect(box.exists(lease.path)).toBe(false);
    return box;
  }

  test("brings back one that was collected, and says so", () => {
    const box = collected();
    const { stdout, stderr, exitCode } = box.run(["exec", "task", "--", "ls", "feature"]);
    expect([exitCode, stdout, stderr]).toEqual([0, "feature\n", expect.stringMatching(/Restored .* collected/)]);
    expect(box.data(["exec", "task", "--", "true"]).restored).toBe(false);
  });

  const expectRefusal = (box) => {
    const { code, nextActions } = box.json(["exec", "task", "--", "true"]);
    expect([code, nextActions, box.leases()]).toEqual(["LEASE_NOT_FOUND", ["treeward restore task"], []]);
  };

  test.each(["release", "land", "discard"])("leaves one that %s ended", (command) => {
    const box = project();
    commit(box, box.spawn().path, "feature");
    box.must(command, "task");
    expectRefusal(box);
  });

  test.each(["land", "discard"])("leaves one that was collected before %s", (command) => {
    const box = collected();
    box.must(command, "task");
    expectRefusal(box);
  });

  test("leaves one whose spawn failed", () => {
    const box = project({ config: '[worktree]\nsetup = ["touch half; false"]\n' });
    box.data(["trust", "--yes"]);
    box.attempt("spawn", "task");
    expectRefusal(box);
  });

  test("asks the person before an agent has a stranger's commit set up", () => {
    const box = gated({ config: '[worktree]\nsetup = ["true"]\n' });
    box.data(["trust", "--yes"]);
    box.sh(`
      git init -q --bare ../origin.git; git remote add origin "$PWD/../origin.git"; git push -qu origin main
      git clone -q ../origin.git ../elsewhere; cd ../elsewhere
      git commit -q --allow-empty -m request; git push -q origin HEAD:refs/pull/7/head
    `);
    box.data(["spawn", "review", "--pr", "7", "--ttl", "1ms"]);
    box.data(["spawn", "own", "--ttl", "1ms"]);
    const verdicts = () =>
      ["review", '"$(cat name)"', "own"].map((name) => box.bash(`treeward exec ${name} -- ls`).verdict);
    expect(verdicts()).toEqual(["pass", "pass", "pass"]);
    box.data(["gc"]);
    expect(verdicts()).toEqual(["ask NEEDS_PERSON", "ask NEEDS_PERSON", "pass"]);
  });
});
