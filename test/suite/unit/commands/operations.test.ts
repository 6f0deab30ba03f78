import { describe, expect, test } from "bun:test";
import { read } from "./reading";

const checkoutAround = () => ({ root: "/r/app", commonDir: "/r/app/.git" });
const ofKind = (wanted, command) => read(command, { checkoutAround }).filter(({ kind }) => kind === wanted);

describe("a worktree operation", () => {
  test.each([
    ["git worktree add ../w", { action: "add", dir: "/r/app", path: "/r/w", branch: "w", repeats: false }],
    ["cd src && git -C .. worktree add -fb x ../w", { dir: "/r/app", path: "/r/w", branch: "x" }],
    ["(cd src); git worktree add --det ~/w", { path: "/home/dev/w", branch: undefined }],
    ["git worktree add ../w main", { branch: "main" }],
    ["git worktree add $somewhere", { target: undefined, path: undefined, branch: undefined }],
    ["git --git-dir=/other/.git worktree prune", { action: "prune", dir: "/other" }],
    ['cd "$(mktemp -d)" && git worktree prune', { dir: undefined }],
    ['cd src; git worktree add "$(git rev-parse --show-toplevel)/t"', { dir: "/r/app/src", path: "/r/app/t" }],
    ["git worktree unlock old", { action: "unlock", target: "old", path: "/r/app/old" }],
    ["git worktree $(cat verb)", { action: "unknown" }],
    ["cat trees | xargs git worktree remove", { action: "remove", path: undefined, repeats: true }],
    ["sudo -u dev -D src git worktree add ../../w", { dir: "/r/app/src", path: "/r/w" }],
    ["vault-run --env ci -- git worktree add ../w", { path: "/r/w" }],
    ["\ufeffgit worktree add ../w", { path: "/r/w" }],
    [
      `python3 -c 'import os\ndef mk(n): os.system(f"git worktree add ../{n}")\nmk("w")'`,
      { path: "/r/w", repeats: false },
    ],
    [`node -e 'child_process.execSync("git worktree add w", { cwd: "src" })'`, { path: "/r/app/src/w" }],
  ])("%s", (command, expected) => {
    const operations = ofKind("worktree", command);
    expect(operations).toHaveLength(1);
    expect(operations[0]).toMatchObject(expected);
  });

  test("is reported once for each round of a loop that the line spells out", () => {
    const operations = ofKind("worktree", "for n in a b; do git worktree add ../$n; done");
    expect(operations.map(({ path, repeats }) => [path, repeats])).toEqual([
      ["/r/a", false],
      ["/r/b", false],
    ]);
  });
});

test.each([
  ["rm -rf ../old", [{ path: "/r/old", glob: false, recursive: true }]],
  ["rm ../old/a", [{ path: "/r/old/a", recursive: false }]],
  [
    "cd .. && rm --rec ol* 'a*'",
    [
      { path: "/r/ol*", glob: true },
      { path: "/r/a*", glob: false },
    ],
  ],
  ["mv ../old ../new", [{ path: "/r/old", recursive: true }]],
  ["find ../old -delete", [{ path: "/r/old", recursive: true }]],
  ["find ../old -name '*.log' -delete", [{ path: "/r/old/**/*.log", glob: true, recursive: false }]],
  [`python3 -c 'import shutil; shutil.rmtree("../old")'`, [{ path: "/r/old", recursive: true }]],
  ["pwsh -c 'Remove-Item -Rec ..\\old'", [{ path: "/r/old", recursive: true }]],
  ["pwsh -c 'Remove-Item -Recurse -WhatIf ../old'", []],
  ['rm -rf "$somewhere"', []],
  ["echo rm -rf ../old", []],
])("the removals of %s", (command, expected) => {
  expect(ofKind("remove", command)).toMatchObject(expected);
});

test.each([
  ["echo {} > a.json", [{ path: "/r/app/a.json", content: "{}\n" }]],
  ["cd src; tee a <<'EOF'\n$x\nEOF", [{ path: "/r/app/src/a", content: "$x\n" }]],
  ["echo x >> a", [{ path: "/r/app/a", content: undefined }]],
  ["sed -i '' s/a/b/ a", [{ path: "/r/app/a", content: undefined }]],
  ["perl -pi -e s/a/b/ a", [{ path: "/r/app/a", content: undefined }]],
  ["cp a.json ~/b.json", [{ path: "/home/dev/b.json" }]],
  ["sed s/a/b/ a > /dev/null 2>&1", []],
])("the writes of %s", (command, expected) => {
  expect(ofKind("write", command)).toMatchObject(expected);
});

test.each([
  [
    "git add -A && git -C ../old commit -m x",
    [
      ["add", "/r/app"],
      ["commit", "/r/old"],
    ],
  ],
  ["git --work-tree=../old checkout .", [["checkout", "/r/old"]]],
  ["git stash; git stash list", [["stash", "/r/app"]]],
  ["git branch -a; git tag -l 'v*'; git clean -n; git apply --check p; git log; git st", []],
])("the git writes of %s", (command, expected) => {
  expect(ofKind("git-write", command).map(({ subcommand, dir }) => [subcommand, dir])).toEqual(expected);
});

test.each([
  ["treeward trust --yes", [["trust", "--yes"]]],
  ["npx -y treeward@latest hooks uninstall", [["hooks", "uninstall"]]],
  ["./dist/treeward worktree release $id", [["worktree", "release", undefined]]],
  ["treeward worktree exec -- treeward trust", [["worktree", "exec", "--", "treeward", "trust"], ["trust"]]],
  ["echo treeward trust", []],
])("the treeward calls of %s", (command, expected) => {
  expect(ofKind("treeward", command).map(({ args }) => args)).toEqual(expected);
});

test("an alias is looked up once, and never for one of git's own subcommands", () => {
  const asked = [];
  read("git status; git lg; git lg -1; git -C ../old lg", { gitAlias: (...question) => void asked.push(question) });
  expect(asked).toEqual([
    ["lg", "/r/app"],
    ["lg", "/r/old"],
  ]);
});
