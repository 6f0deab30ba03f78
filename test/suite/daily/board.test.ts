import { describe, expect, test } from "bun:test";
import { join } from "node:path";
import { BINARY, eventually, sandbox } from "../../support/sandbox";
import { commit, project } from "../leases/support";
import { session, wired } from "../sessions/client";

const listAt = (box, columns) => box.run(["list"], { env: { COLUMNS: `${columns}` } }).stdout.trimEnd();
const headingsOf = (text) => text.split("\n")[0].split(/ {2,}/);

/** Starts an isolated sub-agent, with the record of its call that Claude Code keeps beside the transcript. */
function launch(box, claude, id, task) {
  const transcript_path = join(box.home, "s1.jsonl");
  const cwd = claude.busyAgent(id);
  box.write(join(box.home, `s1/subagents/agent-${id}.meta.json`), task);
  return { cwd, runs: (command) => claude.shell(command, { agent_id: id, cwd, transcript_path }) };
}

function busyDay() {
  const box = wired({ config: '[worktree]\nports = ["PORT"]\n' });
  const claude = session(box);
  const ids = ["a2c2c8efa8689e3a1", "a90ac71ea0dc1a14a", "a5f00d1e2b3c4d5e6"];
  const [login, docs, nameless] = [
    launch(box, claude, ids[0], { description: "Fix the login form", name: "login" }),
    launch(box, claude, ids[1], { description: "Rewrite the \x1b[31mintro", name: "docs" }),
    launch(box, claude, ids[2], { description: "Add a search box" }),
  ];
  // Not in the order in which they were started.
  nameless.runs("echo box > search.js; git add .; git commit -qm search");
  docs.runs("echo docs > README.md; git commit -qam docs");
  login.runs("echo login > README.md; echo draft > notes");
  for (const id of ids.slice(1)) claude.stopAgent(id);
  return { box, claude, ids, nameless };
}

test("a landing calls sub-agents by their names or tasks, and so does the board after an undo", () => {
  const { box } = busyDay();

  const { stdout } = box.run(["land", "--all"]);

  expect(stdout.match(/\(.*\)/g)).toEqual(["(docs)", "(add-search-box)", "(login)"]);
  expect(box.git("log", "-1", "--format=%B")).toMatch(/^Merge branch '[^']+'$/);
  box.data(["land", "--undo"]);
  expect(listAt(box, 200)).toMatch(/^add-search-box +Add a search box/m);
});

