import { describe, expect, test } from "bun:test";
import { join } from "node:path";
import { addSubmodule, snapshot } from "../leases/support";
import { editLine, expectRefusal, landing, ridsOf } from "./support";

test("unrelated edits in the target's checkout survive, staged or not", () => {
  const box = landing();
  box.leaseWith("one", `${editLine(1, "one")}; git rm -q .gitignore; mkdir docs; touch docs/new`);
  box.sh(`echo staged > README.md; touch added; git add -A; echo edited > README.md; rm src/app.py
    touch draft intended; git add -N intended; touch -t 200001010000 lines.txt`);
  const edits = () => box.sh("git --no-optional-locks status --porcelain; git diff; git diff --cached; git stash list");
  const before = edits();
  box.sh("touch lines.txt");
  box.land("one");
  expect([edits(), box.read("lines.txt").split("\n")[0], box.exists("docs/new")]).toEqual([before, "one", true]);
});

describe("an overlap is refused before any check, and the advice gets past it", () => {
  test.each([
    ["an edit", editLine(1, "one"), editLine(20, "mine"), "lines.txt"],
    ["a staged edit", editLine(1, "one"), `${editLine(20, "mine")}; git add -u`, "lines.txt"],
    ["an untracked file", "echo one > 'new *'", "echo mine > 'new *'", "new *"],
    ["an ignored file", "echo one > a.log; git add -f a.log", "echo mine > a.log", "a.log"],
    ["a file where a folder must go", "mkdir docs; touch docs/a", "echo mine > docs", "docs"],
    ["a file in a folder that becomes a file", "rm -r src; touch src", "echo mine > src/a", "src"],
    ["an ignored folder where a file must go", "touch out", "mkdir out; echo mine > out/a", "out"],
    [
      "an edit that the index hides",
      editLine(1, "one"),
      `git update-index --assume-unchanged lines.txt; ${editLine(20, "mine")}`,
      "lines.txt",
    ],
    [
      "an edit to a skipped file",
      editLine(1, "one"),
      `git update-index --skip-worktree lines.txt; ${editLine(1, "mine")}`,
      "lines.txt",
    ],
    [
      "a file that git was told to forget",
      editLine(1, "one"),
      `git rm -q --cached lines.txt; ${editLine(1, "mine")}`,
      "lines.txt",
    ],
    [
      "an edit that only the index has",
      editLine(1, "one"),
      `${editLine(20, "mine")}; git add -u; git show @:lines.txt > lines.txt`,
      "lines.txt",
    ],
    ["an untracked file whose spare name is taken", "echo one > new", "echo mine > new; touch new.mine", "new"],
  ])("%s", (_, theirs, mine, path) => {
    const box = landing({ check: "true" });
    box.leaseWith("one", theirs);
    box.sh(mine);
    const before = snapshot(box, box.repo);

    const { data, nextActions } = expectRefusal(box, ["one"], "TARGET_DIRTY");
    expect([data.failed[0].paths, box.checkRuns(), snapshot(box, box.repo)]).toEqual([[path], 0, before]);

    box.follow(nextActions);
    expect([box.leases(), box.sh("grep -rh --exclude-dir=.git mine .")]).toEqual([[], "mine"]);
  });

  test("a staged rename, which is committed whole", () => {
    const box = landing();
    box.leaseWith("one", editLine(1, "one"));
    box.sh("git mv lines.txt moved.txt; echo staged > README.md; git add -u");
    box.follow(expectRefusal(box, ["one"], "TARGET_DIRTY").nextActions);
    expect([box.read("moved.txt").split("\n")[0], box.status()]).toEqual(["one", "M  README.md"]);
  });
});

test("an overlap holds back only the lease that causes it", () => {
  const box = landing();
  for (const rid of ["one", "two"]) box.leaseWith(rid);
  box.write("one.txt", "mine");
  const { landed, failed } = box.attempt("land", "--all").data;
  expect([ridsOf(landed), ridsOf(failed)]).toEqual([["two"], ["one"]]);
});

test("an overlap that arises during the checks is refused too", () => {
  const box = landing({ check: 'echo mine > "$HOME/../app/one.txt"' });
  box.leaseWith("one");
  expectRefusal(box, ["one"], "TARGET_DIRTY");
  expect([box.read("one.txt"), box.exists(".git/treeward/landing.json")]).toEqual(["mine\n", false]);
});

test.each([
  ["merge", "git merge side", "git merge --abort"],
  ["rebase", "git rebase side", "git rebase --abort"],
  ["bisect", "git bisect start; git checkout -q --detach", "git bisect reset"],
])("a paused %s is refused", (name, start, abort) => {
  const box = landing();
  box.leaseWith("one");
  box.commitIn(box.repo, `git switch -qc side; ${editLine(1, "side")}`);
  box.commitIn(box.repo, `git switch -q main; ${editLine(1, "main")}`);
  box.sh(`${start} || true`);
  expect(expectRefusal(box, ["one"], "TARGET_DIRTY").message).toContain(`a paused ${name}`);
  box.sh(abort);
  expect(box.land("one").landed).toHaveLength(1);
});

test("files and folders swap places, and modes and links follow", () => {
  const box = landing();
  box.leaseWith(
    "one",
    "rm -r src README.md; echo file > src; mkdir README.md; ln -s ../src README.md/link; chmod +x lines.txt",
  );
  box.land("one");
  expect([box.status(), box.read("README.md/link")]).toEqual(["", "file\n"]);
});

