import { describe, expect, test } from "bun:test";
import { truncateSync } from "node:fs";
import { join } from "node:path";
import { gitShim } from "../leases/support";
import { committed, edit, reviewed } from "./support";

const matching = (calls, pattern) => calls.filter((call) => pattern.test(call));

describe("the prediction is what git then does", () => {
  test.each([
    ["one line", edit(1, "a"), edit(1, "b"), "src/long.txt"],
    ["one file in different places", edit(1, "a"), edit(40, "b"), ""],
    ["the same change", edit(1, "a"), edit(1, "a"), ""],
    ["two new files of one name", "echo a > $'new\\t\\n.txt'", "echo b > $'new\\t\\n.txt'", "new\t\n.txt"],
    ["an edit and a deletion", edit(1, "a"), "rm src/long.txt", "src/long.txt"],
    ["an edit and a deleted folder", edit(1, "a"), "rm -r src", "src/long.txt"],
    ["an edit and a rename", edit(1, "a"), "mv src/long.txt moved.txt", ""],
    ["one line under two names", edit(1, "a"), `${edit(1, "b")}; mv src/long.txt moved.txt`, "moved.txt"],
    ["two renames", "mv src/long.txt a.txt", "mv src/long.txt b.txt", "a.txt,b.txt,src/long.txt"],
    ["a file and a folder", "echo a > docs", "mkdir -p docs/api; echo b > docs/api/index.md", "docs"],
    ["a new file in a folder that moved", "echo a > src/new.py", "mv src lib", "lib/new.py"],
    ["a binary file", "printf '\\0a' > logo.png", "printf '\\0b' > logo.png", "logo.png"],
    ["two links", "ln -s a link", "ln -s b link", "link"],
    ["an edit and a mode", edit(1, "a"), "chmod +x src/long.txt", ""],
  ])("%s", (_, first, second, paths) => {
    const box = reviewed();
    const [a, b] = [box.worked("a", first), box.worked("b", second)];
    expect(box.conflicts()).toEqual(paths ? [`a b: ${paths}`] : []);

    for (const { path } of [a, b]) box.sh(committed("true"), path);
    box.git("merge", a.branch);
    expect(box.conflicts()).toEqual(paths ? [`b main: ${paths}`] : []);
    expect(box.exec(["git", "merge", "--no-edit", b.branch]).exitCode).toBe(paths ? 1 : 0);
  });
});

test("list, status and conflicts name each side, kept branches too", () => {
  const box = reviewed();
  const kept = box.worked("kept", committed(edit(1, "kept")));
  box.must("release", "kept");
  box.worked("live", `${edit(1, "live")}; echo live > README.md`);
  box.spawn("idle");
  box.sh(committed("echo trunk > README.md"));

  const ofLive = {
    changes: { files: 2, insertions: 2, deletions: 2 },
    conflicts: [
      { with: "main", paths: ["README.md"] },
      { with: kept.branch, paths: ["src/long.txt"] },
    ],
  };
  const ofKept = { changes: { files: 1 }, conflicts: [{ with: "live", paths: ["src/long.txt"] }] };
  expect(box.must("list")).toMatchObject({
    leases: [ofLive, { changes: { files: 0, insertions: 0, deletions: 0 }, conflicts: [] }],
    awaitingMerge: [ofKept],
  });
  expect(box.must("status", "live").lease).toMatchObject(ofLive);
  expect(box.must("status", "kept").lease).toMatchObject(ofKept);

  const printed = (...words) => box.run(["worktree", ...words]).stdout;
  expect(printed("list")).toMatch(new RegExp(`^live .* \\+2 -2 .* main, ${kept.branch} `, "m"));
  expect(printed("status", "live")).toMatch(/^conflicts +with main in README.md$/m);
  expect(printed("conflicts")).toBe(
    `live conflicts with main in\n  README.md\nlive conflicts with ${kept.branch} in\n  src/long.txt\n`,
  );
});

