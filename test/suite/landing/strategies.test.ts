import { describe, expect, test } from "bun:test";
import { join } from "node:path";
import { editLine, expectRefusal, landing } from "./support";

const STRATEGIES = ["merge", "squash", "rebase"];

/** Two commits by Ann in a lease, and one on main since it started. */
function diverged(options) {
  const box = landing(options);
  const { path } = box.spawn("one");
  const byAnn = "export GIT_AUTHOR_NAME=Ann GIT_AUTHOR_DATE='2020-01-02T03:04:05+02:00'";
  box.commitIn(path, `${byAnn}; ${editLine(1, "first")}`, "First");
  const tip = box.commitIn(path, `${byAnn}; git mv README.md GUIDE.md`, "Second\n\n# With a body");
  box.commitIn(box.repo, `${editLine(20, "main")}; echo more >> README.md`, "On main");
  return { box, path, tip };
}

test.each(STRATEGIES)("%s gives the files that git merge gives", (strategy) => {
  const { box, tip } = diverged();
  const expected = box.git("merge-tree", "--write-tree", "main", tip);
  box.land("one", "--strategy", strategy);
  expect([box.tip("main^{tree}"), box.status(), box.branches()]).toEqual([expected, "", ["main"]]);
});

test("a merge has both parents and the user's identity", () => {
  const { box, tip } = diverged();
  const before = box.tip();
  box.land("one");
  expect(box.git("log", "-1", "--format=%P|%an|%ce|%s")).toBe(
    `${before} ${tip}|Dev|dev@example.com|Merge branch 'agent/one'`,
  );
});

test("a squash lists the commits, unless -m gives the message", () => {
  const { box } = diverged({ config: '[land]\nstrategy = "squash"' });
  box.land("one");
  expect(box.git("log", "-1", "--format=%B")).toBe("Land one\n\n* First\n\n* Second\n\n# With a body");
  box.land("--undo");
  box.land("one", "-m", "All of it");
  expect(box.git("log", "--format=%s")).toBe("All of it\nOn main\ninit");
});

describe("a rebase", () => {
  test("keeps each author, date and message", () => {
    const { box, tip } = diverged();
    const log = (revision) => box.git("log", "-2", "--format=%an %ae %aI %B", revision);
    box.land("one", "--strategy", "rebase");
    expect([log("main"), box.subjects()]).toEqual([log(tip), ["Second", "First", "On main", "init"]]);
  });

  test("drops a commit whose change the target has, and a merge of the target", () => {
    const { box, path } = diverged();
    box.sh("git merge -q --no-edit main", path);
    box.commitIn(box.repo, `${editLine(1, "first")}; touch other`, "The same");
    box.land("one", "--strategy", "rebase");
    expect(box.subjects()).toEqual(["Second", "The same", "On main", "init"]);
  });

  test("refuses to lose what only a merge commit holds", () => {
    const { box, path } = diverged();
    box.commitIn(path, "git merge -q --no-commit main; touch in-the-merge");
    expect(expectRefusal(box, ["one", "--strategy", "rebase"], "CONFLICT").data.failed[0].paths).toEqual([
      "in-the-merge",
    ]);
  });
});

test.each(STRATEGIES)("%s uses the repository's merge drivers", (strategy) => {
  const box = landing({ files: { ".gitattributes": "list merge=sorted\n", list: "m\n" } });
  box.git("config", "merge.sorted.driver", "sort -u -o %A %A %B");
  box.leaseWith("one", "echo z >> list");
  box.leaseWith("two", "echo a >> list");
  box.land("--all", "--strategy", strategy);
  expect([box.read("list"), box.branches()]).toEqual(["a\nm\nz\n", ["main"]]);
});

