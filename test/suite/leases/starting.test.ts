// A tree starts from the commit that was meant, and says so when its caller may have meant another.

import { describe, expect, test } from "bun:test";
import { join } from "node:path";
import { commit, expectAgreement, project, snapshot } from "./support";

/** A remote with `main` and `stable`, both fetched. `onServer` runs there, and returns the commit it ends on. */
function cloned(options) {
  const box = project(options);
  box.sh(`git clone -q . ../server; git -C ../server branch stable; git remote add origin ../server
    git fetch -q; git remote set-head origin -a; git branch -qu origin/main`);
  const onServer = (branch, script = "git commit -q --allow-empty -m news") =>
    box.sh(
      `git switch -q ${branch} 2>/dev/null || git switch -qc ${branch}; ${script}; git rev-parse HEAD; git switch -q main`,
      join(box.root, "server"),
    );
  return Object.assign(box, { onServer, headOf: ({ path }) => box.sh("git rev-parse HEAD", path) });
}

describe("--checkout", () => {
  test.each([
    ["topic", "topic"],
    ["stable", "stable"],
    ["pushed-since", "pushed-since"],
    ["origin/pushed-since", null],
    ["v1", null],
  ])("of %s is on %p", (name, branch) => {
    const box = cloned();
    box.sh("git commit -qm local --allow-empty; git branch topic; git tag v1; git reset -q --hard HEAD~");
    const tip = /topic|v1/.test(name) ? box.git("rev-parse", name) : box.onServer(name.replace("origin/", ""));
    const lease = box.spawn("task", "--checkout", name);
    expect([lease.branch, box.headOf(lease)]).toEqual([branch, tip]);
  });

  test.each([
    ["nobodys", "BASE_NOT_FOUND"],
    ["fresh", "BASE_NOT_FOUND"],
    ["origin/nobodys", "BASE_NOT_FOUND"],
    ["main", "BRANCH_IN_USE"],
    ["stable --detach", "USAGE"],
  ])("of %s is refused with %s", (words, code) => {
    const box = cloned();
    expect(box.attempt("spawn", "--rid", "task", "--checkout", ...words.split(" ")).code).toBe(code);
    expect(box.branches()).toEqual(["main"]);
  });
});

describe("--branch", () => {
  test.each(["stable", "pushed-since"])(
    "of %s, which only the remote has, checks out its newest commit and tracks it",
    (branch) => {
      const box = cloned();
      const tip = box.onServer(branch);
      const lease = box.spawn("task", "--branch", branch);
      expect([box.headOf(lease), box.sh("git rev-parse --abbrev-ref @{u}", lease.path), lease.warnings]).toEqual([
        tip,
        `origin/${branch}`,
        [],
      ]);
      expect(box.must("release", "task").branch).toBeNull();
    },
  );

  test("with another start says that the remote has a branch of that name", () => {
    expect(cloned().spawn("task", "--branch", "stable", "--base", "main").warnings.join()).toContain(
      "not from origin/stable",
    );
  });

  test("that nobody has is new, with no upstream", () => {
    const box = cloned();
    const lease = box.spawn("task", "--branch", "topic");
    expect([lease.baseRef, lease.warnings, box.exec(["git", "config", "branch.topic.merge"]).stdout]).toEqual([
      "origin/main",
      [],
      "",
    ]);
  });

  test("that two remotes have is refused, unless git is told which to prefer", () => {
    const box = cloned();
    box.sh("git remote add fork ../server; git fetch -q fork");
    expect(box.attempt("spawn", "--rid", "a", "--branch", "stable").message).toContain("Several remotes");
    box.git("config", "checkout.defaultRemote", "fork");
    expect(box.spawn("a", "--branch", "stable").baseRef).toBe("fork/stable");
  });

  test.each(["origin/stable", "v1"])("never hides %s, and its advice gives that commit", (name) => {
    const box = cloned();
    box.git("tag", "v1");
    const wanted = box.git("rev-parse", name);
    box.onServer("main");
    const { code, nextActions } = box.attempt("spawn", "--rid", "task", "--branch", name);
    expect([code, box.branches()]).toEqual(["BRANCH_IN_USE", ["main"]]);
    expect(box.headOf({ path: box.sh(nextActions[0]) })).toBe(wanted);
  });

  test("is not needed to keep a made-up name off a tag or a remote's branch", () => {
    const box = cloned({ settings: '[worktree]\nbranch_prefix = ""' });
    box.git("tag", "v1");
    expect(["v1", "stable"].map((rid) => box.spawn(rid).branch)).toEqual(["v1-2", "stable-2"]);
  });
});

