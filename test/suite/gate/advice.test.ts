import { describe, expect, test } from "bun:test";
import { join } from "node:path";
import { gated } from "./support";

const DATE = "2024-01-01T00:00:00Z";
const AGENT = { CLAUDECODE: "1", CLAUDE_CODE_SESSION_ID: "s1" };
const POWERSHELL = Bun.which("pwsh");

/** Every name is at a commit of its own, and the caller is on `mine`. The dates give twins the same commits. */
const HISTORY = `
  on() { git switch -qc "$1" main; git commit -q --allow-empty -m "$1"; }
  git commit -q --amend --reset-author -m init; git init -q --bare ../origin.git; git remote add origin ../origin.git
  for name in theirs topic fresh tagged side 'it$(x)'"'"s; do on "$name"; done
  git push -q origin main theirs topic; git tag -am v1 v1 tagged; git switch -q topic; git commit -q --allow-empty -m ahead
  git branch -qD theirs tagged; git worktree add -q "../it's side" side
  on mine; git commit -q --allow-empty -m second; git commit -q --allow-empty -m third; git switch -q topic; git switch -q mine`;

function repository() {
  const box = gated();
  Object.assign(box.env, { GIT_AUTHOR_DATE: DATE, GIT_COMMITTER_DATE: DATE });
  box.sh(HISTORY);
  return box;
}

/** The commit and branch of each linked tree. */
const treesIn = (box) =>
  Array.from(box.git("worktree", "list", "--porcelain").matchAll(/^HEAD .*\n.*/gm), ([tree]) => tree).sort();

function adviceIn(reason) {
  const [, line] = /(?:prints its path|loses nothing): (.*)/.exec(reason) ?? [];
  if (!line) throw new Error(`No advice in: ${reason}`);
  return line;
}

/** Runs `line` in one twin, and the advice on it in the other. */
function twins(line, { before = "", tool = "Bash" } = {}) {
  const [raw, box] = [repository(), repository()];
  const run = (twin, code) =>
    tool === "Bash" ? twin.sh(code) : expect(twin.exec([POWERSHELL, "-NoProfile", "-c", code]).exitCode).toBe(0);
  for (const twin of [raw, box]) twin.sh(before);
  run(raw, line);
  const { reason } = box.call(tool, { command: line });
  expect(box.call(tool, { command: adviceIn(reason) }).verdict).not.toStartWith("deny");
  run(box, adviceIn(reason));
  expect(treesIn(box)).toEqual(treesIn(raw));
  return { raw, box, reason };
}

