import { describe, expect, test } from "bun:test";
import { join } from "node:path";
import { gated } from "./support";

const ASK = "ask NEEDS_PERSON";

function withHolder(options = {}) {
  const box = gated(options);
  const [own, other] = [box.subAgent("a1"), box.subAgent("a2")];
  return { box, own, other, verdictOf: (command) => box.bash(command, own.fields).verdict };
}

describe("a holder", () => {
  test("needs the person to change what all checkouts share, and an orchestrator does not", () => {
    const { box, verdictOf } = withHolder();
    box.sh("echo mine > README.md; git stash -q");
    for (const command of [
      ...[
        "git stash pop",
        "git stash drop",
        "git stash clear",
        "git stash branch mine",
        "git update-ref -d refs/stash",
      ],
      ...[
        "git update-ref refs/heads/main HEAD",
        "git branch -f main",
        "git branch -D agent/agent-a2",
        "git branch -m main old",
      ],
      ...[
        "git checkout --ignore-other-worktrees main",
        "git checkout -B main",
        "git symbolic-ref HEAD refs/heads/main",
      ],
      ...["git push . HEAD:main", "git fetch -u . HEAD:main", 'git update-ref "$(cat ref)" HEAD'],
      ...[
        "git config core.bare true",
        "git config --unset remote.origin.url",
        "git config set user.name x",
        "git config branch.main.remote x",
      ],
      ...[
        `git config --file ${box.repo}/.git/config core.bare true`,
        "git branch -u agent/agent-a2 main",
        "git reflog expire --expire=now --all",
      ],
      ...["git remote add fork ../fork", "git remote remove origin", `echo '[core]' >> ${box.repo}/.git/config`],
    ]) {
      expect(verdictOf(command), command).not.toBe("pass");
      expect(box.bash(command).verdict, command).toBe("pass");
    }
  });

  test("is free with its own", () => {
    const { box, own, verdictOf } = withHolder();
    box.sh("echo theirs > README.md; git stash -q");
    box.sh("echo mine > README.md; git stash -q; git branch scratch; git init -q ../../apart", own.path);
    for (const command of [
      ...["git stash pop", "git stash drop stash@{0}", "git stash list", "git stash apply stash@{1}", "git stash"],
      ...[
        "git branch -D scratch",
        "git branch -f scratch main",
        "git branch -m better",
        "git checkout -B agent/agent-a1",
        "git tag v1",
      ],
      ...[
        "git fetch",
        "git fetch origin main:refs/remotes/origin/main",
        "git push -u origin HEAD",
        "git rebase main",
        "git remote -v",
      ],
      ...[
        "git config user.name",
        "git config --get-all a.b",
        "git config --global a.b c",
        "git config -f .gitmodules a.b c",
        "git -c a.b=c status",
      ],
      ...["git config branch.agent/agent-a1.description x", "git -C ../../apart config user.name x"],
    ])
      expect(verdictOf(command), command).toBe("pass");
    expect([verdictOf("git stash drop stash@{1}"), verdictOf("git stash pop; git stash pop")]).toEqual([ASK, ASK]);
  });

  test("may stash and pop in one line, unless it has nothing to stash", () => {
    const { box, own, verdictOf } = withHolder();
    const line = "git stash; git pull; git stash pop";
    expect(verdictOf(line)).toBe("pass");
    box.sh("echo theirs > README.md; git stash -q");
    expect(verdictOf(line)).toBe(ASK);
    box.write(join(own.path, "README.md"), "mine");
    expect(verdictOf(line)).toBe("pass");
    expect([verdictOf("git stash push -- missing; git stash pop"), verdictOf(`git commit -am x; ${line}`)]).toEqual([
      ASK,
      ASK,
    ]);
  });

  test("may not delete a branch that another lease has left for merging", () => {
    const { box, other, verdictOf } = withHolder();
    box.sh("git commit -q --allow-empty -m done", other.path);
    box.data(["worktree", "release", other.path]);
    expect(verdictOf("git branch -D agent/agent-a2")).toBe(ASK);
  });

  test("needs the person for a rebase that would take along a branch that awaits merge", () => {
    const { box, own, other, verdictOf } = withHolder();
    box.sh(`cd ${other.path}; echo b > b; git add b; git commit -qm b`);
    box.sh(`cd ${own.path}; git merge -q agent/agent-a2; git commit -q --allow-empty -m c`);
    // Git leaves a branch alone while it is checked out.
    expect(verdictOf("git rebase --update-refs main")).toBe("pass");
    box.data(["release", other.path, "--force"]);
    for (const words of ["--update-refs main", "--root --update-refs"])
      expect(verdictOf(`git rebase ${words}`)).toBe(ASK);
    for (const words of ["main", "--update-refs --no-update-refs main", "--update-refs --onto main agent/agent-a2"])
      expect(verdictOf(`git rebase ${words}`)).toBe("pass");
  });

  test("needs the person too if git's config makes a rebase or a pull take that branch along", () => {
    const { box, own, other, verdictOf } = withHolder();
    box.sh(`cd ${other.path}; echo b > b; git add b; git commit -qm b`);
    box.sh(`cd ${own.path}; git merge -q agent/agent-a2; git commit -q --allow-empty -m c; git branch -qu main`);
    box.data(["release", other.path, "--force"]);
    box.sh("git commit -q --allow-empty -m trunk");
    const expectAll = (verdict, ...commands) =>
      expect(commands.filter((command) => verdictOf(command) !== verdict)).toEqual([]);

    expectAll("pass", "git rebase main", "git pull --rebase");
    expectAll(ASK, "git -c rebase.updateRefs rebase main", "git config --global rebase.updateRefs on; git rebase");
    box.git("config", "rebase.updateRefs", "yes");
    expectAll(ASK, "git rebase main", "git rebase", "git pull --rebase", "git pull -r . main");
    expectAll("pass", "git rebase --no-update-refs main", "git rebase --continue", "git rebase --abort");
    expectAll("pass", "git rebase -i HEAD~", "git pull", "git pull --rebase=false");
    for (const key of ["pull.rebase", "branch.agent/agent-a1.rebase"]) {
      box.git("config", key, "merges");
      expectAll(ASK, "git pull");
      expectAll("pass", "git pull --no-rebase", "git pull --ff-only");
      box.git("config", "--unset", key);
    }

    const kept = box.git("rev-parse", "agent/agent-a2");
    const [, advice] = /where it is: (.*) COMMAND/.exec(box.bash("git rebase main", own.fields).reason);
    expectAll("pass", `${advice} rebase main`);
    box.sh(`${advice} rebase -q main`, own.path);
    expect(box.git("rev-parse", "agent/agent-a2")).toBe(kept);
  });

  test("may rebase onto a base that git cannot name yet, unless its own branch holds another's", () => {
    const { box, own, other, verdictOf } = withHolder();
    box.sh("git commit -q --allow-empty -m b", other.path);
    box.data(["release", other.path, "--force"]);
    box.git("config", "rebase.updateRefs", "true");
    const commands = [
      "git pull --rebase",
      "git pull --rebase origin unfetched",
      "git fetch origin unfetched && git rebase FETCH_HEAD",
      "git rebase -i $(git merge-base HEAD main)",
    ];
    expect(commands.map(verdictOf)).toEqual(commands.map(() => "pass"));
    box.sh("git merge -q agent/agent-a2", own.path);
    expect(commands.map(verdictOf)).toEqual(commands.map(() => ASK));
  });

  test("is given the local way, which passes and works", () => {
    const { box, own, other, verdictOf } = withHolder();
    const follow = (command, pattern) => {
      const way = pattern
        .exec(box.bash(command, own.fields).reason)[1]
        .replace("COMMAND", "config user.name")
        .replace("BRANCH", "main");
      expect(verdictOf(way)).toBe("pass");
      return box.sh(way, own.path);
    };
    box.sh("echo mine > README.md; git stash -q", own.path);
    box.sh("echo theirs > README.md; git stash -q", other.path);
    follow("git stash pop", /Your own is: (.*)/);
    expect(box.read(join(own.path, "README.md"))).toBe("mine\n");
    expect(follow("git config user.name 'The Agent'", /for one command: (.*)/)).toBe("The Agent");
    follow(`git remote add up ${box.repo}`, /no remote: (.*)/);
    follow("git switch --ignore-other-worktrees main", /its tip: (.*)/);
    expect(box.sh("git branch --show-current; git rev-parse HEAD FETCH_HEAD | uniq", own.path)).toBe(
      box.git("rev-parse", "main"),
    );
  });

  test("is not held back where the user has switched the fence off", () => {
    const { box, verdictOf } = withHolder();
    box.write(join(box.home, ".config/treeward/config.toml"), "[gate]\nfence = false\n");
    expect(verdictOf("git config core.bare true")).toBe("pass");
  });
});