describe("a base on a remote", () => {
  test.each(["origin/stable", "stable", "refs/remotes/origin/stable", "origin/stable~0", "origin/later"])(
    "is fetched first: %s",
    (base) => {
      const box = cloned();
      const branch = /stable|later/.exec(base)[0];
      const baseCommit = box.onServer(branch);
      expect(box.spawn("task", "--base", base)).toMatchObject({ baseCommit, target: branch, warnings: [] });
    },
  );

  test("is fetched after the clock has been set back", () => {
    const box = cloned();
    box.spawn("first");
    const record = join(box.state, "fetch.json");
    box.write(record, { ...JSON.parse(box.read(record)), endedAt: Date.now() + 3_600_000 });
    const baseCommit = box.onServer("main");
    expect(box.spawn("second")).toMatchObject({ baseCommit });
  });

  test("that never answers is asked once, however many names there are to look up", () => {
    const box = cloned({ settings: '[worktree]\nfetch_timeout = "300ms"' });
    box.git("config", "remote.origin.uploadpack", 'echo asked >> "$HOME/asked"; sleep 600; :');
    expect(box.spawn("task", "--branch", "topic").warnings.join()).toContain("Could not ask origin");
    expect(box.read(join(box.home, "asked"))).toBe("asked\n");
  });
});

describe("a fresh base", () => {
  test("follows the trunk's upstream in a fork", () => {
    const box = cloned();
    box.sh(
      "git clone -q . ../upstream; git -C ../upstream branch -m master; git remote add upstream ../upstream; git fetch -q upstream; git branch -qu upstream/master",
    );
    const baseCommit = commit(box, join(box.root, "upstream"), "news.txt");
    expect(box.spawn()).toMatchObject({ baseRef: "upstream/master", baseCommit, target: "main" });
    expect(box.leases()).toMatchObject([{ ahead: 0, behind: 0 }]);
  });

  test.each(["git switch -qc next", "git branch -m next"])("notices a new default branch: %s", (script) => {
    const box = cloned();
    const baseCommit = box.sh(
      `${script}; git commit -q --allow-empty -m next; git rev-parse HEAD`,
      join(box.root, "server"),
    );
    const lease = box.spawn();
    expect(lease).toMatchObject({ baseRef: "origin/next", baseCommit, target: "next" });
    box.sh(lease.warnings[0].split("run: ")[1]);
    expect(box.spawn("later")).toMatchObject({ baseCommit, warnings: [] });
  });
});

test.each(["pull", "merge-requests"])(
  "--pr fetches refs/%s/7/head, and makes nothing of a number that is not there",
  async (place) => {
    const box = cloned();
    const baseCommit = box.onServer(
      "proposal",
      `git commit -q --allow-empty -m pr; git update-ref refs/${place}/7/head HEAD`,
    );
    expect(["8", "x"].map((pr) => box.attempt("spawn", "--rid", "task", "--pr", pr).code)).toEqual([
      "BASE_NOT_FOUND",
      "USAGE",
    ]);
    expect(box.spawn("task", "--pr", "7")).toMatchObject({ baseCommit, target: "main" });
    box.git("fetch", "-q", "--prune");
    box.must("release", "task");
    expect([await expectAgreement(box), box.branches()]).toEqual([[], ["main"]]);
  },
);

