import { Database } from "bun:sqlite";
import { describe, expect, test } from "bun:test";
import { join } from "node:path";
import { AS_AGENT, commit } from "../leases/support";
import { guarded, WORK } from "./support";

const rowsOf = (entries) => entries.map(({ kind, actor, rid }) => `${kind} by ${actor} in ${rid}`).reverse();

describe("the log", () => {
  test("is empty at first, and reading it makes no file", () => {
    const box = guarded();
    expect([box.log(), box.run(["log"]).stdout]).toEqual([[], "Nothing is in the log.\n"]);
    expect(box.exists(join(box.state, "history"))).toBe(false);
  });

  test("has each operation once, with who did it and the refs from and to", () => {
    const box = guarded();
    const start = box.git("rev-parse", "main");
    const { tip } = box.leaseWithCommit("landed");
    box.must("land", "landed");
    const dropped = box.leaseWithCommit("dropped");
    box.must("discard", "dropped");
    box.must("restore", "dropped");
    box.git("worktree", "add", "-q", "../stray");
    box.must("adopt", "../stray", "--rid", "stray");
    box.must("release", "stray");
    box.data(["spawn", "--rid", "leaked", "--ttl", "1ms"], { env: { ...AS_AGENT, CLAUDE_CODE_SESSION_ID: "s7" } });
    box.must("gc");
    expect(box.attempt("land", "nothing").ok).toBe(false);

    const entries = box.log();
    expect(rowsOf(entries)).toEqual([
      "spawn by person in landed",
      "land by person in landed",
      "spawn by person in dropped",
      "discard by person in dropped",
      "restore by person in dropped",
      "adopt by person in stray",
      "release by person in stray",
      "spawn by agent s7 in leaked",
      "gc by person in leaked",
    ]);
    const ofKind = (wanted) => entries.find(({ kind }) => kind === wanted);
    expect(ofKind("land")).toMatchObject({ refs: [{ name: "main", from: start, to: tip }], paths: ["landed"] });
    expect(ofKind("discard")).toMatchObject({ undone: true, refs: [{ from: dropped.tip, to: null }] });
  });

  test("names each step after its call and its caller, and has none for a call that changed nothing", () => {
    const box = guarded();
    const { path, fields, leaseId, rid } = box.subAgent("a1");
    box.agentRuns("echo one > one", path, fields);
    box.agentRuns("mkdir -p src", path, fields);
    box.agentRuns("echo two > two");
    box.endTurn();
    box.write("README.md", "by hand");
    box.endTurn();
    expect(box.log().slice(0, 3)).toMatchObject([
      { kind: "step", actor: "person", leaseId: null, paths: ["README.md"], undone: false },
      { kind: "step", actor: "agent s1", summary: "echo two > two", paths: ["two"] },
      { kind: "step", actor: "agent s1/a1", summary: "echo one > one", paths: ["one"], leaseId, rid },
    ]);
    expect(box.run(["log"]).stdout).toMatch(/agent s1 +main checkout +echo two > two +two\n/);
  });

  test("can be narrowed to one lease, even an ended one, to a checkout, to a time and to a number", () => {
    const box = guarded();
    const [one, other] = [box.spawn("one"), box.spawn("other")];
    for (const tree of [one.path, other.path, box.repo]) box.agentRuns("touch file", tree);
    box.must("discard", "one");
    expect(rowsOf(box.log("one"))).toEqual([
      "spawn by person in one",
      "step by agent s1 in one",
      "discard by person in one",
    ]);
    expect(rowsOf(box.log("."))).toEqual(["step by agent s1 in null"]);
    expect(box.log("--limit", "1")).toMatchObject([{ kind: "discard" }]);

    using database = new Database(join(box.state, "history/log.sqlite"));
    database.run("UPDATE entries SET at = ? WHERE kind = 'spawn'", [
      new Date(Date.now() - 13 * 3_600_000).toISOString(),
    ]);
    expect([box.log("--since", "12h").length, box.log("--since", "14h").length]).toEqual([4, 6]);
    expect([["unknown"], ["--since", "soon"], ["--show", "99"]].map((args) => box.json(["log", ...args]).code)).toEqual(
      ["LEASE_NOT_FOUND", "USAGE", "CHECKPOINT_NOT_FOUND"],
    );
  });
});

describe("log --show", () => {
  test("prints a step's patch, which git can apply", () => {
    const box = guarded();
    box.sh("echo draft > draft; echo edited >> README.md");
    box.agentRuns("rm draft; echo more >> README.md; echo new > src/new.py; chmod +x src/util.py");
    const { stdout, stderr } = box.run(["log", "--show", box.idOf("rm draft")]);
    expect(stderr).toContain("by agent s1");
    box.exec(["git", "apply", "--reverse"], { stdin: stdout });
    expect([box.git("status", "--short"), ...box.texts("draft", "README.md")]).toEqual([
      "M README.md\n?? draft",
      "draft",
      "hello\nedited",
    ]);
  });

  test("prints that of a landing, and of a step in a lease that has gone", () => {
    const box = guarded();
    const { path } = box.spawn();
    box.agentRuns("echo more >> README.md", path);
    commit(box, path, "feature");
    box.must("land", "task");
    for (const id of [box.idOf("Landed"), box.idOf("echo more")])
      expect(box.data(["log", "--show", id]).patch).toContain(" hello\n+more\n");
  });
});

describe("a command in the log", () => {
  test("is in no file that another user can read, nor is a saved file", () => {
    const box = guarded();
    commit(box, box.repo, "dropped");
    box.sh(WORK);
    box.agentWrites(".env", "SECRET=2");
    box.agentRuns("TOKEN=SECRET git reset --hard HEAD~; git clean -fdx");
    box.rewind();
    box.undo();
    box.agentWrites("draft", "x");
    expect(box.sh("grep -rl SECRET .git | cut -d/ -f1-3 | sort -u")).toBe(".git/treeward/history");
    expect(box.sh("find .git/treeward/history -perm /077; git stash list")).toBe("");
    expect(box.sh("git cat-file --batch-all-objects --batch | grep -ac SECRET || true")).toBe("0");
  });

  test("has its control characters kept off the terminal", () => {
    const box = guarded();
    const name = "\x1b[2Jodd\x07";
    box.write(name, "work");
    box.agentRuns(`rm '${name}'\n# \x1b]0;title\x07`);
    const [{ id, paths }] = box.log();
    expect(paths).toEqual([name]);
    for (const args of [
      ["log"],
      ["log", "--show", id],
      ["checkpoints"],
      ["undo", id, "--dry-run"],
      ["rewind"],
      ["undo"],
    ]) {
      const { stdout, stderr } = box.run(args);
      expect(stdout + stderr, args.join(" ")).toContain("\\u001b");
      expect([...(stdout + stderr)].filter((letter) => letter < " " && !"\n\t".includes(letter))).toEqual([]);
    }
  });
});
