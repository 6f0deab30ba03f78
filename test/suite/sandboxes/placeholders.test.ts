// A sandbox mounts /dev/null on names that must not be written, and makes empty, read-only files for that.

import { expect, test } from "bun:test";
import { join } from "node:path";
import { BINARY } from "../../support/sandbox";
import { canUnshare, commit, project } from "../leases/support";

const NAMES = [".bashrc", ".mcp.json", ".claude/agents", "src/.profile"];
const plant = (box, tree, names = NAMES) =>
  box.sh(`mkdir -p .claude; for name in ${names.join(" ")}; do : >$name; chmod 444 $name; done`, tree);

test("they are not listed, compared, saved or landed", () => {
  const box = project();
  const [task, other] = [box.spawn(), box.spawn("other")];
  commit(box, other.path, ".mcp.json");
  plant(box, task.path);
  expect(box.must("status", "task").lease.work).toEqual([]);
  expect(box.must("conflicts").conflicts).toEqual([]);

  box.write(join(task.path, "real"), "work\n");
  expect(box.run(["worktree", "diff", "task", "--stat"]).stdout).toContain("1 file changed");
  box.must("checkpoint", "task");
  box.sh(`rm -f real ${NAMES.join(" ")}`, task.path);
  expect(box.must("rewind", "task").restored).toEqual(["real"]);

  plant(box, task.path);
  box.must("land", "task", "-m", "Finish");
  expect([box.git("diff", "--name-only", "main~"), box.exists(task.path)]).toEqual(["real", false]);
});

test("a rewind leaves them where a running sandbox needs them", () => {
  const box = project();
  box.must("checkpoint", ".");
  plant(box, box.repo);
  box.write("newer", "x");
  expect(box.must("rewind", ".", "--to", "1").removed).toEqual(["newer"]);
  expect(NAMES.filter(box.exists)).toEqual(NAMES);
});

test("a new tree neither gets them nor is said to lack them", () => {
  const box = project();
  plant(box, box.repo);
  expect(box.spawn().warnings).toEqual([]);
  expect(box.sh("git status --porcelain", box.spawn("copy", "--with-changes").path)).toBe("");
});

test("files that only resemble them are work", () => {
  const box = project();
  const { path } = box.spawn();
  plant(box, path, ["empty.txt", "src/.gitkeep"]);
  box.sh("touch .nojekyll; echo secret >.netrc; chmod 444 .netrc", path);
  expect(box.attempt("release", "task").message).toContain("4 untracked files");
});

test.if(canUnshare)("inside, neither they nor a masked tracked file count", () => {
  const box = project();
  const { path } = box.spawn();
  plant(box, path);
  const mounts = [...NAMES, "README.md"].map((name) => `mount --bind /dev/null ${name}`).join("; ");
  const script = `${mounts}; "$0" --json worktree status task`;
  expect(box.exec(["unshare", "-m", "sh", "-ec", script, BINARY], { cwd: path }).json.data.lease.work).toEqual([]);
});