test("--detach makes no branch, and is released and restored like any lease", () => {
  const box = project();
  box.git("tag", "v1");
  commit(box, box.repo, "news.txt");
  const lease = box.spawn("task", "--detach", "--base", "v1");
  expect([lease.branch, box.branches()]).toEqual([null, ["main"]]);
  const before = snapshot(box, lease.path);
  box.must("release", "task");
  box.must("restore", "task");
  expect(snapshot(box, lease.path)).toEqual(before);
});

test.each([[["--branch", "b", "--detach"]], [["--base", "main", "--pr", "1"]], [["--from", "x", "--base", "main"]]])(
  "%j do not go together",
  (flags) => {
    expect(project().attempt("spawn", "--rid", "task", ...flags).code).toBe("USAGE");
  },
);

describe("--from", () => {
  test.each(["live", "ended"])("a %s lease starts at its tip, and targets its branch", (state) => {
    const box = project();
    const baseCommit = commit(box, box.spawn("dev").path, "feature.txt");
    if (state === "ended") box.must("release", "dev");
    expect(box.spawn("qa", "--from", "dev")).toMatchObject({ baseCommit, target: "agent/dev" });
    expect(box.must("release", "qa").branch).toMatchObject({ kept: false });
    expect(box.branches()).toEqual(["agent/dev", "main"]);
  });

  test("one whose commits only its rescue holds targets what that did", () => {
    const box = project();
    const baseCommit = commit(box, box.spawn("dev", "--detach").path, "feature.txt");
    box.must("release", "dev", "--force");
    box.dropUnreachable();
    expect(box.spawn("qa", "--from", "dev")).toMatchObject({ baseCommit, target: "main" });
  });
});

describe("--with-changes", () => {
  const CHANGES = `echo staged > README.md; git add -u; echo edited > README.md; git mv src/util.py src/moved.py
    rm src/app.py; mkdir -p 'new dir'; echo x > 'new dir/a b'; chmod +x 'new dir/a b'; ln -s README.md link; echo secret > .env`;
  const stateOf = (box, path) =>
    box.sh(
      "git status --porcelain=v2 -uall; git diff; git diff --cached; stat -c %a 'new dir/a b'; readlink link",
      path,
    );

  test.each(["the caller's checkout", "a live lease", "an ended lease"])(
    "copies those of %s, and leaves it as it was",
    (kind) => {
      const box = cloned();
      const source = kind.includes("lease") ? box.spawn("dev").path : box.repo;
      commit(box, source, "mine.txt");
      box.sh(CHANGES, source);
      const [wanted, before] = [stateOf(box, source), snapshot(box, source)];
      if (kind.includes("ended")) box.must("release", "dev", "--force");
      const { path, warnings } = box.spawn(
        "task",
        "--with-changes",
        ...(kind.includes("lease") ? ["--from", "dev"] : []),
      );
      expect([stateOf(box, path), box.exists(join(path, ".env")), warnings]).toEqual([wanted, false, []]);
      if (kind.includes("ended")) box.must("restore", "dev");
      expect(snapshot(box, source)).toEqual(before);
    },
  );

  test("are not work until they change, and come back with a restore all the same", () => {
    const box = project();
    box.sh(CHANGES);
    const [same, edited, staged] = ["same", "edited", "staged"].map((rid) => box.spawn(rid, "--with-changes"));
    box.sh("echo more >> README.md", edited.path);
    box.sh("git add README.md", staged.path);
    expect(["same", "edited", "staged"].map((rid) => box.attempt("release", rid).code)).toEqual([
      undefined,
      "HOLDS_WORK",
      "HOLDS_WORK",
    ]);
    box.must("restore", "same");
    expect(stateOf(box, same.path)).toBe(stateOf(box, box.repo));

    box.must("release", "same");
    box.must("restore", "same");
    expect(stateOf(box, same.path)).toBe(stateOf(box, box.repo));
    box.sh("echo more >> README.md", same.path);
    box.must("release", "same", "--force");
    box.must("restore", "same");
    expect(box.must("status", "same").lease.work).toEqual([expect.objectContaining({ paths: ["README.md"] })]);
  });

  test("go to another base only if their files are the same there", async () => {
    const box = project();
    commit(box, box.repo, "news.txt");
    box.write("README.md", "edited");
    expect(box.read(join(box.spawn("fits", "--with-changes", "--base", "HEAD~").path, "README.md"))).toBe("edited");
    box.write("news.txt", "edited");
    expect(box.attempt("spawn", "--rid", "clash", "--with-changes", "--base", "HEAD~").message).toContain("news.txt");
    expect(await expectAgreement(box)).toHaveLength(1);
  });
});