test("a file's name cannot write to the terminal", () => {
  const box = reviewed();
  for (const rid of ["a", "b"]) box.worked(rid, `echo ${rid} > $'\\e[2Jx'`);
  for (const words of [["conflicts"], ["status", "a"]]) {
    const { stdout } = box.run(["worktree", ...words]);
    expect(stdout).toMatch(/conflicts.*\\u001b\[2Jx/s);
    expect(stdout).not.toContain("\x1b");
  }
});

test("what an older lease has against the target is no conflict with a newer one", () => {
  const box = reviewed();
  box.worked("older", `${edit(1, "older")}; echo older > README.md`);
  box.sh(committed("echo trunk > README.md"));
  box.worked("newer", edit(40, "newer"));
  expect(box.conflicts()).toEqual(["older main: README.md"]);
});

test("a stacked lease conflicts with what its base did since, and with others bound for the same branch", () => {
  const box = reviewed();
  const lower = box.worked("lower", committed(edit(1, "lower")));
  box.worked("upper", committed(`${edit(1, "upper")}; echo upper > README.md`), "--from", "lower");
  expect(box.conflicts()).toEqual([]);

  box.sh(edit(1, "again"), lower.path);
  expect(box.conflicts()).toEqual(["lower upper: src/long.txt"]);
  box.sh(committed("true"), lower.path);
  box.worked("loose", "echo loose > README.md", "--detach");
  expect(box.conflicts()).toEqual([`upper ${lower.branch}: src/long.txt`, "upper loose: README.md"]);
});

test("leases bound for different branches are not compared", () => {
  const box = reviewed();
  box.git("branch", "stable");
  box.worked("fix", edit(1, "fix"));
  box.worked("backport", edit(1, "backport"), "--base", "stable");
  expect(box.conflicts()).toEqual([]);
});

test("a history of its own is merged with the target all the same", () => {
  const box = reviewed();
  box.worked("pages", committed("git switch -q --orphan pages; echo pages > README.md"));
  expect(box.conflicts()).toEqual(["pages main: README.md"]);
});

test("merge drivers decide, and run away from every checkout", () => {
  const box = reviewed();
  box.sh(committed("echo 'README.md merge=union' > .gitattributes; echo '*.txt merge=mine' > src/.gitattributes"));
  for (const rid of ["a", "b"]) box.worked(rid, `${edit(1, rid)}; echo ${rid} >> README.md`);
  expect(box.conflicts()).toEqual(["a b: src/long.txt"]);

  box.git("config", "merge.mine.driver", "touch litter");
  expect(box.conflicts()).toEqual([]);
  expect(box.sh("find .. -name litter")).toBe("");
});

test.each(["--bare", "--depth 1", "--filter=blob:none --sparse"])("in a clone made with %s too", (flags) => {
  const box = reviewed();
  box.sh(
    `${committed("touch second")}; git config uploadpack.allowFilter true; git clone -q ${flags} file://$PWD ../clone`,
  );
  const options = { cwd: join(box.root, "clone") };
  for (const rid of ["a", "b"])
    box.sh(`echo ${rid} > README.md`, box.data(["worktree", "spawn", "--rid", rid], options).lease.path);
  expect(box.data(["worktree", "conflicts"], options).conflicts).toEqual([
    { between: ["a", "b"], paths: ["README.md"] },
  ]);
});

describe("work is spared", () => {
  const MEASURING = /read-tree|diff-tree|merge-tree/;

  test("clean leases are not measured, and leases with no path in common are not merged", () => {
    const box = reviewed();
    const [a, b] = [box.spawn("a"), box.spawn("b")];
    expect(matching(box.gitCalls("list"), MEASURING)).toEqual([]);

    box.sh("echo a > src/a.py", a.path);
    box.sh("echo b > src/b.py", b.path);
    const calls = box.gitCalls("conflicts");
    expect([matching(calls, /diff-tree/).length, matching(calls, /merge-tree/).length]).toEqual([2, 0]);
  });

  test("answers are remembered until a tree changes, and a damaged memory is none", async () => {
    const box = reviewed();
    box.worked("a", edit(1, "a"));
    const { path } = box.worked("b", edit(1, "b"));
    // A file that was written within a tick of the clock is always read again.
    await Bun.sleep(50);
    expect(matching(box.gitCalls("conflicts"), /merge-tree/)).toHaveLength(1);
    expect(matching(box.gitCalls("list"), MEASURING)).toEqual([]);

    box.sh("touch src/long.txt", path);
    expect(matching(box.gitCalls("conflicts"), /merge-tree/)).toEqual([]);
    box.write(join(box.state, "review-answers.json"), "{");
    expect(box.conflicts()).toEqual(["a b: src/long.txt"]);
    box.sh(edit(1, "a"), path);
    expect(box.conflicts()).toEqual([]);
  });
});

describe("what cannot be found out fails only `conflicts`", () => {
  test.each(["merge-tree", "write-tree", "diff-tree"])("when git %s fails", (command) => {
    const box = reviewed();
    for (const rid of ["a", "b"]) box.worked(rid, edit(1, rid));
    const env = gitShim(box, `case "$*" in *${command}*) echo broken >&2; exit 128;; esac`);
    const warnings = expect.arrayContaining([expect.stringContaining(`git ${command} failed: broken`)]);

    expect(box.json(["worktree", "list"], { env })).toMatchObject({ ok: true, warnings });
    expect(box.json(["worktree", "status", "a"], { env })).toMatchObject({ ok: true, warnings });
    expect(box.json(["worktree", "conflicts"], { env })).toMatchObject({ ok: false, code: "GIT_FAILED", warnings });
    expect(box.conflicts()).toEqual(["a b: src/long.txt"]);
  });

  test("list does not read a huge untracked file, and still compares the other leases", () => {
    const box = reviewed();
    const { path } = box.worked("huge", `${edit(1, "huge")}; touch dump.sql`);
    truncateSync(join(path, "dump.sql"), 101 * 1024 ** 2);
    for (const rid of ["a", "b"]) box.worked(rid, edit(1, rid));

    expect(box.attempt("list")).toMatchObject({
      ok: true,
      data: { leases: [{ changes: null }, { conflicts: [{ with: "b" }] }, { conflicts: [{ with: "a" }] }] },
      warnings: [expect.stringContaining("dump.sql")],
      nextActions: ["treeward conflicts"],
    });
    expect(box.conflicts()).toEqual(["huge a: src/long.txt", "huge b: src/long.txt", "a b: src/long.txt"]);
  });
});

test.each([
  ["one line conflict", 3, ["old new: src/moved.txt"]],
  ["different lines do not conflict", 30, []],
])("across a rename on the target, edits to %s", (_, line, expected) => {
  const box = reviewed();
  const old = box.worked("old", committed(edit(3, "old")));
  box.sh(committed("mv src/long.txt src/moved.txt"));
  const newer = box.worked("new", committed(edit(line, "new", "src/moved.txt")));
  expect([box.conflicts(), box.conflicts()]).toEqual([expected, expected]);
  box.git("merge", "--no-edit", old.branch);
  expect(box.exec(["git", "merge", "--no-edit", newer.branch]).exitCode).toBe(expected.length);
});

test("a merge driver that is named by a relative path runs, as the main checkout has it", () => {
  const box = reviewed();
  box.write("tools/merge.sh", '#!/bin/sh\ncat "$2" >> "$1"\n');
  box.git("config", "merge.both.driver", "./tools/merge.sh %A %B");
  box.sh(committed("chmod +x tools/merge.sh; echo '*.txt merge=both' > .gitattributes"));
  const lease = box.worked("one", committed(`${edit(3, "one")}; echo 'exit 1' >> tools/merge.sh`));
  box.sh(committed(edit(3, "main")));
  expect(box.conflicts()).toEqual([]);
  expect(box.exec(["git", "merge", "--no-edit", lease.branch]).exitCode).toBe(0);
});