describe("the advice on an add gives the same commit and branch", () => {
  test.each([
    "../new",
    "../topic",
    "../theirs",
    "--guess-remote ../theirs",
    "../x topic",
    "../x theirs",
    "../x origin/topic",
    "../x v1",
    "../x HEAD",
    "../x HEAD~2",
    "../x refs/heads/topic",
    "../x -",
    "../x ':/second'",
    "--detach ../x",
    "-d ../x topic",
    "-d ../x fresh",
    "-b new ../x",
    "../x -b new v1",
    "-fb new ../x topic~1",
    "-b topic2 ../x origin/topic",
    "-B new ../x main",
    "-B topic ../x topic",
    "-B topic ../x origin/topic",
    `--lock --reason why '../a b; c' 'it$(x)'"'"s`,
  ])("git worktree add %s", (words) => void twins(`git worktree add ${words}`));

  test.each([
    `git -C "../it's side" worktree add ../new`,
    `cd "../it's side" && git worktree add --detach ../x HEAD`,
    "git worktree add ../a topic && git worktree add -b b ../b v1",
    "for n in a b; do git worktree add -b try/$n ../$n main; done",
    // As published skills teach it.
    'BRANCH=feature/auth; path=".worktrees/$BRANCH"; git worktree add "$path" -b "$BRANCH"; cd "$path"',
    'REPO=$(basename "$(git rev-parse --show-toplevel)"); git worktree add "../$REPO--fix" -b fix origin/main',
    "git fetch -q origin && git worktree add ../review origin/theirs",
    "mkdir -p .worktrees && git worktree add .worktrees/topic topic",
    'git worktree add --detach "$(mktemp -d -p ..)/bisect" v1',
    "git worktree add -b topic ../x || git worktree add ../x topic",
    "git worktree add ../x new || git worktree add ../x -b new",
    "if git show-ref -q origin/new; then git worktree add -b new ../x origin/new; else git worktree add -b new ../x main; fi",
    `git worktree remove "../it's side" && git worktree add ../again side`,
  ])("%s", (line) => void twins(line));

  test("from a commit's id", () => {
    twins(`git worktree add ../x ${repository().git("rev-parse", "--short", "topic")}`);
  });

  test("from a tag that has a branch's name", () => {
    twins("git worktree add --detach ../x topic", { before: "git tag topic v1" });
  });

  test.each([
    ["../x theirs", "theirs"],
    ["--track -b theirs ../x origin/theirs", "theirs"],
    ["--no-track -b theirs ../x origin/theirs", "theirs"],
    ["--track -b new ../x origin/theirs", "new"],
  ])("and the same upstream: %s", (words, branch) => {
    const { raw, box } = twins(`git worktree add ${words}`);
    const upstreamIn = (twin) => twin.git("for-each-ref", "--format=%(upstream)", `refs/heads/${branch}`);
    expect(upstreamIn(box)).toBe(upstreamIn(raw));
  });

  test("from outside the repository", () => {
    const box = repository();
    const { reason } = box.bash(`git -C ${box.repo} worktree add ../new`, { cwd: box.home });
    expect(box.git("-C", box.sh(adviceIn(reason), box.home), "log", "-1", "--format=%s %D")).toStartWith(
      "third HEAD -> new",
    );
  });

  const IN_POWERSHELL = `$b = 'it$(x)''s'; git -C "../it's side" worktree add ../1.10 $b`;
  test.if(Boolean(POWERSHELL))("in PowerShell", () => void twins(IN_POWERSHELL, { tool: "PowerShell" }));

  test("in PowerShell's quotes", () => {
    const box = repository();
    expect(adviceIn(box.call("PowerShell", { command: IN_POWERSHELL }).reason)).toBe(
      `treeward spawn --rid '1.10' --branch 'it$(x)''s' --project '${box.root}/it''s side'`,
    );
  });

  test.each(["../new", "../x topic", "../x theirs", "--detach ../x v1", "-B topic ../x main"])(
    "when git's hook aborts it: %s",
    (words) => {
      const [raw, box] = [repository(), repository()];
      raw.sh(`git worktree add ${words}`);
      box.data(["hooks", "install", "--git"]);
      const { stderr } = box.exec(["sh", "-c", `git worktree add ${words}`], { env: AGENT });
      box.sh(adviceIn(stderr), box.home);
      expect(treesIn(box)).toEqual(treesIn(raw));
    },
  );
});

describe("where no spawn is the same, the advice says so, and still runs", () => {
  test.each([
    ['-b "$(cat name)" ../x v1', "cannot read the branch", "tagged", "agent/x"],
    ['-b new ../x "$(cat start)"', "cannot read the start point", "third", "new"],
    ['"$(cat where)"', "cannot read the branch", "third", "agent/tree"],
    ["-b topic ../x main", "exists already", "ahead", "topic"],
    ["--force ../x side", "is checked out in", "side", ""],
    ["../v1", "would hide a tag", "third", "agent/v1"],
    ["'../my tree'", "not a valid branch name", "third", "agent/my-tree"],
    ["--no-checkout ../new", "no equal of --no-checkout", "third", "new"],
  ])("git worktree add %s", (words, note, subject, branch) => {
    const box = repository();
    const { reason } = box.bash(`git worktree add ${words}`);
    expect(reason).toContain(note);
    const tree = box.sh(adviceIn(reason));
    expect([box.sh("git log -1 --format=%s", tree), box.sh("git branch --show-current", tree)]).toEqual([
      subject,
      branch,
    ]);
  });

  test("an orphan takes one more step", () => {
    const box = repository();
    const { reason } = box.bash("git worktree add --orphan -b pages ../x");
    const tree = box.sh(adviceIn(reason));
    box.sh(/`(git switch .*?)`/.exec(reason)[1], tree);
    expect(box.sh("git status --short --branch; ls", tree)).toBe("## No commits yet on pages");
  });

  test("a branch that the line was about to make", () => {
    const box = repository();
    const fetch = "git fetch -q origin theirs:pr-7";
    const { reason } = box.bash(`${fetch} && git worktree add ../x pr-7`);
    expect(reason).toContain("None of the line has run");
    expect(box.sh("git log -1 --format='%s %D'", box.sh(`${fetch} && ${adviceIn(reason)}`))).toStartWith(
      "theirs HEAD -> pr-7",
    );
  });
});

