// These need a temporary folder that ignores case. On Linux, test/system/letter-case.test.ts mounts one.

import { describe, expect, test } from "bun:test";
import { readdirSync, renameSync } from "node:fs";
import { dirname, join } from "node:path";
import { project } from "./support";

const probe = project();
const ignoresCase = probe.exists("readme.MD");
renameSync(join(probe.repo, "src"), join(probe.repo, "SRC"));
/** Wine takes a rename that changes only the case for done already. */
const renamesInPlace = readdirSync(probe.repo).includes("SRC");

describe.skipIf(!ignoresCase)("where case is ignored", () => {
  test("settings and state are protected in any case", () => {
    const box = project();
    box.data(["hooks", "install"]);
    const write = (path, content = "{}") => box.objection("Write", { file_path: join(box.repo, path), content });
    expect(write(".Claude/Settings.local.json")).toContain("may remove treeward's hooks");
    expect(write(".claude/SETTINGS.JSON", '{"disableAllHooks":true}')).toContain("may remove treeward's hooks");
    expect(write(".GIT/Treeward/trust.json")).toContain("changes treeward's state");
    expect(box.objection("Bash", { command: "rm -r .CLAUDE" })).toContain("may remove treeward's hooks");
    expect(write(".Claude/Notes.json")).toBe("");
  });

  test.each([
    ["a rename that git does not see", [], (_, from, to) => renameSync(from, to)],
    ["a staged rename", ["--force"], (box, from, to) => box.git("-C", dirname(from), "mv", from, to)],
  ])("%s survives release and restore", (_, flags, rename) => {
    const box = project();
    const tree = box.spawn("task");
    rename(box, join(tree, "README.md"), join(tree, "between"));
    rename(box, join(tree, "between"), join(tree, "Readme.md"));
    const status = box.git("-C", tree, "status", "--short");
    box.data(["worktree", "release", "task", ...flags]);
    box.data(["worktree", "restore", "task"]);
    expect(readdirSync(tree).sort()).toEqual([".git", "Readme.md", "src"]);
    expect(box.read(join(tree, "Readme.md"))).toBe("hello\n");
    expect(box.git("-C", tree, "status", "--short")).toBe(status);
  });

  test.skipIf(!renamesInPlace)("so does a folder's, with the edited and the untouched files in it", () => {
    const box = project({ files: { "src/lib/edited.txt": "one\n", "src/untouched.txt": "two\n" } });
    const tree = box.spawn("task");
    box.write(join(tree, "src/lib/edited.txt"), "edited\n");
    renameSync(join(tree, "src/lib"), join(tree, "src/LIB"));
    renameSync(join(tree, "src"), join(tree, "Src"));
    box.data(["worktree", "release", "task", "--force"]);
    box.data(["worktree", "restore", "task"]);
    expect(readdirSync(tree).sort()).toEqual([".git", "Src"]);
    expect(readdirSync(join(tree, "Src")).sort()).toEqual(["LIB", "untouched.txt"]);
    expect(box.read(join(tree, "Src/LIB/edited.txt"))).toBe("edited\n");
  });
});

// The system's own call for a real path corrects its case there.
test.skipIf(process.platform === "linux" || !ignoresCase)("a tree is guarded in any case", () => {
  const box = project();
  box.spawn("task");
  expect(box.objection("Bash", { command: "RM -rf ../App.Worktrees/TASK" })).toContain("Removing the leased worktree");
});
