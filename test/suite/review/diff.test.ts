import { expect, test } from "bun:test";
import { truncateSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { BINARY, eventually } from "../../support/sandbox";
import { step } from "../leases/steps";
import { addSubmodule, snapshot } from "../leases/support";
import { committed, edit, reviewed, treeOfEverything } from "./support";

const EVERY_KIND = String.raw`
  ${committed(edit(1, "committed"))}
  git mv src/long.txt src/moved.txt; ${edit(40, "edited", "src/moved.txt")}
  rm src/util.py; chmod +x src/app.py; ln -s README.md link
  printf '\0\1\377' > image.bin; printf 'caf\351\r\nno end' > latin1.txt; touch empty
  echo odd > $'-a "b"\t\nü'; echo star > '*'; echo secret > .env`;

const filesIn = (box, name) =>
  [...box.must("diff", name).patch.matchAll(/^diff --git a\/(\S+)/gm)].map(([, path]) => path);

test("the patch holds commits, edits and untracked files of every kind, and none of the target's", () => {
  const box = reviewed();
  const start = box.git("rev-parse", "HEAD");
  const lease = box.worked("task", EVERY_KIND);
  box.sh(committed("echo later > later.txt"));

  expect(box.must("diff", "task")).toMatchObject({
    leaseId: lease.leaseId,
    branch: lease.branch,
    target: "main",
    base: start,
    changes: { files: 9, insertions: 7, deletions: 3 },
  });
  expect(box.treeFromDiff("task", start)).toBe(treeOfEverything(box, lease));
});

test("looking changes nothing in the tree, its index or the repository, and leaves no scratch files", () => {
  const box = reviewed();
  const { path } = box.worked("task", EVERY_KIND);
  box.worked("rival", edit(1, "rival"));
  box.sh(`mkdir ../tmp; printf '#!/bin/sh\ntouch ~/ran' > .git/hooks/post-index-change; chmod +x .git/hooks/post*`);
  const before = [snapshot(box, path), box.repositoryFiles()];

  for (const words of [["diff", "task"], ["conflicts"], ["list"], ["status", "task"]])
    expect(box.run(["worktree", ...words], { env: { TMPDIR: join(box.root, "tmp") } })).toMatchObject({
      exitCode: 0,
      stderr: words[0] === "list" ? "next: treeward conflicts\n" : "",
    });

  expect([snapshot(box, path), box.repositoryFiles()]).toEqual(before);
  expect(box.sh("ls -A ../tmp")).toBe("");
  expect(box.exists("../home/ran")).toBe(false);
});

test("whatever was done in a tree, its patch gives what git would commit, before and after it ends", () => {
  const property = fc.property(fc.array(step, { minLength: 6, maxLength: 16 }), (steps) => {
    const box = reviewed();
    const lease = box.spawn();
    box.sh("tee README.md src/app.py <<< trunk; git commit -qam trunk");
    box.exec(["bash", "-c", steps.join("\n")], { cwd: lease.path });
    const live = box.treeFromDiff("task");
    box.must("release", "task", "--force");
    const ended = box.treeFromDiff("task");
    box.must("restore", "task");
    const expected = treeOfEverything(box, lease);
    expect({ live, ended }).toEqual({ live: expected, ended: expected });
  });
  fc.assert(property, { seed: 11, numRuns: Number(process.env.TREEWARD_TEST_RUNS ?? 15), endOnFailure: true });
});

test("piped, no setting of the user's spoils the patch", () => {
  const box = reviewed();
  const lease = box.worked("task", `${edit(20, "edited")}; echo '*.txt diff=upper' > .gitattributes`);
  const settings = [
    "diff.noprefix true",
    "diff.external false",
    "color.ui always",
    "diff.context 0",
    "commit.gpgSign true",
  ];
  for (const setting of [...settings, "diff.upper.textconv rev", "pager.diff-tree false"])
    box.sh(`git config ${setting}`);
  box.write(".gitattributes", "*.txt diff=upper\n");
  Object.assign(box.env, { GIT_DIFF_OPTS: "-u0", GIT_EXTERNAL_DIFF: "false" });

  expect(box.treeFromDiff("task")).toBe(treeOfEverything(box, lease));
});

test("filters and line ends apply as in a commit, to a name that is not UTF-8 too", () => {
  const box = reviewed();
  box.sh(committed("echo '*.up filter=upper' > .gitattributes"));
  box.sh("git config filter.upper.clean 'tr a-z A-Z'; git config core.autocrlf input");
  const lease = box.worked("task", String.raw`printf 'text\r\n' > $'caf\351.up'`);
  expect(box.must("diff", "task").patch).toEndWith("\n+TEXT\n");
  box.must("release", "task", "--force");
  const ended = box.treeFromDiff("task");
  box.must("restore", "task");
  expect(ended).toBe(treeOfEverything(box, lease));
});

test("at a terminal it goes through git's pager, in colour", async () => {
  const box = reviewed();
  box.worked("task", "echo fresh > new.txt");
  box.git("config", "core.pager", "sed s/^/paged:/");
  let screen = "";
  const child = Bun.spawn([BINARY, "worktree", "diff", "task"], {
    cwd: box.repo,
    env: { ...box.env, TERM: "xterm" },
    terminal: { data: (_, bytes) => (screen += Buffer.from(bytes)) },
  });
  expect(await child.exited).toBe(0);
  await eventually(() => expect(screen).toContain("paged:\x1b[32m+\x1b[m\x1b[32mfresh"));
  child.terminal.close();
});

test("a reader that leaves early is no error", () => {
  const box = reviewed();
  box.worked("task", "seq 200000 > numbers.txt");
  const piped = box.exec(["bash", "-o", "pipefail", "-c", "treeward worktree diff task | head -1"]);
  expect(piped).toMatchObject({ stdout: "diff --git a/numbers.txt b/numbers.txt\n", stderr: "", exitCode: 0 });
});

test("--stat gives a line for each file, of the lease that one stands in", () => {
  const box = reviewed();
  const { path } = box.worked("task", `${edit(2, "edited")}; echo fresh > new.txt`);
  const { stdout } = box.run(["worktree", "diff", "--stat"], { cwd: join(path, "src") });
  expect(stdout).toBe(" new.txt      | 1 +\n src/long.txt | 2 +-\n 2 files changed, 2 insertions(+), 1 deletion(-)\n");
});

test("what setup placed is left out until someone changes it, after the lease's end too", () => {
  const box = reviewed({ settings: '[worktree]\nsetup = ["tee placed.txt taken.txt README.md < src/util.py"]\n' });
  const { path } = box.spawn();
  expect(box.run(["worktree", "diff", "task"])).toMatchObject({ stdout: "", stderr: "task brings nothing to main.\n" });

  box.sh("echo more >> taken.txt; echo secret > .env; touch .DS_Store", path);
  expect(filesIn(box, "task")).toEqual(["taken.txt"]);
  box.must("release", "task", "--force");
  expect(filesIn(box, "task")).toEqual(["taken.txt"]);
});

test("an edit to a tracked file in an ignored folder counts", () => {
  const box = reviewed();
  box.sh("mkdir out; echo one > out/kept; git add -f out; git commit -qm out");
  box.worked("task", "echo two > out/kept; echo built > out/other");
  expect(filesIn(box, "task")).toEqual(["out/kept"]);
});

test("an ended lease is shown without a restore, deleted folders too", () => {
  const box = reviewed();
  const { path } = box.worked("task", `${EVERY_KIND}; rm -r src`);
  const live = box.must("diff", "task");
  box.must("release", "task", "--force");
  box.dropUnreachable();

  expect(box.must("diff", "task")).toEqual(live);
  expect(box.must("status", "task").lease.changes).toEqual(live.changes);
  expect([box.exists(path), box.leases()]).toEqual([false, []]);
});

test("a kept branch is shown as it stands now", () => {
  const box = reviewed();
  const { branch } = box.worked("task", committed("echo one > one.txt"));
  box.must("release", "task");
  box.sh(`git switch -q ${branch}; ${committed("echo two > two.txt")}; git switch -q main`);
  expect(filesIn(box, branch)).toEqual(["one.txt", "two.txt"]);
});

test("an ended lease brings nothing once its branch was squashed and deleted", () => {
  const box = reviewed();
  const { branch } = box.worked("task", committed("echo one > one.txt"));
  box.must("release", "task");
  box.sh(`git merge -q --squash ${branch}; git commit -qm squashed`);
  box.must("gc");
  expect(box.branches()).toEqual(["main"]);
  expect(filesIn(box, "task")).toEqual([]);
});

test("a stacked lease brings only its own work, and a detached one its commits", () => {
  const box = reviewed();
  box.worked("lower", committed("echo one > lower.txt"));
  box.worked("upper", committed("echo two > upper.txt"), "--from", "lower");
  box.worked("loose", committed("echo three > loose.txt"), "--detach");
  expect([filesIn(box, "upper"), filesIn(box, "loose")]).toEqual([["upper.txt"], ["loose.txt"]]);
  box.must("release", "loose", "--force");
  expect(filesIn(box, "loose")).toEqual(["loose.txt"]);
});

test("what a lease has merged from its target is not its own, even while that merge is paused", () => {
  const box = reviewed();
  const { path } = box.worked("task", committed(edit(1, "task")));
  box.sh(committed(`${edit(1, "trunk")}; echo later > later.txt`));
  box.sh("! git merge main", path);
  expect(filesIn(box, "task")).toEqual(["src/long.txt"]);
  expect(box.attempt("diff", "task").warnings).toEqual([expect.stringContaining("a paused merge")]);

  box.sh(committed("git checkout --ours src/long.txt"), path);
  expect([filesIn(box, "task"), box.conflicts()]).toEqual([["src/long.txt"], []]);
});

test("work in a submodule or a nested repository is named as left out", () => {
  const box = reviewed();
  addSubmodule(box);
  box.worked("task", "git submodule -q update --init; touch sub/draft new.txt; git init -q nested");
  const expectLeftOut = () => {
    expect(filesIn(box, "task")).toEqual(["new.txt"]);
    expect(box.attempt("diff", "task").warnings).toEqual([
      expect.stringMatching(/(sub, nested|nested, sub) is not shown/),
    ]);
  };
  expectLeftOut();
  box.must("release", "task", "--force");
  expectLeftOut();
});

test("a tree whose folder was deleted still shows its commits, and says so", () => {
  const box = reviewed();
  const { path } = box.worked("task", committed("echo one > one.txt"));
  box.sh(`rm -r '${path}'`);
  expect(filesIn(box, "task")).toEqual(["one.txt"]);
  expect(box.attempt("diff", "task").warnings).toEqual([expect.stringContaining("only commits are shown")]);
});

test("more than a gigabyte of uncommitted files is refused, with the largest named", () => {
  const box = reviewed();
  const { path } = box.worked("task", "touch dump.sql small.txt");
  truncateSync(join(path, "dump.sql"), 2 * 1024 ** 3);
  expect(box.attempt("diff", "task")).toMatchObject({
    code: "RESCUE_TOO_LARGE",
    message: expect.stringContaining("The largest is dump.sql"),
  });
  expect(box.attempt("conflicts").code).toBe("RESCUE_TOO_LARGE");
});