describe("after the line's earlier commands, the advice still gives the same commit and branch", () => {
  const NEWS = `git clone -q ../origin.git ../other; cd ../other; git switch -q theirs; git commit -qm news --allow-empty
    git tag v2; git branch late; git push -q origin theirs late v2`;
  const SIDE = `"../it's side"`;

  test.each([
    ["git fetch -q", "-B theirs ../x origin/theirs", `git branch -q theirs origin/theirs; ${NEWS}`],
    ["git fetch -q --tags", "../x v2", NEWS],
    ["git remote update", "../x late", NEWS],
    ["git fetch -q origin late:fix", "../fix", NEWS],
    ["git fetch -q origin late", "../late", NEWS],
    ["git branch -D topic", "-b topic ../x main"],
    ["git branch -D topic", "../topic"],
    ["git branch -D topic", "../x topic"],
    ["git branch -D topic", "-b topic/two ../x main"],
    ['git branch -D "$(git branch --list "to*" --format "%(refname:short)")"', "-b topic ../x main"],
    ["git branch -m topic old", "-b topic ../x main"],
    ["git branch fix topic", "../fix"],
    ["git branch fix topic", "-B fix ../x main"],
    ["git switch -qc fix topic && git switch -q mine", "../fix"],
    ["git switch -q main", "../x mine"],
    ["git switch -q main", "../x -"],
    [`git -C ${SIDE} switch -q --detach`, "../x side"],
    ["git commit -qm 'second again' --allow-empty", "../x ':/second'"],
    ["git commit -qm more --allow-empty", "-B topic ../x", "git branch -qf topic mine"],
    ["git tag fresh v1", "../x fresh", "git branch -qD fresh"],
    ["git clone -q --bare . ../p.git && cd ../p.git", "-B topic ../x main"],
  ])("%s && git worktree add %s", (...[prelude, words, before = ""]) => {
    const [raw, box] = [repository(), repository()];
    const line = `${prelude} && git worktree add ${words}`;
    for (const twin of [raw, box]) twin.sh(before);
    const { reason } = box.bash(line);
    expect(reason).toContain("None of the line has run");
    raw.sh(line);
    const tree = box
      .sh(`${prelude} && ${adviceIn(reason)}`)
      .split("\n")
      .at(-1);
    const headIn = (twin, cwd) => twin.sh("git rev-parse HEAD --symbolic-full-name HEAD", cwd);
    expect(headIn(box, tree)).toBe(headIn(raw, join(raw.repo, /\.\.\/\w+/.exec(words)[0])));
  });

  test.each([
    "git worktree prune && git worktree add ../x side",
    "git worktree add ../x side || { git worktree prune; git worktree add ../x side; }",
  ])("%s", (line) => void twins(line, { before: `rm -r ${SIDE}` }));

  test("a lease's folder is deleted to free its branch", () => {
    const box = repository();
    const { reason } = box.bash(`rm -rf ${box.spawn("old").path}; git worktree prune; git worktree add ../x agent/old`);
    box.sh("git commit -qm work --allow-empty", join(box.trees, "old"));
    box.sh(adviceIn(reason));
    expect(box.sh("git log -1 --format='%s %D'", join(box.trees, "x"))).toBe("work HEAD -> agent/old");
  });

  test("a command that only looks is no reason to run anything first", () => {
    const { reason } = repository().bash("git branch --show-current; echo fetch ; git worktree add ../x topic");
    expect(reason).not.toContain("None of the line has run");
  });
});

