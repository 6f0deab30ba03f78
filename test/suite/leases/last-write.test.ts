// Nothing that is written while a tree is being removed is lost, and nothing outside the tree is touched.

import { describe, expect, test } from "bun:test";
import { join } from "node:path";
import { BINARY, eventually } from "../../support/sandbox";
import { addSubmodule, canUnshare, commit, expectAgreement, gitShim, project } from "./support";

const DATABASE = `[worktree.resources.db]\ncreate = 'touch "$HOME/db"'\ndestroy = 'rm -f "$HOME/db"'`;

/** The pin is written after the tree has been inspected, so `script` runs too late for the inspection to see. */
const afterInspection = (box, path, script) =>
  gitShim(
    box,
    `case "$*" in *update-ref\\ refs/treeward*) mkdir "$HOME/once" 2>/dev/null && (cd ${path}; ${script});; esac`,
  );

describe("a change after the inspection is saved", () => {
  test.each([
    ["an edit", "echo late >> README.md", "tail -1 README.md", "late"],
    ["a new file in a new folder", "mkdir new; echo late > new/file", "cat new/file", "late"],
    [
      "an edit that keeps size and time",
      "cp -p README.md ../t; echo HELLO > README.md; touch -r ../t README.md",
      "cat README.md",
      "HELLO",
    ],
    ["a renamed folder", "mv src lib", "ls lib; test ! -e src/app.py", "app.py\nutil.py"],
    ["a folder that is moved in", 'mv "$HOME/results" .', "cat results/deep/file", "old"],
    ["a rename", "mv src/util.py src/moved.py", "ls src", "app.py\nmoved.py"],
    [
      "a staged version",
      "echo staged > README.md; git add -u; echo hello > README.md",
      "git show :README.md",
      "staged",
    ],
    ["a commit", "git commit -q --allow-empty -m late", "git log -1 --format=%s", "late"],
    [
      "a detached commit",
      "git switch -q --detach; git commit -q --allow-empty -m late",
      "git log -1 --format=%s",
      "late",
    ],
  ])("%s", (_, script, check, expected) => {
    const box = project();
    box.write(join(box.home, "results/deep/file"), "old");
    const { path } = box.spawn();
    commit(box, path, "feature.txt");
    box.data(["worktree", "release", "task"], { env: afterInspection(box, path, script) });
    box.dropUnreachable();
    box.must("restore", "task");
    expect(box.sh(check, path)).toBe(expected);
  });

  test("or else the tree is put back", async () => {
    const box = project({ settings: '[worktree]\nrescue_max_size = "10KB"' });
    const { path } = box.spawn();
    commit(box, path, "feature.txt");
    const env = afterInspection(box, path, "seq 9999 > late");
    expect(box.json(["worktree", "release", "task"], { env }).code).toBe("RESCUE_TOO_LARGE");
    expect(await expectAgreement(box)).toMatchObject([{ work: [{ paths: ["late"] }] }]);
  });

  test("or, for a commit in a submodule, is put back", () => {
    const box = project();
    addSubmodule(box);
    const { path } = box.spawn();
    commit(box, path, "feature.txt");
    const env = afterInspection(
      box,
      path,
      "unset $(git rev-parse --local-env-vars); git -C sub commit -q --allow-empty -m late",
    );
    expect(box.json(["worktree", "release", "task"], { env }).code).toBe("NOT_REMOVABLE");
    expect(box.sh("git -C sub log -1 --format=%s", path)).toBe("late");
  });

  test("even if the release is killed once it has renamed the tree", async () => {
    const box = project();
    const { path } = box.spawn();
    commit(box, path, "feature.txt");
    const late = `*update-ref\\ refs/treeward*) echo late > ${path}/late;; *--deleted*) kill -9 $PPID;;`;
    box.run(["worktree", "release", "task"], { env: gitShim(box, `case "$*" in ${late} esac`) });
    expect(box.exists(path)).toBe(false);
    box.must("prune");
    expect(await expectAgreement(box)).toMatchObject([{ work: [{ paths: ["late"] }] }]);
  });
});

test("a log that grows does not defeat --force", async () => {
  const box = project();
  const { path } = box.spawn();
  box.sh("seq 1000000 > dev.log", path);
  const writer = Bun.spawn(["sh", "-c", "exec 3>> dev.log; while :; do echo GET >&3; done"], { cwd: path });
  const { processes } = box.must("release", "task", "--force");
  writer.kill("SIGKILL");
  expect(processes).toEqual([{ pid: writer.pid, name: "sh" }]);
  box.must("restore", "task");
  expect(box.sh("sed -n 1000000p dev.log", path)).toBe("1000000");
});

describe("a setup that fails", () => {
  test("has what was written meanwhile rescued, and says how to get it back", async () => {
    const box = project({
      settings: `[worktree]\nsetup = ['test -e "$HOME/ran" || { touch "$HOME/ran"; echo mine > notes.md; false; }']`,
    });
    const { code, message } = box.attempt("spawn", "--rid", "task");
    expect([code, await expectAgreement(box)]).toEqual(["SETUP_FAILED", []]);
    expect(box.read(join(box.sh(/To undo: (.*)/.exec(message)[1]), "notes.md"))).toBe("mine\n");
  });

  test("in a tree that nobody wrote in leaves no ended lease", async () => {
    const box = project({ settings: `[worktree]\nsetup = ["false"]` });
    box.attempt("spawn", "--rid", "task");
    expect([await expectAgreement(box), box.must("list", "--all").ended]).toEqual([[], []]);
  });
});

