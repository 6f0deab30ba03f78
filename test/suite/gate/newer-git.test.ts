import { describe, expect, test } from "bun:test";
import { delimiter, dirname, join } from "node:path";
import { mayMatter } from "../../../src/engine/shell/prefilter";
import { expectUndone, guarded } from "../history/support";
import { gated } from "./support";

const git = process.env.TREEWARD_TEST_NEW_GIT ?? Bun.which("git");
const [version] = /\d+\.\d+\.\d+/.exec(Bun.spawnSync([git, "--version"]).stdout.toString());

function withNewGit(box) {
  box.env.PATH = dirname(git) + delimiter + box.env.PATH;
  return box;
}

const commits = (...names) => names.map((name) => `touch ${name}; git add .; git commit -qm ${name}`).join("; ");

describe.skipIf(Bun.semver.order(version, "2.56.0") < 0)("with a current git", () => {
  describe("a holder is put to the person exactly when git then moves the branch of another checkout", () => {
    const box = withNewGit(gated());
    Object.assign(box.env, { GIT_EDITOR: "sed -i s/^/x/", FILTER_BRANCH_SQUELCH_WARNING: "1" });
    box.sh(commits("one", "two"));
    const [own, other] = [box.subAgent("a1"), box.subAgent("a2")];
    box.sh(commits("three", "four"), own.path);
    box.sh("git reset -q --hard agent/agent-a1~", other.path);
    const start = box.git("for-each-ref", "--format=git update-ref %(refname) %(objectname)", "refs/heads");
    const theirs = () => box.git("for-each-ref", "refs/heads/main", "refs/heads/agent/agent-a2");

    test.each([
      ["git refs update refs/heads/main HEAD", true],
      ["git refs update --message why refs/heads/agent/agent-a2 HEAD", true],
      ["git refs update main-worktree/HEAD HEAD", true],
      ["git refs delete refs/heads/main", true],
      ["git refs rename refs/heads/main refs/heads/old", true],
      ["git refs update refs/heads/agent/agent-a1 HEAD~", false],
      ["git refs create refs/heads/new HEAD && git refs delete refs/heads/new", false],
      ["git refs optimize --all && git refs list", false],
      ["git history drop main", true],
      ["git history reword HEAD~", true],
      ['git history drop "$(git merge-base HEAD main)"', true],
      ["git reset -q --hard HEAD~ && git history drop HEAD", true],
      ["git history reword HEAD", false],
      ["git history drop main --update-refs head", false],
      ["git history drop -n main", false],
      ["git replay --advance main main..HEAD", true],
      ["git replay --revert=main main~..main", true],
      ["git replay --onto main~2 main~..main", true],
      ["git replay --onto main~2 ^main~ heads/main", true],
      ["git replay --onto main~2 --branches ^main~", true],
      ["git replay --onto main --ref refs/heads/main HEAD~..HEAD", true],
      ["git replay --contained --onto main~ main..agent/agent-a1", true],
      ["git replay --ref-action=print --advance main main..HEAD | git update-ref --stdin", true],
      ["git replay --contained --onto main HEAD~..agent/agent-a1", false],
      ["git replay --onto main~ main..agent/agent-a1", false],
      ["git replay --ref-action=print --advance main main..HEAD", false],
      ["git filter-branch -f --msg-filter 'echo x' main", true],
      ["git filter-branch -f --msg-filter 'echo x' -- --all", true],
      ["git filter-branch -f --msg-filter 'echo main...' main..HEAD", false],
      ["git reflog delete --updateref main@{0}", true],
      ["echo 'reset refs/heads/main\nfrom agent/agent-a1' | git fast-import", true],
    ])("%s", (command, moves) => {
      box.sh(`${start}; git reset -q --hard`, own.path);
      const before = theirs();
      const { verdict } = box.bash(command, own.fields);
      box.sh(command, own.path);
      expect(theirs() !== before).toBe(moves);
      expect(verdict).toBe(moves ? "ask NEEDS_PERSON" : "pass");
    });

    test("and may read the main checkout, but not run there what may change it", () => {
      box.sh(start);
      const verdictOf = (words) => box.bash(`git -C ${box.repo} ${words}`, own.fields).verdict;
      for (const words of ["refs list", "repo info --all", "lfs ls-files", "sparse-checkout clean -n", "fetch"])
        expect(verdictOf(words), words).toBe("pass");
      for (const words of ["history fixup HEAD", "refs update HEAD HEAD~", "subtree add -P x HEAD", "absorb"])
        expect(verdictOf(words), words).toBe("deny OUTSIDE_LEASE");
      expect(box.bash("git absorb", own.fields).verdict).toBe("pass");
    });
  });

  test.each(["git refs delete refs/heads/topic", "git refs delete refs/stash"])("a rewind undoes %s", (command) => {
    const box = withNewGit(guarded());
    box.sh(`git switch -qc topic; ${commits("one")}; git switch -q main; echo x > README.md; git stash -q`);
    expectUndone(box, command);
  });

  test("a rewind brings back the stash that a migration drops with the reflogs", () => {
    const box = withNewGit(guarded());
    box.sh("for name in one two; do echo $name > README.md; git stash push -qm $name; done");
    expectUndone(box, "git refs migrate --ref-format=reftable --no-reflog");
  });

  test.each([
    ["git sparse-checkout clean -f", "echo idea > far/new; git init -q far/nested; echo x > far/nested/x"],
    ["git sparse-checkout reapply", ""],
    ["git sparse-checkout set src", ""],
  ])("a rewind brings back what %s deletes", (command, prepare) => {
    const box = withNewGit(guarded({ files: { ".gitignore": ".env\n", "src/a": "", "far/b": "" } }));
    box.sh(`git sparse-checkout set src; mkdir far; echo SECRET=1 > far/.env; ${prepare}`);
    expectUndone(box, command, { cwd: join(box.repo, "src") });
  });

  test.each([
    [".trees", false],
    ["far/trees", true],
  ])("a sparse clean needs a grant only if it may take the trees in %s", (root, takes) => {
    const box = withNewGit(gated({ files: { "src/a": "", "far/b": "" } }));
    box.sh("git sparse-checkout set src");
    box.write(join(box.home, ".config/treeward/config.toml"), `[worktree]\nroot = "${root}"\n`);
    const { path } = box.spawn("a");
    const { verdict } = box.bash("cd src && git sparse-checkout clean -f");
    expect(verdict).toBe(takes ? box.bash(`rm -rf ${path}`).verdict : "pass");
    box.sh("git sparse-checkout clean -f");
    expect(box.exists(path)).toBe(!takes);
  });
});