describe("the board", () => {
  test("gives each sub-agent its own task and name, and shows no id twice", () => {
    const { box, ids } = busyDay();
    expect(box.leases()).toMatchObject([
      { name: "login", purpose: "Fix the login form", state: "running" },
      { name: "docs", state: "ready" },
      { name: null, purpose: "Add a search box", state: "ready" },
    ]);
    const text = listAt(box, 200);
    expect(box.run(["conflicts"]).stdout).toBe("login conflicts with docs in\n  README.md\n");
    expect(text).toMatch(
      /^login +Fix the login form +running +\d+s +\+2 -1 +docs +1 edited file, 1 untracked file +\d{5} /m,
    );
    expect(text).toMatch(/^docs +Rewrite the \\u001b\[31mintro +ready +\d+s +\+1 -1 +↑1 +login /m);
    for (const id of [...ids, ...box.leases().map(({ leaseId }) => leaseId)])
      expect(text.split(id).length).toBeLessThan(3);
  });

  test("drops the least useful columns first, and always fits", () => {
    const { box } = busyDay();
    const useful = ["NAME", "TASK", "STATE", "LINES", "↑↓", "CONFLICTS", "AT RISK"];
    expect(headingsOf(listAt(box, 160))).toEqual([...useful.toSpliced(3, 0, "FOR"), "PORTS", "AGE", "LEFT", "LEASE"]);
    expect(headingsOf(listAt(box, 80))).toEqual(useful);
    expect(headingsOf(listAt(box, 42))).toEqual(["NAME", "STATE"]);
    for (const columns of [30, 42, 60, 80, 100]) {
      expect(
        Math.max(
          ...listAt(box, columns)
            .split("\n")
            .map((line) => Bun.stringWidth(line)),
        ),
      ).toBeLessThanOrEqual(columns);
    }
  });

  test("names work for live leases, ended ones and their kept branches, which show their task", () => {
    const { box, nameless } = busyDay();
    const { leaseId } = box.leaseAt(nameless.cwd);
    box.data(["release", "docs", leaseId]);
    const [, kept] = listAt(box, 80).split("Branches awaiting merge\n");
    expect(kept).toMatch(/^docs +Rewrite the/m);
    expect(kept).toMatch(/^add-search-box +Add a search box +main/m);
    expect(box.data(["land", "docs"]).landed).toHaveLength(1);
    expect(box.data(["status", "login"]).lease.purpose).toBe("Fix the login form");
  });

  test("shows and completes only names that lead to their own lease", () => {
    const box = wired();
    const claude = session(box);
    const mine = box.data(["spawn", "mine"]).lease;
    for (const [at, name] of ["twin", "twin", "mine", mine.leaseId, mine.branch, ".", "-f", " "].entries()) {
      claude.busyAgent(`a${at}`);
      claude.after("Agent", { description: "Work", prompt: `Prompt ${at}`, name }, { agentId: `a${at}` });
    }
    const ids = box.leases().map(({ leaseId }) => leaseId);
    const idsOf = (lines) => lines.map((line) => box.data(["path", line.split(" ")[0]]).leaseId);

    expect(idsOf(listAt(box, 200).split("\n").slice(1))).toEqual(ids);
    expect(idsOf(box.sh("treeward completions bash -- cd ''").split("\n")).sort()).toEqual(ids.toSorted());
    expect(box.data(["path", "."], { cwd: mine.path }).leaseId).toBe(mine.leaseId);
  });

  test("says where each lease would land, once they differ", () => {
    const box = project();
    commit(box, box.spawn("lower").path, "feature");
    expect(headingsOf(listAt(box, 80))).not.toContain("INTO");
    box.spawn("upper", "--from", "lower");
    expect(listAt(box, 80)).toMatch(/^upper +idle +lower /m);
  });

  test("learns the task when the parent's call returns, if the sub-agent has made no call", () => {
    const box = wired();
    const claude = session(box);
    const tree = claude.busyAgent("a1");
    claude.after("Agent", { description: "Fix it", prompt: "A long prompt", name: "fixer" }, { agentId: "a1" });
    expect(box.leaseAt(tree)).toMatchObject({ purpose: "Fix it", name: "fixer" });
  });

  test("shows a dispatch's last note, and calls no lease ready that conflicts with its target", () => {
    const box = project();
    const { path } = box.data(["sub-agent", "dispatch", "--role", "dev", "--rid", "task", "--prompt", "Go"]).lease;
    box.data(["sub-agent", "heartbeat", "--rid", "task", "--note", "half\nway"]);
    commit(box, path, "README.md", "theirs\n");
    commit(box, box.repo, "README.md", "ours\n");
    expect(box.leases()).toMatchObject([{ note: "half\nway", state: expect.not.stringMatching("ready") }]);
    expect(listAt(box, 160)).toMatch(/↑1 ↓1 +main +half way/);
  });

  test("--size counts a hard link once", () => {
    const box = project();
    const [one, two] = [box.spawn("one").path, box.spawn("two").path];
    box.sh(`mkdir out ${two}/out; head -c 3000000 /dev/urandom > out/a; ln out/a out/b; ln out/a ${two}/out/a`, one);
    expect(box.must("list", "--size").leases.map(({ sizeBytes }) => Math.round(sizeBytes / 1e6))).toEqual([3, 0]);
  });

  test("--everywhere covers every repository, from any folder", () => {
    const box = project();
    box.spawn("here");
    box.sh("for name in other deleted broken unused; do git clone -q app $name; done", box.root);
    for (const name of ["deleted", "broken"]) box.data(["spawn", name], { cwd: join(box.root, name) });
    box.hook("worktree hook create", { name: "native", cwd: join(box.root, "other") });
    box.data(["list"], { cwd: join(box.root, "unused") });
    box.sh("rm -rf deleted; echo '[' > broken/treeward.toml", box.root);

    const { repositories } = box.data(["list", "--everywhere"], { cwd: box.home });
    expect(repositories.map(({ path, leases }) => [path, leases[0].rid])).toEqual([
      [box.repo, "here"],
      [join(box.root, "broken"), "broken"],
      [join(box.root, "other"), "native"],
    ]);
  });
});

describe("one name", () => {
  /** A sub-agent with that task, which has changed the README and stopped. */
  function finished(box, claude, id, description) {
    const { cwd, runs } = launch(box, claude, id, { description });
    runs(`echo ${id} > README.md; git commit -qam work`);
    claude.stopAgent(id);
    return cwd;
  }

  test.each([false, true])("from its task is used everywhere, and leads to it (released: %p)", (isReleased) => {
    const box = wired();
    const claude = session(box);
    const trees = ["a1111111111111111", "a2222222222222222"].map((id) =>
      finished(box, claude, id, "Fix the NaN compare"),
    );
    const ids = trees.map((tree) => box.leaseAt(tree).leaseId);
    const names = ["fix-nan-compare", "fix-nan-compare-2"];
    expect(claude.send("UserPromptSubmit").stdout).toMatch(
      /\(fix-nan-compare-2\).*It conflicts with fix-nan-compare in.*treeward land fix-nan-compare-2/,
    );
    if (isReleased) box.data(["release", ...names]);

    expect(listAt(box, 200)).toMatch(/^fix-nan-compare +Fix the NaN compare .* fix-nan-compare-2/m);
    expect(
      box
        .run(["conflicts"])
        .stdout.match(/fix\S+/g)
        .sort(),
    ).toEqual(names);
    expect(box.run(["log"]).stdout).toMatch(/ fix-nan-compare-2 +Spawned fix-nan-compare-2 /);
    expect(box.run(["status", names[0]]).stdout).toMatch(/conflicts +with fix-nan-compare-2 in/);
    expect(names.map((name) => box.data(["diff", name]).leaseId)).toEqual(ids);
  });

  test("that an earlier, landed lease had too leads to the one on the board", () => {
    const box = wired();
    const claude = session(box);
    finished(box, claude, "a1", "Fix it");
    box.data(["land", "fix-it"]);
    const { leaseId } = box.leaseAt(finished(box, claude, "a2", "Fix it"));
    box.data(["release", "fix-it"]);
    expect(box.data(["land", "fix-it"]).landed).toMatchObject([{ leaseId }]);
  });

  test("that fits several attempts is an error that lists them, and the board has a name for each", () => {
    const box = project();
    const attempts = [1, 2, 3].map(() => box.spawn("r"));
    for (const { path, leaseId } of attempts) commit(box, path, leaseId);
    for (const { leaseId } of attempts.slice(0, 2)) box.data(["release", leaseId]);

    for (const line of ["diff r", "land r", "status r", "discard r", "check r", "spawn next --from r"]) {
      const { code, message } = JSON.parse(box.run([...line.split(" "), "--json"]).stdout);
      expect([line, code]).toEqual([line, "LEASE_AMBIGUOUS"]);
      for (const { leaseId } of attempts) expect(message).toContain(leaseId);
    }
    const names = listAt(box, 80)
      .match(/^agent\S+/gm)
      .sort();
    expect(names.map((name) => box.data(["diff", name]).leaseId)).toEqual(attempts.map(({ leaseId }) => leaseId));
    // Only one of them has a tree to release.
    expect(box.data(["release", "r"]).lease.leaseId).toBe(attempts[2].leaseId);
  });

  test("that is cut on a narrow terminal still differs from the others, and can be typed", () => {
    const box = project();
    const long = "implement-the-payment-provider";
    const leases = [
      `${long}-stripe-webhooks`,
      `${long}-paypal-webhooks`,
      `a-${long}`,
      `b-${long}`,
      "支払いプロバイダーを実装して試験する仕事",
    ].map((rid) => box.spawn(rid, "--purpose", "Some task that takes a good deal of room on the board"));
    for (const columns of [50, 80]) {
      const lines = listAt(box, columns).split("\n").slice(1);
      expect(Math.max(...lines.map((line) => Bun.stringWidth(line)))).toBeLessThanOrEqual(columns);
      expect(lines[0]).toContain("…");
      expect(lines.map((line) => box.data(["path", line.split(" ")[0]]).leaseId)).toEqual(
        leases.map(({ leaseId }) => leaseId),
      );
    }
  });
});

describe("list --watch", () => {
  test.each([
    ["q", (child) => child.terminal.write("q")],
    ["Ctrl-C", (child) => child.terminal.write("\x03")],
    ["SIGTERM", (child) => child.kill("SIGTERM")],
  ])("redraws in place, and restores the terminal after %s", async (_, stop) => {
    const box = project();
    let screen = "";
    const terminal = new Bun.Terminal({
      cols: 80,
      rows: 24,
      data: (_terminal, bytes) => (screen += Buffer.from(bytes)),
    });
    const modes = terminal.localFlags;
    const child = Bun.spawn([BINARY, "list", "--watch"], { cwd: box.repo, env: box.env, terminal });
    await eventually(() => expect(screen).toContain("No leases."));
    box.spawn("newcomer");
    await eventually(() => expect(screen.split("\x1b[H").at(-1)).toContain("newcomer"));
    stop(child);

    expect(await child.exited).toBe(0);
    await eventually(() => expect(screen).toEndWith("\x1b[?25h\x1b[?1049l"));
    expect([screen.startsWith("\x1b[?1049h"), terminal.localFlags]).toEqual([true, modes]);
    terminal.close();
  });

  test("Ctrl-Z gives the shell its terminal back, until fg", async () => {
    const box = project();
    let screen = "";
    const terminal = { data: (_terminal, bytes) => (screen += Buffer.from(bytes)) };
    const shell = Bun.spawn(["bash", "--norc", "-i"], { cwd: box.repo, env: box.env, terminal });
    const type = async (keys, expected) => {
      screen = "";
      shell.terminal.write(keys);
      await eventually(() => expect(screen).toMatch(expected));
    };
    try {
      await type("treeward list --watch\n", "No leases.");
      await type("\x1a", /\?1049l.*Stopped/s);
      await type("fg\n", /\?1049h.*No leases/s);
      await type("q", "?1049l");
    } finally {
      shell.kill("SIGHUP");
    }
  });

  test("needs a terminal", () => {
    expect(sandbox().run(["list", "--watch"])).toMatchObject({ exitCode: 2, stdout: "" });
  });
});
