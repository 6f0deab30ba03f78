// What the function from `shell-init` must do in every shell.

import { expect, test } from "bun:test";
import { join } from "node:path";
import { commit, project } from "../leases/support";

/** `startUp` is the line for the shell's profile, and `status` its name for the last exit status. */
export function shellInitCases(shell, startUp, status) {
  const inShell = (box, ...lines) => box.exec([shell, "-c", [startUp, ...lines].join("\n")]);

  test("cd goes to a lease and back, and stays put for a wrong name", () => {
    const box = project({ name: "my 'app'" });
    const { path } = box.spawn();
    const { stdout } = inShell(
      box,
      "treeward cd task; pwd",
      `treeward cd typo; echo ${status}; pwd`,
      "cd src; treeward cd; pwd",
    );
    expect(stdout.trim().split("\n")).toEqual([path, "1", path, box.repo]);
  });

  test.each(["--project app cd task", "--project=app --session cd cd task", "cd --project app task"])(
    "%s goes there from outside",
    (words) => {
      const box = project();
      const { path } = box.spawn();
      expect(inShell(box, "cd ..", `treeward ${words}; pwd`).stdout).toBe(`${path}\n`);
    },
  );

  test("cd as another command's argument is only that", () => {
    const box = project();
    const { stdout } = inShell(box, "treeward spawn cd; treeward exec cd -- echo cd; pwd");
    expect(stdout.trim().split("\n")).toEqual([join(box.trees, "cd"), "cd", box.repo]);
  });

  test("a program that treeward starts is not taken for the function", () => {
    const box = project();
    box.spawn();
    expect(inShell(box, "treeward exec task -- treeward cd").stderr).toContain("needs a function in your shell");
  });

  test.each(["release", "worktree release", "land", "discard task", "release -- task"])(
    "%s takes one out of the tree",
    (words) => {
      const box = project();
      const { path } = box.spawn();
      commit(box, path, "feature");
      const { stdout, stderr } = inShell(box, "treeward cd task; cd src", `treeward ${words}`, `echo ${status}; pwd`);
      expect([stdout.trim().split("\n").slice(-2), box.exists(path)]).toEqual([["0", box.repo], false]);
      expect(stdout + stderr).not.toMatch(/next: cd|Still running/);
    },
  );

  test("cd leads out of a tree that someone else has released, and other commands say how", () => {
    const box = project();
    box.spawn();
    const other = box.spawn("other");
    const emptied = `while test -n "$(ls ${box.state}/trash)"; do sleep 0.1; done`;
    box.write(join(box.home, "release"), `cd ${box.repo}; treeward release task >&2; ${emptied}`);
    const { stdout, stderr } = inShell(
      box,
      "treeward cd task; cd src; sh ~/release",
      "treeward ls; treeward cd -- other; pwd",
    );
    expect([stdout, stderr]).toEqual([`${other.path}\n`, expect.stringContaining(`next: cd ${box.repo}\n`)]);
  });

  test("a refused release leaves one where one is, with its status", () => {
    const box = project();
    const { path } = box.spawn();
    box.write(join(path, "draft"), "work");
    expect(inShell(box, "treeward cd task; treeward release", `echo ${status}; pwd`).stdout).toBe(`1\n${path}\n`);
  });

  test("without it, cd gives the line to add", () => {
    const box = project();
    expect(box.json(["cd"], { env: { SHELL: `/bin/${shell}` } }).nextActions).toEqual([startUp]);
  });
}
