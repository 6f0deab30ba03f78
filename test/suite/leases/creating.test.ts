import { describe, expect, test } from "bun:test";
import { basename, join } from "node:path";
import { commit, expectAgreement, expectRoundTrip, project } from "./support";

/** Gives the repository a remote that is one commit ahead of what it has fetched. Returns that commit. */
function addRemote(box, { name = "origin", trunk = "main" } = {}) {
  box.sh(`git branch -M ${trunk}; git clone -q . ../server; git remote add ${name} ../server
    git fetch -q ${name}; git branch -qu ${name}/${trunk}`);
  return commit(box, join(box.root, "server"), "news.txt");
}

describe("at once", () => {
  test("twenty creates from origin/main set no upstream and leave the config alone", async () => {
    const box = project();
    const fresh = addRemote(box);
    box.git("config", "branch.autoSetupMerge", "always");
    const config = box.read(".git/config");
    const create = (_, index) =>
      box.start(["worktree", "hook", "create"], {
        stdin: { name: `agent-a${index}`, cwd: box.repo, session_id: "s1" },
      });
    const results = await Promise.all(Array.from({ length: 20 }, create));
    expect(results.filter(({ exitCode, stderr }) => exitCode !== 0 || stderr.includes("warning"))).toEqual([]);
    expect((await expectAgreement(box)).map(({ baseCommit }) => baseCommit)).toEqual(Array(20).fill(fresh));
    expect(box.read(".git/config")).toBe(config);
  });

  test("the create hook gives one name one tree", async () => {
    const box = project();
    const create = () => box.start(["worktree", "hook", "create"], { stdin: { name: "same", cwd: box.repo } });
    const results = await Promise.all(Array.from({ length: 4 }, create));
    expect(results.map(({ stdout }) => stdout)).toEqual(Array(4).fill(`${box.trees}/same\n`));
    expect(await expectAgreement(box)).toHaveLength(1);
  });
});

describe("names", () => {
  test("that clash get a suffix, the same for folder and branch", async () => {
    const box = project();
    const leases = ["a", "a/b", "a-b", "a", "A", "x.lock", "@{ ~^: }", "né 日本"].map((rid) => box.spawn(rid));
    const names = ["a", "a-b", "a-b-2", "a-2", "A-3", "x-lock", "tree", "né-日本"];
    expect(leases.map(({ path }) => basename(path))).toEqual(names);
    expect(leases.map(({ branch }) => branch)).toEqual(names.map((name) => `agent/${name}`));
    expect(box.run(["worktree", "spawn", "--rid", "../out"]).exitCode).toBe(2);
  });

  test("never reset a branch or take a folder that exists", () => {
    const box = project();
    const old = box.git("rev-parse", "HEAD");
    box.sh("git branch agent/task; git branch agent/task-2/below; mkdir -p ../app.worktrees/task-3");
    commit(box, box.repo, "news.txt");
    expect(box.spawn().branch).toBe("agent/task-4");
    const ask = (...flags) => box.attempt("spawn", "--rid", "x", "--branch", ...flags).code;
    expect([ask("agent/task", "--base", "main"), ask("main"), ask("agent/task-2")]).toEqual(
      Array(3).fill("BRANCH_IN_USE"),
    );
    expect(ask("a..b")).toBe("USAGE");
    expect(box.spawn("x", "--branch", "agent/task").baseCommit).toBe(old);
    expect(box.git("rev-parse", "agent/task")).toBe(old);
  });

  test("find a way round a branch called like the prefix", () => {
    const box = project();
    box.git("branch", "agent");
    expect(box.spawn().branch).toBe("agent-task");
  });
});

