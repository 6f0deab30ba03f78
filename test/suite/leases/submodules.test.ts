import { expect, test } from "bun:test";
import { join } from "node:path";
import { commit, expectRoundTrip, project } from "./support";

/** The repository has the submodule `lib`, which has the submodule `core`. */
function leaseWithSubmodules() {
  const box = project();
  box.sh(`for name in core lib; do
      git init -q ../$name; echo '*.log' > ../$name/.gitignore; git -C ../$name add -A; git -C ../$name commit -qm init
    done
    git -C ../lib submodule -q add ../core; git -C ../lib commit -qm core
    git submodule -q add ../lib; git commit -qm lib`);
  const lease = box.spawn();
  return { box, lease, lib: join(lease.path, "lib") };
}

test("a tree whose submodules are clean is released, and their ignored files come back", () => {
  const { box, lease, lib } = leaseWithSubmodules();
  box.write(join(lib, "core/run.log"), "result");
  expect(box.must("release", "task").lease.ending).toMatchObject({ rescued: [], savedFiles: 1 });
  box.must("restore", "task");
  expect(box.read(join(lib, "core/run.log"))).toBe("result");
  expect(box.sh("git status --porcelain", lease.path)).toBe("");
});

test.each([
  ["recorded in the tree's own commit", "git commit -qam bump"],
  ["left on a branch of the submodule", "git -C lib branch idea; git submodule -q update"],
])("a commit that only the submodule has, %s, is work while status is clean", (_, script) => {
  const { box, lease, lib } = leaseWithSubmodules();
  const own = commit(box, lib, "fix.txt");
  expect(box.sh(`${script}; git status --porcelain`, lease.path)).toBe("");
  expect(box.attempt("release", "task").message).toContain("submodule commits (lib)");
  expectRoundTrip(box, lease);
  expect(box.sh(`git show ${own}:fix.txt`, lib)).toBe("fix.txt");
});

test("edits and a stash two submodules down are work", () => {
  const { box, lease, lib } = leaseWithSubmodules();
  box.sh("echo stashed >> .gitignore; git stash -q; echo new > file", join(lib, "core"));
  expect(box.attempt("release", "task").message).toContain("(lib/core/file); submodule commits (lib/core)");
  expectRoundTrip(box, lease);
  expect(box.sh("git stash pop -q; tail -1 .gitignore", join(lib, "core"))).toBe("stashed");
});

test("a commit in a submodule that was since deinitialised is work", () => {
  const { box, lease, lib } = leaseWithSubmodules();
  const own = commit(box, lib, "fix.txt");
  box.sh("git commit -qam bump; git submodule -q deinit -f lib", lease.path);
  expect(box.attempt("release", "task").code).toBe("HOLDS_WORK");
  box.must("release", "task", "--force");
  box.must("restore", "task");
  expect(box.sh("git rev-parse HEAD", lib)).toBe(own);
});

test("a submodule's commits outlive a folder deleted by hand", () => {
  const { box, lease, lib } = leaseWithSubmodules();
  const own = commit(box, lib, "fix.txt");
  box.sh('git commit -qam bump; rm -r "$PWD"', lease.path);
  box.must("prune");
  box.must("restore", "task");
  expect(box.sh("git rev-parse HEAD; cat fix.txt", lib)).toBe(`${own}\nfix.txt`);
});

test("a worktree of the tree's submodule stops its removal", () => {
  const { box, lib } = leaseWithSubmodules();
  box.sh("git worktree add -q --detach ../../../elsewhere", lib);
  expect(box.attempt("release", "task", "--force").code).toBe("NOT_REMOVABLE");
});

test("a spawn from inside a submodule leases the submodule, outside every checkout", () => {
  const { box } = leaseWithSubmodules();
  const cwd = join(box.repo, "lib");
  const { path } = box.data(["worktree", "spawn", "--rid", "inner"], { cwd }).lease;
  expect(path).toBe(join(box.root, "app-lib.worktrees/inner"));
  expect(box.sh("git ls-files", path)).toContain("core");
  box.data(["worktree", "release"], { cwd: path });
  expect([box.exists(path), box.git("status", "--porcelain")]).toEqual([false, ""]);
});