test("a sparse checkout needs a grant only where it would drop a folder that holds a worktree, leased or not", () => {
  const box = gated({ files: { ".gitignore": "out/\n", "src/a": "", "lib/b": "", "docs/c": "" } });
  box.sh("git sparse-checkout set src lib; git worktree add -q --detach lib/out/tree");
  const verdicts = ["add docs", "reapply", "set lib", "set src"].map(
    (words) => box.bash(`git sparse-checkout ${words}`).verdict,
  );
  expect(verdicts).toEqual(["pass", "pass", "pass", "deny REQUIRED"]);
});

test("add-ons that move another checkout's branch are stopped, and an alias in the newer form is read", () => {
  const box = gated();
  const { fields } = box.subAgent("a1");
  box.git("config", "alias.s.command", "status");
  const lines = [
    "lfs migrate import --everything",
    "lfs migrate import",
    `-C ${box.repo} subtree split -P src --rejoin`,
    `-C ${box.repo} s`,
  ];
  expect(lines.map((words) => box.bash(`git ${words}`, fields).verdict)).toEqual([
    "ask NEEDS_PERSON",
    "pass",
    "deny OUTSIDE_LEASE",
    "pass",
  ]);
});

test.each([
  "git refs delete refs/heads/topic",
  "git history drop HEAD",
  "git replay --advance main topic",
  "git sparse-checkout clean -f",
  "git send-pack . :refs/heads/topic",
  "git fast-import --force < dump",
])("the prefilter lets %s reach the reader", (command) => {
  expect(mayMatter(command)).toBe(true);
});
