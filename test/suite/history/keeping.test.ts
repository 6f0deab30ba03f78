// What history keeps and for how long, and what a removal saves beyond git's status.

import { Database } from "bun:sqlite";
import { describe, expect, test } from "bun:test";
import { join } from "node:path";
import { eventually } from "../../support/sandbox";
import { commit, daysAgo, snapshot } from "../leases/support";
import { session, wired } from "../sessions/client";
import { big, guarded } from "./support";

const bytesIn = (box, folder) => Number.parseInt(box.sh(`du -sk '${folder}'`), 10) * 1024;
const stored = (box, pattern) => box.sh(`grep -rh '${pattern}' .git/treeward/history/files || true`);
const stepsOf = (box) =>
  box
    .log()
    .flatMap(({ kind, summary }) => (kind === "step" ? summary : []))
    .reverse();

/** Stands in for the passing of time, for all that is in the log so far. */
function age(box, days) {
  using database = new Database(join(box.state, "history/log.sqlite"));
  database.run("UPDATE snapshots SET at = ?1, usedAt = ?1", [daysAgo(days)]);
  database.run("UPDATE entries SET at = ?1", [daysAgo(days)]);
}

describe("the store", () => {
  test("has one copy of a file for all checkpoints, checkouts and rescues", () => {
    const box = guarded();
    const { path } = box.spawn();
    box.sh(`${big("video", 5)}; cp video ${path}`);
    for (const round of [1, 2, 3]) for (const tree of [box.repo, path]) box.agentRuns(`echo ${round} > draft`, tree);
    box.must("discard", "task");
    expect(box.checkpoints().at(-1).files).toEqual(["draft", "video"]);
    expect(bytesIn(box, join(box.state, "history"))).toBeLessThan(6e6);
  });

  test("forgets what is older than keep, with its files and its pins", () => {
    const box = guarded();
    const old = box.sh("echo old work > old; git commit -q --allow-empty -m old; git rev-parse HEAD");
    box.agentRuns("rm old; git reset --hard HEAD~");
    box.endTurn();
    age(box, 8);
    box.write("new", "new work");
    box.agentRuns("rm new");
    box.must("prune");
    expect([stepsOf(box), stored(box, " work$")]).toEqual([["rm new"], "new work"]);
    box.dropUnreachable();
    expect(box.exec(["git", "cat-file", "-e", old]).exitCode).toBe(1);
    expect(box.rewind().restored).toEqual(["new"]);
  });

  test("keeps a step for its own time, although events go sooner", () => {
    const box = guarded({ settings: '[events]\nkeep = "1d"\n' });
    box.write("draft", "precious");
    box.agentRuns("rm draft");
    box.endTurn();
    age(box, 3);
    box.run(["background", "expire-history"]);
    expect(box.rewind().restored).toEqual(["draft"]);
  });
});

describe("over the size limit", () => {
  const megabyte = (name) => `head -c 750000 /dev/urandom | base64 > ${name}`;
  function limitTo(box, size) {
    box.configure(`[checkpoints]\nmax_size = "${size}"\n`);
    box.must("prune");
  }

  test("large ignored copies go first, then steps that lost nothing, and never the only copy of work", () => {
    const box = guarded();
    const sum = box.sh(`${megabyte("precious")}; sha256sum precious`);
    box.agentRuns("rm precious");
    box.agentRuns(megabyte("growing"));
    for (const round of [1, 2]) box.agentRuns(`echo ${round} >> growing`);
    box.agentRuns(big("trace.log", 3));
    box.agentRuns("rm trace.log");
    const all = stepsOf(box);
    const size = () => Math.round(bytesIn(box, join(box.state, "history/files")) / 1e6);
    expect(size()).toBe(7);

    limitTo(box, "5MB");
    expect([size(), stepsOf(box)]).toEqual([4, all]);
    limitTo(box, "1MB");
    expect([size(), stepsOf(box)]).toEqual([2, ["rm precious"]]);
    box.configure("");
    box.rewind(box.repo, "precious");
    expect(box.sh("sha256sum precious")).toBe(sum);
  });

  test("a lease's build output is cleared away unasked, and pushes out nothing of another checkout", async () => {
    const box = guarded({ settings: '[checkpoints]\nmax_size = "3MB"\n' });
    box.write("README.md", "precious");
    box.agentRuns("git reset --hard");
    const { path } = box.spawn();
    for (let round = 0; round < 5; round++) {
      box.sh(`mkdir out; ${big("out/app.js", 1)}`, path);
      box.agentRuns("rm -rf out", path);
    }
    await eventually(() => expect(bytesIn(box, join(box.state, "history/files"))).toBeLessThan(4.5e6), 10_000);
    box.rewind();
    expect(box.read("README.md")).toBe("precious");
  });
});