describe("a submodule in the target's checkout", () => {
  const withNewCommit = () => {
    const box = landing();
    addSubmodule(box);
    box.commitIn(join(box.root, "sub"), "echo theirs > notes", "second");
    box.leaseWith("one", "git submodule -q update --remote");
    return { box, state: () => [box.status(), box.git("-C", "sub", "log", "-1", "--format=%s")] };
  };

  test("follows a landing, its undo, and the undo of that", () => {
    const { box, state } = withNewCommit();
    box.land("one");
    expect(state()).toEqual(["", "second"]);
    box.must("undo");
    expect(state()).toEqual(["", "first"]);
    box.must("undo", String(box.must("log").entries.find(({ kind }) => kind === "undo").id));
    expect(state()).toEqual(["", "second"]);
  });

  test("is back on its branch after an undo", () => {
    const { box } = withNewCommit();
    box.git("-C", "sub", "switch", "-qc", "mine");
    box.land("one");
    box.must("undo");
    expect([box.status(), box.git("-C", "sub", "branch", "--show-current")]).toEqual(["", "mine"]);
  });

  test.each([
    ["a paused bisect", "git -C sub bisect start"],
    ["the update setting none", "git config submodule.sub.update none"],
    ["a branch and the update setting rebase", "git config submodule.sub.update rebase; git -C sub switch -qc mine"],
  ])("stays until the advice is run if it has %s", (_, script) => {
    const { box, state } = withNewCommit();
    box.sh(script);
    const warning = box.attempt("land", "one").warnings.find((text) => text.includes("sub did not follow"));
    expect(state()).toEqual(["M sub", "first"]);
    box.sh(warning.split("To bring it along: ")[1]);
    expect(state()).toEqual(["", "second"]);
  });

  test("follows when prune finishes a killed landing", () => {
    const { box, state } = withNewCommit();
    box.write(
      ".git/hooks/reference-transaction",
      '#!/bin/sh\n[ $1 != committed ] || { rm "$0"; kill -9 $(cat ~/pid); }\n',
    );
    box.sh(`chmod +x .git/hooks/reference-transaction; sh -c 'echo $$ > ~/pid; exec treeward land one' || true`);
    expect(state()[1]).toBe("first");
    box.must("prune");
    expect(state()).toEqual(["", "second"]);
  });

  test.each([
    ["a commit of its own", "git add notes; git commit -qm mine"],
    ["a staged file", "git add notes"],
    ["an ignored file in the way", 'echo notes >> "$(git rev-parse --git-path info/exclude)"'],
  ])("stays if it has %s", (_, script) => {
    const { box } = withNewCommit();
    box.sh(`cd sub; echo mine > notes; ${script}`);
    expect(box.attempt("land", "one").warnings.join()).toContain("sub did not follow");
    expect([box.read("sub/notes"), box.subjects("main")[0]]).toEqual(["mine\n", "Work of one"]);
  });
});

test("a linked worktree that has the target follows, and so does a sparse one", () => {
  const box = landing();
  box.sh("git worktree add -q -b release ../release; git -C ../release sparse-checkout set docs");
  box.leaseWith("one", "echo edited > src/app.py; touch top", "--base", "release");
  box.land("one");
  expect(box.sh("git status --porcelain; ls", join(box.root, "release")).split("\n").sort()).toEqual([
    "README.md",
    "lines.txt",
    "top",
  ]);
});

test("a checkout that cannot follow takes the target back with it", () => {
  const box = landing({ files: { ".gitattributes": "*.bin filter=broken\n", "a.txt": "old\n", "b.txt": "old\n" } });
  box.leaseWith("one", "echo new > a.txt; rm b.txt; touch c.txt; echo data > z.bin");
  box.sh(
    "git config filter.broken.clean cat; git config filter.broken.smudge false; git config filter.broken.required true",
  );
  const before = snapshot(box, box.repo);
  expectRefusal(box, ["one"], "GIT_FAILED");
  expect([snapshot(box, box.repo), ridsOf(box.leases())]).toEqual([before, ["one"]]);
});

test("another git's lock on the index is never taken away", () => {
  const box = landing();
  box.leaseWith("one");
  box.write(".git/index.lock", "");
  const { nextActions } = expectRefusal(box, ["one"], "TARGET_DIRTY");
  box.must("prune");
  box.sh("rm .git/index.lock");
  box.follow(nextActions);
  expect(box.read("one.txt")).toBe("one\n");
});

test("a symbolic branch moves the branch that it stands for, with its checkout", () => {
  const box = landing();
  box.git("symbolic-ref", "refs/heads/master", "refs/heads/main");
  const { tip } = box.leaseWith("one", undefined, "--base", "master");
  box.land("one");
  expect([box.tip(), box.status(), box.git("symbolic-ref", "refs/heads/master")]).toEqual([tip, "", "refs/heads/main"]);
});

test("a branch that a paused rebase is going to update does not move", () => {
  const box = landing();
  for (const name of ["release", "top"]) box.commitIn(box.repo, `git switch -qc ${name}; touch ${name}`);
  box.commitIn(box.repo, "git switch -q main; touch other");
  box.leaseWith("one", undefined, "--base", "release");
  const before = box.tip("release");
  box.sh(`git switch -q top; GIT_SEQUENCE_EDITOR='echo break >>' git rebase -qi --update-refs main`);
  expectRefusal(box, ["one"], "TARGET_DIRTY");
  expect(box.tip("release")).toBe(before);
  box.git("rebase", "--continue");
  expect(box.land("one").landed).toHaveLength(1);
});