describe("what the caller has and the tree lacks", () => {
  test("is said in one line, whose flags bring it", () => {
    const box = cloned();
    box.git("switch", "-qc", "feat");
    commit(box, box.repo, "mine.txt");
    box.write("README.md", "edited");
    expect(box.spawn("plain").warnings).toEqual([
      expect.stringMatching(/^[^\n]*without 1 commit and 1 uncommitted change.*--base head.*--with-changes\.$/),
    ]);
    expect(box.spawn("head", "--base", "head")).toMatchObject({
      target: "feat",
      warnings: [expect.stringContaining("without 1 uncommitted change")],
    });
    const { path, warnings } = box.spawn("all", "--with-changes");
    expect([box.sh("cat mine.txt README.md", path), warnings]).toEqual(["mine.txt\nedited", []]);
  });

  test("is not said to one who named another start, or who has nothing", () => {
    const box = cloned();
    expect(box.spawn("clean").warnings).toEqual([]);
    commit(box, box.repo, "mine.txt");
    expect([box.spawn("a", "--base", "origin/stable").warnings, box.spawn("b", "--branch", "stable").warnings]).toEqual(
      [[], []],
    );
  });
});

describe("a dispatch with no start", () => {
  const dispatch = (box, role, ...flags) =>
    box.data(["sub-agent", "dispatch", "--rid", "login", "--role", role, "--prompt", "Go", ...flags]);

  test.each(["live", "ended"])("starts from another role's %s lease, and says so in the prompt", (state) => {
    const box = project();
    const dev = dispatch(box, "dev").lease;
    const baseCommit = commit(box, dev.path, "feature.txt");
    if (state === "ended") box.must("release", dev.leaseId);
    const { lease, prompt } = dispatch(box, "qa", "--agent", "claude-code");
    expect(lease).toMatchObject({ baseCommit, target: dev.branch });
    expect(prompt).toContain(`starts from lease ${dev.leaseId}`);
    expect(dispatch(box, "qa", "--base", "main").lease.baseCommit).toBe(dev.baseCommit);
  });

  test("takes the furthest work, and keeps attempts in one role independent", () => {
    const box = project();
    const dev = dispatch(box, "dev").lease;
    const feature = commit(box, dev.path, "feature.txt");
    const tests = commit(box, dispatch(box, "qa").lease.path, "tests.txt");
    expect(["qa", "review", "dev"].map((role) => dispatch(box, role).lease.baseCommit)).toEqual([
      feature,
      tests,
      dev.baseCommit,
    ]);
  });

  test("keeps a second attempt independent of a whole chain, whatever its branches are called", () => {
    const box = project();
    const dev = dispatch(box, "dev").lease;
    box.sh("git switch -qc feat", dev.path);
    commit(box, dev.path, "feature.txt");
    for (const role of ["qa", "docs"]) commit(box, dispatch(box, role).lease.path, `${role}.txt`);
    expect(dispatch(box, "dev").lease.baseCommit).toBe(dev.baseCommit);
  });

  test("is told of another role's uncommitted changes", () => {
    const box = project();
    const dev = dispatch(box, "dev").lease;
    box.write(join(dev.path, "draft"), "work");
    expect(dispatch(box, "qa").prompt).toContain(`--from ${dev.leaseId} --with-changes`);
  });

  test.each(["git merge -q agent/login-dev", "git merge -q --squash agent/login-dev; git commit -qm landed"])(
    "starts as usual after %s",
    (script) => {
      const box = project();
      commit(box, dispatch(box, "dev").lease.path, "feature.txt");
      box.sh(script);
      expect(dispatch(box, "qa").lease).toMatchObject({ baseRef: "HEAD", warnings: [] });
    },
  );
});