describe("a guess never resets a branch", () => {
  const RESET = "git worktree add -B topic ../x";
  test.each([
    `${RESET} "$(cat start)"`,
    'git -C "$(cat where)" worktree add -B topic ../x',
    `${RESET} \${BASE:-main}`,
    `git show-ref -q topic || ${RESET} main`,
    `if [ -e old ]; then ${RESET} v1; else ${RESET} main; fi`,
  ])("%s", (line) => {
    const box = repository();
    const { reason } = box.bash(line);
    expect(reason).toContain("cannot be sure whether or where -B would move topic");
    expect(box.sh("git log -1 --format='%s %D'", box.sh(adviceIn(reason)))).toBe("ahead HEAD -> topic");
  });

  test("in PowerShell", () => {
    const command = `if (Test-Path old) { ${RESET} v1 } else { ${RESET} main }`;
    const { reason } = repository().call("PowerShell", { command });
    expect(adviceIn(reason)).toBe("treeward spawn --rid x --branch topic");
  });

  test("the caller is told how to", () => {
    const box = repository();
    const { reason } = box.bash(`${RESET} "$(cat start)"`);
    box.sh(/first run `(.*?)`/.exec(reason)[1].replace("START", "v1"));
    expect(box.sh("git log -1 --format=%s", box.sh(adviceIn(reason)))).toBe("tagged");
  });
});

describe("where the gate cannot tell which add would run, it says so and offers each", () => {
  test.each([
    "if [ -e old ]; then git worktree add -b new ../x v1; else git worktree add -b new ../x main; fi",
    "if [ -e old ]; then git worktree add -b old ../a v1; else git worktree add -b new ../b main; fi",
    'case "$(cat kind)" in old) git worktree add -b old ../a v1;; *) git worktree add -b new ../b main;; esac',
    "[ -e old ] && git worktree add -b old ../a v1 || git worktree add -b new ../b main",
  ])("%s", (line) => {
    const [raw, box] = [repository(), repository()];
    const { reason } = box.bash(line);
    expect(reason).toContain("cannot tell which of the line's 2 worktree commands would run");
    expect(adviceIn(reason).match(/spawn .*?--base \w+/g)).toEqual([expect.stringMatching(/--base v1$/)]);
    raw.sh(line);
    box.sh(/For number 2, run `(.*?)`/.exec(reason)[1]);
    expect(treesIn(box)).toEqual(treesIn(raw));
  });

  test("and never mixes the arms", () => {
    const [first, second] = ["git worktree add ../a topic", "git worktree add -b b ../b; git worktree add -b c ../c"];
    const { reason } = repository().bash(`if [ -e old ]; then ${first}; else ${second}; fi`);
    expect(adviceIn(reason)).toBe("treeward spawn --rid a --branch topic");
    expect(reason).toMatch(/number 2, run .* --branch b .*number 3, run .* --branch c /);
  });

  test.each([
    "git worktree add -B topic ../a v1 || git worktree add ../a topic",
    "git worktree add -b new ../a v1 || git worktree add -b other ../b main",
    "git worktree add ../a topic || true && git worktree add ../b v1",
  ])("but it can for %s", (line) => expect(twins(line).reason).not.toContain("cannot tell"));
});

test.each([
  "worktree add -B topic ../y main",
  "worktree add --track -b new ../y topic",
  "worktree remove -ff ../locked",
])("under safe.bareRepository=explicit, the advice on %s runs", (words) => {
  const [raw, box] = [repository(), repository()];
  const line = `git --git-dir=../p.git ${words}`;
  for (const twin of [raw, box]) {
    twin.sh(`git clone -q --bare . ../p.git; git -C ../p.git worktree add -q --lock ../locked fresh
      git config --global safe.bareRepository explicit`);
  }
  raw.sh(line);
  box.sh(adviceIn(box.bash(line).reason));
  const inBare = (twin) => treesIn({ git: (...args) => twin.git("--git-dir=../p.git", ...args) });
  expect(inBare(box)).toEqual(inBare(raw));
});