describe("a removal", () => {
  test.each(["land", "release"])("by %s saves what a clean filter strips", (command) => {
    const box = guarded({ files: { ".gitattributes": "*.ipynb filter=strip\n" } });
    box.git("config", "filter.strip.clean", "grep -v output");
    const { path } = box.spawn();
    box.sh("printf 'code\\noutput of six hours\\n' > n.ipynb; git add .; git commit -qm notebook", path);
    box.must(command, "task");
    expect(box.exists(path)).toBe(false);
    box.must("restore", "task");
    expect(box.read(join(path, "n.ipynb"))).toContain("six hours");
  });

  test.each([
    ["line ends under core.autocrlf", "core.autocrlf input", "printf 'a\\r\\n' > run; git add run; git commit -qm run"],
    [
      "line ends under an attribute",
      "core.autocrlf false",
      "echo '* text=auto' > .gitattributes; printf 'a\\r\\n' > run; git add .; git commit -qm run",
    ],
    ["a mode under core.fileMode=false", "core.fileMode false", "chmod +x README.md"],
  ])("saves what git does not count: %s", (_, setting, script) => {
    const box = guarded();
    box.sh(`git config ${setting}`);
    const { path } = box.spawn();
    box.sh(`sleep 0.05; ${script}`, path);
    const before = snapshot(box, path);
    box.must("release", "task");
    box.must("restore", "task");
    expect(snapshot(box, path)).toEqual(before);
  });

  test("copies no committed file that git has byte for byte, whatever its attributes", () => {
    const box = guarded({ files: { ".gitattributes": "* text=auto\n" } });
    commit(box, box.spawn().path, "plain.txt");
    expect(box.must("release", "task").saved).toEqual([]);
  });

  test.each([
    ["at once", () => {}],
    [
      "after the time for which checkpoints are kept",
      (box) => {
        box.must("checkpoint", "task");
        age(box, 8);
        box.run(["background", "expire-history"]);
      },
    ],
    ["after later calls", (box, path) => ["true > one.log", "rm one.log"].map((line) => box.agentRuns(line, path))],
  ])("saves what an edit tool wrote in a cache, %s", (_, later) => {
    const setup = "mkdir -p node_modules/lib; echo original | tee node_modules/lib/a.js node_modules/lib/b.js";
    const box = guarded({ settings: `[worktree]\nsetup = ["${setup}"]\n` });
    const { path } = box.spawn();
    box.agentWrites(join(path, "node_modules/lib/a.js"), "patched", { cwd: path });
    later(box, path);
    box.must("release", "task");
    box.must("restore", "task");
    expect(box.sh("cat node_modules/lib/*", path)).toBe("patchedoriginal");
  });

  test("that saved ignored results says so to the parent and in list", async () => {
    const box = wired({ files: { ".gitignore": "data/\n" } });
    const client = session(box);
    const tree = client.idleAgent("a1", "mkdir data; echo precious > data/results.csv");
    const told = [client.send("PreToolUse", { tool_name: "Bash", tool_input: { command: "ls" } }).stdout];
    box.age(tree, 600);
    box.sweep();
    await box.onlyLeft();
    told.push(client.send("PreToolUse", { tool_name: "Bash", tool_input: { command: "ls" } }).stdout);
    expect(told.join()).toContain("data");
    const { stdout, stderr } = box.run(["list"]);
    expect(stdout + stderr).toMatch(/Ignored files that only a rescue has.* data /s);
  });

  test("takes no file for work that git calls modified although nobody has changed it", () => {
    const box = guarded({ files: { "windows.txt": "a\r\n" } });
    box.sh("echo '*.txt text' > .gitattributes; git add .gitattributes; git commit -qm attributes");
    const { path } = box.spawn();
    expect(box.sh("touch -t 203001010000 windows.txt; git status --short", path)).toBe("M windows.txt");
    box.must("release", "task");
    expect(box.exists(path)).toBe(false);
  });

  test("and a restore leave an edit newer than what setup builds", () => {
    const box = guarded({ settings: '[worktree]\nsetup = ["mkdir -p out; cp README.md out/built; sleep 0.05"]\n' });
    const { path } = box.spawn();
    box.sh("echo mine > README.md; touch -t 202001010000 README.md", path);
    box.must("release", "task", "--force");
    box.must("restore", "task");
    expect(box.sh("cat README.md; find README.md -newer out/built", path)).toBe("mine\nREADME.md");
  });
});