test.skipIf(!Bun.which("ssh-keygen")).each(STRATEGIES)(
  "%s signs if the user does, and stops if it cannot",
  (strategy) => {
    const { box } = diverged();
    const key = join(box.home, "key");
    box.sh(`git config commit.gpgSign true; git config gpg.format ssh; git config user.signingKey ${key}`);
    expectRefusal(box, ["one", "--strategy", strategy], "GIT_FAILED");

    box.sh(`ssh-keygen -q -t ed25519 -N '' -f ${key}; echo "dev@example.com $(cat ${key}.pub)" > ${key}.allowed`);
    box.land("one", "--strategy", strategy);
    expect(box.git("-c", `gpg.ssh.allowedSignersFile=${key}.allowed`, "log", "-1", "--format=%G?")).toBe("G");
  },
);

test.each(["squash", "rebase"])("%s leaves alone the remote's commits that the lease started from", (strategy) => {
  const box = landing();
  const theirs = box.commitIn(box.repo, "touch theirs", "Theirs");
  box.sh(
    "git clone -q --bare . ../origin.git; git remote add origin ../origin.git; git fetch -q; git reset -q --hard HEAD^",
  );
  box.leaseWith("one", undefined, "--base", "origin/main");
  box.land("one", "--strategy", strategy);
  expect([box.subjects(), box.tip("main^")]).toEqual([["Work of one", "Theirs", "init"], theirs]);
});

describe("a squash", () => {
  const credits = (box) => box.git("log", "-1", "--format=%an%n%(trailers:key=Co-authored-by,valueonly)").split("\n");

  test("keeps a sole author", () => {
    const { box } = diverged();
    box.land("one", "--strategy", "squash");
    expect(credits(box)).toEqual(["Ann"]);
  });

  test("credits each of several authors once", () => {
    const { box, path } = diverged();
    box.commitIn(path, "export GIT_AUTHOR_NAME=Robin; touch more", "More\n\nCo-authored-by: Kim <kim@example.com>");
    box.land("one", "--strategy", "squash");
    expect(credits(box)).toEqual(["Dev", "Kim <kim@example.com>", "Ann <dev@example.com>", "Robin <dev@example.com>"]);
  });

  test("garbles no name or message, whatever the encodings", () => {
    const box = landing();
    const { path } = box.spawn("one");
    for (const name of ["a", "b"]) box.commitIn(path, `export GIT_AUTHOR_NAME=张伟; touch ${name}`, "修复登录");
    box.sh("git config i18n.logOutputEncoding GBK; git config i18n.commitEncoding GBK");
    box.land("one", "--strategy", "squash");
    expect(box.git("log", "-1", "--encoding=UTF-8", "--format=%an %b")).toBe("张伟 * 修复登录\n\n* 修复登录");
  });
});

test("in a bare layout, a prediction has the target's attributes", () => {
  const box = landing({ files: { ".gitattributes": "*.md merge=union\n", "README.md": "hello\n" } });
  box.sh("git clone -q --bare . ../p/.bare; cd ../p; echo 'gitdir: ./.bare' > .git; git worktree add -q main main");
  const cwd = join(box.root, "p/main");
  box.commitIn(box.data(["worktree", "spawn", "--rid", "one"], { cwd }).lease.path, "echo lease >> README.md");
  box.commitIn(cwd, "echo main >> README.md");
  expect(JSON.stringify(box.data(["worktree", "conflicts"], { cwd }))).not.toContain("README.md");
  expect(box.data(["worktree", "land", "one", "--dry-run"], { cwd }).landed).toHaveLength(1);
});

test.each(STRATEGIES)("a %s has the settings of its target, which is checked out nowhere", (strategy) => {
  const box = landing();
  box.leaseWith("one");
  box.sh(`echo more > more.txt; git add .; git commit -qm More; git switch -qc elsewhere
    git config -f ~/on-main user.email main@example.com; git config includeIf.onbranch:main.path ~/on-main
    git config -f ~/here user.name Here; git config --global 'includeIf.gitdir:**/app/.path' ~/here
    git config -f ~/other user.name Other; git config includeIf.onbranch:elsewhere.path ~/other`);
  box.must("land", "one", "--strategy", strategy);
  expect(box.git("log", "-1", "--format=%cn <%ce>", "main")).toBe("Here <main@example.com>");
});