test.each(["", "git fetch -q && "])("a mistyped name does not become a new branch: %sgit worktree add", (prelude) => {
  const box = repository();
  const { reason } = box.bash(`${prelude}git worktree add ../x topci`);
  expect(reason).toContain("Git knows no topci");
  expect(() => box.sh(adviceIn(reason))).toThrow("is not a commit");
});

describe("an unmanaged tree is adopted, and then", () => {
  const SIDE = `"../it's side"`;
  test.each([
    [`git worktree remove ${SIDE}`, ""],
    [`git worktree remove "it's side"`, ""],
    [`git worktree remove --force ${SIDE}`, `touch ${SIDE}/draft`],
    [`git worktree unlock ${SIDE} && git worktree remove ${SIDE}`, `git worktree lock ${SIDE}`],
  ])("removed: %s", (line, before) => {
    const { box, reason } = twins(line, { before });
    expect(reason).toContain("treeward adopt");
    expect(box.exists("../it's side")).toBe(false);
  });

  test("moved, with its work", () => {
    const { box } = twins(`git worktree move ${SIDE} ../moved`, { before: `touch ${SIDE}/draft` });
    expect([box.exists("../it's side"), box.exists(`${box.trees}/moved/draft`)]).toEqual([false, true]);
  });
});

test("an unmanaged tree whose folder is gone is pruned", () => {
  twins(`git worktree remove "../it's side"`, { before: `rm -r "../it's side"` });
});

describe("a lease's holder", () => {
  test("is named to another, who needs the person while it works", () => {
    const box = gated();
    const { path, fields } = box.subAgent("a1");
    box.run(["session", "hook"], { stdin: { hook_event_name: "SubagentStart", session_id: "s1", ...fields } });
    const { reason } = box.bash(`git worktree remove ${path}`, { session_id: "s2" });
    expect(reason).toMatch(/is held by sub-agent a1 .* of session s1, which is still at work/);
    expect(box.bash(adviceIn(reason), { session_id: "s2" }).verdict).toBe("ask NEEDS_PERSON");
    box.sh(adviceIn(reason));
    expect(box.exists(path)).toBe(false);
  });

  test("may be a person", () => {
    const box = gated();
    const { path } = box.spawn("one");
    const { reason } = box.bash(`git worktree remove ${path}`);
    expect(reason).toContain("(one) is held by a person.");
    box.sh(adviceIn(reason));
    expect(box.exists(path)).toBe(false);
  });

  test("gets its own tree removed, work and all, with nobody asked", () => {
    const box = gated();
    const { path, fields } = box.subAgent("a1");
    box.write(`${path}/draft`, "x");
    const { reason } = box.bash(`git worktree remove --force ${path}`, fields);
    expect(reason).not.toContain("held by");
    expect(box.bash(adviceIn(reason), fields).verdict).toBe("pass");
    box.sh(adviceIn(reason));
    expect(box.exists(path)).toBe(false);
  });
});

describe.each(["true", "git pack-refs --all"])(
  "git is asked only about a name that a ref may have, after %s",
  (packing) => {
    const box = gated();
    box.sh(`git branch Topic/one; git tag v1; git update-ref refs/remotes/fork/theirs HEAD; ${packing}`);
    const denied = (words) => {
      const stdin = box.payload("Bash", { command: `git worktree add ${words}` });
      return box.run(["gate", "enforce"], { stdin, env: { TREEWARD_DEBUG: "1" } });
    };

    test("a new name", () => {
      const { stdout, stderr } = denied("../x");
      expect(stdout).toContain("treeward spawn --rid x --branch x --base head");
      expect(stderr).toContain("gate: found");
      expect(stderr).not.toContain("for-each-ref");
    });

    test.each([
      ["../topic", "clashes with another branch"],
      ["../v1", "would hide a tag"],
      ["-b fork/new ../x", "would hide a tag or another ref"],
      ["--guess-remote ../theirs", "--base fork/theirs"],
    ])("%s", (words, advice) => expect(denied(words).stdout).toContain(advice));
  },
);