describe("the root", () => {
  test("is the same from a subfolder, a lease, an unmanaged tree and the git folder", () => {
    const box = project({ name: "my 'äpp' $x" });
    box.git("worktree", "add", "-q", "--detach", "../raw");
    const places = [
      join(box.repo, "src"),
      join(box.spawn().path, "src"),
      join(box.root, "raw"),
      join(box.repo, ".git"),
    ];
    for (const [index, cwd] of places.entries()) {
      expect(box.data(["worktree", "spawn", "--rid", `t${index}`], { cwd }).lease.path).toBe(
        join(box.trees, `t${index}`),
      );
    }
  });

  test("inside the checkout leaves it clean", () => {
    const box = project({ settings: `[worktree]\nroot = "trees"` });
    expect(box.spawn().path).toBe(join(box.repo, "trees/task"));
    expect(box.git("status", "--porcelain")).toBe("");
  });

  test.each([
    ["bare", "git clone -q --bare . ../site.git", "site.git"],
    ["hidden bare", "git clone -q --bare . ../site/.bare; echo 'gitdir: ./.bare' > ../site/.git", "site"],
    ["separate git folder", "git clone -q --separate-git-dir ../store . ../site", "site"],
  ])("of a %s layout lies beside it, and the whole lifecycle works there", (_, script, folder) => {
    const box = project();
    box.sh(script);
    const cwd = join(box.root, folder);
    const there = {
      ...box,
      must: (...args) => box.data(["worktree", ...args], { cwd }),
      dropUnreachable: () => box.sh("git gc -q --prune=now", cwd),
    };
    const { lease } = there.must("spawn", "--rid", "task");
    const inner = box.data(["worktree", "spawn", "--rid", "inner"], { cwd: lease.path }).lease;
    expect([lease.path, inner.path]).toEqual(["task", "inner"].map((name) => join(box.root, "site.worktrees", name)));
    box.sh("echo x > new; git add new; echo y > new", lease.path);
    expectRoundTrip(there, lease);
    expect(there.must("release", "inner").branch).toMatchObject({ kept: false });
  });
});

describe("the base", () => {
  test("is HEAD without a remote, and whatever --base names", () => {
    const box = project();
    box.git("tag", "-am", "first", "v1");
    const head = commit(box, box.repo, "news.txt");
    expect(box.spawn()).toMatchObject({ baseRef: "HEAD", baseCommit: head });
    expect(box.spawn("old", "--base", "v1").baseCommit).toBe(box.git("rev-parse", "HEAD~"));
    for (const base of ["nope", "--all"])
      expect(box.attempt("spawn", "--rid", "x", `--base=${base}`).code).toBe("BASE_NOT_FOUND");
  });

  test.each([
    ["upstream", "master"],
    ["work", "production"],
  ])("is the fresh tip of %s/%s", (name, trunk) => {
    const box = project();
    const baseCommit = addRemote(box, { name, trunk });
    expect(box.spawn()).toMatchObject({ baseRef: `${name}/${trunk}`, baseCommit });
    expect(box.run(["worktree", "status", "task"]).stdout).toContain(`${name}/${trunk} at ${baseCommit.slice(0, 10)}`);
  });

  test.each([
    ["is gone", "rm -rf ../server"],
    ["never answers", "git config remote.origin.uploadpack 'sleep 600; :'"],
  ])("is the last known one, with a warning, when the remote %s", (_, script) => {
    const box = project({ settings: `[worktree]\nfetch_timeout = "300ms"` });
    addRemote(box);
    box.sh(script);
    const { data, warnings } = box.attempt("spawn", "--rid", "task");
    expect(data.lease.baseCommit).toBe(box.git("rev-parse", "HEAD"));
    expect(warnings).toEqual([expect.stringContaining("Could not fetch origin/main")]);
  });

  test("is a clear error before the first commit", () => {
    const box = project();
    box.git("update-ref", "-d", "HEAD");
    expect(box.attempt("spawn", "--rid", "task")).toMatchObject({
      code: "BASE_NOT_FOUND",
      message: expect.stringContaining("no commit yet"),
    });
  });
});

test.each([
  [
    "a smudge filter",
    `echo '*.py filter=broken' > .git/info/attributes
     git config filter.broken.smudge 'echo out of quota >&2; false'; git config filter.broken.required true`,
  ],
  [
    "post-checkout",
    `printf '#!/bin/sh\\necho out of quota >&2; exit 1' > .git/hooks/post-checkout; chmod +x .git/hooks/*`,
  ],
])("a checkout that fails in %s is rolled back, in git's words", async (_, script) => {
  const box = project();
  box.sh(script);
  expect(box.attempt("spawn", "--rid", "task")).toMatchObject({
    code: "GIT_FAILED",
    message: expect.stringContaining("out of quota"),
  });
  expect(await expectAgreement(box)).toEqual([]);
  expect(box.branches()).toEqual(["main"]);
});