describe("against its target, a lease", () => {
  const standing = (box) => {
    const { ahead, behind, target } = box.must("status", "task").lease;
    const { leases, ended } = box.must("list", "--all");
    expect([...leases, ...ended].find(({ rid }) => rid === "task")).toMatchObject({ ahead, behind, target });
    return [target, ahead, behind];
  };

  test("is counted right through a rebase, its release and its merge", () => {
    const box = project();
    const { path } = box.spawn();
    commit(box, path, "feature.txt");
    for (const name of "abc") commit(box, box.repo, name);
    expect(standing(box)).toEqual(["main", 1, 3]);
    box.sh("git rebase -q main", path);
    expect(standing(box)).toEqual(["main", 1, 0]);
    expect(box.must("release", "task").branch.commits).toBe(1);
    commit(box, box.repo, "d");
    expect([standing(box), box.must("list").awaitingMerge]).toMatchObject([
      ["main", 1, 1],
      [{ ahead: 1, behind: 1, target: "main" }],
    ]);
    box.git("merge", "-q", "--no-edit", "agent/task");
    expect([standing(box), box.must("list").awaitingMerge]).toEqual([["main", 0, 2], []]);
  });

  test("is not ahead by what the remote has and the local branch lacks", () => {
    const box = cloned();
    box.onServer("main");
    commit(box, box.spawn().path, "feature.txt");
    expect(standing(box)).toEqual(["main", 1, 0]);
  });

  test("is merged once another lease's branch has it, and aims at the trunk once that has gone", () => {
    const box = project();
    const dev = box.spawn("dev");
    commit(box, dev.path, "feature.txt");
    for (const rid of ["qa", "task"]) commit(box, box.spawn(rid, "--from", "dev").path, `${rid}.txt`);
    box.sh("git merge -q --squash agent/qa; git commit -qm tests", dev.path);
    expect(box.must("release", "qa").branch).toMatchObject({ kept: false });
    box.sh("git merge -q --squash agent/dev; git commit -qm landed");
    box.must("release", "dev");
    expect(standing(box)).toEqual(["main", 1, 1]);
  });

  test.each([
    ["origin/stable", "stable"],
    ["topic", "topic"],
    ["HEAD", "main"],
    ["v1", "main"],
  ])("that recorded none and started from %s has %s", (base, target) => {
    const box = cloned();
    box.sh("git branch topic; git tag v1");
    box.rewrite(box.spawn("task", "--base", base), { target: undefined });
    expect(standing(box)).toEqual([target, 0, 0]);
  });
});

test("an ended lease is not taken for a later one with its branch's name", () => {
  const box = project();
  const first = box.spawn();
  const baseCommit = commit(box, first.path, "first.txt");
  box.git("merge", "-q", first.branch);
  box.must("release", "task");
  commit(box, box.spawn().path, "unrelated.txt");
  expect(box.spawn("later", "--from", first.leaseId).baseCommit).toBe(baseCommit);
  expect(box.must("status", first.leaseId).lease.ahead).toBe(0);
});

test("an untouched tree brings nothing once its source is amended, and can still be restored", () => {
  const box = project();
  const dev = box.spawn("dev");
  const tip = commit(box, dev.path, "feature.txt");
  box.spawn("qa", "--from", "dev");
  box.sh("git commit -q --amend -m better", dev.path);
  expect(box.must("status", "qa").lease.ahead).toBe(0);
  expect(box.must("release", "qa").branch.kept).toBe(false);
  box.dropUnreachable();
  expect(box.sh("git rev-parse HEAD", box.must("restore", "qa").lease.path)).toBe(tip);
});

test("a default branch that was renamed is found after its old name has been pruned", () => {
  const box = cloned();
  const baseCommit = box.onServer("main");
  box.sh("git -C ../server branch -m main next; git fetch -q --prune; git switch -qc feat");
  expect(box.spawn()).toMatchObject({ baseRef: "origin/next", baseCommit });
});