describe.if(canUnshare)("a mount", () => {
  const mounted = (box, source, target, script) =>
    box.exec(["unshare", "-m", "sh", "-c", `mount --bind "$1" "$2" && ${script}`, BINARY, source, target]);

  test.each(["node_modules", "out/with space"])("at %s keeps the tree, even under force", (name) => {
    const box = project();
    const { path } = box.spawnExpired();
    box.write("../outside/file", "precious");
    box.sh(`mkdir -p "${name}"`, path);
    const script = '"$0" worktree gc >&2; "$0" worktree release task --force --json';
    const { json } = mounted(box, join(box.root, "outside"), join(path, name), script);
    expect(json).toMatchObject({ code: "NOT_REMOVABLE", message: expect.stringContaining(name) });
    expect(box.read("../outside/file")).toBe("precious");
  });

  test("on the tree itself is found before its resources are destroyed", () => {
    const box = project({ settings: DATABASE });
    const { path } = box.spawn();
    expect(mounted(box, path, path, '"$0" worktree release task --json').json.code).toBe("NOT_REMOVABLE");
    expect(box.exists(join(box.home, "db"))).toBe(true);
  });

  test("in the trash is not emptied, holds up no other folder, and is shown until it has gone", () => {
    const box = project();
    box.write("../outside/file", "precious");
    box.sh("mkdir -p .git/treeward/trash/a/data .git/treeward/trash/b");
    const target = join(box.state, "trash/a/data");
    expect(mounted(box, join(box.root, "outside"), target, '"$0" worktree prune --json').json.code).toBe(
      "CLEANUP_FAILED",
    );
    expect([box.read("../outside/file"), box.sh("ls trash", box.state)]).toEqual(["precious", "a"]);
    expect(box.must("list").strays).toMatchObject([{ kind: "trash", reason: expect.stringContaining(target) }]);
    box.must("prune");
    expect(box.must("list").strays).toEqual([]);
  });
});

test("a rename that the system refuses is found before teardown", async () => {
  const box = project({ settings: DATABASE });
  const { leaseId } = box.spawn();
  box.write(join(box.trees, `.treeward-leaving-${leaseId}/in-the-way`), "");
  expect(box.attempt("release", "task").ok).toBe(false);
  await eventually(() => expect(box.leases()).toMatchObject([{ status: "active", folder: "tree" }]));
  expect(box.exists(join(box.home, "db"))).toBe(true);
});

test("a checkout that fails does not stop the saved files from coming back", () => {
  const box = project({ files: { ".gitattributes": "*.bin filter=broken\n", "a.bin": "a\n", "z.txt": "z\n" } });
  const { path } = box.spawn();
  box.write(join(path, "notes.md"), "mine");
  box.must("release", "task", "--force");
  box.sh(
    "git config filter.broken.smudge false; git config filter.broken.clean cat; git config filter.broken.required true",
  );
  const { warnings } = box.attempt("restore", "task");
  expect(warnings).toEqual([expect.stringContaining("the checkout failed")]);
  expect(box.sh("cat z.txt notes.md", path)).toBe("z\nmine");
});

test.if(Bun.which("git-lfs") !== null)("a rescue keeps the LFS objects of its commits and its index", () => {
  const box = project();
  box.sh(`git lfs install; git lfs track '*.bin'; echo v0 > a.bin; git add -A; git commit -qm lfs
    git init -q --bare ../origin.git; git remote add origin "file://$PWD/../origin.git"; git push -qu origin main`);
  const { path } = box.spawn();
  box.sh(
    "git switch -q --detach; echo v1 > a.bin; git commit -qam v1; echo staged > b.bin; git add b.bin; rm b.bin",
    path,
  );
  box.must("release", "task", "--force");
  box.sh("git lfs prune --recent");
  expect(box.attempt("restore", "task").warnings).toEqual([]);
  expect(box.sh("git checkout -q b.bin; cat a.bin b.bin", path)).toBe("v1\nstaged");
});

test("a rollback keeps the commits and branches that someone made during setup", () => {
  const steps = "git switch -qc mine; git commit -q --allow-empty -m side; git switch -q -";
  const undone = "git commit -q --allow-empty -m undone; git reset -q --hard HEAD~";
  const box = project({ settings: `[worktree]\nsetup = ["${steps}; ${undone}; false"]` });
  expect(box.attempt("spawn", "--rid", "task").message).toContain("Kept the branch mine");
  box.dropUnreachable();
  expect(box.sh("git log --all --format=%s")).toContain("undone");
});

test("the files of a submodule that has lost its repository are work", () => {
  const box = project();
  addSubmodule(box);
  const { path } = box.spawn();
  box.sh("echo work > sub/mine; echo 'gitdir: ../nowhere' > sub/.git", path);
  expect(box.attempt("release", "task").code).toBe("HOLDS_WORK");
  expect(box.must("release", "task", "--force").saved).toContain("sub/mine");
});

test("an ignored file in a folder that is not ignored is no cache", () => {
  const box = project();
  box.sh("echo .env > .gitignore; echo {} > package.json; git add -A; git commit -qm manifest");
  box.sh("mkdir dist; echo secret > dist/.env", box.spawn().path);
  expect(box.must("release", "task")).toMatchObject({ saved: ["dist/.env"], dropped: [] });
});