test("deleting all trees, or git's records of them, needs a grant as deleting one does", () => {
  const box = gated();
  box.write(join(box.home, ".config/treeward/config.toml"), '[worktree]\nroot = ".worktrees"\n');
  const denial = box.bash(`rm -rf ${box.spawn("a").path}`).verdict;
  for (const command of [
    "git clean -ffdx",
    "git clean -ffdX .worktrees",
    "rm -rf .git/worktrees",
    "rm -rf .git/worktrees/*",
    "rm -rf .git",
    "rm .git/worktrees/*/gitdir",
  ])
    expect(box.bash(command).verdict, command).toBe(denial);
  for (const command of [
    "git clean -fdx",
    "git clean -ffd",
    "git clean -ffdx src",
    "git clean -ffdx -e .worktrees",
    "git clean -nffdx",
  ]) {
    expect(box.bash(command).verdict, command).toBe("pass");
    box.sh(`${command}; test -e .worktrees/a/.git`);
  }
});

test("doctor finds a checkout that was marked bare, and its fix works", () => {
  const box = gated();
  box.git("config", "core.bare", "true");
  const check = () => box.json(["doctor"]).data.checks.find(({ name }) => name === "repository");
  expect(check().status).toBe("fail");
  box.sh(check().fix);
  expect(check().status).toBe("ok");
});

test.each(["git rebase -q main", "git pull -q --rebase . main"])(
  "an undo returns the branch that git's config made %s take along",
  (line) => {
    const box = gated();
    box.sh(`git config rebase.updateRefs true; git switch -qc lower; echo a > a; git add a; git commit -qm a
      git switch -q main; git commit -q --allow-empty -m trunk
      git switch -qc upper lower; echo b > b; git add b; git commit -qm b`);
    const before = box.git("rev-parse", "lower", "upper");
    expect(box.bash(line).verdict).toBe("pass");
    box.sh(line);
    expect(before).not.toContain(box.git("rev-parse", "lower"));
    box.data(["undo", box.data(["log"]).entries[0].id]);
    expect(box.git("rev-parse", "lower", "upper")).toBe(before);
  },
);
